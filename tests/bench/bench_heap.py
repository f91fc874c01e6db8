"""record --heap, beside heaptrack and jemalloc's own profiler"""

from collections.abc import Iterator
from functools import partial

from bench_sampling import own_seconds
from harness import JS, PROGRAMS, Bench, Figure, interleave, median_ratio, require_equal

ROUNDS = 31  # since the differences are smaller than the noise of one run
JEMALLOC = "LD_PRELOAD=libjemalloc.so.2"
SQLITE = ("sqlite3", ":memory:", "CREATE TABLE t AS SELECT value AS n, printf('%.*c', value % 500, 'x') AS text"
          " FROM generate_series(1, 200000); CREATE INDEX i ON t (text); SELECT count(DISTINCT text) FROM t")


def record(*options: str) -> tuple[str, ...]:
    return "profctl", "record", *options, "--"


def latest_total(bench: Bench, column: str) -> int:
    (total,), = bench.sql(f"SELECT sum({column}) FROM process_heap WHERE run_id = (SELECT max(id) FROM runs)")
    return total


def heaptrack_seconds(bench: Bench, *command: str) -> float:
    """As heaptrack itself reports it, so without starting and ending its reader."""
    bench.run("heaptrack", "-o", "peer", *command)
    report = bench.run("heaptrack_print", "--print-flamegraph=/dev/null", *bench.folder.glob("peer.*"))
    return float(report.split("total runtime: ")[1].split("s")[0])


def cost(bench: Bench) -> Iterator[Figure]:
    bench.build("js", "gcc", JS)
    seconds = partial(own_seconds, bench, "./js 50")
    plain, sampled, alone = interleave(seconds, partial(seconds, *record("--heap")),
                                       partial(seconds, *record("--heap", "--no-sample")), rounds=ROUNDS)
    yield Figure("js.c with --heap", median_ratio(sampled, plain), "times", at_most=1.15)
    yield Figure("  without sampling its time", median_ratio(alone, plain), "times")
    with bench.daemon():  # which reads libc's symbols once, and not beside each run
        plain, sampled = interleave(seconds, partial(seconds, *record("--heap")), rounds=ROUNDS)
    yield Figure("  with a daemon already running", median_ratio(sampled, plain), "times", at_most=1.15)
    plain, every, peer = interleave(seconds, partial(seconds, *record("--heap=all")),
                                    partial(heaptrack_seconds, bench, "./js", "50"), rounds=15)
    yield Figure("  with --heap=all", median_ratio(every, plain), "times")
    yield Figure("  under heaptrack", median_ratio(peer, plain), "times")
    yield Figure("  --heap=all against heaptrack", median_ratio(every, peer), "times", at_most=1)
    yield Figure("  its allocations a second", latest_total(bench, "allocations") / min(plain) / 1e6, "million")

    def with_jemalloc(setting: str, *prefix: str) -> float:
        return own_seconds(bench, f"{JEMALLOC}:$LD_PRELOAD MALLOC_CONF={setting} ./js 50", *prefix)

    plain, ours, default, as_often = interleave(
        partial(with_jemalloc, ""), partial(with_jemalloc, "", *record("--heap", "--no-sample")),
        partial(with_jemalloc, "prof:true"), partial(with_jemalloc, "prof:true,lg_prof_sample:15"),
        rounds=ROUNDS)
    yield Figure("js.c on jemalloc, with --heap --no-sample", median_ratio(ours, plain), "times")
    yield Figure("  with jemalloc's profiler, every 512 KiB", median_ratio(default, plain), "times")
    yield Figure("  the same every 32 KiB, as ours", median_ratio(as_often, plain), "times")


def known_amounts(bench: Bench) -> Iterator[Figure]:
    bench.build("heap", "gcc", [PROGRAMS / "workloads/heap.c"])
    truths = [("leak", "live_bytes", 100_000_000), ("leak", "peak_bytes", 100_000_000),
              ("scratch", "peak_bytes", 40 << 20), ("churn", "allocations", 3_000_000)]
    errors = []
    for option in ["--heap"] * 10 + ["--heap=all"]:
        bench.run(*record(option), "./heap")
        for function, column, truth in truths:
            (found,), = bench.sql(f"SELECT {column} FROM heap_stats WHERE function = '{function}' ORDER BY run_id DESC"
                                  " LIMIT 1")
            errors.append(100 * abs(found - truth) / truth)
    require_equal("heap.c's errors with --heap=all", errors[-len(truths):], [0] * len(truths))
    yield Figure("heap.c: the largest error in 10 runs", max(errors), "%", at_most=5)


def heaptrack_totals(bench: Bench, *command: str) -> dict[str, int]:
    """Without what its own C++ library allocates as it starts."""
    def totals(*program: str) -> list[int]:
        bench.run("heaptrack", "-o", "peer", *program)
        bench.run("heaptrack_print", "--print-histogram=sizes", "--print-flamegraph=stacks",
                  "--flamegraph-cost-type=peak", *bench.folder.glob("peer.*"))
        sizes = [[int(word) for word in line.split()] for line in (bench.folder / "sizes").read_text().splitlines()]
        return [sum(count for _, count in sizes), sum(size * count for size, count in sizes),
                sum(int(line.split()[-1]) for line in (bench.folder / "stacks").read_text().splitlines())]

    return {column: whole - own for column, whole, own in
            zip(["allocations", "allocated_bytes", "peak_bytes"], totals(*command), totals("/usr/bin/true"))}


def agreement(bench: Bench) -> Iterator[Figure]:
    for name, command in ("js.c", ("./js", "10")), ("sqlite3", SQLITE):
        bench.run(*record("--heap"), *command)
        for column, peer in heaptrack_totals(bench, *command).items():
            yield Figure(f"{name}: {column}, against heaptrack's", 100 * latest_total(bench, column) / peer, "%",
                         at_least=99.9, at_most=100.1)


def measure(bench: Bench) -> Iterator[Figure]:
    for part in cost, known_amounts, agreement:
        yield from part(bench)
