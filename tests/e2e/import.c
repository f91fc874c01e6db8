#include "tests/support/query_steps.h"

static void enter_with_files(void) {
    sandbox_enter();
    must("cp -p \"$PROGRAMS\"/imports/* . && mv sum.c.txt sum.c");
}

TestSuite(import, .init = enter_with_files, .fini = sandbox_leave, .timeout = 240);

enum { SOLVE_B = 7, HEAT = 4000, HEAT_B = 0 };

/* solve_b checkpoints heat once. Its columns are the routine, the kind, the cycles and the stack's bytes. */
static const int32_t events[][4] = {
    {SOLVE_B, 1, 0, 0},     {HEAT, 4, 100, 0},    {HEAT, 5, 300, 40},      {HEAT, 1, 400, 40},
    {HEAT, 2, 1400, 40},    {HEAT, 6, 1500, 40},  {SOLVE_B, 3, 1600, 100}, {HEAT_B, 1, 2000, 0},
    {HEAT_B, 3, 5000, 900}, {HEAT_B, 2, 9000, 0}, {SOLVE_B, 2, 10000, 0},
};

static void add_word(GString *file, int32_t word, bool is_big_endian) {
    word = is_big_endian ? GINT32_TO_BE(word) : word;
    g_string_append_len(file, (const char *)&word, sizeof word);
}

static void write_tapenade(const char *path, const int32_t rows[][4], size_t count, bool is_big_endian) {
    static const struct {
        int32_t id;
        const char *text;
    } names[] = {{HEAT_B, "heat_b"}, {SOLVE_B, "solve_b"}, {HEAT, "heat  "}};
    g_autoptr(GString) file = g_string_new(NULL);
    add_word(file, G_N_ELEMENTS(names), is_big_endian);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        add_word(file, names[i].id, is_big_endian);
        add_word(file, (int32_t)strlen(names[i].text), is_big_endian);
        g_string_append(file, names[i].text);
    }
    for (size_t i = 0; i < count; i++) {
        int32_t words[] = {rows[i][0], rows[i][1], is_big_endian ? 0 : rows[i][2], is_big_endian ? rows[i][2] : 0,
                           rows[i][3]};
        for (size_t word = 0; word < G_N_ELEMENTS(words); word++)
            add_word(file, words[word], is_big_endian);
    }
    cr_assert(g_file_set_contents(path, file->str, (gssize)file->len, NULL));
}

static const char *everything_in(int run) {
    return sql(
        "SELECT function || ifnull(file, '') || ifnull(calls, '') FROM function_stats WHERE run_id = %d UNION ALL"
        " SELECT file || line || '.' || ifnull(col, '') || '=' || count FROM block_counts WHERE run_id = %d UNION ALL"
        " SELECT stack || self_amount FROM stack_amounts WHERE run_id = %d UNION ALL"
        " SELECT import_note FROM runs WHERE id = %d ORDER BY 1",
        run, run, run, run);
}

Test(import, lcc_gives_calls_by_site_and_counts_by_column_and_line) {
    assert_text(must("profctl import prof.out"), "run 1: prof.out, read as lcc prof.out");
    assert_text(must("profctl query top functions"), "Calls  Function\n    4  twice\n    1  main");
    assert_text(csv("callers twice", "2-7"), "main,twice,sum.c,7,4,");
    assert_text(sql("SELECT function, line, col, callee, entered, returned FROM call_site_counts ORDER BY col"),
                "main|7|20|twice|2|\nmain|7|31|twice|2|");
    assert_text(sql("SELECT group_concat(line || '=' || count, ' ') FROM line_counts"), "1=4 2=0 4=1 5=1 6=4 7=3 8=1");
    assert_text(sql("SELECT function, count(*) FROM block_counts GROUP BY 1"), "main|9\ntwice|2\nunused|2");
    assert_contains(must("profctl annotate --columns sum.c"), "<3>sum += i ? <2>twice(i) + twice(1) : <1>0;");
    assert_contains(remarks("top functions"), "imported from lcc prof.out: it has counts but no times");
    assert_refused("query top functions --sort self", 1, "imported without times");
    assert_refused("query top functions --since 1s", 1, "only totals");
}

