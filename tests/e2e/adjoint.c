#include "tests/support/query_steps.h"

SANDBOXED(adjoint);

#define BYTES                                                                                          \
    "SELECT callee, file, line, occurrences, tape_bytes, snapshot_bytes, peak_bytes, extra_peak_bytes" \
    " FROM checkpoint_stats WHERE run_id = (SELECT max(id) FROM runs) ORDER BY callee, line"

static void build_adjoint(const char *compiler, const char *source, const char *options, const char *library) {
    must("gcc -O2 %s -c $PROGRAMS/adjoint/stack.c && %s -O2 %s $PROGRAMS/adjoint/%s stack.o -o adjoint %s -lm", options,
         compiler, options, source, library);
}

static void record(const char *command) { must("profctl record --no-sample %s", command); }

/* Runs the program again without each checkpoint: the gradient must stay, and the peak be the one foretold. */
static void assert_predictions(int sites) {
    const char *usual = must("profctl record --no-sample ./adjoint");
    assert_number(sql_integer("SELECT max(run_peak_bytes) FROM checkpoint_stats"), g_ascii_strtoll(usual, NULL, 10));
    g_auto(GStrv) rows = g_strsplit(sql("SELECT iif(file = 'model.c', line, callee), run_peak_bytes + extra_peak_bytes"
                                        " FROM checkpoint_stats"),
                                    "\n", -1);
    assert_number(g_strv_length(rows), sites);
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) fields = g_strsplit(*row, "|", 2);
        g_autofree char *expected = g_strconcat(fields[1], strchr(usual, ' '), NULL);
        assert_text(must("./adjoint %s", fields[0]), expected);
    }
}

Test(adjoint, a_c_program_reaches_each_predicted_peak) {
    build_adjoint("gcc", "model.c", "-finstrument-functions", LINKED);
    assert_predictions(7);
    assert_text(sql(BYTES), "copy|model.c|11|1|16|720|56|-704\n"
                            "flux|model.c|21|2|800|64|1304|0\n"
                            "flux|model.c|22|2|800|64|1336|0\n"
                            "flux|model.c|32|1|400|32|1472|0\n"
                            "refine|model.c|13|1|216|24|1792|0\n"
                            "refine|model.c|31|3|1328|72|1792|936\n"
                            "step|model.c|12|2|288|128|1336|160");
    assert_number(calls_of("run_adjoint"), 13);
}

Test(adjoint, a_c_program_with_classic_events_reaches_each_predicted_peak) {
    build_adjoint("clang", "model.c", "-DCLASSIC", LINKED);
    assert_predictions(4);
}

Test(adjoint, a_fortran_program_reaches_each_predicted_peak) {
    build_adjoint("gfortran", "heat.F90", "", LINKED);
    assert_predictions(2);
    assert_text(sql(BYTES), "flux|heat.f90|15|6|1920|48|344|312\nstep|heat.f90|7|3|48|24|344|16");
}

Test(adjoint, a_fortran_program_with_classic_events_and_the_static_shim_reaches_each_predicted_peak) {
    build_adjoint("gfortran", "heat.F90", "-DCLASSIC", TEST_PREFIX "/lib/libprofshim.a");
    assert_predictions(2);
    assert_text(sql(BYTES), "flux|||6|1920|48|344|312\nstep|||3|48|24|344|16");
}

Test(adjoint, threads_and_runs_add_up_but_for_their_peaks_and_a_killed_program_has_no_prediction) {
    build_adjoint("gcc", "model.c", "", LINKED);
    record("env THREADS=1 ./adjoint");
    assert_text(csv("checkpoints --match step", "2,5,10-13,15"), "step,6,864,384,1336,1792,160");
    assert_number(shell("profctl record --no-sample env ENDING=kill ./adjoint").status, 137);
    assert_text(csv("checkpoints --match step", "2,5,10-13,15"), "step,2,288,128,1336,,");
    assert_contains(remarks("checkpoints"), "only once the outermost backward sweep has ended");
    record("./adjoint");
    assert_text(csv("checkpoints --match step --run 1,3", "2,5,10-13,15,16"), "step,8,1152,512,1336,1792,160,0");
}

Test(adjoint, what_was_not_measured_is_null) {
    build_adjoint("gcc", "model.c", "-DSILENT", LINKED);
    record("./adjoint");
    assert_text(sql("SELECT count(saved_ns), count(coalesce(tape_bytes, snapshot_bytes, peak_bytes, run_peak_bytes,"
                    " extra_peak_bytes)) FROM checkpoint_stats"),
                "7|0");
    assert_contains(remarks("checkpoints"), "bytes are unknown");
    build_adjoint("gcc", "model.c", "", LINKED);
    record("--count-only ./adjoint");
    assert_text(sql("SELECT count(extra_peak_bytes), count(coalesce(forward_ns, backward_ns, snapshot_ns, recompute_ns,"
                    " saved_ns)) FROM checkpoint_stats WHERE run_id = 2"),
                "7|0");
}

