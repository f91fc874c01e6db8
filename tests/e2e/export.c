/* Each format is read by a tool that others wrote, and that tool's sums are compared with the database's. */
#include "tests/support/query_steps.h"

SANDBOXED(export);

#define FLAME_GRAPH "perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl --minwidth 0"
#define SELF_TIME "SELECT sum(self_ns) FROM stack_stats"
#define SELF_BY_FUNCTION(column)                                                                       \
    "SELECT function, sum(s." column ") FROM stack_stats AS s JOIN function_stats USING (function_id)" \
    " GROUP BY 1 HAVING sum(s." column ") ORDER BY 1"

static void record_skewed(const char *options) {
    must("gcc $PROGRAMS/export/skewed.c $(profctl flags --blocks) -o skewed && profctl record %s ./skewed", options);
}

/* These return `name|number` for each function that has one of its own, in the order of the names. */
static const char *read_pprof(const char *options, const char *type) {
    must("profctl export --format pprof %s -o p.gz", options);
    must("go tool pprof -top -nodefraction=0 -unit=ns -sample_index=%s p.gz >top 2>complaints && test ! -s complaints",
         type);
    return must("sed -nE '/\\[hooks]/d; s/^ *([1-9][0-9]*)(ns)? .*%% +(.*)/\\3|\\1/p' top | LC_ALL=C sort -t'|' -k1,1");
}

static const char *read_speedscope(const char *options) {
    must("profctl export --format speedscope %s -o s.json", options);
    must("/usr/bin/jsonschema -i s.json " TEST_SOURCE "/tests/data/speedscope/file-format-schema.json");
    assert_text(must("jq '.profiles[0] | .endValue == (.weights | add // 0)"
                     " and (.samples | length) == (.weights | length)' s.json"),
                "true");
    return must("jq -r '.shared.frames as $frames | .profiles[0] | [.samples, .weights] | transpose | "
                "map(select($frames[.[0][-1]].name != \"[hooks]\")) | group_by($frames[.[0][-1]].name)[]"
                " | \"\\($frames[.[0][0][-1]].name)|\\(map(.[1]) | add)\"' s.json");
}

static const char *read_callgrind(const char *options, const char *flags) {
    must("profctl export --format callgrind %s -o callgrind.out", options);
    must("callgrind_annotate --auto=no --threshold=100 --show-percs=no %s callgrind.out 2>complaints >top"
         " && test ! -s complaints",
         flags);
    return must(
        "tr -d , <top | sed -nE 's/^ *([1-9][0-9]*) +[^:<]*:([^[].*) \\[.*/\\2|\\1/p' | LC_ALL=C sort -t'|' -k1,1");
}

static const char *folded_total(const char *options) {
    must("profctl export --format folded %s -o folded && " FLAME_GRAPH
         " folded 2>complaints >svg && test ! -s complaints",
         options);
    return must("tr -d , <svg | sed -nE 's/.*<title>all \\(([0-9]+) .*/\\1/p'");
}

Test(export, every_reader_finds_each_functions_own_time) {
    record_skewed("--no-sample");
    const char *own = sql("SELECT function, self_ns FROM function_stats WHERE self_ns ORDER BY 1");
    assert_text(read_pprof("", "wall"), own);
    assert_text(read_pprof("", "calls"), "main|1\noften|1650\nseldom|250\nstep|1000");
    assert_text(read_speedscope(""), own);
    assert_text(read_callgrind("", ""), own);
    assert_text(must("tr -d , <top | awk '/PROGRAM TOTALS/ { print $1 }'"),
                sql("SELECT total_ns FROM stack_stats WHERE stack = 'main'"));
    assert_text(folded_total(""), sql("SELECT total_ns FROM stack_stats WHERE stack = 'main'"));
    assert_text(must("awk '/;step/ { sum += $2 } END { print sum }' folded"),
                sql("SELECT total_ns FROM function_stats WHERE function = 'step'"));
    assert_text(must("grep -vF '[hooks]' folded | sort"),
                sql("SELECT stack || ' ' || self_ns FROM stack_stats WHERE self_ns ORDER BY 1"));
}

Test(export, callers_are_kept) {
    record_skewed("--no-sample");
    must("profctl export --format pprof -o p.gz");
    assert_text(
        must("go tool pprof -top -cum -sample_index=calls p.gz | awk '/%% +[a-z]+$/ && !/total$/ { print $6, $4 }'"),
        "main 2901\nstep 2900\noften 1650\nseldom 250");
    assert_contains(read_callgrind("", "--inclusive=yes --tree=caller"),
                    sql("SELECT 'step|' || total_ns FROM function_stats WHERE function = 'step'"));
    assert_text(must("grep -oE '[a-z]+ \\([0-9,]+x\\)' top | sort"), "main (1,000x)\nstep (1,650x)\nstep (250x)");
}

