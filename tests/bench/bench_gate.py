"""how often `profctl diff --fail-above 10%` fails an unchanged program, and catches 30% more work"""

import sqlite3
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from harness import HOOKS, PROGRAMS, Bench, Figure, compile_object, js_objects

TRIALS = 20
RUNS_A_SIDE = (1, 3, 5)
Command = Sequence[str | Path]


def record(bench: Bench, command: Command) -> int:
    bench.run("profctl", "record", "--", *command)
    return int(bench.sql("SELECT max(id) FROM runs")[0][0])


def gate_fails(bench: Bench, old: Sequence[int], new: Sequence[int]) -> bool:
    with closing(sqlite3.connect(bench.database)) as connection, connection:
        connection.execute("UPDATE run_records SET label = NULL")
        labels = [("old", run) for run in old] + [("new", run) for run in new]
        connection.executemany("UPDATE run_records SET label = ? WHERE id = ?", labels)
    command = ["profctl", "diff", "old", "new", "--fail-above", "10%"]
    done = subprocess.run(command, env=bench.environment, capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise SystemExit(f"profctl diff exited with {done.returncode}:\n{done.stderr}")
    return done.returncode == 3


def trials(bench: Bench, name: str, usual: Command, more: Command) -> Iterator[Figure]:
    """As in CI, all of a trial's old runs come before its new ones. To save time, neighbouring trials share runs."""
    rounds = TRIALS + 2 * max(RUNS_A_SIDE) - 1
    usual_runs, more_runs = zip(*((record(bench, usual), record(bench, more)) for _ in range(rounds)))
    for count in RUNS_A_SIDE:
        false_alarms = caught = 0
        for first in range(TRIALS):
            old, new = slice(first, first + count), slice(first + count, first + 2 * count)
            false_alarms += gate_fails(bench, usual_runs[old], usual_runs[new])
            caught += gate_fails(bench, usual_runs[old], more_runs[new])
        yield Figure(f"{name}, {count} a side: false alarms", false_alarms, f"of {TRIALS}", at_most=1)
        yield Figure(f"{name}, {count} a side: caught", caught, f"of {TRIALS}", at_least=TRIALS - 1)


def measure(bench: Bench) -> Iterator[Figure]:
    source = PROGRAMS / "diff/pipeline.c"
    hooked = bench.link("hooked", compile_object(source, HOOKS))
    plain = bench.link("plain", compile_object(source))
    hooked_js, plain_js = bench.link("hooked_js", *js_objects(HOOKS)), bench.link("plain_js", *js_objects())
    # In pipeline.c only one stage grows, which has 57% of the time.
    few, tiny, sampled = [hooked, "100", "120000"], [hooked, "600000", "80"], [plain, "200", "300000"]
    sleepy = [hooked, "50", "20000", "100", "100"]
    yield from trials(bench, "slower calls", few, [*few, "100", "130"])
    yield from trials(bench, "more calls", few, [*few, "130"])
    yield from trials(bench, "slower tiny calls", tiny, [*tiny, "100", "130"])
    yield from trials(bench, "longer sleeps", [*sleepy, "2000"], [*sleepy, "2600"])
    yield from trials(bench, "no hooks", sampled, [*sampled, "100", "130"])
    yield from trials(bench, "js.c, no hooks", [plain_js, "20"], [plain_js, "26"])
    yield from trials(bench, "js.c, a third more", [hooked_js, "3"], [hooked_js, "4"])
