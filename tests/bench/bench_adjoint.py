"""the events of an adjoint program's checkpoints"""

from statistics import median
from typing import Iterator

from harness import PROGRAMS, Bench, Figure, compile_object, require_equal


def measure(bench: Bench) -> Iterator[Figure]:
    linked = bench.link("linked", compile_object(PROGRAMS / "workloads/checkpoints.c"), *bench.shim)
    with bench.daemon():
        costs = [float(bench.run(linked)) for _ in range(5)]
    require_equal("checkpoints", bench.sql("SELECT sum(occurrences) FROM checkpoint_stats")[0][0], 5_000_000)
    yield Figure("a checkpoint's seven events", median(costs), "ns")
