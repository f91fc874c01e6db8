#include "tests/support/query_steps.h"

SANDBOXED(annotate);

static void record_flow(void) {
    must("mkdir src && cp -p $PROGRAMS/blocks/flow.c src && touch -d '1 hour ago' src/flow.c &&"
         " gcc src/flow.c $(profctl flags --blocks) -o flow && profctl record --no-sample ./flow");
}

Test(annotate, a_function_has_its_counts_and_branch_shares_in_the_margin) {
    record_flow();
    assert_text(must("profctl annotate repeat | sed -E '1s/Line .*/Line/; s| *//.*||'"),
                "Count  Taken  Line\n"
                "    3           16  void repeat(int times) {\n"
                "   17    82%    17      for (int i = 0; i < times; i++)\n"
                "   14           18          sink++;\n"
                "    3           19  }");
    assert_contains(must("profctl annotate never"), "0    13      sink++;");
    assert_contains(must("profctl annotate judge --format json"),
                    "\"line\": 42, \"count\": 10, \"branches\": \"7/10 6/7\"");
    assert_text(must("profctl annotate src/flow.c --format csv | sed 1d | wc -l"), must("wc -l <src/flow.c"));
    assert_refused("annotate repaet", 1, "did you mean 'repeat'");
}

Test(annotate, moved_and_changed_sources_are_noticed) {
    record_flow();
    const char *first = must("profctl annotate flow.c | sed 1d");
    assert_text(shell("profctl annotate flow.c").err, "run 1: 1 excerpt shown\n");
    must("mkdir moved && mv src moved");
    assert_refused("annotate flow.c", 1, "name the folder that holds it with -I");
    assert_text(must("profctl annotate flow.c -Imoved | sed 1d"), first);
    must("sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' moved/src/flow.c");
    assert_text(must("profctl annotate flow.c -I nowhere -I moved/src | sed 1d"), first);
    assert_contains(shell("profctl annotate repeat -I moved").err, "flow.c is newer than run 1");
    must("printf 'a\\033[2Jb\\tc\\n' >moved/src/flow.c && touch -d '1 hour ago' moved/src/flow.c");
    Outcome cut = shell("profctl annotate flow.c -I moved");
    assert_contains(cut.out, "1  a\\x1b[2Jb       c");
    assert_contains(cut.err, "is shorter than the file that was compiled");
}

Test(annotate, sampled_time_stands_beside_its_line) {
    record_flow();
    edit_database(
        "UPDATE functions SET self_ns = 1500000, wait_self_ns = 260000, preempted_self_ns = 260000;"
        "INSERT INTO sampled_lines (run_id, function_id, line, file, samples, cpu_ns, self_samples, self_cpu_ns)"
        " SELECT 1, id, 18, file, 3, 3, 3, 3 FROM functions WHERE name = 'repeat'");
    assert_contains(must("profctl annotate repeat"), "14         ~1.50 ms  ~1.24 ms    18          sink++;");
}

Test(annotate, runs_can_be_summed) {
    record_flow();
    must("profctl record --no-sample ./flow");
    assert_contains(must("profctl annotate repeat --run 1,2"), "34    82%    17      for");
}
