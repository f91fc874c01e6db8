"""traced times against perf's, and against times that are known by construction"""

from collections.abc import Iterator
from statistics import median

from bench_sampling import LATEST, overlap, own_seconds, perf_shares, shares
from harness import JS, PROGRAMS, Bench, Figure, interleave

JS_ROUNDS = "300"


def self_shares(bench: Bench) -> dict[str, float]:
    return shares(dict(bench.sql(f"SELECT function, sum(self_ns) FROM function_stats WHERE {LATEST} GROUP BY 1")))


def against_perf(bench: Bench, compiler: str) -> Iterator[Figure]:
    for hooks in None, "empty", "ours":
        bench.build(hooks or "plain", compiler, JS, hooks=hooks)
    plain = perf_shares(bench, "./plain", JS_ROUNDS)
    hollow = perf_shares(bench, "./empty", JS_ROUNDS)
    hollow = shares({name: share for name, share in hollow.items() if name in plain})
    yield Figure(f"{compiler}: overlap of perf with empty hooks", overlap(hollow, plain), "")
    bench.run("profctl", "record", "./ours", JS_ROUNDS)
    yield Figure("  overlap of self time under profctl record", overlap(self_shares(bench), plain), "", at_least=0.88)
    with bench.daemon():
        bench.run("./ours", JS_ROUNDS)
    yield Figure("  under profd start", overlap(self_shares(bench), plain), "", at_least=0.88)


def overhead(bench: Bench, name: str, arguments: str) -> Figure:
    reported = []

    def recorded() -> float:
        seconds = own_seconds(bench, f"./ours {arguments}", "profctl", "record", "--")
        reported.append(bench.sql("SELECT overhead_ns / 1e9 FROM runs ORDER BY id DESC")[0][0])
        return seconds

    plain, ours = interleave(lambda: own_seconds(bench, f"./plain {arguments}"), recorded, rounds=9)
    ratio = median(said / (slow - quick) for said, slow, quick in zip(reported, ours, plain))
    return Figure(f"  {name}: reported overhead against measured", ratio, "times", at_least=0.75, at_most=1.25)


def by_construction(bench: Bench, name: str, *prefix: str) -> Iterator[Figure]:
    said = [line.split() for line in bench.run(*prefix, "profctl", "record", "./ours").splitlines()]
    [(all_ns,)] = bench.sql(f"SELECT sum(self_ns) FROM function_stats WHERE {LATEST}")
    totals = dict(bench.sql(f"SELECT function, self_ns FROM function_stats WHERE {LATEST}"))
    worst = max(abs(totals[function] / all_ns - 1 / len(said)) for function, *_ in said)
    yield Figure(f"  {name}: worst error of a share", 100 * worst, "points", at_most=3)
    for function, *true_ns in sorted(said, key=lambda words: float(words[1])):
        [shown] = bench.sql(f"SELECT p50_ns, p90_ns FROM function_latency WHERE {LATEST} AND function = '{function}'")
        error = max(abs(ours / float(true) - 1) for ours, true in zip(shown, true_ns))
        yield Figure(f"    error of the percentiles at {true_ns[0]} ns", 100 * error, "%", at_most=3.2)


def measure(bench: Bench) -> Iterator[Figure]:
    for compiler in "gcc", "clang":
        yield from against_perf(bench, compiler)
        yield overhead(bench, "js.c", "30")
        for hooks in None, "ours":
            bench.build(hooks or "plain", compiler, [PROGRAMS / "workloads/calls.c"], hooks=hooks)
        yield overhead(bench, "calls.c", "100000000")
        bench.build("ours", compiler, [PROGRAMS / "workloads/known_times.c"], hooks="ours")
        yield from by_construction(bench, "on any core")
        yield from by_construction(bench, "all on one core", "taskset", "-c", "0")
