"""a JavaScript interpreter, and what profd needs to follow it"""

from collections.abc import Iterator
from statistics import median

from harness import HOOKS, PROGRAMS, Bench, Figure, compile_object, interleave, js_objects, median_ratio, require_equal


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


def measure(bench: Bench) -> Iterator[Figure]:
    yield Figure("functions counted as an independent hook does", check_counts(bench), "")
    plain_js = bench.link("plain", *js_objects())
    hooked_js = bench.link("hooked", *js_objects(HOOKS))
    linked_js = bench.link("linked", *js_objects(HOOKS), *bench.shim)
    with bench.daemon() as daemon:
        shares = []

        def recorded() -> float:
            cpu = daemon.cpu_seconds()
            seconds = bench.seconds(linked_js)
            bench.run("profctl", "sync")
            shares.append(100 * (daemon.cpu_seconds() - cpu) / seconds)
            return seconds

        plain, empty, ours = interleave(lambda: bench.seconds(plain_js), lambda: bench.seconds(hooked_js), recorded)
        yield Figure("the plain run", median(plain), "s")
        yield Figure("empty hooks against the plain run", median_ratio(empty, plain), "times")
        yield Figure("profd against the plain run", median_ratio(ours, plain), "times")
        yield Figure("profd against empty hooks", median_ratio(ours, empty), "times")
        yield Figure("profd's share of a core", median(shares), "%", at_most=10)
        yield Figure("profd's peak memory", daemon.peak_megabytes(), "MB", at_most=100)
        query = median(bench.seconds("profctl", "query", "top", "functions") for _ in range(11))
        yield Figure("a top query", 1000 * query, "ms", at_most=50)
