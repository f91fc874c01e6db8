"""a tiny call in programs of other shapes than a plain loop, against empty hooks"""

from collections.abc import Iterator
from statistics import median

from bench_calls import ns_per_call
from harness import PROGRAMS, Bench, Figure, interleave, median_ratio

SHAPES = {
    "loop": "a plain loop",
    "crowd": "20 threads on one core",
    "children": "forked children of 100,000 calls each",
    "buffers": "alloca of a changing size",
    "jumps": "every other call ends in longjmp",
    "switches": "every call is to swapcontext",
}


def measure(bench: Bench) -> Iterator[Figure]:
    for compiler in "gcc", "clang":
        hollow, linked = (bench.build(hooks, compiler, [PROGRAMS / "workloads/shapes.c"], hooks=hooks)
                          for hooks in ("empty", "ours"))
        for shape, meaning in SHAPES.items():
            with bench.daemon():
                empty, ours = interleave(lambda: ns_per_call(bench, hollow, shape),
                                         lambda: ns_per_call(bench, linked, shape), rounds=7)
            yield Figure(f"{compiler}: {meaning}", median(empty), "ns")
            yield Figure("  with profd", median_ratio(ours, empty), "times")
