/* record --trace: probes in programs that were built without hooks. */
#include "tests/support/case.h"

#include <criterion/parameterized.h>

SANDBOXED(trace);

#define PROBES "SELECT outcome, reason FROM probes WHERE function = "

static void build_plain(const char *compiler, const char *source, const char *flags) {
    must("source=%s; name=${source##*/}; %s -O2 -g \"$PROGRAMS/$source\" -o ${name%%.*} %s", source, compiler, flags);
}

typedef struct {
    char file[64];
    bool is_optimised;
} Trial;

/* Each case is tried in one way, and the ways take turns. The loader calls an ifunc before there are probes. */
ParameterizedTestParameters(trace, each_hard_case_holds) {
    static Trial trials[256];
    g_autoptr(GDir) folder = g_dir_open(TEST_SOURCE "/tests/programs/cases", 0, NULL);
    size_t count = 0;
    for (const char *file; (file = g_dir_read_name(folder)) && count < G_N_ELEMENTS(trials);)
        if (g_pattern_match_simple("*.c*", file) && !g_regex_match_simple("_lib|inlined|^ifunc", file, 0, 0)) {
            g_strlcpy(trials[count].file, file, sizeof trials->file);
            trials[count++].is_optimised = g_str_hash(file) % 2;
        }
    return cr_make_param_array(Trial, trials, count);
}

ParameterizedTest(Trial *trial, trace, each_hard_case_holds) {
    g_setenv("PROFD_HEAP", g_str_hash(trial->file) % 8 < 4 ? "all" : "0", TRUE);
    bool is_gcc = g_str_hash(trial->file) % 4 < 2;
    const char *optimised = is_gcc ? "-O2 -fno-inline -fno-optimize-sibling-calls -fno-ipa-icf"
                                   : "-O2 -fno-inline -fno-optimize-sibling-calls";
    case_check_traced(trial->file, is_gcc ? "gcc" : "clang", trial->is_optimised ? optimised : "-O0");
}

Test(trace, tail_calls_cold_parts_and_clones_count_toward_the_right_function) {
    static const char *const builds[][3] = {{"gcc", "", ""},
                                            {"gcc", "-fno-pie -no-pie -fcf-protection", "--overhead 0%"},
                                            {"clang", "-Os", "--count-only"}};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        build_plain(builds[i][0], "traced/shapes.c", builds[i][1]);
        must("profctl record --trace %s -- ./shapes", builds[i][2]);
        case_check_counts(builds[i][1], must("cat \"$PROGRAMS/traced/shapes.c\""));
    }
    assert_number(sql_integer("SELECT count(*) FROM function_stats WHERE run_id = 1 AND function = 'split'"), 1);
}

Test(trace, a_stripped_program_is_counted_by_its_unwind_tables) {
    build_plain("gcc", "traced/shapes.c", "");
    const char *address = must("nm shapes | sed -n 's/^0*\\(.*\\) T dispatch$/\\1/p'");
    must("strip shapes && profctl record --trace -- ./shapes");
    assert_number(sql_integer("SELECT calls FROM function_stats WHERE function = 'shapes+0x%s'", address), 6000);
}

Test(trace, what_cannot_be_patched_is_left_alone_and_listed_with_the_reason) {
    build_plain("gcc", "traced/assembly.c", "");
    Outcome outcome = shell("profctl record --trace -- ./assembly");
    assert_text(outcome.out, "1 0 42 15 300000\n");
    assert_contains(outcome.err,
                    "Traced 8 functions: 4 timed as far as --overhead allows, 0 only counted, 4 left alone");
    assert_text(sql(PROBES "'sets_carry'"), "left|it takes or returns a value in the processor's flags");
    assert_text(sql(PROBES "'reads_itself'"), "left|its code is read as data");
    assert_contains(must("profctl query probes --match loops_at_once"), "a loop leads back to its first instruction");
    assert_number(calls_of("touches_nothing"), 300000);
}

