"""js.c rebuilt by clang with an exported profile, beside plain -O2 and clang's own instrumented PGO"""

import resource
from collections.abc import Iterator
from functools import partial
from statistics import median, quantiles

from harness import DUKTAPE, PROGRAMS, Bench, Figure, interleave, require_equal

SOURCES = [f"-I{DUKTAPE}", PROGRAMS / "workloads/js.c", DUKTAPE / "duktape.c", "-lm"]
ROUNDS = 41


def build(bench: Bench, name: str, *flags: str) -> str:
    bench.run("clang", *SOURCES, *flags, "-o", name)
    return f"./{name}"


def with_exported_profile(bench: Bench, name: str, rounds: int, *flags: str) -> str:
    bench.run("profctl", "record", "--", build(bench, "trainer", *flags), str(rounds))
    bench.run("profctl", "export", "--format", "llvm-sample", "-o", f"{name}.prof")
    return build(bench, name, "-O2", f"-fprofile-sample-use={name}.prof")


def with_own_profile(bench: Bench) -> str:
    bench.run(build(bench, "trainer", "-O2", "-fprofile-generate=raw"), "2")
    bench.run("llvm-profdata", "merge", "raw", "-o", "own.profdata")
    return build(bench, "own", "-O2", "-fprofile-use=own.profdata")


def user_seconds(bench: Bench, program: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    require_equal(f"the output of {program}", bench.run(program), "235190\n")
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def measure(bench: Bench) -> Iterator[Figure]:
    counting = bench.run("profctl", "flags", "--cc", "clang", "--blocks").split()
    plain = build(bench, "plain", "-O2", "-g")
    rivals = {
        "plain -O2 again": plain,
        "counts from -O0": with_exported_profile(bench, "counts0", 2, "-O0", *counting),
        "counts from -O2": with_exported_profile(bench, "counts2", 2, "-O2", *counting),
        "samples from -O2": with_exported_profile(bench, "samples", 300, "-O2", "-g"),
        "clang's instrumented PGO": with_own_profile(bench),
    }
    contestants = [partial(user_seconds, bench, program) for program in (plain, *rivals.values())]
    baseline, *results = interleave(*contestants, rounds=ROUNDS)
    yield Figure("plain -O2, user time", median(baseline), "s")
    for name, seconds in zip(rivals, results):
        low, middle, high = quantiles(one / other for one, other in zip(seconds, baseline))
        yield Figure(f"{name} (quartiles {low:.2f}, {high:.2f})", middle, "times")
