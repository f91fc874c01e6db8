"""profd beside other profilers: the slowdown, its files, its memory, and a first answer"""

import json
import random
import shutil
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import JS, PROGRAMS, Bench, Figure, compile_object, require_equal

ROUNDS, PATIENCE_S = 5, 5


@dataclass(frozen=True)
class Peer:
    """It records into the folder `out`. In its commands, {} is the program."""

    name: str
    record: str
    answer: str
    flags: tuple[str, ...] = ()
    is_clang: bool = False
    hooks: str | None = None


XRAY = ("env XRAY_OPTIONS='patch_premain=true xray_mode=xray-basic xray_logfile_base=out/'"
        " XRAY_BASIC_OPTIONS=func_duration_threshold_us=0 {}")
# The daemon is the shell's child, so that its memory is seen.
PROFD = ("sh -c 'profd run --db out/db & until profd status; do sleep 0.01; done;"
         " profctl record --db out/db -- {}; profd stop; wait'", "profctl query top functions --db out/db")
PEERS = [
    Peer("profd, gcc", *PROFD, hooks="ours"),
    Peer("profd, clang", *PROFD, hooks="ours", is_clang=True),
    Peer("profd, no hooks", *PROFD),
    Peer("uftrace", "uftrace record -d out/data {}", "uftrace report -d out/data", ("-pg",)),
    Peer("gprof", "env GMON_OUT_PREFIX=out/gmon {}", "gprof -b -p {} out/gmon.*", ("-pg",)),
    Peer("XRay", XRAY, "llvm-xray account -k -d -m {} out/*", ("-fxray-instrument", "-fxray-instruction-threshold=1"),
         is_clang=True),
    Peer("perf, DWARF", "perf record -N -F 997 --call-graph dwarf -o out/data {}",
         "perf report -i out/data --stdio --no-children -g none"),
    Peer("gperftools", "env LD_PRELOAD=libprofiler.so.0 CPUPROFILE=out/data CPUPROFILE_FREQUENCY=997 {}",
         "google-pprof --text {} out/data"),
]
WORKLOADS = {
    "calls.c": ([PROGRAMS / "workloads/calls.c"], "20000000"),
    "js.c": (JS, "10"),
    "server.c": ([PROGRAMS / "workloads/server.c"], "10000"),
    "json.cpp": ([PROGRAMS / "workloads/json.cpp"], "large.json"),
}


def write_json(path: Path) -> None:
    """About 20 MB."""
    chance = random.Random(1)
    path.write_text(json.dumps([{"id": i, "name": f"user {chance.random()}", "tags": ["a", "b\u00e9"], "on": i % 2 == 0,
                                 "scores": [chance.random() for _ in range(5)]} for i in range(100_000)]))


def compare(bench: Bench, peer: Peer, sources: list[Path], argument: str) -> Iterator[Figure]:
    compiler = [["gcc", "g++"], ["clang", "clang++"]][peer.is_clang][sources[0].suffix == ".cpp"]
    clock = [compile_object(PROGRAMS / "tools/lifetime.c")]
    bench.build("plain", compiler, sources, more=clock)
    bench.build("program", compiler, sources, *peer.flags, hooks=peer.hooks, more=clock)
    out, ratios, deadline = bench.folder / "out", [], time.monotonic() + PATIENCE_S

    def live(command: str) -> tuple[float, float]:
        """For how long the program ran, and for how long the command then went on."""
        bench.run("sh", "-c", command)
        began, ended = map(float, (bench.folder / "lifetime").read_text().split())
        return ended - began, time.monotonic() - ended

    while len(ratios) < ROUNDS and time.monotonic() < deadline:
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        plain, _ = live(f"./plain {argument}")
        recorded, ending = live(f"/usr/bin/time -f %M -o peak {peer.record.format(f'./program {argument}')}")
        ratios.append(recorded / plain)
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    require_equal(f"whether {peer.name} recorded anything", size > 0, True)
    yield Figure(f"  {peer.name}: slowdown", statistics.median(ratios), "times")
    yield Figure("    on disk", size / 1e6, "MB")
    yield Figure("    peak memory of its largest process", int((bench.folder / "peak").read_text()) * 1024 / 1e6, "MB")
    answering = bench.seconds("sh", "-c", f"{peer.answer.format('./program')} >answer 2>&1")
    yield Figure("    from the program's end to the first answer", ending + answering, "s")


def measure(bench: Bench) -> Iterator[Figure]:
    write_json(bench.folder / "large.json")
    for name, (sources, argument) in WORKLOADS.items():
        plain = bench.build("plain", "g++" if name.endswith(".cpp") else "gcc", sources)
        yield Figure(f"{name}: the plain run", bench.seconds(plain, argument), "s")
        for peer in PEERS:
            yield from compare(bench, peer, sources, argument)
