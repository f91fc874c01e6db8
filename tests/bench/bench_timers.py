"""js.c built plainly, sampled by timers with perf events refused, beside perf"""

from collections.abc import Iterator

from bench_sampling import ACCURACY_S, LATEST, overlap, own_seconds, perf_shares, shares
from harness import PROGRAMS, Bench, Figure, compile_object, interleave, js_objects, median_ratio, require_equal

RECORD = ("./without_perf", "profctl", "record", "--")


def accuracy(bench: Bench, rounds: str) -> Iterator[Figure]:
    bench.run(*RECORD, "./js", rounds)
    require_equal("the clock", bench.sql("SELECT sample_event FROM runs ORDER BY id DESC LIMIT 1"), [("cpu-timer",)])
    ours = dict(bench.sql(f"SELECT function, sum(cpu_self_ns) FROM function_stats WHERE {LATEST} GROUP BY 1"))
    perfs = perf_shares(bench, "./js", rounds)
    yield Figure("self time's overlap with perf", overlap(shares(ours), perfs), "", at_least=0.88)
    [(in_main,)] = bench.sql(f"SELECT cpu_total_ns FROM function_stats WHERE {LATEST} AND function = 'main'")
    yield Figure("time in stacks that reach main", 100 * in_main / sum(ours.values()), "%", at_least=99)


def slowdown(bench: Bench, command: str, rounds: int) -> float:
    plain, sampled = interleave(
        lambda: own_seconds(bench, command, "./without_perf"),
        lambda: own_seconds(bench, command, *RECORD),
        rounds=rounds,
    )
    return 100 * (median_ratio(sampled, plain) - 1)


def cpu_seconds(bench: Bench, command: str) -> float:
    """Samples come by CPU time, of which a busy machine gives less in the same while."""
    return float(bench.run("bash", "-c", f"TIMEFORMAT=%U; {{ time {command} >/dev/null; }} 2>&1"))


def measure(bench: Bench) -> Iterator[Figure]:
    bench.link("js", *js_objects())
    bench.link("without_perf", compile_object(PROGRAMS / "tools/without_perf.c"))
    yield from accuracy(bench, str(round(ACCURACY_S * 10 / cpu_seconds(bench, "./js 10"))))
    yield Figure("slowdown of js.c", slowdown(bench, "./js 10", 41), "%", at_most=5)
