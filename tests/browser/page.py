"""Records programs with the installed copy in $PROFD_PREFIX, and opens their reports in headless Chromium."""

import os
import shutil
import subprocess
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

PROGRAMS = Path(__file__).resolve().parents[1] / "programs"
QUIET = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,900"]


def open_browser(folder: Path) -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for argument in [*QUIET, f"--user-data-dir={folder}/chromium", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def shell(folder: Path, command: str) -> str:
    environment = os.environ | {
        "PATH": f"{Path(os.environ['PROFD_PREFIX']).resolve()}/bin:{os.environ['PATH']}",
        "PROGRAMS": str(PROGRAMS),
        "PROFD_DB": f"{folder}/profd.db",
        "PROFD_SOCKET": f"{folder}/profd.sock",
        "XDG_CONFIG_HOME": str(folder),
    }
    done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise AssertionError(f"{command} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout.strip()
