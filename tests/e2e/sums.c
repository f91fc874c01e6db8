#include "tests/support/query_steps.h"

SANDBOXED(sums);

static void record_values(const char *const *options) {
    build_values();
    for (; *options; options++)
        must("profctl record %s ./values", *options);
}
#define RECORD_VALUES(...) record_values((const char *const[]){__VA_ARGS__, NULL})

#define SERVE "top functions --match serve "

Test(sums, lists_ranges_and_labels_choose_the_runs) {
    RECORD_VALUES("--no-sample --label a", "--no-sample --label b", "--no-sample --label a", "--no-sample --label 1-2");
    assert_text(csv(SERVE "--run 1,3,1", "1,3,7"), "-1,serve,200");
    assert_contains(remarks(SERVE "--run 1,3,4"), "the sum of runs 1,3-4: 1 of 1 functions shown");
    assert_text(csv(SERVE "--run 2-9", "7"), "300");
    assert_text(csv(SERVE "--run a", "1,7"), "3,100");
    assert_text(csv(SERVE "--run a --sum", "7"), "200");
    assert_text(csv(SERVE "--run a,b --sum", "7"), "300");
    assert_text(csv(SERVE "--run 1-2", "1,7"), "4,100");
    assert_text(csv(SERVE "--sum", "7"), "400");
    assert_text(csv("runs --run a --sum", "1"), "1\n3");
    assert_refused("query stacks --run 1,7", 1, "no run has the id or label '7'");
    assert_refused("query stacks --run 7-9", 1, "no run has an id from 7 to 9");
    assert_refused("query stacks --run 3-1", 2, "write 1-3");
    assert_refused("query slow --sum", 2, "name one run");
    assert_refused("query callers nothing --sum", 1, "the sum of runs 1-4 has no function 'nothing'");
}

Test(sums, totals_stacks_edges_threads_and_values_add_up) {
    RECORD_VALUES("--no-sample", "--no-sample");
    assert_text(csv(SERVE "--sum", "8-10"), sql("SELECT sum(total_ns) || ',' || sum(self_ns) || ',' || max(max_ns)"
                                                " FROM function_stats WHERE function = 'serve'"));
    assert_text(csv("stacks --sum --sort calls", "3,4"), "\"main;serve\",200\nmain,2");
    assert_text(csv("tree --sum", "3,5"), "main,2\nserve,200");
    assert_text(csv("callers serve --sum", "2,6"), "main,200");
    assert_text(csv("threads --sum", "6"), "101\n101");
    assert_text(csv("values --sum --match depth", "2-7"), "depth,6,2.5,1.0,4.0,");
    const char *pid = sql("SELECT pid FROM thread_stats WHERE run_id = 2");
    assert_text(must("profctl query stacks --sum -p %s --sort calls --format csv | sed 1d | cut -d, -f3,4", pid),
                "\"main;serve\",100\nmain,1");
}

Test(sums, histograms_add_up_also_from_clocks_of_different_rates) {
    RECORD_VALUES("--no-sample", "--no-sample");
    edit_database("UPDATE functions SET max_ns = 9000; UPDATE histograms SET buckets ="
                  " iif((SELECT run_id FROM functions WHERE id = function_id) = 1,"
                  " '[[100,1000,1060,95],[140,5000,5300,5]]', '[[100,1000,1060,10],[140,8000,8400,90]]')");
    assert_text(csv("latency serve --sum --buckets", "4-6"), "1000,1060,105\n5000,5300,5\n8000,8400,90");
    assert_text(csv("latency serve --sum", "5-7"), "200,1030,8200");
    edit_database("DELETE FROM histograms WHERE function_id IN (SELECT id FROM functions WHERE run_id = 1)");
    assert_text(csv("latency serve --sum", "5"), "");
}

Test(sums, what_one_run_does_not_know_the_sum_does_not_know) {
    RECORD_VALUES("--no-sample", "--no-sample --count-only", "--no-sample");
    assert_text(csv(SERVE "--run 1-2", "7-10"), "200,,,");
    assert_contains(remarks(SERVE "--run 1-2"), "run 2 has no times, so the sum has none");
    assert_refused("query latency --run 1-2", 1, "the sum of runs 1-2 has no times");
    edit_database("UPDATE functions SET calls = 0, sampled = 1, total_ns = 7 WHERE run_id = 3;"
                  "UPDATE functions SET total_ns = 5 WHERE run_id = 1");
    assert_text(csv(SERVE "--run 1,3", "7,8"), ",12");
}

Test(sums, a_run_without_times_takes_the_remarks_on_times_from_the_sum) {
    RECORD_VALUES("--no-sample", "--no-sample --count-only");
    edit_database("UPDATE run_records SET overhead_ns = 5000 WHERE id = 1;"
                  "UPDATE functions SET name = 'unhooked', calls = 0, sampled = 1 WHERE run_id = 1 AND name = 'main'");
    assert_text(remarks(SERVE "--sum"), "run 2 has no times, so the sum has none\n"
                                        "the sum of runs 1-2: 1 of 1 functions shown; only names that match 'serve'\n"
                                        "note: calls were counted but not timed");
}

Test(sums, lines_of_different_builds_add_up_and_their_blocks_stay_apart) {
    must("gcc -O0 $PROGRAMS/values/choices.c $(profctl flags --cc gcc --blocks) -o choices");
    must("profctl record --no-sample ./choices && profctl record --no-sample ./choices");
    must("gcc -O0 $PROGRAMS/values/choices.c $(profctl flags --cc gcc --blocks) -Wl,--build-id=md5 -o choices");
    must("profctl record --no-sample ./choices");
    assert_contains(remarks("top functions --sum"), "the runs are of different builds");
    assert_text(csv("top functions --sum --match choose", "7"), "90000");
    assert_text(csv("lines choose --sum --limit 1", "5,6"), "14,90000");
    assert_text(csv("blocks choose --sum --limit 3", "6,8"), "14,60000\n29,60000\n14,30000");
    assert_refused("query trace --sum", 2, "name one run");
}
