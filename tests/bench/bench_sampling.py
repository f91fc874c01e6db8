"""js.c built plainly, sampled beside perf; and a program whose callers use one leaf 1 to 3"""

import re
from collections.abc import Iterator

from harness import PROGRAMS, Bench, Figure, compile_object, interleave, js_objects, median_ratio

ACCURACY_S = 10
LATEST = "run_id = (SELECT max(id) FROM runs)"


def shares(weights: dict[str, float]) -> dict[str, float]:
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def overlap(one: dict[str, float], other: dict[str, float]) -> float:
    return sum(min(share, other.get(name, 0)) for name, share in one.items())


def perf_shares(bench: Bench, *command: str) -> dict[str, float]:
    bench.run("perf", "record", "-q", "--no-buildid-cache", "-o", "flat.data", *command)
    report = bench.run("perf", "report", "-i", "flat.data", "--stdio", "-F", "sample,sym")
    weights: dict[str, float] = {}
    for count, symbol in re.findall(r"^ *(\d+) +\[.\] (\S+)", report, re.MULTILINE):
        name = re.split("[.@]", symbol)[0]  # without a version, or the suffix of a compiler's clone
        name = "free" if name == "cfree" else name  # one function, for which perf picks the obsolete name
        weights[name] = weights.get(name, 0) + int(count)
    return shares(weights)


def accuracy(bench: Bench, rounds: str) -> Iterator[Figure]:
    bench.run("profctl", "record", "--", "./js", rounds)
    ours = shares(dict(bench.sql(f"SELECT function, sum(self_ns) FROM function_stats WHERE {LATEST} GROUP BY 1")))
    perfs, perfs_again = (perf_shares(bench, "./js", rounds) for _ in range(2))
    yield Figure("self time's overlap with perf", overlap(ours, perfs), "", at_least=0.90)
    yield Figure("perf's overlap with itself", overlap(perfs, perfs_again), "")
    [(reached,)] = bench.sql(
        f"SELECT 100.0 * sum(total_samples * (function = 'main')) / sum(self_samples) FROM sample_stats "
        f"WHERE {LATEST} AND event = (SELECT sample_event FROM runs ORDER BY id DESC)"
    )
    yield Figure("stacks that reach main", reached, "%", at_least=99)


def ratio_error(bench: Bench) -> float:
    totals = dict(bench.sql(f"SELECT function, total_ns FROM function_stats WHERE {LATEST}"))
    return abs(100 * totals["heavy_caller"] / (totals["heavy_caller"] + totals["light_caller"]) - 75)


def ratios(bench: Bench) -> Iterator[Figure]:
    bench.run("profctl", "record", "--", "./scenes", "ratio", "600")
    yield Figure("error of a 75% share, launched", ratio_error(bench), "points", at_most=3)
    with bench.background("./scenes", "serve") as pid:
        bench.run("profctl", "record", "-p", str(pid), "--duration", "3s")
    yield Figure("error of a 75% share, attached", ratio_error(bench), "points", at_most=3)


def own_seconds(bench: Bench, command: str, *prefix: str) -> float:
    """As the program's shell sees it, so without the recorder's start and end."""
    return float(bench.run(*prefix, "bash", "-c", f"TIMEFORMAT=%R; {{ time {command} >/dev/null; }} 2>&1"))


def slowdown(bench: Bench, command: str, rounds: int) -> float:
    plain, sampled = interleave(
        lambda: own_seconds(bench, command),
        lambda: own_seconds(bench, command, "profctl", "record", "--"),
        rounds=rounds,
    )
    return 100 * (median_ratio(sampled, plain) - 1)


def measure(bench: Bench) -> Iterator[Figure]:
    bench.link("js", *js_objects())
    bench.link("scenes", compile_object(PROGRAMS / "sampled/scenes.c"))
    yield Figure("slowdown of js.c", slowdown(bench, "./js 10", 41), "%", at_most=3)
    yield from accuracy(bench, str(round(ACCURACY_S * 10 / own_seconds(bench, "./js 10"))))
    yield from ratios(bench)
