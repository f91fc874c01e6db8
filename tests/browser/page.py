"""Writes reports with the installed copy in $PROFD_PREFIX, and opens them in one headless Chromium."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

import written_run

PROGRAMS = Path(__file__).resolve().parents[1] / "programs"
QUIET = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,900"]


@functools.cache
def shared_folder() -> Path:
    folder = tempfile.TemporaryDirectory(prefix="profd-report-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return Path(folder.name)


@functools.cache
def shared_browser() -> webdriver.Chrome:
    folder = shared_folder()
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for argument in [*QUIET, f"--user-data-dir={folder}/chromium", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    atexit.register(browser.quit)
    return browser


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


@functools.cache
def service_folder() -> Path:
    """Has service.html, the report of the run in written_run.py."""
    folder = shared_folder() / "service"
    folder.mkdir()
    write_runs(folder, {"service": written_run.SERVICE})
    written_run.add_service_details(folder)
    shell(folder, "profctl report -o service.html")
    return folder


def write_runs(folder: Path, *runs: dict) -> None:
    shell(folder, "echo 'main 1' >seed && profctl import seed && profctl delete 1")
    for run in runs:
        for label, stacks in run.items():
            written_run.add_run(folder, label, stacks)


class PageTest(unittest.TestCase):
    """Each test has a folder and a database of its own, and fails if the page logs an error."""

    def setUp(self):
        self.browser = shared_browser()
        self.folder = Path(tempfile.mkdtemp(dir=shared_folder()))
        self.resize(1280)

    def tearDown(self):
        self.assertEqual([entry["message"] for entry in self.browser.get_log("browser")], [])

    def sh(self, command):
        return shell(self.folder, command)

    def js(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def resize(self, width, height=800):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def open(self, name, view=""):
        self.browser.get("about:blank")
        self.browser.get(f"{(self.folder / name).as_uri()}#{view}")

    def open_service(self, view=""):
        self.open(service_folder() / "service.html", view)

    def go(self, view):
        """Quicker than to open the page again."""
        self.js("location.hash = arguments[0]", view)
        self.settle()

    def settle(self):
        """Until the page shows the view of its address."""
        self.wait(lambda: self.js("return address.written === location.hash"))

    def wait(self, condition):
        WebDriverWait(self.browser, 20, 0.02).until(lambda _: condition())

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.js("return [...document.querySelectorAll(arguments[0])].map(one => one.textContent)", selector)

    def text(self, selector="main"):
        return self.texts(selector)[0]

    def rows(self, table=0):
        """The texts of a table's cells."""
        return self.js("return [...document.querySelectorAll('tbody')[arguments[0]].rows]"
                       ".map(row => [...row.cells].map(cell => cell.textContent))", table)

    def names(self, table=0):
        return [row[0] for row in self.rows(table)]

    def named(self, selector, text):
        return self.all(selector)[self.texts(selector).index(text)]

    def click(self, selector, text):
        self.named(selector, text).click()
        self.settle()

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()
        self.settle()

    def point_at(self, element, x=0):
        """`x` is from its middle."""
        self.js("arguments[0].scrollIntoView({block: 'center'})", element)
        ActionChains(self.browser, duration=0).move_to_element_with_offset(element, x, 0).perform()

    def focused(self):
        return self.js("return document.activeElement.textContent")
