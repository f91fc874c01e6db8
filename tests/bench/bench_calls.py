"""the cost of one call that does almost nothing"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import HOOKS, PROGRAMS, Bench, Figure, compile_object, interleave, median_ratio, require_equal

CALLS = 40_000_000
UFTRACE_CALLS = 4_000_000  # it writes 32 bytes a call


def measure(bench: Bench) -> Iterator[Figure]:
    calls = compile_object(PROGRAMS / "workloads/calls.c", HOOKS)
    hooked, linked = bench.link("hooked", calls), bench.link("linked", calls, *bench.shim)

    def ns_per_call(*command: str | Path) -> float:
        return float(bench.run(*command).split()[0])

    def recorded() -> float:
        cost = ns_per_call(linked, str(CALLS))
        bench.run("profctl", "sync")
        counts = bench.sql("SELECT function, calls FROM function_stats WHERE run_id = (SELECT max(id) FROM runs) AND calls")
        expected = {"main": 1, "mid": CALLS // 4, "leaf": CALLS // 2, "other": CALLS // 4}
        require_equal("counts", {name: count for name, count in counts if name in expected}, expected)
        return cost

    with bench.daemon():
        empty, ours, uftrace = interleave(
            lambda: ns_per_call(hooked, str(CALLS)),
            recorded,
            lambda: ns_per_call("uftrace", "record", "--no-libcall", "--no-event", hooked, str(UFTRACE_CALLS)),
            rounds=7,
        )
    yield Figure("glibc's empty hooks", median(empty), "ns")
    yield Figure("profd, with exact counts", median(ours), "ns")
    yield Figure("uftrace", median(uftrace), "ns")
    yield Figure("profd against empty hooks", median_ratio(ours, empty), "times", at_most=1.75)
    yield Figure("profd against uftrace", median_ratio(ours, uftrace), "times", at_most=0.1)
