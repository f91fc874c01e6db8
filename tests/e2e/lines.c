/* A function's lines sum to its self time, and source is found through #line directives. */
#include "tests/support/query_steps.h"

SANDBOXED(lines);

#define LOOPS "\"$PROGRAMS/names/inlined_loops.cpp\""

/* Of one column of a CSV answer, counted from the end, since names and source have commas. */
static int64_t sum_from_end(const char *command, int from_end) {
    return g_ascii_strtoll(
        must("profctl %s --format csv | awk -F, 'NR > 1 { sum += $(NF - %d) } END { printf \"%%.0f\", sum }'", command,
             from_end),
        NULL, 10);
}

static void assert_inlined_time_is_at_the_call(void) {
    assert_text(sql("SELECT line FROM function_lines WHERE function = 'scramble' ORDER BY cpu_ns DESC LIMIT 1"),
                must("grep -n 'the call of mix' " LOOPS " | cut -d: -f1"));
    assert_contains(must("profctl annotate mix | grep 'inside mix'"), "~");
    int64_t self_ns = sql_integer("SELECT self_ns FROM function_stats WHERE function = 'scramble'");
    assert_number(sum_from_end("query lines scramble", 2), self_ns);
    assert_number(sum_from_end("annotate scramble", 1), self_ns);
    assert_number(sum_from_end("annotate fold", 1),
                  sql_integer("SELECT self_ns FROM function_stats WHERE function = 'fold'"));
}

Test(lines, sampled_time_in_inlined_calls_is_at_the_line_of_the_call) {
    must("clang++ -O2 -g " LOOPS " -o loops && profctl record ./loops");
    assert_inlined_time_is_at_the_call();
}

Test(lines, so_is_time_that_probes_have_measured) {
    must("g++ -O2 -g " LOOPS " -o loops && profctl record --trace -- ./loops");
    assert_inlined_time_is_at_the_call();
}

Test(lines, samples_divide_a_self_time_exactly_and_the_rest_has_named_rows) {
    must("printf 'void f(void) {\\n    a();\\n    b();\\n}\\n' >f.c && profctl record --no-sample true");
    edit_database(
        "UPDATE run_records SET sample_event = 'cpu-clock';"
        "INSERT INTO functions (id, run_id, module_id, address, name, file, line, calls, total_ns, self_ns,"
        " wait_self_ns, preempted_self_ns, estimated, self_estimated, sampled, inline_shift_ns)"
        " VALUES (1, 1, 0, 1, 'f', 'f.c', 1, 1, 1000, 1000, 900, 300, 0, 0, 0, 0),"
        " (2, 1, 0, 2, 'g', NULL, NULL, 1, 7, 7, 0, 0, 0, 0, 0, 0);"
        "INSERT INTO sampled_lines (run_id, function_id, line, file, samples, cpu_ns, self_samples, self_cpu_ns)"
        " VALUES (1, 1, 0, '', 0, 0, 1, 5), (1, 1, 2, 'f.c', 0, 0, 1, 5), (1, 1, 9, 'f.inc', 0, 0, 1, 5)");
    assert_text(sorted_csv("lines", "2-4,6,8,10"),
                ",,f,0,600,[blocked]\n,,f,33,133,[no line]\n,,g,7,7,[no samples]\nf.c,2,f,34,134,\nf.inc,9,f,33,133,");
    assert_text(must("profctl annotate f --format csv | sed 1d | cut -d, -f3,8,9"),
                "1,void f(void) {,\n2,\"    a();\",134\n3,\"    b();\",\n4,},\n"
                ",[blocked],600\n,[no line],133\n,[other lines],133");
}

Test(lines, an_events_lines_sum_to_the_functions_own_amount) {
    must("printf '#include <stdlib.h>\\n"
         "static inline void touch(volatile char *page) { *page = 1; }\\n"
         "int main(void) {\\n char *pages = malloc(1 << 25);\\n for (int i = 0; i < 1 << 25; i += 4096)\\n"
         " touch(pages + i);\\n}\\n' >faults.c && gcc -O2 -g faults.c -o faults && profctl record ./faults");
    int64_t own =
        sql_integer("SELECT self_amount FROM function_metrics WHERE function = 'main' AND metric = 'page_faults'");
    if (!sql_integer("SELECT count(*) FROM metrics WHERE metric = 'page_faults'"))
        cr_skip_test("page faults cannot be sampled here");
    assert_text(csv("lines main --metric page_faults --limit 1", "3"), "6");
    assert_number(sum_from_end("query lines main --metric page_faults", 4), own);
    assert_number(sum_from_end("annotate main --metric page_faults", 5), own);
}

Test(lines, source_is_found_in_the_file_whose_line_directives_name_it) {
    must("mkdir src && printf 'int sink;\\n#line 10 \"part.c\"\\nvoid step(void) {\\n    sink++;\\n}\\n"
         "#line 1 \"main.c\"\\nint main(void) { step(); }\\n' >src/all.c && touch -d '1 hour ago' src/all.c &&"
         " gcc src/all.c $(profctl flags --blocks) -o all && profctl record --no-sample ./all");
    const char *step = "10,1,void step(void) {\n11,1,\"    sink++;\"\n12,1,}";
    assert_text(must("profctl annotate step --format csv | sed 1d | cut -d, -f3,4,8"), step);
    assert_contains(shell("profctl annotate all.c").err, "2 excerpts shown");
    must("mv src moved");
    assert_refused("annotate step", 1, "src/all.c; name the folder that holds either with -I");
    edit_database("UPDATE source_units SET unit = 'elsewhere/part.c'");
    assert_refused("annotate step", 1, "part.c; name the folder that holds it with -I");
    must("profctl record --no-sample ./all");
    assert_text(must("profctl annotate step -I moved --format csv | sed 1d | cut -d, -f3,4,8"), step);
}
