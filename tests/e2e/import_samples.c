#include "tests/support/query_steps.h"

static void enter_with_files(void) {
    sandbox_enter();
    must("cp \"$PROGRAMS\"/imports/* .");
}

TestSuite(import_samples, .init = enter_with_files, .fini = sandbox_leave, .timeout = 240);

#define LATEST "(SELECT max(id) FROM runs)"

/* The latest run's unit and stacks. */
static const char *imported(const char *command) {
    must("%s >input && profctl import input", command);
    return sql(
        "SELECT stack || ' ' || self_ns || ' ns' FROM stack_stats WHERE self_ns AND run_id = " LATEST " UNION ALL"
        " SELECT stack || ' ' || self_amount || ' ' || unit FROM stack_amounts WHERE self_amount AND run_id = " LATEST
        " ORDER BY 1");
}

static const char perf_stacks[] = "main;(anonymous namespace)::pack;[libz.so.1] 3000000 ns\n"
                                  "main;grid::sum(int, char const*) const 500000 ns\n"
                                  "main;grid::sum(int, char const*) const;square 2000000 ns";

Test(import_samples, each_event_of_perf_is_a_run_in_its_own_unit_and_time_comes_last) {
    assert_text(must("profctl import --label old perf.txt"), "run 1: perf.txt, read as perf script: page-faults\n"
                                                             "run 2: perf.txt, read as perf script: cpu_core/cycles/P\n"
                                                             "run 3: perf.txt, read as perf script: cpu-clock:pppH");
    assert_text(sql("SELECT label, amount_unit, samples FROM runs"),
                "old/page-faults|page-faults|1\nold/cpu_core/cycles/P|cycles|1\nold||3");
    assert_text(sql("SELECT run_id, function, module, total_amount, self_amount FROM function_amounts ORDER BY 1, 2"),
                "1|clear_page|[kernel.kallsyms]|7|7\n1|main|app (deleted)|7|0\n2|main|app (deleted)|9000|9000");
    assert_text(sql("SELECT module, total_ns FROM function_stats WHERE function = 'square'"), "app (deleted)|2000000");
    assert_contains(must("profctl query top functions 2>&1"), "100% is ~5.50 ms of time;"); /* not of wall time */
    assert_text(imported("cat perf.txt"), perf_stacks);
}

Test(import_samples, a_clock_rate_makes_time_of_cycles_and_leaves_other_units_alone) {
    assert_contains(must("profctl import --clock-rate 3GHz perf.txt 2>&1"), "that run has times of its own");
    assert_text(sql("SELECT total_ns FROM function_stats WHERE function = 'main' ORDER BY run_id"), "\n3000\n5500000");
}

Test(import_samples, perf_text_is_the_same_however_it_was_saved) {
    static const char *const ways[] = {"gzip -c",         "expand",          "sed /^#/d",
                                       "sed /^$/d",       "sed G",           "sed 's/$/ \\r/'",
                                       "iconv -t UTF-16", "sed 's/  */ /g'", "sed '/^\\t/a\\  grid.cpp:12'"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autofree char *command = g_strconcat(ways[i], " perf.txt", NULL);
        assert_text(imported(command), perf_stacks);
    }
}

