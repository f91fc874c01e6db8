"""a minute of js.c built plainly, sampled by profd and by perf with DWARF stacks"""

import time
from collections.abc import Iterator

from harness import Bench, Figure, js_objects

MINUTE_S = 60
TRIAL_ROUNDS = 30


def measure(bench: Bench) -> Iterator[Figure]:
    js = bench.link("js", *js_objects())
    rounds = str(round(MINUTE_S * TRIAL_ROUNDS / bench.seconds(js, str(TRIAL_ROUNDS))))
    with bench.daemon() as daemon:
        ended = float(bench.run("profctl", "record", "--", "sh", "-c", f"./js {rounds} >/dev/null; date +%s.%N"))
        bench.run("profctl", "query", "top", "functions")
        yield Figure("from the program's end to the first answer", time.time() - ended, "s", at_most=1)
        [(rate, duration_ns)] = bench.sql("SELECT sample_rate_hz, duration_ns FROM runs")
        yield Figure("profd's share of a core", 100e9 * daemon.cpu_seconds() / duration_ns, "%")
        yield Figure("profd's peak memory", daemon.peak_megabytes(), "MB")
    ours = bench.database.stat().st_size
    yield Figure("the database", ours / 1e6, "MB")
    perfs = bench.folder / "perf.data"
    bench.run("perf", "record", "--no-buildid-cache", "-F", str(rate), "--call-graph", "dwarf", "-o", perfs, js, rounds)
    yield Figure("perf's file at the same rate, against it", perfs.stat().st_size / ours, "times", at_least=20)
