"""probes in unmodified programs, beside uftrace -P and uprobes"""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from statistics import median

from bench_sampling import own_seconds
from harness import JS, PROGRAMS, Bench, Figure, interleave, median_ratio, require_equal

PYTHON = ("/usr/bin/python3", "-c", "pass")


def coverage(bench: Bench) -> Iterator[Figure]:
    for name, pattern, command in [("python3", "", PYTHON), ("git", "", ("git", "--version")),
                                   ("libsqlite3", "libsqlite3:*", ("sqlite3", "-version")),
                                   ("libstdc++", "libstdc++:*", ("clang", "--version"))]:
        bench.run("profctl", "record", f"--trace={pattern}", "--", *command)
        (counted, timed), = bench.sql("SELECT 100 * avg(outcome != 'left'), 100 * avg(outcome = 'timed') FROM probes"
                                      " WHERE run_id = (SELECT max(id) FROM runs)")
        yield Figure(f"{name}: functions that are counted", counted, "%", at_least=97)
        yield Figure("  that can be timed", timed, "%", at_least=88)


def whole_program(bench: Bench) -> Iterator[Figure]:
    for compiler in "gcc", "clang":
        bench.build("js", compiler, JS)
        plain, traced = interleave(
            lambda: own_seconds(bench, "./js 50"),
            lambda: own_seconds(bench, "./js 50", "profctl", "record", "--trace=js:*", "--"), rounds=9)
        yield Figure(f"js.c, {compiler}, with every function traced", median_ratio(traced, plain), "times", at_most=1.4)
    plain, peer = interleave(lambda: bench.seconds("./js", "2"),
                             lambda: bench.seconds("uftrace", "record", "--no-libcall", "-P", ".", "./js", "2"),
                             rounds=3)
    yield Figure("  under uftrace -P", median_ratio(peer, plain), "times")


def one_function(bench: Bench) -> Iterator[Figure]:
    laps = bench.build("laps", "gcc", [PROGRAMS / "workloads/laps.c"])

    def timed() -> float:
        return float(bench.run("profctl", "record", "--trace=step", "--", laps, "100000"))

    yield Figure("a timed call", median(timed() for _ in range(5)), "ns")
    if os.geteuid() != 0:
        print("  (only root can compare that with a uprobe)")
        return
    bench.run("gcc", "-O2", PROGRAMS / "tools/uprobe.c", "-o", "uprobe")
    offset = next(line.split()[0] for line in bench.run("nm", laps).splitlines() if line.endswith(" step"))
    ours, uprobe = interleave(timed, lambda: float(bench.run("./uprobe", offset, laps, "5000")))
    yield Figure("  a uprobe at its entry and return", median(uprobe), "ns")
    yield Figure("  against that", median_ratio(ours, uprobe), "times", at_most=1 / 50)


def start(bench: Bench) -> Iterator[Figure]:
    def seconds(script: str, *options: str) -> float:
        """From the start of record until Python's first line of output, so without storing the run."""
        began = time.monotonic()
        with subprocess.Popen(["profctl", "record", *options, "--", PYTHON[0], script], env=bench.environment,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            require_equal("whether Python printed", bool(process.stdout and process.stdout.readline()), True)
            return time.monotonic() - began

    def first(script: str) -> float:
        shutil.rmtree(bench.folder / "profd/plans", ignore_errors=True)
        return seconds(script, "--trace")

    for until, script in ("main", "--version"), ("a script runs", "-cprint()"):
        cold, warm, sampled = interleave(lambda: first(script), lambda: seconds(script, "--trace"),
                                         lambda: seconds(script), rounds=7)
        for name, times, most in ("the first time", cold, 1000), ("later", warm, 50):
            added = median(one - other for one, other in zip(times, sampled))
            yield Figure(f"python3, added until {until}, {name}", 1000 * added, "ms", at_most=most)


def after_detach(bench: Bench) -> Iterator[Figure]:
    def next_lap() -> float:
        lap = bench.folder / "lap"
        for _ in range(2):  # the first began earlier
            lap.unlink(missing_ok=True)
            while not lap.exists():
                time.sleep(0.02)
        return float(lap.read_text().split()[1])

    ratios = []
    for _ in range(9):
        with bench.background("./laps", "0") as pid:
            before = next_lap()
            bench.run("profctl", "record", "-p", str(pid), "--trace", "--duration", "200ms")
            ratios.append(next_lap() / before)
    yield Figure("a call after a detach, against before", median(ratios), "times", at_most=1.02)


def measure(bench: Bench) -> Iterator[Figure]:
    bench.environment["XDG_CACHE_HOME"] = str(bench.folder)
    for part in coverage, whole_program, one_function, start, after_detach:
        yield from part(bench)
