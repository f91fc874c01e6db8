"""each export's peak memory and time, as a run's stacks, kept calls and lines grow tenfold"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from harness import PROGRAMS, Bench, Figure

FORMATS = ["pprof", "chrome", "speedscope", "folded", "callgrind", "lcov", "llvm-sample"]

# A hundred functions, each of which calls all of them; the first of the numbers are left to the recorded rows.
GROW = """
CREATE TEMP TABLE n AS
WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) SELECT i FROM n;
INSERT OR IGNORE INTO functions (id, run_id, module_id, address, name, file, line, calls, total_ns, self_ns, estimated,
                                 self_estimated, sampled, inline_shift_ns)
    SELECT i, 1, 0, i, 'function_' || i, 'file_' || i, 1, 1, 1, 1, 0, 0, 0, 0 FROM n WHERE i < 200;
INSERT OR IGNORE INTO stacks (id, run_id, parent_id, function_id, calls, total_ns, self_ns,
                              estimated, self_estimated, sampled)
    SELECT i, 1, iif(i < 200, 0, i / 100 + 98), 100 + i % 100, 1, i, i, 0, 0, 0 FROM n;
INSERT OR IGNORE INTO edges (run_id, caller_id, callee_id, file, line, calls, total_ns, estimated, sampled)
    SELECT 1, 100 + i % 100, 100, 'file_' || (100 + i % 100), i / 100, 1, i, 0, 0 FROM n;
INSERT OR IGNORE INTO kept_calls (id, run_id, function_id, stack_id, pid, tid, start_ns, duration_ns,
                                  lot, estimated, abridged)
    SELECT i, 1, 100 + i % 100, i, 1, 1, 1000 * i, 500, -1, 0, 0 FROM n;
INSERT OR IGNORE INTO counted_lines SELECT 1, 100 + i % 100, i / 100, 'file_' || (100 + i % 100), i FROM n;
"""


def grow(bench: Bench, rows: int) -> None:
    with closing(sqlite3.connect(bench.database)) as connection:
        connection.executescript(GROW.format(rows=rows))


def export(bench: Bench, name: str) -> tuple[float, float]:
    """Returns the peak in megabytes, and the seconds."""
    seconds = bench.seconds("time", "-f%M", "-o", "peak", "profctl", "export", "--format", name, "-o", "exported")
    return int((bench.folder / "peak").read_text()) * 1024 / 1e6, seconds


def measure(bench: Bench) -> Iterator[Figure]:
    bench.run("gcc", PROGRAMS / "export/skewed.c", *bench.run("profctl", "flags", "--blocks").split())
    bench.run("profctl", "record", "--no-sample", "./a.out")
    grow(bench, 100_000)
    smaller = {name: export(bench, name)[0] for name in FORMATS}
    grow(bench, 1_000_000)
    for name in FORMATS:
        peak, seconds = export(bench, name)
        size = (bench.folder / "exported").stat().st_size / 1e6
        yield Figure(f"{name}: a million rows, {size:.0f} MB", seconds, "s")
        yield Figure("  its peak memory", peak, "MB")
        yield Figure("  more than for 100,000", peak - smaller[name], "MB", at_most=5)
