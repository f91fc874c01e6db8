"""whole programs with hooks against their plain builds, beside gprof"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench_peers import write_json
from bench_sampling import own_seconds
from harness import JS, PROGRAMS, Bench, Figure, interleave, median_ratio

ROUNDS = 9
# The sources, the argument, and the most that profd may slow the program by.
WORKLOADS: dict[str, tuple[list[Path], str, float | None]] = {
    "js.c": (JS, "50", 1.4),
    "json.cpp": ([PROGRAMS / "workloads/json.cpp"], "large.json", 1.3),
    "calls.c": ([PROGRAMS / "workloads/calls.c"], "200000000", None),
}


def compare(bench: Bench, name: str, compiler: str) -> Iterator[Figure]:
    sources, argument, most = WORKLOADS[name]
    if name.endswith(".cpp"):
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
    bench.build("plain", compiler, sources)
    bench.build("ours", compiler, sources, hooks="ours")
    bench.build("gprof", compiler, sources, "-pg")
    plain, recorded, alone, paused, gprof = interleave(
        lambda: own_seconds(bench, f"./plain {argument}"),
        lambda: own_seconds(bench, f"./ours {argument}", "profctl", "record", "--"),
        lambda: own_seconds(bench, f"./ours {argument}"),
        lambda: own_seconds(bench, f"./ours {argument}", "profctl", "record", "--paused", "--"),
        lambda: own_seconds(bench, f"./gprof {argument}"),
        rounds=ROUNDS,
    )
    yield Figure(f"{name}, {compiler}: the plain run", median(plain), "s")
    yield Figure("  under profctl record", median_ratio(recorded, plain), "times", at_most=most)
    yield Figure("  with no daemon", median_ratio(alone, plain), "times", at_most=most)
    yield Figure("  paused", median_ratio(paused, plain), "times", at_most=most)
    yield Figure("  gprof", median_ratio(gprof, plain), "times")
    yield Figure("  under profctl record, against gprof", median_ratio(recorded, gprof), "times", at_most=1)


def measure(bench: Bench) -> Iterator[Figure]:
    write_json(bench.folder / "large.json")
    for name in WORKLOADS:
        for compiler in "gcc", "clang":
            yield from compare(bench, name, compiler)
