#include "tests/support/query_steps.h"

SANDBOXED(query_threads);

static void record_crew(void) {
    build("gcc", "queries/crew.c", "-pthread");
    must("profctl record --no-sample ./crew");
}

Test(query_threads, threads_are_listed_whole_or_by_their_part_in_some_functions) {
    record_crew();
    assert_text(csv("threads --sort calls", "5,6"), "crew,3001\ncrew-writer,202\ncrew-reader,13\ncrew,1");
    assert_text(csv("threads --sort calls --match step", "5,6"), "crew,3000\ncrew-writer,200\ncrew-reader,11");
    assert_text(csv("threads --sort calls --thread 'crew-*'", "5"), "crew-writer\ncrew-reader");
}

Test(query_threads, a_thread_or_process_chooses_its_functions_stacks_and_call_sites) {
    record_crew();
    assert_text(sorted_csv("top functions --thread crew-reader", "3,7"), "reader,1\nstep,11\nwalk,1");
    assert_text(sorted_csv("stacks --thread crew-writer --match step", "3,4"), "\"writer;walk;step\",200");
    assert_text(sorted_csv("callers step --thread 'crew-*'", "2,6"), "reader,1\nwalk,210");
    assert_text(csv("tree walk --thread 'crew-*'", "3,5"), "walk,2\nstep,210");
    assert_contains(remarks("stacks --thread 'crew-*'"), "only the 2 threads 'crew-*'");
    int64_t tid = sql_integer("SELECT tid FROM thread_stats WHERE name = 'crew-writer'");
    assert_text(must("profctl query callees walk --thread %ld --format csv | sed 1d | cut -d, -f3,6", tid), "step,200");
    int64_t child = sql_integer("SELECT pid FROM thread_stats WHERE calls = 3001");
    int64_t parent = sql_integer("SELECT pid FROM thread_stats WHERE calls = 202");
    must("profctl record true");
    const char *steps = "--match step --format csv | sed 1d | cut -d, -f1,7";
    assert_text(must("profctl query top functions -p %ld %s", child, steps), "1,3000");
    assert_text(must("profctl query top functions -p %ld %s", parent, steps), "1,211");
}

Test(query_threads, what_is_not_stored_by_thread_is_refused_and_a_partial_thread_is_marked) {
    record_crew();
    assert_refused("query tree --thread crew-reader --since 0s", 2, "drop either --thread or the time window");
    assert_refused("query top functions --thread crew-reader --inlined", 2, "drop either --thread or --inlined");
    assert_refused("query threads --match step --since 0s", 2, "drop either --match or the time window");
    assert_refused("query stacks --thread nobody", 1, "no thread 'nobody'; 'profctl query threads' lists them");
    assert_refused("query stacks -p 99999999", 1, "no process 99999999");
    edit_database(
        "UPDATE threads SET partial = (name = 'crew-reader'); UPDATE run_records SET sample_event = 'cpu-clock'");
    assert_refused("query stacks --thread crew-reader --time cpu", 2, "drop either --thread or --time");
    assert_contains(remarks("stacks --thread crew-reader"), "partial");
    cr_assert_null(strstr(remarks("stacks --thread crew-writer"), "partial"));
    assert_contains(must("profctl query threads"), "crew-reader [partial]");
}
