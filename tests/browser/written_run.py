"""Runs whose every figure is written down here, so that no test depends on how a live run's samples fell."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

MS = 1000000
LONG_NAME = "std::__detail::_Map_base<std::string, std::pair<std::string const, Session>>::operator[]"
MODULES = {"epoll_wait": "libc.so.6", "memcpy": "libc.so.6", "pthread_mutex_lock": "libc.so.6", "fsync": "libc.so.6",
           "clear_page": "[kernel]"}

# Each stack's own milliseconds running and blocked. 1,000 ms are work, and 800 ms of those are CPU time.
SERVICE = {
    "worker;wait_for_request;epoll_wait": (0, 9000),
    "worker;handle": (10, 0),
    "worker;handle;render": (400, 0),
    "worker;handle;render;memcpy": (120, 0),
    "worker;handle;render;memcpy;clear_page": (170, 0),
    "worker;handle;parse": (89.9, 0),
    "worker;handle;parse;tiny": (0.1, 0),
    f"worker;handle;lookup;{LONG_NAME}": (10, 0),
    "worker;handle;lookup;pthread_mutex_lock": (0, 100),
    "worker;handle;lookup;flush;fsync": (0, 100),
}


def insert(database, table, **values):
    return database.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})",
                            list(values.values())).lastrowid


def figures(name, total, own):
    """The program's own functions were timed, 100 calls each, and the libraries' were sampled."""
    is_sampled = name in MODULES
    return {"calls": 0 if is_sampled else 100, "estimated": is_sampled, "self_estimated": is_sampled,
            "sampled": is_sampled, "total_ns": sum(total), "wait_total_ns": total[1], "preempted_total_ns": 0,
            "self_ns": sum(own), "wait_self_ns": own[1], "preempted_self_ns": 0}


def add_run(folder: Path, label: str, stacks: dict) -> None:
    """No function may be in two stacks."""
    own = defaultdict(lambda: (0, 0), {tuple(stack.split(";")): (round(cpu * MS), round(blocked * MS))
                                       for stack, (cpu, blocked) in stacks.items()})
    paths = sorted({path[:depth + 1] for path in own for depth in range(len(path))})
    totals = {path: [sum(ns[kind] for stack, ns in own.items() if stack[:len(path)] == path) for kind in (0, 1)]
              for path in [(), *paths]}
    cpu, blocked = totals[()]
    with closing(sqlite3.connect(folder / "profd.db")) as database, database:
        run = insert(database, "run_records", uuid=database.execute("SELECT randomblob(16)").fetchone()[0], label=label,
                     command="./app", host="host", started_at_ns=4 * 10 ** 18, duration_ns=cpu + blocked, has_ended=1,
                     exit_status=0, sample_event="cpu-clock", sample_rate_hz=10000, samples=cpu // 100000,
                     on_cpu_ns=cpu, sampled_cpu_ns=cpu)
        insert(database, "threads", run_id=run, pid=10, tid=11, name="app", is_first=1, partial=0, calls=100,
               total_ns=cpu + blocked, wait_total_ns=blocked, preempted_total_ns=0, estimated=0)
        modules = {name: insert(database, "modules", run_id=run, build_id=name, name=name)
                   for name in {"app", *MODULES.values()}}
        functions, stack_ids = {(): 0}, {(): 0}
        for address, path in enumerate(paths):
            row = figures(path[-1], totals[path], own[path])
            functions[path] = insert(database, "functions", run_id=run, module_id=modules[MODULES.get(path[-1], "app")],
                                     address=address, name=path[-1], inline_shift_ns=0, **row)
            stack_ids[path] = insert(database, "stacks", run_id=run, parent_id=stack_ids[path[:-1]],
                                     function_id=functions[path], **row)
            insert(database, "edges", run_id=run, caller_id=functions[path[:-1]], callee_id=functions[path],
                   file="/src/a_file_with_a_long_name.c", line=1234,
                   **{key: row[key] for key in ["calls", "total_ns", "estimated", "sampled"]})


def add_service_details(folder: Path) -> None:
    """Call 1 only ran. Call 2 held cache_lock while call 3 waited for it. Twenty lesser ones follow."""
    with closing(sqlite3.connect(folder / "profd.db")) as database, database:
        (run,), = database.execute("SELECT max(id) FROM run_records")
        function = dict(database.execute("SELECT name, id FROM functions"))
        stack = dict(database.execute("SELECT name, s.id FROM stacks AS s JOIN functions AS f ON f.id = function_id"))

        def call(tid, start_ms, state, parts, waits=()):
            parts = [[parent, stack[name], 1, total * MS, own * MS, 0] for parent, name, total, own in parts]
            insert(database, "kept_calls", run_id=run, function_id=function["handle"], stack_id=stack["handle"], pid=10,
                   tid=tid, start_ns=start_ms * MS, duration_ns=parts[0][3], lot=start_ms, estimated=0, state=state,
                   abridged=0, parts=json.dumps(parts), waits=json.dumps(waits))

        def wait(name, state, lock=0, holder=0, holder_state=""):
            return insert(database, "waits", run_id=run, stack_id=stack[name], state=state, lock_id=lock,
                          holder_stack_id=holder, holder_state=holder_state, waits=1, wait_ns=100 * MS, max_ns=100 * MS)

        lock = insert(database, "locks", run_id=run, name="cache_lock", kind="mutex", place="")
        asleep, queued = wait("flush", "sleeping"), wait("lookup", "lock", lock, stack["flush"], "sleeping")
        insert(database, "kept_waits", run_id=run, lock_id=lock, wait_id=queued, pid=10, tid=12, holder_tid=11,
               start_ns=5001 * MS, duration_ns=100 * MS)
        call(11, 1000, "running", [(None, "handle", 120, 1), (0, "render", 110, 110), (0, "parse", 9, 9)])
        call(11, 5000, "sleeping", [(None, "handle", 103, 1), (0, "lookup", 102, 2), (1, "flush", 100, 100)],
             [[2, asleep, 1, 100 * MS, 5101 * MS, stack["flush"]]])
        call(12, 5000, "lock", [(None, "handle", 102, 1), (0, "lookup", 101, 100), (1, LONG_NAME, 1, 1)],
             [[1, queued, 1, 100 * MS, 5101 * MS, stack["lookup"]]])
        for number in range(20):
            call(11, 6000 + 100 * number, "running", [(None, "handle", 50 - number, 50 - number)])
        buckets = [[300, 0.98 * MS, 1.02 * MS, 977], [380, 39 * MS, 41 * MS, 20], [400, 100 * MS, 104 * MS, 3]]
        insert(database, "histograms", function_id=function["handle"], p50_ns=MS, p90_ns=2 * MS, p99_ns=100 * MS,
               p999_ns=120 * MS, timed_calls=1000, buckets=json.dumps(buckets))
        database.execute("UPDATE functions SET calls = 1000, max_ns = ? WHERE name = 'handle'", [120 * MS])

        (folder / "render.c").write_text("void render(void) {\n    draw_everything();\n}\n")
        for name, file in [("render", folder / "render.c"), ("parse", "/moved/parse.c")]:
            database.execute("UPDATE functions SET file = ?, line = 1 WHERE name = ?", [str(file), name])
        insert(database, "sampled_lines", run_id=run, function_id=function["render"], line=2,
               file=str(folder / "render.c"), samples=4000, cpu_ns=400 * MS, self_samples=4000,
               self_cpu_ns=400 * MS)
