"""What the benchmarks share: a scratch folder, cached builds, a daemon, interleaved runs and figures."""

import hashlib
import os
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
BUILDS = ROOT / "build/bench"
DUKTAPE = Path("/usr/share/duktape")
HOOKS = "-finstrument-functions"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    def __str__(self) -> str:
        text = f"{self.name:<44}{self.value:>9.3f} {self.unit:<7}"
        if self.at_least is not None:
            return f"{text}target {self.at_least:g} at least: {'met' if self.value >= self.at_least else 'MISSED'}"
        if self.at_most is None:
            return text.rstrip()
        return f"{text}target {self.at_most:g} at most: {'met' if self.value <= self.at_most else 'MISSED'}"


def require_equal(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise SystemExit(f"{what}: got {actual}, expected {expected}")


def interleave(*contestants: Callable[[], float], rounds: int = 5) -> list[Sequence[float]]:
    """Each contestant's results. They take turns, so that a noisy spell falls on all alike."""
    return list(zip(*([contestant() for contestant in contestants] for _ in range(rounds))))


def median_ratio(ours: Sequence[float], theirs: Sequence[float]) -> float:
    return statistics.median(one / other for one, other in zip(ours, theirs))


def compile_object(source: Path, *flags: str) -> Path:
    key = hashlib.sha256(source.read_bytes() + " ".join(flags).encode()).hexdigest()[:12]
    target = BUILDS / f"{source.stem}-{key}.o"
    if not target.exists():
        BUILDS.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_suffix(".part")
        subprocess.run(["gcc", "-O2", "-g", "-fPIE", *flags, "-c", source, "-o", unfinished], check=True)
        unfinished.rename(target)
    return target


def js_objects(*flags: str) -> list[Path]:
    sources = [PROGRAMS / "workloads/js.c", DUKTAPE / "duktape.c"]
    return [compile_object(source, f"-I{DUKTAPE}", *flags) for source in sources]


@dataclass(frozen=True)
class Daemon:
    pid: int

    def cpu_seconds(self) -> float:
        """Over all threads, in nanoseconds' precision, which the ticks in /proc/PID/stat lack."""
        process_cpu_clock = (~self.pid << 3) | 2  # as clock_getcpuclockid(3) makes it
        return time.clock_gettime(process_cpu_clock)

    def share_of_core(self, during: Callable[[], object]) -> float:
        """In percent."""
        cpu, start = self.cpu_seconds(), time.monotonic()
        during()
        return 100 * (self.cpu_seconds() - cpu) / (time.monotonic() - start)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


class Bench:
    """Commands run in `folder`, find the installed copy first, and use a socket and a database in there."""

    def __init__(self, prefix: Path, folder: Path) -> None:
        self.folder = folder
        self.database = folder / "profd.db"
        self.shim = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lprofshim"]
        self.environment = os.environ | {
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "PROFD_SOCKET": str(folder / "profd.sock"),
            "PROFD_DB": str(self.database),
            "XDG_CONFIG_HOME": str(folder),
        }

    def run(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
        return done.stdout

    def seconds(self, *command: str | Path) -> float:
        start = time.monotonic()
        self.run(*command)
        return time.monotonic() - start

    def link(self, name: str, *inputs: str | Path) -> Path:
        self.run("gcc", "-pie", *inputs, "-lm", "-o", name)
        return self.folder / name

    def sql(self, query: str) -> list[Any]:
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(query).fetchall()

    @contextmanager
    def background(self, *command: str | Path) -> Iterator[int]:
        with subprocess.Popen(command, cwd=self.folder, env=self.environment) as process:
            try:
                yield process.pid
            finally:
                process.terminate()

    @contextmanager
    def daemon(self) -> Iterator[Daemon]:
        """On an empty database."""
        for path in self.folder.glob("profd.db*"):
            path.unlink()
        greeting = self.run("profd", "start")
        try:
            yield Daemon(int(greeting.split("(pid ")[1].split(")")[0]))
        finally:
            self.run("profd", "stop")


@contextmanager
def open_bench(prefix: Path) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="profd-bench-") as folder:
        yield Bench(prefix, Path(folder))
