/* Hooks that change between timing and counting, and the code that is rewritten for that. */
#include "tests/support/case.h"

SANDBOXED(probes);

static const char *const builds[] = {"gcc $(profctl flags --cc gcc)", "clang $(profctl flags --cc clang)",
                                     "gcc $(profctl flags)"};

static void stress(const char *build, const char *arguments) {
    must("rm -f profd.db*; %s -O2 -pthread -I" TEST_SOURCE " \"$PROGRAMS/probes_stress.c\" -o stress", build);
    case_check_counts(build, must("profctl record ./stress %s", arguments));
}

Test(probes, counts_stay_exact_through_thousands_of_changes_among_threads_signals_and_forks) {
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++)
        stress(builds[i], "2000");
}

Test(probes, counts_stay_exact_where_writing_code_is_forbidden) {
    stress(builds[0], "500 mdwe");
    stress(builds[1], "500 seccomp");
}

Test(probes, only_a_hot_functions_code_is_rewritten_and_only_within_a_budget) {
    static const char *const links[] = {"", "-no-pie", "-static", "-fuse-ld=mold", "-fcf-protection -Wl,-z,ibtplt"};
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        must("%s -O2 \"$PROGRAMS/own_code.c\" %s -o own_code", builds[i % 2], links[i]);
        assert_text(must("./own_code"), "1 0");
        assert_text(must("PROFD_OVERHEAD=unlimited ./own_code"), "0 0");
    }
    assert_text(must("profctl record --paused ./own_code | cut -c 1"), "1");
}

Test(probes, a_debugger_stops_in_a_counted_function_and_sees_its_callers) {
    must("%s -O2 \"$PROGRAMS/own_code.c\" -o own_code", builds[0]);
    assert_text(
        must("gdb -q -batch -ex 'break warmed_up' -ex run -ex 'break hot' -ex continue -ex backtrace"
             " -ex 'break __fentry__' -ex continue -ex backtrace -ex delete -ex continue ./own_code 2>&1 |"
             " grep -oP '^#\\d+ +(0x\\w+ in )?\\K\\w+|^1 0$' | sed 's/.*fentry.*\\|.*enter_bare/hook/' | xargs"),
        "hot loop main hook hot loop main 1 0");
}
