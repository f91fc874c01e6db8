"""a watched service that starts short processes, is upgraded and is restarted, for SOAK_MINUTES (default 30)"""

import os
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from harness import Bench, Daemon, Figure, require_equal

MINUTES = float(os.environ.get("SOAK_MINUTES", 30))
PROCESSES_PER_SECOND = 29
UPGRADES_PER_SECOND = 2
RESTARTS = 30
KILLS = 5  # all in the first fifth, so that the last daemon lives long enough to show a leak
OUTAGE_SECONDS = 2
BUILD_ID = bytes(range(1, 21))

Span = tuple[float, float]  # in Unix seconds


class Service:
    def __init__(self, bench: Bench) -> None:
        self.name = f"churner{os.getpid()}"  # so that the watch takes in no stranger
        self.folder = bench.folder
        source = Path(__file__).with_name("churner.c")
        bench.run("gcc", "-O2", "-g", "-pthread", f"-Wl,--build-id=0x{BUILD_ID.hex()}", source, "-o", "built")
        self.code = (self.folder / "built").read_bytes()
        self.builds = 0
        self.lives: list[Span] = []
        self.upgrade("job")
        self.start()

    def upgrade(self, name: str) -> None:
        self.builds += 1
        new = self.folder / "new"
        new.write_bytes(self.code.replace(BUILD_ID, self.builds.to_bytes(len(BUILD_ID), "big")))
        new.chmod(0o755)
        new.rename(self.folder / name)

    def start(self) -> None:
        self.upgrade(self.name)
        with open(self.folder / "jobs", "ab") as jobs:
            command = [self.folder / self.name, self.folder / "job", str(PROCESSES_PER_SECOND)]
            self.process = subprocess.Popen(command, stdout=jobs)
        self.started_at = time.time()

    def close(self) -> None:
        self.process.terminate()
        self.lives.append((self.started_at, time.time()))
        require_equal("how the service ended", self.process.wait(), -signal.SIGTERM)


class Profd:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.outages: list[Span] = []
        self.start()

    def start(self) -> None:
        with open(self.bench.folder / "log", "ab") as log:
            self.process = subprocess.Popen(["profd", "run"], env=self.bench.environment, stderr=log)
        while subprocess.run(["profd", "status"], env=self.bench.environment, capture_output=True).returncode:
            self.require_alive()
            time.sleep(0.05)
        self.readings: list[tuple[float, int]] = []
        self.started_at = time.monotonic()

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise SystemExit(f"profd ended with {self.process.returncode}:\n{(self.bench.folder / 'log').read_text()}")

    def kill_and_restart(self) -> None:
        self.process.kill()
        self.process.wait()
        killed_at = time.time()
        time.sleep(OUTAGE_SECONDS)
        self.outages.append((killed_at, time.time()))
        self.start()

    def take_reading(self) -> None:
        self.require_alive()
        proc = Path(f"/proc/{self.process.pid}")
        megabytes = int((proc / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        self.readings.append((megabytes, len(os.listdir(proc / "fd"))))

    def medians(self, quarter: int) -> list[float]:
        """Megabytes and descriptors, in one of the four quarters of this daemon's life."""
        size = len(self.readings) // 4
        return [statistics.median(column) for column in zip(*self.readings[(quarter - 1) * size:quarter * size])]

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()


def churn(service: Service, profd: Profd) -> None:
    steps = int(MINUTES * 60 * UPGRADES_PER_SECOND)
    restarts = {steps * (2 * i + 1) // (2 * RESTARTS) for i in range(RESTARTS)}
    kills = {steps * (i + 1) // (5 * KILLS) for i in range(KILLS)}
    began = time.monotonic()
    for step in range(1, steps + 1):
        time.sleep(max(0.0, began + step / UPGRADES_PER_SECOND - time.monotonic()))
        service.upgrade("job")
        if step in restarts:
            service.close()
            service.start()
        if step in kills:
            profd.kill_and_restart()
        profd.take_reading()
        if step % (60 * UPGRADES_PER_SECOND) == 0:
            megabytes, descriptors = profd.readings[-1]
            print(f"    minute {step // (60 * UPGRADES_PER_SECOND)}: {megabytes:.1f} MB, {descriptors} descriptors",
                  flush=True)


def seconds_within(spans: list[Span], bounds: Span) -> float:
    """Spans may overlap."""
    seconds, reached = 0.0, bounds[0]
    for start, end in sorted(spans):
        seconds += max(0.0, min(end, bounds[1]) - max(start, reached))
        reached = max(reached, end)
    return seconds


def measure(bench: Bench) -> Iterator[Figure]:
    with closing(Profd(bench)) as profd:
        with closing(Service(bench)) as service:
            bench.run("profctl", "watch", service.name)
            churn(service, profd)
        daemon = Daemon(profd.process.pid)
        share = 100 * daemon.cpu_seconds() / (time.monotonic() - profd.started_at)
        peak_megabytes = daemon.peak_megabytes()
    yield Figure("short processes", (bench.folder / "jobs").stat().st_size, "", at_least=round(50000 * MINUTES / 30))
    yield Figure("builds of their program and the service's", service.builds, "")
    yield Figure("restarts of the service", len(service.lives) - 1, "")
    yield Figure("kills of profd", len(profd.outages), "")
    (early_megabytes, early_descriptors), (megabytes, descriptors) = profd.medians(2), profd.medians(4)
    yield Figure("memory of the last daemon, at its peak", peak_megabytes, "MB", at_most=100)
    yield Figure("  in the last quarter of its life", megabytes, "MB")
    yield Figure("  rise since the second quarter", megabytes - early_megabytes, "MB", at_most=2)
    yield Figure("descriptors in the last quarter", descriptors, "")
    yield Figure("  rise since the second quarter", descriptors - early_descriptors, "", at_most=10)
    yield Figure("its share of a core", share, "%")
    yield Figure("database", bench.database.stat().st_size / 1e6, "MB")

    gaps = bench.sql("SELECT (started_at_ns + start_ns) / 1e9, (started_at_ns + end_ns) / 1e9 FROM gaps"
                     " JOIN run_records ON id = run_id WHERE missing = 'samples' AND end_ns IS NOT NULL")
    [(seen_seconds,)] = bench.sql("SELECT total(total_ns) / 1e9 FROM function_stats WHERE function = 'stand_by'")
    lived_seconds = sum(end - start for start, end in service.lives)
    gap_seconds = sum(seconds_within(gaps, life) for life in service.lives)
    yield Figure("the service's time that was recorded", 100 * seen_seconds / lived_seconds, "%")
    yield Figure("  or lies in a marked gap", 100 * (seen_seconds + gap_seconds) / lived_seconds, "%", at_least=99.5,
                 at_most=100.5)
    unmarked = [outage for outage in profd.outages if seconds_within(gaps, outage) < outage[1] - outage[0] - 0.01]
    require_equal("times without profd that no gap covers", unmarked, [])
