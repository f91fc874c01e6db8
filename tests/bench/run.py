"""Runs the benchmarks on an installed profd. Each bench_NAME.py beside this file has a measure(bench) that yields
figures. A missed target is shown; only a wrong result, such as an inexact count, makes the run fail."""

import argparse
import importlib
import signal
import sys
from pathlib import Path

from harness import open_bench


def main() -> None:
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where profd is installed")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)} (default: all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that daemons are stopped
    for name in arguments.names or known:
        benchmark = importlib.import_module(f"bench_{name}")
        print(f"{name}: {benchmark.__doc__}", flush=True)
        with open_bench(arguments.prefix.resolve()) as bench:
            for figure in benchmark.measure(bench):
                print(f"  {figure}", flush=True)


if __name__ == "__main__":
    main()