Test(export, sampled_time_is_split_and_an_inlined_function_has_its_own) {
    must("echo '#include <unistd.h>\n"
         "static volatile int sink;\nstatic void spin(void) { for (int i = 0; i < 100000000; i++) sink++; }\n"
         "int main(void) { spin(); return usleep(50000); }' >both.c && gcc -O2 -g both.c && profctl record ./a.out");
    assert_text(read_pprof("", "cpu"), sql(SELF_BY_FUNCTION("cpu_self_ns")));
    assert_text(read_pprof("", "wait"), sql(SELF_BY_FUNCTION("wait_self_ns")));
    assert_text(read_speedscope("--time wait"), sql(SELF_BY_FUNCTION("wait_self_ns")));
    assert_text(folded_total("--time cpu"), sql("SELECT sum(cpu_self_ns) FROM stack_stats"));
    assert_contains(read_callgrind("", ""),
                    sql("SELECT printf('spin|%%d', sum(source_self_ns)) FROM function_stats WHERE function = 'spin'"));
    assert_text(must("tr -d , <top | awk '/PROGRAM TOTALS/ { print $1 }'"), sql(SELF_TIME));
    assert_refused("export --format chrome", 1, "no kept calls");
    assert_refused("export --format lcov", 1, "profctl flags --blocks");
}

Test(export, idle_time_is_left_out_only_when_work_is_asked_for) {
    must("printf 'main;epoll_wait 90\\nmain;fsync 6\\nmain;serve 4\\n' >stacks");
    must("profctl import --clock-rate 1000000000 stacks");
    const char *all = "main;epoll_wait 90\nmain;fsync 6\nmain;serve 4";
    assert_text(must("profctl export --format folded --time work"), all);
    edit_database("UPDATE run_records SET sample_event = 'cpu'; DELETE FROM threads;"
                  "UPDATE stacks SET wait_total_ns = CASE total_ns WHEN 4 THEN 0 WHEN 100 THEN 96 ELSE total_ns END,"
                  " wait_self_ns = iif(self_ns = 4, 0, self_ns)");
    assert_text(must("profctl export --format folded"), all);
    assert_text(must("profctl export --format folded --time work"), "main;fsync 6\nmain;serve 4");
    assert_text(read_speedscope("--time work"), "fsync|6\nserve|4");
}

Test(export, a_run_without_times_is_weighed_by_calls) {
    record_skewed("--no-sample --count-only");
    assert_text(must("profctl export --format folded | sort"),
                "main 1\nmain;step 1000\nmain;step;often 1650\nmain;step;seldom 250");
    assert_text(read_speedscope(""), "main|1\noften|1650\nseldom|250\nstep|1000");
    assert_text(must("jq -r .profiles[0].unit s.json"), "none");
    assert_text(read_pprof("", "calls"), "main|1\noften|1650\nseldom|250\nstep|1000");
    assert_refused("export --format callgrind", 1, "no times");
    assert_refused("export --format folded --time cpu", 1, "no times");
    edit_database("UPDATE stacks SET calls = NULL");
    assert_refused("export --format pprof", 1, "no stacks with calls or times");
}

Test(export, an_import_keeps_its_own_unit) {
    must("printf 'main 2\\nmain;leaf 5\\n' >stacks && profctl import stacks");
    assert_text(must("profctl export --format folded"), "main 2\nmain;leaf 5");
    assert_text(read_pprof("", "counts"), "leaf|5\nmain|2");
    assert_text(read_speedscope(""), "leaf|5\nmain|2");
    assert_text(must("jq -r .profiles[0].unit s.json"), "none");
    assert_refused("export --format folded --since 1s", 1, "only totals");
    must("profctl import --clock-rate 1000 stacks");
    assert_text(must("profctl export --format folded"), "main 2000000\nmain;leaf 5000000");
}

Test(export, a_window_has_only_its_own_calls) {
    build("gcc", "usage/phases.c", LINKED);
    start_daemon("--rate 0");
    int program = start("./phases");
    wait_until(g_file_test("waiting", G_FILE_TEST_EXISTS));
    must("profctl sync");
    int64_t waiting_ns = sql_integer("SELECT duration_ns FROM runs"), divide_ns;
    /* The last interval may still grow. */
    wait_until((divide_ns = sql_integer("SELECT max(start_ns) FROM intervals")) >= waiting_ns);
    must("touch go");
    assert_number(finish(program), 0);
    g_autofree char *early = g_strdup_printf("--until %ldns", divide_ns);
    g_autofree char *late = g_strdup_printf("--since %ldns", divide_ns);
    assert_text(read_pprof(early, "calls"), "early|3\nmain|1");
    assert_text(read_pprof(late, "calls"), "late|5");
    const char *own =
        sql("SELECT function, sum(i.self_ns) FROM stack_intervals AS i JOIN stack_stats USING (stack_id)"
            " JOIN function_stats USING (function_id) WHERE start_ns >= %ld GROUP BY 1 HAVING sum(i.self_ns) > 0",
            divide_ns);
    assert_text(read_speedscope(late), own);
    assert_text(read_callgrind(late, "--tree=caller"), own);
    assert_text(must("grep -oE '[a-z]+ \\([0-9,]+x\\)' top"), "main (5x)");
    assert_text(
        must("profctl export --format chrome %s | jq -c '[.traceEvents[] | select(.ph == \"X\").name] | unique'", late),
        "[\"late\",\"main\"]");
    assert_text(read_speedscope("--since 1h"), "");
    assert_refused("export --format folded --time wait", 1, "not sampled");
}

