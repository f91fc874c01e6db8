"""the cost of counting a block, against callbacks that do nothing"""

from statistics import median
from typing import Iterator

from harness import HOOKS, PROGRAMS, Bench, Figure, compile_object, interleave, median_ratio


def measure(bench: Bench) -> Iterator[Figure]:
    callbacks = compile_object(PROGRAMS / "tools/empty_callbacks.c", "-fPIC")
    library = bench.link("libempty.so", callbacks, "-shared")
    for what, coverage, target in ("blocks alone", "trace-pc", 2), ("with comparisons", "trace-pc,trace-cmp", None):
        program = compile_object(PROGRAMS / "workloads/blocks.c", HOOKS, "-fno-plt", f"-fsanitize-coverage={coverage}")
        empty_program, linked = bench.link("empty", program, library), bench.link("linked", program, *bench.shim)
        with bench.daemon():
            empty, ours = interleave(lambda: float(bench.run(empty_program)), lambda: float(bench.run(linked)),
                                     rounds=9)
            bench.run("profctl", "sync")
        [(blocks,)] = bench.sql("SELECT sum(count) FROM block_counts WHERE run_id = (SELECT max(id) FROM runs)")
        yield Figure(f"{what}: empty callbacks", median(empty) / blocks, "ns a block")
        yield Figure(f"{what}: profd against them", median_ratio(ours, empty), "times", at_most=target)
