"""how the database grows with the number of calls"""

from collections.abc import Iterator

from harness import HOOKS, Bench, Figure, js_objects


def measure(bench: Bench) -> Iterator[Figure]:
    js = bench.link("js", *js_objects(HOOKS), *bench.shim)

    def megabytes(rounds: int) -> float:
        with bench.daemon():
            bench.run(js, str(rounds))
        return sum(path.stat().st_size for path in bench.folder.glob("profd.db*")) / 1e6

    short, long = megabytes(10), megabytes(100)
    yield Figure("10 rounds of js.c", short, "MB")
    yield Figure("100 rounds", long, "MB", at_most=40)
    yield Figure("100 rounds against 10", long / short, "times", at_most=4)
