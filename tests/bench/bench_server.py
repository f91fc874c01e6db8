"""pipelined throughput of Redis or Valkey with hooks

It needs three programs that you have built: the server as it is, the server with the flags of `profctl flags --cc`,
and its benchmark client. Name them in PROFD_BENCH_SERVERS, with colons between."""

import os
import time
from collections.abc import Iterator
from statistics import median

from harness import Bench, Figure, interleave, median_ratio

REQUESTS = "1000000"


def requests_per_second(bench: Bench, client: str, *server: str) -> float:
    socket = bench.folder / "server.sock"
    socket.unlink(missing_ok=True)
    with bench.background(*server, "--port", "0", "--unixsocket", socket, "--save", "", "--logfile", "server.log"):
        while not socket.exists():
            time.sleep(0.05)
        table = bench.run(client, "-s", socket, "-t", "set,get", "-P", "32", "-n", REQUESTS, "-r", "100000", "--csv")
    return median(float(line.split('","')[1]) for line in table.splitlines()[1:])


def measure(bench: Bench) -> Iterator[Figure]:
    if "PROFD_BENCH_SERVERS" not in os.environ:
        return
    plain_server, hooked_server, client = os.environ["PROFD_BENCH_SERVERS"].split(":")
    with bench.daemon():
        plain, ours = interleave(lambda: requests_per_second(bench, client, plain_server),
                                 lambda: requests_per_second(bench, client, hooked_server), rounds=7)
    yield Figure("the plain build", median(plain) / 1000, "k/s")
    yield Figure("with hooks, under profd start", median_ratio(ours, plain), "times", at_least=0.85)
