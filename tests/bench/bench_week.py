"""a simulated week of ten busy services: its size, and the time to find a 30 s incident in it"""

import json
import os
import shutil
import statistics
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path

from harness import Bench, Figure, require_equal

SERVICES = int(os.environ.get("BENCH_SERVICES", "10"))
BUSY_THREADS = 2  # of each service
CULPRIT = "rebuild_index"


def measure(bench: Bench) -> Iterator[Figure]:
    profctl = Path(shutil.which("profctl", path=bench.environment["PATH"]) or "")
    simulator = profctl.parents[2] / "bin/simulate_week"
    end = int(bench.run(simulator, bench.database, str(SERVICES), str(BUSY_THREADS)))
    day = datetime.fromtimestamp(end, timezone.utc).date()

    def at(time: str) -> str:
        return f"{day}T{time}Z"

    def hours_kept_to(seconds: int) -> float:
        query = f"SELECT sum(end_ns - start_ns) / 3600e9 FROM activity WHERE end_ns - start_ns <= {seconds}e9"
        return float(bench.sql(query)[0][0]) / SERVICES

    yield Figure("a service's time that is kept to 10 s", hours_kept_to(10), "hours", at_least=24)
    yield Figure("its time that is kept to a minute", hours_kept_to(60) / 24, "days", at_least=7)
    yield Figure("the file", bench.database.stat().st_size / 1e6, "MB",
                 at_most=SERVICES * 100)

    def typical_seconds(*command: str) -> float:
        return statistics.median(bench.seconds("profctl", *command) for _ in range(5))

    def first_function(*command: str) -> str:
        rows = json.loads(bench.run("profctl", *command, "--format", "json"))
        return next(str(row["function"]) for row in rows if row["function"].isidentifier())

    functions = ["query", "top", "functions", "--run", "web"]
    top = [*functions, "--since", at("03:12:00"), "--until", at("03:12:30"), "--time", "cpu"]
    require_equal("the top function", first_function(*top), CULPRIT)
    yield Figure("the incident's top list", typical_seconds(*top), "s", at_most=0.5)

    diff = ["diff", f"web@{at('03:02:00')}..{at('03:12:00')}", f"web@{at('03:12:00')}..{at('03:12:30')}"]
    require_equal("the largest change", first_function(*diff), CULPRIT)
    yield Figure("its diff against the ten minutes before", typical_seconds(*diff), "s", at_most=0.5)

    yield Figure("the top list of the whole week",
                 bench.seconds("profctl", *functions, "--since", "2000-01-01T00:00:00Z"), "s")
    yield Figure("a prune of what has aged since 03:20", bench.seconds("profctl", "prune"), "s")
    yield Figure("a prune with nothing to do", bench.seconds("profctl", "prune"), "s")
    cap = bench.database.stat().st_size * 99 // 100
    yield Figure("a prune of a file 1% over its cap", bench.seconds("profctl", "prune", "--size-cap", f"{cap}"), "s")