Test(import, appended_runs_sum_and_diff_compares_their_calls) {
    must("cat prof.out prof.out prof.out >three && cat bb.out bb.out >two && profctl import prof.out three bb.out two");
    assert_text(must("profctl diff 1 2 --format csv | sed 1d | cut -d, -f1,4,5"),
                "[whole run],5,15\ntwice,4,12\nmain,1,3");
    assert_text(must("profctl diff 3 4 --format csv | sed 1d | cut -d, -f1,4,5"),
                "[whole run],14,28\nstep,13,26\nmain,1,2");
    assert_text(sql("SELECT count(*), sum(count) FROM block_counts GROUP BY run_id"), "13|25\n13|75\n6|40\n6|80");
    assert_text(sql("SELECT count(*), sum(count) FROM jump_counts GROUP BY run_id"), "10|54\n10|108");
    must("sed 's/line= 10/line= 11/' bb.out | cat bb.out - >rebuilt");
    assert_refused("import rebuilt", 1, "rebuilt, line 56: this block was other code in an earlier run");
}

Test(import, gcc_gives_blocks_lines_branches_and_callers_but_takes_no_return_for_a_call) {
    must("profctl import bb.out");
    assert_text(sql("SELECT file, line, count FROM line_counts"),
                "my step.c|1|13\nmy step.c|2|0\nwalk.c|3|1\nwalk.c|4|13\nwalk.c|10|1");
    assert_text(sql("SELECT caller, callee, line, calls FROM call_edges ORDER BY line"),
                "|main||1\nmain|step|3|1\nmain|step|4|12");
    assert_text(sql("SELECT line, taken, not_taken, not_taken_line FROM branch_counts"), "4|12|1|10");
    assert_text(sql("SELECT kind, sum(count) FROM jump_counts GROUP BY 1"), "branch|13\ncall|14\nplain|13\nreturn|14");
    must("sed '/^Jump/d; s/ address=.*//' bb.out >bare && profctl import bare");
    assert_text(sql("SELECT count(*), sum(count) FROM block_counts WHERE run_id = 2"), "6|40");
    assert_contains(remarks("top functions"), "blocks without a function's name");
}

Test(import, folded_counts_rank_in_their_own_unit_and_are_never_nanoseconds) {
    must("profctl import stacks.folded");
    assert_text(must("profctl query top functions --limit 3"),
                "Total counts  Total%  Self counts  Self%  Function\n"
                "        3000   48.4%         3000  48.4%  read(char const*, int)\n"
                "        2000   32.3%         1500  24.2%  eval\n"
                "        4200   67.7%         1200  19.4%  parse");
    assert_text(csv("stacks --sort total --match '[ml]*'", "3-7"),
                "main,,6200,0,counts\n\"main;eval;apply;eval;look up\",,500,500,counts");
    assert_text(csv("callers eval", "2,3,7"), "main,eval,2000\napply,eval,");
    assert_text(csv("tree --depth 2", "3,6,7"), "main,6200,0\nparse,4200,1200\neval,2000,1500");
    const char *answers = must("for s in 'top functions' stacks tree 'callers eval'; do"
                               " profctl query $s --format json && profctl query $s || exit; done");
    assert_contains(answers, "total_amount");
    cr_assert_not(g_regex_match_simple("_ns|[0-9] [num]?s", answers, 0, 0), "times in:\n%s", answers);
    assert_text(sql("SELECT count(total_ns), count(self_ns), count(duration_ns) FROM function_stats, runs"), "0|0|0");
    must("profctl import --clock-rate 1kHz stacks.folded");
    assert_text(
        sql("SELECT total_ns, self_ns, calls, estimated FROM function_stats WHERE run_id = 2 AND function = 'eval'"),
        "2000000000|1500000000||1");
    assert_refused("diff 1 2", 1, "run 1 is in counts and run 2 in nanoseconds");
}

