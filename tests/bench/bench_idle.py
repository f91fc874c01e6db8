"""profd beside programs that have been busy and now wait"""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from harness import HOOKS, ROOT, Bench, Figure, compile_object, require_equal

CLIENTS = 10
SETTLE_S = 5
WINDOW_S = 10


def measure(bench: Bench) -> Iterator[Figure]:
    idler = bench.link("idler", compile_object(ROOT / "tests/bench/idler.c", HOOKS), *bench.shim)
    with bench.daemon() as daemon, ExitStack() as clients:
        for _ in range(CLIENTS):
            clients.enter_context(bench.background(idler))
        time.sleep(SETTLE_S)
        require_equal("running clients", bench.sql("SELECT count(*) FROM runs WHERE ended_at IS NULL"), [(CLIENTS,)])
        share = median(daemon.share_of_core(lambda: time.sleep(WINDOW_S)) for _ in range(3))
    yield Figure(f"profd's share of a core, {CLIENTS} idle clients", share, "%", at_most=0.2)