Test(trace, an_exception_and_a_debugger_unwind_from_within_a_stub) {
    build_plain("g++", "traced/faulting.cpp", "-fnon-call-exceptions");
    assert_text(must("profctl record --trace -- ./faulting"), "21");
    assert_number(calls_of("load(long const*)"), 3);
    const char *frames =
        must("profctl record --trace='faulting:*' -- gdb -q -batch -ex run -ex bt --args ./faulting die"
             " | grep -oP '^#\\d+ .* in \\K\\w+'");
    assert_text(frames, "profd_probes\nload\nmain");
}

Test(trace, a_named_function_is_timed_to_the_end_of_its_tail_call_and_explained) {
    build_plain("gcc", "traced/naps.c", "");
    must("profctl record --trace=handle --overhead 0%% -- ./naps");
    assert_text(sql("SELECT function, calls FROM function_stats WHERE calls ORDER BY 1"), "handle|200\nstore|200");
    assert_number(sql_integer("SELECT count(*) FROM call_log WHERE function = 'handle' AND duration_ns >= 30e6") >= 4,
                  1);
    assert_contains(must("profctl explain handle"), "store");
}

Test(trace, libraries_are_chosen_by_name_also_in_descendants) {
    must("echo 'SELECT 1; SELECT 2; SELECT 3;' > three.sql;"
         " profctl record --trace='libsqlite3:sqlite3_finalize' -- sh -c 'sqlite3 <three.sql; sqlite3 <three.sql'");
    assert_text(sql("SELECT module, outcome FROM probes WHERE function = 'sqlite3_finalize'"), "libsqlite3.so.0|timed");
    int64_t twice = calls_of("sqlite3_finalize");
    must("rm profd.db*; profctl record --trace=sqlite3_finalize -- sqlite3 <three.sql");
    cr_assert_geq(twice, 6);
    assert_number(2 * calls_of("sqlite3_finalize"), twice);
}

Test(trace, all_of_libc_can_be_traced) {
    build_plain("gcc", "traced/naps.c", "");
    must("profctl record --trace='*' -- ./naps");
    assert_text(sql("SELECT calls FROM call_edges WHERE caller = 'store' AND callee = 'usleep'"), "4");
    assert_number(calls_of("dl_iterate_phdr"), 0);
}

Test(trace, a_pattern_that_matches_nothing_gets_the_near_matches_and_nothing_runs) {
    build_plain("gcc", "traced/assembly.c", "");
    Outcome outcome = shell("profctl record --trace=is_belwo -- ./assembly");
    assert_number(outcome.status, 2);
    assert_text(outcome.out, "");
    assert_contains(outcome.err, "--trace 'is_belwo' matches no function; did you mean 'is_below'");
    assert_contains(shell("profctl record --trace='libq*:*' -- ./assembly").err, "libc.so.6");
}

Test(trace, the_commands_own_words_stay_as_they_are) {
    assert_text(must("profctl record --trace /bin/echo --trace --keep-all"), "--trace --keep-all");
}

Test(trace, what_cannot_be_traced_runs_is_sampled_and_says_why) {
    build_plain("gcc", "traced/naps.c", "-static");
    assert_contains(must("profctl record --trace -- ./naps 2>&1"), "is linked statically, so it cannot be traced");
    assert_number(sql_integer("SELECT count(calls) FROM function_stats"), 0);
}

Test(trace, a_program_that_escapes_tracing_leaves_a_gap) {
    must("profctl record --trace -- env -i /bin/true");
    assert_contains(sql("SELECT cause FROM gaps WHERE missing = 'calls'"), "without profd's environment variables");
}

Test(trace, a_named_function_with_hooks_stays_timed) {
    build("gcc", "traced/shapes.c", "-O0");
    must("profctl record --trace=pong --overhead 0%% -- ./shapes");
    assert_text(sql("SELECT calls, timed_calls FROM functions JOIN histograms ON function_id = id WHERE name = 'pong'"),
                "50000|50000");
}