Test(import, folded_counts_are_compared_gated_and_summed_in_their_unit) {
    must("profctl import --label old stacks.folded && sed 's/3000/9000/; s/1500/1510/; /look up/d' stacks.folded |"
         " profctl import --label new /dev/stdin");
    assert_text(
        must("profctl diff old new --format csv | grep -E '^(function|eval|look)' | cut -d, -f1,4,5,9,12"),
        "function,a_amount,b_amount,unit,verdict\nlook up,500,0,counts,gone\neval,1500,1510,counts,within noise");
    Outcome gate = shell("profctl diff old new --fail-above 10%%");
    assert_number(gate.status, 3);
    assert_contains(gate.err, "regression: read(char const*, int): 3000 to 9000 (+200.0%");
    assert_text(csv("top functions --run 1,2 --match eval", "8-10"), "3510,3010,counts");
}

Test(import, tapenade_gives_cycles_or_with_a_rate_times_and_its_checkpoints) {
    write_tapenade("little", events, G_N_ELEMENTS(events), false);
    write_tapenade("big", events, G_N_ELEMENTS(events), true);
    must("profctl import little big");
    assert_text(everything_in(2), everything_in(1));
    assert_text(
        csv("stacks", "3-7"),
        "\"solve_b;heat_b\",1,7000,7000,cycles\nsolve_b,1,10000,2000,cycles\n\"solve_b;heat\",1,1000,1000,cycles");
#define CHECKPOINT                                                                                                \
    "SELECT callee, occurrences, forward_ns, backward_ns, snapshot_ns, recompute_ns, tape_bytes, snapshot_bytes," \
    " peak_bytes, extra_peak_bytes FROM checkpoint_stats WHERE run_id = %d"
    assert_text(sql(CHECKPOINT, 1), "heat|1|||||900|40|900|60");
    must("profctl import --clock-rate 2GHz little");
    assert_text(sql(CHECKPOINT, 3), "heat|1|1500|2000|100|600|900|40|900|60");
    assert_text(csv("top functions --sort total --limit 1", "3,7-9"), "solve_b,1,5000,1000");
    assert_refused("import --clock-rate fast little", 2, "such as 2.4GHz");
}

Test(import, tapenades_stack_is_followed_past_the_32_bits_that_its_file_has) {
#define GIB(count) ((int32_t)(uint32_t)((uint64_t)(count) << 30))
    static const int32_t large[][4] = {{SOLVE_B, 1, 0, 0},     {HEAT, 4, 1, GIB(3)},    {HEAT, 5, 2, GIB(4)},
                                       {HEAT, 6, 3, GIB(4)},   {SOLVE_B, 3, 4, GIB(6)}, {HEAT_B, 1, 5, GIB(3)},
                                       {HEAT_B, 3, 6, GIB(6)}, {HEAT_B, 2, 7, GIB(3)},  {SOLVE_B, 2, 8, 0}};
    write_tapenade("large", large, G_N_ELEMENTS(large), false);
    must("profctl import large");
    assert_text(sql("SELECT tape_bytes, snapshot_bytes, run_peak_bytes, extra_peak_bytes FROM checkpoint_stats"),
                "3221225472|1073741824|6442450944|2147483648");
}

Test(import, routines_that_tapenade_left_open_count_up_to_the_last_event) {
    static const int32_t stopped[][4] = {
        {SOLVE_B, 1, 0, 0}, {HEAT_B, 1, 200, 8}, {HEAT_B, 3, 900, 64}, {HEAT_B, 2, 200, 8}, {SOLVE_B, 2, 0, 0}};
    write_tapenade("stopped", stopped, G_N_ELEMENTS(stopped), false);
    must("profctl import stopped");
    assert_text(csv("top functions", "3,8,9"), "heat_b,700,700\nsolve_b,900,200");
    assert_contains(remarks("tree"), "had not ended");
    write_tapenade("wrapped", (const int32_t[][4]){{HEAT, 1, 50, 0}, {HEAT, 2, 20, 0}}, 2, false);
    assert_refused("import wrapped", 1, "wrapped, offset 67: time runs backwards");
}

