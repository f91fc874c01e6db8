"""traced times against perf's, and against times that are known by construction"""

from collections.abc import Iterator
from statistics import median

from bench_sampling import LATEST, overlap, own_seconds, perf_shares, shares
from harness import JS, PROGRAMS, Bench, Figure, interleave

JS_ROUNDS = "100"


def against_perf(bench: Bench, compiler: str) -> Iterator[Figure]:
    for hooks in None, "empty", "ours":
        bench.build(hooks or "plain", compiler, JS, hooks=hooks)
    plain = perf_shares(bench, "./plain", JS_ROUNDS)
    hollow = perf_shares(bench, "./empty", JS_ROUNDS)
    hollow = shares({name: share for name, share in hollow.items() if name in plain})
    yield Figure(f"{compiler}: overlap of perf with empty hooks", overlap(hollow, plain), "")
    bench.run("profctl", "record", "./ours", JS_ROUNDS)
    ours = shares(dict(bench.sql(f"SELECT function, sum(self_ns) FROM function_stats WHERE {LATEST} GROUP BY 1")))
    yield Figure("  overlap of traced self time", overlap(ours, plain), "", at_least=0.85)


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
    true_ns = {line.split()[0]: float(line.split()[1]) for line in bench.run("./plain").splitlines()}
    bench.run(*prefix, "profctl", "record", "./ours")
    rows = bench.sql("SELECT f.function, self_ns, p50_ns FROM function_stats AS f JOIN function_latency USING (function_id)"
                     f" WHERE f.{LATEST} AND f.function GLOB 'steps_*'")
    [(all_ns,)] = bench.sql(f"SELECT sum(self_ns) FROM function_stats WHERE {LATEST}")
    worst = max(abs(self_ns / all_ns - 1 / len(true_ns)) for _, self_ns, _ in rows)
    yield Figure(f"  {name}: worst error of a share", 100 * worst, "points", at_most=3)
    for function, _, p50_ns in sorted(rows, key=lambda row: true_ns[row[0]]):
        error = 100 * (p50_ns / true_ns[function] - 1)
        yield Figure(f"    error of p50 at {true_ns[function]:.0f} ns", error, "%", at_least=-3.2, at_most=3.2)


def measure(bench: Bench) -> Iterator[Figure]:
    for compiler in "gcc", "clang":
        yield from against_perf(bench, compiler)
        yield overhead(bench, "js.c", "30")
        for hooks in None, "ours":
            bench.build(hooks or "plain", compiler, [PROGRAMS / "workloads/calls.c"], hooks=hooks)
        yield overhead(bench, "calls.c", "100000000")
        for hooks in None, "ours":
            bench.build(hooks or "plain", compiler, [PROGRAMS / "workloads/known_times.c"], hooks=hooks)
        yield from by_construction(bench, "on any core")
        yield from by_construction(bench, "all on one core", "taskset", "-c", "0")
