"""what profd needs at ten times the calls, the threads and the stacks"""

from collections.abc import Iterator
from statistics import median

from harness import PROGRAMS, Bench, Figure, require_equal

CALLS, THREADS, DEPTH = 6_000_000, 4, 3
NAMES = ["profd's CPU time", "profd's peak memory", "a query's time"]


def needs(bench: Bench, calls: int, threads: int, depth: int) -> list[float]:
    with bench.daemon() as daemon:
        before = daemon.cpu_seconds()
        bench.run("./fan", str(calls), str(threads), str(depth))
        bench.run("profctl", "sync")
        cpu, memory = daemon.cpu_seconds() - before, daemon.peak_megabytes()
    require_equal("calls", bench.sql("SELECT sum(calls) FROM function_stats"), [((calls + 1) * threads + 1,)])
    return [cpu, memory, median(bench.seconds("profctl", "query", "stacks") for _ in range(5))]


def measure(bench: Bench) -> Iterator[Figure]:
    bench.build("fan", "gcc", [PROGRAMS / "workloads/fan.c"], hooks="ours")
    larger = {"calls": (10 * CALLS, THREADS, DEPTH), "threads": (CALLS // 10, 10 * THREADS, DEPTH),
              "stacks": (CALLS, THREADS, DEPTH + 1), "threads and calls": (CALLS, 10 * THREADS, DEPTH)}
    for what, size in larger.items():
        pairs = [(needs(bench, CALLS, THREADS, DEPTH), needs(bench, *size)) for _ in range(3)]
        for i, name in enumerate(NAMES):
            yield Figure(f"ten times the {what}: {name}", median(big[i] / small[i] for small, big in pairs), "times",
                         at_most=10)
