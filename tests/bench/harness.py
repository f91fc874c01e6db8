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
JS = [PROGRAMS / "workloads/js.c", DUKTAPE / "duktape.c"]
HOOKS = "-finstrument-functions"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    def __str__(self) -> str:
        text = f"{self.name:<50}{self.value:>9.3f} {self.unit:<7}"
        bounds = [f"{bound:g} at {side}" for bound, side in [(self.at_least, "least"), (self.at_most, "most")]
                  if bound is not None]
        is_low = self.at_least is not None and self.value < self.at_least
        is_high = self.at_most is not None and self.value > self.at_most
        verdict = "MISSED" if is_low or is_high else "met"
        return f"{text}target {', '.join(bounds)}: {verdict}" if bounds else text.rstrip()


def require_equal(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise SystemExit(f"{what}: got {actual}, expected {expected}")


def interleave(*contestants: Callable[[], float], rounds: int = 5) -> list[Sequence[float]]:
    """Each contestant's results. They take turns, so that a noisy spell falls on all alike."""
    return list(zip(*([contestant() for contestant in contestants] for _ in range(rounds))))


def median_ratio(ours: Sequence[float], theirs: Sequence[float]) -> float:
    return statistics.median(one / other for one, other in zip(ours, theirs))


def compile_object(source: Path, *flags: str, compiler: str = "gcc") -> Path:
    key = hashlib.sha256(source.read_bytes() + " ".join([compiler, *flags]).encode()).hexdigest()[:12]
    target = BUILDS / f"{source.stem}-{key}.o"
    if not target.exists():
        BUILDS.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_suffix(".part")
        subprocess.run([compiler, "-O2", "-g", "-fPIE", *flags, "-c", source, "-o", unfinished], check=True)
        unfinished.rename(target)
    return target


def js_objects(*flags: str, compiler: str = "gcc") -> list[Path]:
    return [compile_object(source, f"-I{DUKTAPE}", *flags, compiler=compiler) for source in JS]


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

    def flags(self, compiler: str, part: str) -> list[str]:
        """`part` is "compile" or "link"."""
        return self.run("profctl", "flags", "--cc", compiler, f"--{part}").split()

    def build(self, name: str, compiler: str, sources: Sequence[Path], *flags: str, hooks: str | None = None,
              more: Sequence[Path] = ()) -> Path:
        """`hooks` is None, "empty" or "ours"; either kind has the flags that profctl recommends."""
        all_flags = [*flags, *(self.flags(compiler, "compile") if hooks else [])]
        objects = [compile_object(source, f"-I{DUKTAPE}", *all_flags, compiler=compiler) for source in sources]
        libraries = self.flags(compiler, "link") if hooks == "ours" else list(flags)
        if hooks == "empty":
            self.run("gcc", "-O2", "-shared", "-fPIC", PROGRAMS / "tools/empty_hooks.c", "-o", "libempty.so")
            libraries += [str(self.folder / "libempty.so"), "-Wl,-z,now"]
        self.run(compiler, "-pie", *objects, *more, *libraries, "-lm", "-o", name)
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