Test(import, line_ends_blanks_and_a_byte_order_mark_change_nothing) {
    static const char *const files[] = {"prof.out", "bb.out", "stacks.folded"};
    for (int i = 0; i < 3; i++) {
        must("f=%s; { printf '\\357\\273\\277\\r\\n'; sed 's/$/ \\t\\r\\n\\r/' $f; } >windows; tr '\\n' '\\r' <$f >mac;"
             " profctl import $f windows mac",
             files[i]);
        assert_text(everything_in(3 * i + 2), everything_in(3 * i + 1));
        assert_text(everything_in(3 * i + 3), everything_in(3 * i + 1));
    }
    assert_contains(must("printf 'a;b 12' | profctl import /dev/stdin 2>&1"), "may have been cut off");
}

Test(import, a_cut_off_foreign_or_huge_file_is_refused_at_its_place_and_nothing_is_stored) {
    write_tapenade("events", events, G_N_ELEMENTS(events), false);
    static const char *const cases[][2] = {
        {"head -n 12 prof.out", "bad, line 12: prof.out is cut off"},
        {"sed '9s/^1/2/' prof.out", "bad, line 9: expected a file's number, from 0 to 1"},
        {"sed '9s/1$/-7/' prof.out", "bad, line 9: the count -7 is negative"},
        {"head -n 23 bb.out", "bad, line 23: bb.out is cut off before the end of block 3"},
        {"head -n 12 bb.out", "bad, line 12: bb.out is cut off"},
        {"head -c -4 bb.out", "bad, line 30: bb.out is cut off"},
        {"head -c 50 stacks.folded", "bad, line 2: no count after the stack"},
        {"echo 'a 1.5'", "bad, line 1: a count must be a whole number"},
        {"echo 'a 1 2'", "two counts"},
        {"printf 'a 3000000000000000000\\na 3000000000000000000\\n'",
         "bad, line 2: the counts add up to more than the limit"},
        {"seq -s ';' 10001 | sed 's/$/ 1/'", "deeper than the limit of 10000"},
        {"head -c 20 events", "bad, offset 18: tapenade.prof is cut off"},
        {"head -c 100 events", "bad, offset 87: tapenade.prof is cut off"},
        {"head -c -20 events", "bad, offset 247: tapenade.prof is cut off before the end of solve_b"},
        {"cat sum.c", "bad, line 1: this is not perf script's text, pprof"},
        {"printf 'picture\\0'", "bad, offset 7: a zero byte"},
        {"true", "the file is empty"},
        {"truncate -s 1G bad", "larger than the limit of 256 MB"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        must("%s >bad", cases[i][0]);
        assert_refused("import prof.out bad", 1, cases[i][1]);
    }
    assert_refused("import absent", 1, "cannot read absent");
    must("test ! -e \"$PROFD_DB\"");
}

Test(import, nobody_is_told_to_rebuild_or_record_what_was_imported) {
    must("profctl import stacks.folded");
    static const char *const refused[] = {"annotate", "query loops", "export --format chrome", "export --format lcov",
                                          "export --format llvm-sample"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_refused(refused[i], 1, "; it was imported, and its file has none");
    assert_text(must("profctl explain"),
                "An imported run has only totals, so there are no single calls or locks to explain.");
    assert_contains(must("profctl explain main"), "main: its calls were not counted.\nAn imported run has only totals");
    must("profctl import --clock-rate 99Hz stacks.folded");
    assert_contains(remarks("locks"), "it was imported, and its file has none");
    assert_contains(must("profctl explain"), "Where the time went:");
}

Test(import, a_function_that_bb_in_may_have_left_out_gets_a_remark) {
    must("sed -E 's/(Block #.*executed +)[0-9]+/\\10/' bb.out >idle.out && profctl import idle.out");
    assert_contains(must("profctl export --format lcov 2>&1 >lcov"), "a function that bb.in left out has counts of 0");
}
