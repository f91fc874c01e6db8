"""an hour of 1,000 hosts in ClickHouse, each with 200 functions and 400 stacks that all change every minute"""

import shutil
import socket
import sqlite3
import statistics
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from harness import ROOT, Bench, Daemon, Figure, require_equal

HOSTS, MINUTES, FUNCTIONS = 1000, 60, 200
FILES = ROOT / "tests/support/clickhouse"
TOTALS = ["profd_function_totals", "profd_stack_totals", "profd_snapshots"]


def ask(url: str, sql: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, sql.encode()) as reply:
        return reply.read().decode().strip()


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return str(holder.getsockname()[1])


@contextmanager
def clickhouse(bench: Bench) -> Iterator[tuple[str, Daemon]]:
    port, folder = free_port(), bench.folder / "clickhouse"
    folder.mkdir()
    settings = (FILES / "server.xml").read_text().replace("@HTTP@", port).replace("@TCP@", free_port())
    (folder / "server.xml").write_text(settings)
    url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 60
    command = "cd clickhouse && exec /usr/sbin/clickhouse-server --config-file=server.xml >log 2>&1"
    with bench.background("sh", "-c", command) as pid:
        while time.monotonic() < deadline:
            with suppress(OSError):
                ask(url, "SELECT 1")
                break
            time.sleep(0.1)
        yield url, Daemon(pid)


def add_minutes(path: Path, minutes: int) -> None:
    plan = f"CREATE TEMP TABLE plan AS SELECT {FUNCTIONS} AS functions, {minutes} AS minutes;"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"BEGIN; {plan} {(FILES / 'minutes.sql').read_text()} COMMIT")


def follow_one_host(bench: Bench, url: str, server: Daemon) -> Iterator[Figure]:
    """Pushes after every minute, as --follow does. Only then does every snapshot have histograms."""
    ask(url, "CREATE DATABASE followed")
    url += "/?database=followed"
    cpu, seconds = server.cpu_seconds(), []
    for _ in range(MINUTES):
        add_minutes(bench.database, 1)
        seconds.append(bench.seconds("profctl", "push", url))
    for table in TOTALS:
        ask(url, f"OPTIMIZE TABLE {table} FINAL")
    cpu_a_push = (server.cpu_seconds() - cpu) / MINUTES
    day = 24 * int(ask(url, "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'followed'"))
    yield Figure("a minute's push", statistics.median(seconds) * 1000, "ms")
    yield Figure("the server's processor time for it", cpu_a_push * 1000, "ms")
    yield Figure("on disk for a host and day", day / 1e6, "MB")
    yield Figure("10,000 hosts: on disk a day", day * 10_000 / 1e9, "GB")
    yield Figure("10,000 hosts: rows", 10_000 * (3 * FUNCTIONS + 1) / 60 / 1000, "k/s")
    yield Figure("10,000 hosts: inserts", 10_000 * len(TOTALS) / 60, "/s")
    yield Figure("10,000 hosts: cores, at that cost a push", 10_000 * cpu_a_push / 60, "cores")


def push_as_host(bench: Bench, url: str, number: int) -> None:
    copy = bench.folder / f"host{number}.db"
    shutil.copy(bench.database, copy)
    with closing(sqlite3.connect(copy)) as database, database:
        database.execute("UPDATE run_records SET uuid = randomblob(16), host = ?", [f"host{number}"])
        database.execute("INSERT INTO tags VALUES (1, 'version', ?)", [f"1.{number % 2}"])
    bench.run("profctl", "push", url, "--db", copy)
    for path in bench.folder.glob(f"{copy.name}*"):
        path.unlink()


def measure(bench: Bench) -> Iterator[Figure]:
    bench.environment["no_proxy"] = "*"
    bench.run("profctl", "record", "--no-sample", "true")
    with clickhouse(bench) as (url, server):
        yield from follow_one_host(bench, url, server)
        start = time.monotonic()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda number: push_as_host(bench, url, number), range(HOSTS)))
        seconds = time.monotonic() - start
        rows = sum(int(ask(url, f"SELECT count() FROM {table}")) for table in TOTALS)
        require_equal("rows", rows, HOSTS * MINUTES * (3 * FUNCTIONS + 1))
        yield Figure(f"{rows:,} rows, by two pushes at a time", rows / seconds / 1000, "k/s")

        top = ["profctl", "query", "top", "functions", "--from", url]
        window = ["--since", "2026-01-01T00:20:00Z", "--until", "2026-01-01T00:50:00Z"]
        listed = [line.split(",") for line in bench.run(*top, "--format", "csv").splitlines()[1:]]
        expected = bench.sql(f"SELECT function, calls * {HOSTS}, self_ns * {HOSTS} FROM function_stats")
        require_equal("totals", sorted((row[2], int(row[6]), int(row[8])) for row in listed), sorted(expected))

        def median_seconds(*command: str) -> float:
            return statistics.median(bench.seconds(*command) for _ in range(5))

        yield Figure("top functions of the fleet", median_seconds(*top), "s", at_most=1)
        yield Figure("the same for half an hour", median_seconds(*top, *window), "s", at_most=1)
        yield Figure("the same for one host", median_seconds(*top, "--tag", "host=host7"), "s")
        yield Figure("the same by host", bench.seconds(*top, "--by", "host"), "s")
        sides = ["version=1.0", "version=1.1"]
        yield Figure("diff of 500 hosts against 500", bench.seconds("profctl", "diff", "--from", url, *sides), "s")
