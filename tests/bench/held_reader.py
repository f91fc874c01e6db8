#!/usr/bin/env python3
"""Runs workloads/server.c under a daemon and prints each minute what the daemon takes in memory and on disk.

A reader holds a transaction open for four fifths of the time, so that the log cannot be reused.
"""

import argparse
import os
import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

SERVER_SOURCE = Path(__file__).resolve().parent.parent / "programs/workloads/server.c"
ENDLESS_REQUESTS = 2_000_000_000


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def start(stack: ExitStack, *command: str | Path) -> int:
    process = stack.enter_context(subprocess.Popen(command))
    stack.callback(process.terminate)
    return process.pid


def start_daemon(stack: ExitStack, profd: Path) -> int:
    pid = start(stack, profd, "run")
    for _ in range(300):
        if subprocess.run([profd, "status"], capture_output=True, check=False).returncode == 0:
            return pid
        time.sleep(0.1)
    raise SystemExit("the daemon did not start")


def watch(daemon: int, database: Path, minutes: int) -> None:
    began, used_seconds = time.monotonic(), processor_seconds(daemon)
    print("minute  reader   RSS MB  database MB  WAL MB  % of a core", flush=True)
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, isolation_level=None)) as reader:
        for minute in range(minutes):
            if minute == minutes // 15:
                reader.execute("BEGIN")
                reader.execute("SELECT count(*) FROM function_stats").fetchall()
            if minute == minutes * 13 // 15:
                reader.execute("COMMIT")
            time.sleep(max(0.0, began + 60 * (minute + 1) - time.monotonic()))
            used_before, used_seconds = used_seconds, processor_seconds(daemon)
            print(
                f"{minute + 1:6}  {'holding' if reader.in_transaction else '':7}"
                f"{resident_bytes(daemon) / 1e6:8.1f}{database.stat().st_size / 1e6:13.2f}"
                f"{Path(f'{database}-wal').stat().st_size / 1e6:8.1f}{(used_seconds - used_before) / 0.6:13.1f}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where profd is installed")
    parser.add_argument("minutes", type=int, nargs="?", default=15)
    arguments = parser.parse_args()
    programs = arguments.prefix.resolve() / "bin"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="profd-reader-")))
        server, database = folder / "server", folder / "profd.db"
        os.environ.update(PROFD_SOCKET=f"{folder}/profd.sock", PROFD_DB=str(database), XDG_CONFIG_HOME=str(folder))
        flags = subprocess.check_output([programs / "profctl", "flags", "--cc", "gcc"], text=True).split()
        subprocess.run(["gcc", "-O2", "-pthread", SERVER_SOURCE, *flags, "-o", server], check=True)
        daemon = start_daemon(stack, programs / "profd")
        start(stack, server, str(ENDLESS_REQUESTS))
        watch(daemon, database, arguments.minutes)


if __name__ == "__main__":
    main()
