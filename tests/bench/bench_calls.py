"""the cost of one call that does almost nothing, and of attaching"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import HOOKS, PROGRAMS, Bench, Figure, compile_object, interleave, median_ratio, require_equal

CALLS = 40_000_000
TIMED_CALLS = 4_000_000
UFTRACE_CALLS = 4_000_000  # it writes 32 bytes a call
SOURCE = PROGRAMS / "workloads/calls.c"
ROUNDS = 15


def ns_per_call(bench: Bench, *command: str | Path) -> float:
    return float(bench.run(*command).split()[0])


def recorded(bench: Bench, program: Path) -> float:
    cost = ns_per_call(bench, program, str(CALLS))
    bench.run("profctl", "sync")
    counts = bench.sql("SELECT function, calls FROM function_stats WHERE run_id = (SELECT max(id) FROM runs) AND calls")
    require_equal("counts", dict(counts), {"main": 1, "mid": CALLS // 4, "leaf": CALLS // 2, "other": CALLS // 4})
    return cost


def beside_uftrace(bench: Bench) -> Iterator[Figure]:
    calls = compile_object(SOURCE, HOOKS)
    hooked, linked = bench.link("hooked", calls), bench.link("linked", calls, *bench.shim)
    empty, ours, uftrace = interleave(
        lambda: ns_per_call(bench, hooked, str(CALLS)),
        lambda: recorded(bench, linked),
        lambda: ns_per_call(bench, "uftrace", "record", "--no-libcall", "--no-event", hooked, str(UFTRACE_CALLS)),
        rounds=7,
    )
    yield Figure(f"{HOOKS}: glibc's empty hooks", median(empty), "ns")
    yield Figure("  profd against them", median_ratio(ours, empty), "times", at_most=1)
    yield Figure("  profd against uftrace", median_ratio(ours, uftrace), "times", at_most=0.1)


def as_recommended(bench: Bench, compiler: str) -> Iterator[Figure]:
    hollow, linked = (bench.build(hooks, compiler, [SOURCE], hooks=hooks) for hooks in ("empty", "ours"))
    empty, ours, paused = interleave(
        lambda: ns_per_call(bench, hollow, str(CALLS)),
        lambda: recorded(bench, linked),
        lambda: ns_per_call(bench, "profctl", "record", "--no-sample", "--paused", linked, str(CALLS)),
        rounds=ROUNDS,
    )
    yield Figure(f"flags for {compiler}: empty hooks", median(empty), "ns")
    yield Figure("  profd against them", median_ratio(ours, empty), "times", at_most=1)
    yield Figure("  paused", median_ratio(paused, empty), "times", at_most=1)
    timed, clock = interleave(
        lambda: ns_per_call(bench, "profctl", "record", "--no-sample", "--overhead", "unlimited", linked,
                            str(TIMED_CALLS)),
        lambda: ns_per_call(bench, bench.link("clock", compile_object(PROGRAMS / "tools/clock_cost.c"))),
    )
    yield Figure("  a timed call", median(timed), "ns", at_most=2 * median(clock) + 25)
    bare, attached = interleave(lambda: bench.seconds(hollow, "4"), lambda: bench.seconds(linked, "4"), rounds=201)
    yield Figure("  attaching adds", 1000 * median(one - other for one, other in zip(attached, bare)), "ms", at_most=1)
    source = PROGRAMS / "workloads/calls_in_threads.c"
    hollow, linked = (bench.build(hooks, compiler, [source], hooks=hooks) for hooks in ("empty", "ours"))
    empty, ours = interleave(lambda: ns_per_call(bench, hollow), lambda: ns_per_call(bench, linked), rounds=ROUNDS)
    yield Figure("  with two busy threads", median_ratio(ours, empty), "times", at_most=1)


def measure(bench: Bench) -> Iterator[Figure]:
    with bench.daemon():
        yield from beside_uftrace(bench)
        for compiler in "gcc", "clang":
            yield from as_recommended(bench, compiler)
