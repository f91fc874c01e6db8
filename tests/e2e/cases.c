/* The programs that break tracers. */
#include "tests/support/case.h"

#include <criterion/parameterized.h>

SANDBOXED(cases);

typedef struct {
    char file[64], compiler[8];
} Trial;

/* With one compiler each, the files are divided between the two. */
static struct criterion_test_params trials_without(const char *unwanted, guint compilers_each) {
    enum { MOST_TRIALS = 512 };
    static Trial all[2][MOST_TRIALS];
    Trial *trials = all[*unwanted != 0];
    g_autoptr(GDir) folder = g_dir_open(TEST_SOURCE "/tests/programs/cases", 0, NULL);
    size_t count = 0;
    for (const char *file; (file = g_dir_read_name(folder));) {
        if (!g_pattern_match_simple("*.c*", file) || g_str_has_suffix(file, "_lib.c") ||
            g_pattern_match_simple(unwanted, file))
            continue;
        for (guint i = 0; i < compilers_each; i++, count++) {
            g_assert(count < MOST_TRIALS);
            g_strlcpy(trials[count].file, file, sizeof trials->file);
            g_strlcpy(trials[count].compiler, (g_str_hash(file) + i) % 2 ? "clang" : "gcc", sizeof trials->compiler);
        }
    }
    return cr_make_param_array(Trial, trials, count);
}

ParameterizedTestParameters(cases, each_holds_with_the_recommended_flags) { return trials_without("*inlined*", 2); }

ParameterizedTest(Trial *trial, cases, each_holds_with_the_recommended_flags) {
    g_setenv("PROFD_HEAP", g_str_equal(trial->compiler, "gcc") ? "all" : "1", TRUE);
    case_check_as_recommended(trial->file, trial->compiler);
}

ParameterizedTestParameters(cases, each_has_the_status_and_counts_that_it_states) { return trials_without("", 1); }

ParameterizedTest(Trial *trial, cases, each_has_the_status_and_counts_that_it_states) {
    case_check(trial->file, trial->compiler, "");
}

Test(cases, random_calls_jumps_signals_coroutines_and_threads_agree_with_the_programs_own_counts) {
    static const char *const builds[][2] = {
        {"gcc", ""},
        {"clang", ""},
        {"gcc", "-O0"},
        {"clang", "-O3 -no-pie"},
        {"gcc", "-fno-instrument-functions -Dalways_inline=noinline $(profctl flags --cc gcc)"}};
    start_daemon("");
    for (size_t seed = 0; seed < G_N_ELEMENTS(builds); seed++) {
        build(builds[seed][0], "random_walk.c", builds[seed][1]);
        g_autofree char *name = g_strdup_printf("seed %zu", seed);
        case_check_counts(name, must("profctl record -- ./random_walk %zu", seed));
    }
}

static void check_with_flags(const char *flags) {
    start_daemon("");
    case_check("jump_through_libc.c", "gcc", flags);
    case_check("jump_from_inlined.c", "gcc", flags);
    case_check("coroutines.c", "clang", flags);
    case_check("jump_from_timer.c", "clang", flags);
}

Test(cases, counts_hold_without_optimisation) { check_with_flags("-O0"); }

Test(cases, counts_hold_at_fixed_addresses_with_frame_pointers) {
    check_with_flags("-O3 -fno-pie -no-pie -fno-omit-frame-pointer");
}

Test(cases, counts_hold_in_a_static_executable) { check_with_flags("-static -Wl,--eh-frame-hdr " LINKED); }

Test(cases, counts_hold_with_link_time_optimisation_and_the_flags_of_profctl) {
    case_check("jump_from_inlined.c", "gcc", "-flto $(profctl flags --cc gcc --inlined)");
    case_check("jump_from_timer.c", "gcc", "-flto $(profctl flags --cc gcc --inlined)");
}

Test(cases, the_hardest_hold_with_blocks_counted_too) {
    static const char *const files[] = {"fork_in_handler.c", "signal_storm.c",       "coroutines_preempted.c",
                                        "longjmp_loop.c",    "malloc_replacement.c", "threads_short.c",
                                        "exceptions.cpp",    "errno_float.c"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *compiler = i % 2 ? "clang" : "gcc";
        case_check(files[i], compiler,
                   must("profctl flags --cc %s --blocks | sed 's/-finstrument-functions-after-inlining//'", compiler));
        must("rm profd.db*");
    }
}
