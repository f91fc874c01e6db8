"""an uncontended mutex, which the shim stands in for"""

from statistics import median
from typing import Iterator

from harness import HOOKS, PROGRAMS, Bench, Figure, compile_object, interleave, median_ratio


def measure(bench: Bench) -> Iterator[Figure]:
    program = compile_object(PROGRAMS / "workloads/free_lock.c", HOOKS)
    plain, linked = bench.link("plain", program), bench.link("linked", program, *bench.shim)
    with bench.daemon():
        glibc, ours = interleave(lambda: float(bench.run(plain)), lambda: float(bench.run(linked)))
    yield Figure("a lock and an unlock", median(glibc), "ns")
    yield Figure("with profd", median(ours), "ns")
    yield Figure("profd against glibc alone", median_ratio(ours, glibc), "times")
