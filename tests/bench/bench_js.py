"""a JavaScript interpreter, and what profd needs to follow it"""

from collections.abc import Iterator
from statistics import median

from bench_sampling import own_seconds
from harness import (HOOKS, JS, PROGRAMS, Bench, Figure, compile_object, interleave, js_objects, median_ratio,
                     require_equal)

ROUNDS = "50"


def check_counts(bench: Bench) -> int:
    """Returns how many functions there are."""
    counter = compile_object(PROGRAMS / "tools/count_calls.c")
    counted = bench.link("counted", *js_objects(HOOKS), counter, "-Wl,--wrap=__cyg_profile_func_enter", *bench.shim)
    with bench.daemon():
        require_equal("the output", bench.run(counted), "235190\n")
    expected = set((bench.folder / "counts.txt").read_text().split())
    stored = {f"{address}|{calls}" for address, calls in bench.sql("SELECT address, calls FROM functions")}
    require_equal("counts that differ", stored ^ expected, set())
    return len(stored)


def cost(bench: Bench, compiler: str) -> Iterator[Figure]:
    for hooks in None, "empty", "ours":
        bench.build(hooks or "plain", compiler, JS, hooks=hooks)
    plain, empty, ours, whole = interleave(
        lambda: own_seconds(bench, f"./plain {ROUNDS}"),
        lambda: own_seconds(bench, f"./empty {ROUNDS}"),
        lambda: own_seconds(bench, f"./ours {ROUNDS}", "profctl", "record", "--"),
        lambda: bench.seconds("profctl", "record", "./ours", ROUNDS),
        rounds=9,
    )
    yield Figure(f"{compiler}: the plain run", median(plain), "s")
    yield Figure("  empty hooks against it", median_ratio(empty, plain), "times")
    yield Figure("  under profctl record", median_ratio(ours, plain), "times", at_most=2)
    yield Figure("  with record's own start and end", median_ratio(whole, plain), "times")


def measure(bench: Bench) -> Iterator[Figure]:
    yield Figure("functions counted as an independent hook does", check_counts(bench), "")
    for compiler in "clang", "gcc":
        yield from cost(bench, compiler)
    with bench.daemon() as daemon:
        share = median(daemon.share_of_core(lambda: bench.run("sh", "-c", "./ours 100 && profctl sync"))
                       for _ in range(3))
        yield Figure("profd's share of a core", share, "%", at_most=10)
        yield Figure("profd's peak memory", daemon.peak_megabytes(), "MB", at_most=100)
        query = median(bench.seconds("profctl", "query", "top", "functions") for _ in range(11))
        yield Figure("a top query", 1000 * query, "ms", at_most=50)
