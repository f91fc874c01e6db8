"""the report of a JavaScript interpreter"""

import os
from collections.abc import Iterator
from statistics import median

from harness import HOOKS, Bench, Figure, js_objects, require_equal


def measure(bench: Bench) -> Iterator[Figure]:
    bench.run("profctl", "record", bench.link("js", *js_objects(HOOKS), *bench.shim))
    yield Figure("writing it", bench.seconds("profctl", "report", "-o", "js.html"), "s")
    page = bench.folder / "js.html"
    yield Figure("its size", page.stat().st_size / 1e6, "MB", at_most=5)
    browser = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run",
               "--disable-component-update", f"--user-data-dir={bench.folder}/chromium", "--dump-dom",
               *(["--no-sandbox"] if os.geteuid() == 0 else []), f"{page.as_uri()}#flame"]
    require_equal("whether frames are drawn", 'class="frame' in bench.run(*browser), True)
    yield Figure("Chromium's start to a drawn flame graph", median(bench.seconds(*browser) for _ in range(3)), "s",
                 at_most=2)