Test(adjoint, each_phase_gets_its_time) {
    build("gcc", "adjoint/script.c", LINKED);
    record("./script '1.2...3T4.5....T.....6'");
    assert_text(sql("SELECT snapshot_ns > 39e6, recompute_ns > 59e6, forward_ns > 79e6, backward_ns > 99e6,"
                    " abs(saved_ns - snapshot_ns - recompute_ns) < 9, saved_ns + forward_ns + backward_ns <"
                    " (SELECT 1.01 * total_ns FROM function_stats WHERE function = 'main') FROM checkpoint_stats"),
                "1|1|1|1|1|1");
}

Test(adjoint, repeats_are_followed_and_a_broken_sweep_predicts_nothing) {
    build("gcc", "adjoint/script.c", LINKED);
    record("./script '1+23+T-[4-5+++T---6|+4-5+++T---6]'");
    assert_text(sql(BYTES), "[code]|loop.c|9|1|600|100|300|100");
    record("./script '1+23TF4-5+T-6 1+23T4-5+T-6'");
    assert_text(sql(BYTES), "[code]|loop.c|9|2|100|200|100|");
    assert_contains(remarks("checkpoints"), "events were missed or out of order");
    record("./script '1+23+(T)-4-5+T-6'");
    assert_text(sql("SELECT lost_track, extra_peak_bytes FROM checkpoint_stats WHERE run_id = 3"), "1|");
}

Test(adjoint, a_stack_is_followed_past_the_4_gib_at_which_its_size_wraps) {
    build("gcc", "adjoint/script.c", LINKED);
    record("./script '>>1>23>>>1>23>>T<<4<5>>>T<<<6<<<4<5>>>T<<<6'");
    assert_text(sql("SELECT tape_bytes / 1073741824.0, snapshot_bytes / 1073741824.0, run_peak_bytes / 1073741824.0,"
                    " extra_peak_bytes / 1073741824.0 FROM checkpoint_stats"),
                "6.0|2.0|9.0|4.0");
    cr_assert_null(strstr(remarks("checkpoints"), "wrapped"));
}

#define SWEEP_OF_5_GIB "1>23>>T<<4<5>>>>>T<<<<<6"

Test(adjoint, sizes_that_may_have_wrapped_are_left_out_and_named) {
    static const char *const scripts[] = {SWEEP_OF_5_GIB, ("U" SWEEP_OF_5_GIB), "1+23T4-5...>>>>+T-<<<<6"};
    build("gcc", "adjoint/script.c", LINKED);
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        must("profctl record --no-sample ./script '%s'", scripts[i]);
        assert_text(sql(BYTES), "[code]|loop.c|9|1||||");
        assert_contains(remarks("checkpoints"),
                        "may have wrapped at 4 GiB, so bytes are left out for [code] at loop.c:9");
        assert_text(must("profctl query checkpoints --format json | grep -o 'may_have_wrapped.: *1' | wc -l"), "1");
    }
}

Test(adjoint, sizes_that_are_known_to_have_64_bits_are_never_doubted) {
    build("gcc", "adjoint/script.c", LINKED);
    record("./script 'WU" SWEEP_OF_5_GIB "'");
    assert_text(sql(BYTES), "[code]|loop.c|9|1|5368709120|1073741824|5368709120|2147483648");
    cr_assert_null(strstr(remarks("checkpoints"), "wrapped"));
    build("gcc", "adjoint/script.c", "-DPROMISED " LINKED);
    record("./script 'WM1+23T4-5...++T--6'");
    assert_text(sql(BYTES), "[code]|loop.c|9|1|200|100|200|0");
}

Test(adjoint, a_site_that_reads_its_snapshot_again_keeps_its_sums_and_has_no_prediction) {
    build("gcc", "adjoint/script.c", LINKED);
    record("./script '1+23T4234-5++T--6'");
    assert_text(sql(BYTES), "[code]|loop.c|9|1|200|100|200|");
    assert_contains(remarks("checkpoints"), "binomial schedule");
}

Test(adjoint, the_table_puts_the_best_bargain_first) {
    build_adjoint("gcc", "model.c", "", LINKED);
    record("./adjoint");
    edit_database("UPDATE adjoint_sites SET saved_ns = 1000 * line, forward_ns = 1, backward_ns = 2, snapshot_ns = 3,"
                  " recompute_ns = 4");
    assert_text(
        must("profctl query checkpoints --limit 2"),
        "  Saved  Extra peak  Count  Forward  Backward  Snapshot  Recompute  Tape  Stored  Peak  Site\n"
        "11.0 us        -704      1     1 ns      2 ns      3 ns       4 ns    16     720    56  copy at model.c:11\n"
        "32.0 us           0      1     1 ns      2 ns      3 ns       4 ns   400      32  1472  flux at model.c:32");
    assert_text(csv("checkpoints", "4"), "11\n32\n22\n21\n13\n12\n31");
    assert_contains(remarks("checkpoints"), "7 of 7 checkpoints shown\n");
    assert_contains(remarks("checkpoints"), "the stack's peak was 1792 bytes");
}
