"""a JavaScript interpreter, and what profd needs to follow it"""

from collections.abc import Iterator
from statistics import median

from harness import HOOKS, JS, PROGRAMS, Bench, Figure, compile_object, js_objects, require_equal


def check_counts(bench: Bench) -> int:
    """Returns how many functions there are."""
    counter = compile_object(PROGRAMS / "tools/count_calls.c")
    counted = bench.link("counted", *js_objects(HOOKS), counter, "-Wl,--wrap=__cyg_profile_func_enter", *bench.shim)
    with bench.daemon():
        require_equal("the output", bench.run(counted), "235190\n")
    expected = set((bench.folder / "counts.txt").read_text().split())
    stored = {f"{address}|{calls}" for address, calls in bench.sql("SELECT address, calls FROM functions WHERE calls")}
    require_equal("counts that differ", stored ^ expected, set())
    return len(stored)


def measure(bench: Bench) -> Iterator[Figure]:
    yield Figure("functions counted as an independent hook does", check_counts(bench), "")
    bench.build("ours", "gcc", JS, hooks="ours")
    with bench.daemon() as daemon:
        share = median(daemon.share_of_core(lambda: bench.run("sh", "-c", "./ours 100 && profctl sync"))
                       for _ in range(3))
        yield Figure("profd's share of a core", share, "%", at_most=10)
        yield Figure("profd's peak memory", daemon.peak_megabytes(), "MB", at_most=100)
        query = median(bench.seconds("profctl", "query", "top", "functions") for _ in range(11))
        yield Figure("a top query", 1000 * query, "ms", at_most=50)
