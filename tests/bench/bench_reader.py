"""How many busy cores one daemon can sample, from its reader's CPU time a sample, and what linked programs cost it"""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from harness import HOOKS, PROGRAMS, ROOT, Bench, Daemon, Figure, compile_object, js_objects, require_equal

RATE_HZ = 997
CORES_IMITATED = 8
IDLE_PROGRAMS = 200
SHORT_PROGRAMS = 1000
SETTLE_S = 7
WINDOW_S = 10


def reader_seconds(daemon: Daemon) -> float:
    threads = Path(f"/proc/{daemon.pid}/task").iterdir()
    return sum(int((one / "schedstat").read_text().split()[0]) for one in threads
               if (one / "comm").read_text() == "perf\n") / 1e9


def follow(bench: Bench, name: str, *command: str | Path) -> Iterator[Figure]:
    """An extrapolation from one thread that is sampled as often as several cores would be. It leaves out that more
    cores' buffers do not fit the reader's caches."""
    with bench.daemon() as daemon:
        bench.run("profctl", "record", "--rate", str(CORES_IMITATED * RATE_HZ), "--", *command)
        each = reader_seconds(daemon) / bench.sql("SELECT samples FROM runs")[0][0]
    yield Figure(f"reader's CPU time a sample, {name}", each * 1e6, "us")
    yield Figure(f"busy cores that it would follow, {name}", 1 / each / RATE_HZ, "cores")


def measure(bench: Bench) -> Iterator[Figure]:
    scenes = bench.link("scenes", compile_object(PROGRAMS / "sampled/scenes.c"))
    yield from follow(bench, "4 frames", scenes, "ratio", "600")
    yield from follow(bench, "js.c", bench.link("js", *js_objects()), "30")

    idler = bench.link("idler", compile_object(ROOT / "tests/bench/idler.c", HOOKS), *bench.shim)
    with bench.daemon() as daemon, ExitStack() as programs:
        for _ in range(IDLE_PROGRAMS):
            programs.enter_context(bench.background(idler))
        time.sleep(SETTLE_S)
        require_equal("sampled runs", bench.sql("SELECT count(sample_event) FROM runs"), [(IDLE_PROGRAMS,)])
        share = daemon.share_of_core(lambda: time.sleep(WINDOW_S))
        descriptors = len(list(Path(f"/proc/{daemon.pid}/fd").iterdir()))
        yield Figure(f"profd's share of a core, {IDLE_PROGRAMS} idle programs", share, "%", at_most=2)
        yield Figure("its descriptors for each", descriptors / IDLE_PROGRAMS, "")
        yield Figure("its memory for each", daemon.peak_megabytes() / IDLE_PROGRAMS, "MB")

    scripted = bench.link("scripted", compile_object(PROGRAMS / "daemon/scripted.c", HOOKS), *bench.shim)
    with bench.daemon() as daemon:
        bench.run("sh", "-c", f"for i in $(seq {SHORT_PROGRAMS}); do {scripted} work=10; done; profctl sync")
        yield Figure("profd's CPU time for a very short program", daemon.cpu_seconds() / SHORT_PROGRAMS * 1e3, "ms")