static const char *chrome_spans(const char *category) {
    return must("jq -r '[.traceEvents[] | select(.cat == \"%s\")]"
                " | [length, (map(.ts * 1000 | round) | add), (map(.dur * 1000 | round) | add), (map(.tid) | add)]"
                " | join(\"|\")' trace.json",
                category);
}

#define SPANS "SELECT count(*), sum(start_ns), sum(duration_ns), sum(tid) FROM "

Test(export, the_timeline_has_calls_regions_and_lock_waits) {
    must("gcc -O2 $PROGRAMS/export/queue.c $(profctl flags) -o queue && profctl record --no-sample ./queue");
    must("profctl export --format chrome -o trace.json");
    assert_text(chrome_spans("call"), sql(SPANS "call_log WHERE function != 'request'"));
    assert_text(chrome_spans("region"), sql(SPANS "call_log WHERE function = 'request'"));
    assert_text(chrome_spans("lock"), sql(SPANS "lock_wait_log"));
    assert_text(must("jq -c '.traceEvents[] | select(.cat == \"region\").args.tags' trace.json"),
                "{\"path\":\"/\\\"a\\\"\"}");
    assert_text(must("jq -r '.traceEvents[] | select(.cat == \"lock\").name' trace.json"), "waiting for door");
    assert_text(must("jq -r '.traceEvents[] | select(.name == \"process_name\").args.name' trace.json"), "queue");
}

Test(export, genhtml_finds_the_lines_branches_and_functions) {
    record_skewed("--no-sample");
    must("profctl export --format lcov -o app.info");
    const char *summary = must("genhtml --branch-coverage -o html app.info 2>complaints && test ! -s complaints");
    assert_contains(summary, sql("SELECT printf('(%%d of %%d lines)', sum(count > 0), count(*)) FROM line_counts"));
    assert_contains(summary, "(4 of 5 functions)");
    assert_contains(summary, "(5 of 6 branches)");
    must("lcov --rc lcov_branch_coverage=1 -a app.info -o again.info");
    assert_text(must("sed -n 's/^DA://p' again.info"),
                sql("SELECT line || ',' || count FROM line_counts ORDER BY line"));
    assert_text(must("grep -E '^(BRDA:14,|FNDA:.*(often|never))' again.info | sort"),
                "BRDA:14,0,0,900\nBRDA:14,0,1,100\nFNDA:0,never\nFNDA:1650,often");
}

Test(export, odd_names_stay_names) {
    record_skewed("--no-sample");
    edit_database("UPDATE functions SET name = '(1) a;\"é\" 7' || char(10) || 'b' WHERE name = 'step';"
                  "UPDATE stacks SET self_ns = 10, total_ns = 40; UPDATE run_records SET overhead_ns = 0");
    const char *exact = "(1) a;\"é\" 7\nb|10\nmain|10\noften|10\nseldom|10";
    assert_text(read_speedscope(""), exact);
    assert_text(read_callgrind("", ""), "(1) a;\"é\" 7\\x0ab|10\nmain|10\noften|10\nseldom|10");
    assert_text(folded_total(""), "40");
    assert_contains(must("cat folded"), "\nmain;(1) a:\"é\" 7\\x0ab 10\n");
    assert_contains(must("profctl export --format chrome | jq -r .traceEvents[].name"), "(1) a;\"é\" 7\nb");
    assert_contains(must("profctl export --format lcov"), "FNDA:1000,(1) a;\"é\" 7\\x0ab\n");
    assert_contains(must("profctl export --format pprof -o p.gz && go tool pprof -raw p.gz"), "(1) a;\"é\" 7\nb");
}

Test(export, pprof_is_not_written_to_a_terminal_and_a_full_disk_is_an_error) {
    record_skewed("--no-sample");
    Outcome outcome = shell("script -qec 'profctl export --format pprof' /dev/null </dev/null");
    assert_number(outcome.status, 2);
    assert_contains(outcome.out, "name a file with -o");
    assert_refused("export --format pprof >/dev/full", 1, "No space left");
    must("profctl export --format pprof | gzip -t");
}

/* 2,000 nested stacks with a long name make 130 MB of text. */
static void record_deep_stacks(void) {
    record_skewed("--no-sample");
    edit_database(
        "UPDATE functions SET name = printf('%.64c', 'x') WHERE name = 'step'; DELETE FROM stacks;"
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)"
        " INSERT INTO stacks (id, run_id, parent_id, function_id, calls, self_ns, estimated, self_estimated, sampled)"
        " SELECT i, 1, i - 1, f.id, 1, 1, 0, 0, 0 FROM n, functions AS f WHERE name GLOB 'x*'");
}

Test(export, an_export_may_be_larger_than_memory) {
    record_deep_stacks();
    assert_text(must("prlimit --data=16000000 profctl export --format folded | wc -lc | xargs"), "2000 130069000");
}