Test(import_samples, perf_may_leave_out_any_field) {
#define AT "     5641d77d816e "
#define FRAMES "\\n\\t            116e f\\n\\t            11da main\\n\\n"
    static const char *const cases[][2] = {
        {"       my app 12 15833   281.634261:       2000 task-clock: " AT "f+0x25 (/a)\\n", "f 4000 ns"},
        {"             cc1 15833 U 281.634261741:    2000 cycles:u: " AT
         "f+0x25 (/a) ilen: 2 insn: 48 39\\n|4  f();\\n",
         "f 4000 cycles"},
        {"tmux: server 15833       2000 cpu-clock: " AT "f (/a)\\n", "f 4000 ns"},
        {"app 15833 281.634261: cpu-clock: " FRAMES, "main;f 2 samples"},
        {"app 15833 [000] 281.634261: sched:sched_switch: prev_pid=7 ==> next_prio=120" FRAMES, "main;f 2 samples"},
        {"app 15833 281.634261:       3 faults:     7ffd00001000" FRAMES, "main;f 6 faults"},
        {"my app 12     7/7           2000 " FRAMES, "main;f 4000 events"},
        {"my app 12 15833 " FRAMES, "main;f 2 samples"},
        {"      2000 " FRAMES, "main;f 4000 events"},
        {FRAMES, "main;f 2 samples"},
        {AT "f\\n", "f 2 samples"},
        {"281.634261:            401126 f\\n", "f 2 samples"},
        {"# event : name = cpu-clock:u, , id = { 4 }\\n      2000 " AT "f (/a)\\n", "f 4000 ns"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *twice = g_strdup_printf("for i in 1 2; do printf '%s'; done", cases[i][0]);
        assert_text(imported(twice), cases[i][1]);
    }
}

Test(import_samples, diff_takes_the_noise_from_the_number_of_samples_and_not_from_their_periods) {
    must("for n in 10 14 100; do { seq $n | sed 's/.*/f/'; seq 100 | sed 's/.*/g/'; } |"
         " sed 's,.*,app 7 1.5: 1000000 cycles: 4010 & (/a),' >$n; done && profctl import 10 14 100");
    assert_text(must("profctl diff 1 2 --match f --format csv | grep ^f, | cut -d, -f12"), "within noise");
    assert_number(shell("profctl diff 1 3 --fail-above 10%%").status, 3);
}

Test(import_samples, a_line_of_folded_stacks_that_starts_with_a_hash_is_a_comment) {
    assert_text(imported("printf '# made in 2026\\nmain;f#1 5\\n# no number\\n  #main 7\\n'"), "main;f#1 5 counts");
}

static void assert_as_pprof_has_it(const char *file, const char *type, const char *unit) {
    must("go tool pprof -top -nodefraction=0 -sample_index=%s -unit=%s %s >top", type, unit, file);
    const char *theirs = must("sed -nE 's/ \\((partial-)?inline\\)$//; s/^ *([0-9]+)[a-zA-Z]* +[^ ]+%% +[^ ]+%% "
                              "+([0-9]+)[a-zA-Z]* +[^ ]+%% +(.*)/\\3|\\1|\\2/p'"
                              " top >rows && test -s rows && LC_ALL=C sort rows");
    assert_text(sql("SELECT name || '|' || coalesce(self_amount, self_ns) || '|' || coalesce(total_amount, total_ns)"
                    " FROM (SELECT f.run_id, f.function AS name, self_ns, total_ns, self_amount, total_amount FROM "
                    "function_stats AS f"
                    " LEFT JOIN function_amounts USING (function_id)) WHERE run_id = (SELECT max(id) FROM runs WHERE "
                    "label IN ('%s', 'main/%s')) ORDER BY 1",
                    type, type),
                theirs);
}

Test(import_samples, the_profiles_of_a_go_program_have_the_figures_that_pprof_gives) {
    must("GO111MODULE=off go build -o profiled profiled.go && ./profiled && gzip -dc cpu.pb.gz >cpu.pb");
    assert_text(must("profctl import --label cpu cpu.pb"), "run 1: cpu.pb, read as pprof: cpu");
    assert_as_pprof_has_it("cpu.pb.gz", "cpu", "ns");
    assert_text(sql("SELECT samples * 10000000 FROM runs"), sql("SELECT sum(self_ns) FROM function_stats"));
    must("profctl import --label main heap.pb.gz && profctl import --label inuse_space heap.pb.gz");
    assert_text(
        sql("SELECT label, amount_unit FROM runs WHERE id BETWEEN 2 AND 5"),
        "main/alloc_objects|alloc_objects\nmain/alloc_space|bytes\nmain/inuse_objects|inuse_objects\nmain|bytes");
    assert_as_pprof_has_it("heap.pb.gz", "inuse_space", "B");
    assert_as_pprof_has_it("heap.pb.gz", "alloc_space", "B");
    assert_text(sorted_csv("stacks --run main --metric allocated_bytes", "3-6"),
                sorted_csv("stacks --run main/alloc_space", "3-6"));
    assert_text(sql("SELECT DISTINCT run_id, allocations NOTNULL, peak_bytes FROM heap_stats WHERE run_id IN (3, 5)"),
                "3|0|\n5|1|");
    assert_text(sql("SELECT metric, rule, is_default FROM metrics WHERE run_id = 5 ORDER BY 1"),
                "allocated_bytes|sum|0\nallocations|sum|0\nlive_allocations|level|0\nlive_bytes|level|1");
}

Test(import_samples, an_export_to_pprof_comes_back_as_it_was) {
    must("profctl import perf.txt");
    assert_text(imported("profctl export --format pprof"), perf_stacks);
    const char *counted = imported("cat stacks.folded");
    assert_contains(counted, "main;parse 1200 counts");
    assert_text(imported("profctl export --format pprof"), counted);
}

Test(import_samples, what_cannot_be_imported_is_named_with_what_to_do) {
    must("profctl import --db other.db perf.txt && profctl export --db other.db --format pprof -o sound.gz");
    static const char *const cases[][2] = {
        {"printf PERFILE2 >bad; truncate -s 1G bad", "bad is a perf.data file; import its text: perf script"},
        {"printf 'gmon\\1\\0\\0\\0\\0\\0'", "bad is gprof's gmon.out"},
        {"printf 'version: 1\\ncreator: example\\n'", "bad is a callgrind file"},
        {"printf '# callgrind format\\nevents: Ir\\nfn=main\\n3 20\\n' | gzip", "bad is a callgrind file"},
        {"printf 'desc: I1 cache\\nevents: Ir\\nfn=main\\n3 20\\n'", "bad is a callgrind file"},
        {"printf '# Overhead  Command  Symbol\\n  57.14%%  app  [.] f\\n'", "bad is the text of 'perf report'"},
        {"echo 'heap profile: 1: 8 [1: 8] @ heap/1048576'", "go tool pprof -proto"},
        {"head -c -9 sound.gz", "bad is a gzip file that is cut off"},
        {"gzip -dc sound.gz | head -c -1", "starts like a pprof file but cannot be decoded"},
        {"printf '\\n\\0\\62\\0\\22\\4\\10\\7\\20\\1'", "sample 1 has an unknown location"},
        {"printf '\\n\\0\\62\\0\\22\\13\\20\\377\\377\\377\\377\\377\\377\\377\\377\\377\\1'", "sample 1 is negative"},
        {"sed '10a Processed 9 events and lost 2 chunks!' perf.txt", "bad, line 11: neither a sample nor a frame"},
        {"echo 'app 7 [000] 1.5: sched:sched_switch: prev_pid=7'", "use 'perf script -F +ip,+sym,+dso'"},
        {"seq 65 | sed 's/.*/app 7 1.5: 1 e&: 4010 f (\\/a)/'", "more than the limit of 64 events"},
        {"echo '# nothing 1'", "only comments"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        must("{ %s; } >bad", cases[i][0]);
        assert_refused("import bad", 1, cases[i][1]);
    }
}
