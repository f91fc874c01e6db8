"""Watching a busy Redis, a busy PostgreSQL and 200 idle processes; PAIRS=N sets the number of paired runs"""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from math import sqrt
from pathlib import Path
from statistics import mean, stdev

from harness import Bench, Daemon, Figure, require_equal

PAIRS = max(2, int(os.environ.get("PAIRS", 30)))
RUN_S = 2
STEADY_S = 30  # a whole number of collections
IDLE_PROCESSES = 200

Load = Callable[[int], float]  # takes about so many seconds, and returns the requests a second


def await_file(path: Path) -> None:
    deadline = time.monotonic() + 60
    while not path.exists():
        require_equal(f"{path.name} appears in time", time.monotonic() < deadline, True)
        time.sleep(0.1)


@contextmanager
def redis(bench: Bench) -> Iterator[tuple[int, Load]]:
    socket = bench.folder / "redis.sock"

    def requests(count: int) -> float:
        report = bench.run("redis-benchmark", "-s", socket, "-t", "set", "-r", "100000", "-n", str(count), "--csv")
        return float(report.splitlines()[-1].split(",")[1].strip('"'))

    with bench.background("redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--logfile",
                          "redis.log") as pid:
        await_file(socket)
        rate = requests(200000)
        yield pid, lambda seconds: requests(int(rate * seconds))


@contextmanager
def postgresql(bench: Bench) -> Iterator[tuple[int, Load]]:
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    home = bench.folder / "postgresql"
    home.mkdir()
    as_owner = []
    if os.geteuid() == 0:  # it refuses to run as root
        as_owner = ["setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"]
        bench.folder.chmod(0o711)
        os.chown(home, 65534, 65534)
    bench.run(*as_owner, tools / "initdb", "--no-sync", "-U", "bench", home / "data")
    pgbench = [tools / "pgbench", "-h", home, "-p", "5432", "-U", "bench"]

    def load(seconds: int) -> float:
        report = bench.run(*pgbench, "--select-only", "-n", "-c", "4", "-T", str(seconds), "postgres")
        return float(re.findall(r"tps = ([\d.]+)", report)[0])

    with bench.background(*as_owner, tools / "postgres", "-D", home / "data", "-k", home, "-p", "5432", "-c",
                          "listen_addresses=", "-c", "log_min_messages=fatal") as pid:
        await_file(home / ".s.PGSQL.5432")
        time.sleep(1)
        bench.run(*pgbench, "-i", "-q", "-s", "5", "postgres")
        yield pid, load


def losses(bench: Bench, pid: int, load: Load) -> Iterator[float]:
    """In percent. Every other pair has the watched run first, so that a drift falls on both alike."""
    def watched() -> float:
        bench.run("profctl", "watch", "-p", str(pid))
        rate = load(RUN_S)
        bench.run("profctl", "unwatch", "-p", str(pid))
        return rate

    for pair in range(PAIRS):
        plain, ours = (load(RUN_S), watched()) if pair % 2 else (watched(), load(RUN_S))[::-1]
        yield 200 * (plain - ours) / (plain + ours)


def measure_server(bench: Bench, daemon: Daemon, name: str, pid: int, load: Load) -> Iterator[Figure]:
    bench.run("profctl", "watch", "-p", str(pid), "--label", name)
    load(5)
    bench.run("profctl", "sync")  # which reads the symbols
    yield Figure(f"profd's share of a core, watching {name}", daemon.share_of_core(lambda: load(STEADY_S)), "%",
                 at_most=1)
    bench.run("profctl", "unwatch", name)
    require_equal(f"{name} was sampled", bench.sql(f"SELECT samples > 50 FROM runs WHERE label = '{name}'"), [(1,)])
    pairs = list(losses(bench, pid, load))
    noise = 2 * stdev(pairs) / sqrt(PAIRS)
    yield Figure(f"{name}'s throughput lost, mean of {PAIRS} pairs", mean(pairs), "%", at_most=round(1 + noise, 1))
    yield Figure("  its noise, two standard errors; target is 1 more", noise, "%")


def measure_idle(bench: Bench, daemon: Daemon) -> Iterator[Figure]:
    name = f"idle{os.getpid()}"
    shutil.copy("/bin/sleep", bench.folder / name)
    with ExitStack() as sleepers:
        for _ in range(IDLE_PROCESSES):
            sleepers.enter_context(bench.background(bench.folder / name, "600"))
        bench.run("profctl", "watch", name)
        time.sleep(2)
        bench.run("profctl", "sync")
        require_equal("watched processes", bench.sql("SELECT processes FROM watches"), [(IDLE_PROCESSES,)])
        share = daemon.share_of_core(lambda: time.sleep(STEADY_S))
    yield Figure(f"profd's share of a core, {IDLE_PROCESSES} idle processes", share, "%", at_most=0.2)


def measure(bench: Bench) -> Iterator[Figure]:
    with bench.daemon() as daemon:
        for name, server in [("Redis", redis), ("PostgreSQL", postgresql)]:
            with server(bench) as (pid, load):
                yield from measure_server(bench, daemon, name, pid, load)
        yield Figure("profd's peak memory", daemon.peak_megabytes(), "MB", at_most=100)
    with bench.daemon() as daemon:
        yield from measure_idle(bench, daemon)
