#include "tests/support/sandbox.h"

SANDBOXED(scale);

Test(scale, a_hundred_thousand_functions_are_each_named_and_counted) {
    must("gcc \"$PROGRAMS/scale/many_functions.s\" -o many_functions && profctl record -- ./many_functions");
    assert_text(sql("SELECT count(DISTINCT function), min(calls), max(calls) FROM function_stats "
                    "WHERE function GLOB 'function_*'"),
                "100000|2|2");
}

Test(scale, a_million_stacks_are_truncated_but_functions_and_edges_stay_exact) {
    sandbox_skip_audit(); /* in a full tree, a function's waits and its total come from different stacks */
    build("gcc", "scale/many_stacks.c", "");
    must("profctl record --overhead unlimited -- ./many_stacks");
    assert_text(sql("SELECT count(*), min(calls), max(calls) FROM function_stats WHERE function GLOB 'f?'"),
                "10|100000|100000");
    assert_text(sql("SELECT count(*), min(calls), max(calls) FROM call_edges "
                    "WHERE caller GLOB 'e?' AND callee GLOB 'f?'"),
                "100|10000|10000");
    assert_number(sql_integer("SELECT sum(calls) FROM stack_stats"), 1111111);
    assert_number(sql_integer("SELECT count(*) FROM stack_stats WHERE function_id IS NULL"), 1);
}

Test(scale, two_hundred_live_threads_are_counted) {
    build("gcc", "scale/many_threads.c", "-pthread");
    must("profctl record -- ./many_threads 1 200");
    assert_text(sql("SELECT stack, calls FROM stack_stats WHERE calls ORDER BY stack"),
                "main|1\nworker|200\nworker;leaf|20000");
}

Test(scale, ten_thousand_short_threads_are_counted) {
    build("gcc", "scale/many_threads.c", "-pthread");
    must("profctl record -- ./many_threads 2500 4");
    assert_text(sql("SELECT stack, calls FROM stack_stats WHERE calls ORDER BY stack"),
                "main|1\nworker|10000\nworker;leaf|1000000");
}

/* Without a build ID each copy is a module of its own, so none can borrow the names of another. */
Test(scale, five_hundred_short_processes_are_named_though_their_binaries_are_deleted) {
    build("gcc", "cases/nesting.c", "-Wl,--build-id=none");
    must("profctl record -- sh -c 'for i in $(seq 500); do cp nesting copy$i && ./copy$i && rm copy$i; done'");
    assert_text(sql("SELECT function, sum(calls) FROM function_stats WHERE calls GROUP BY 1 ORDER BY 2"),
                "main|500\nouter|5000\nmiddle|50000\nleaf|505000");
}
