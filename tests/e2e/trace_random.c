/* Patched against unpatched runs, of programs that are made to mislead the planner. */
#include "tests/support/sandbox.h"

SANDBOXED(trace_random);

/* Without symbols a clone is a function of its own, so counts go by address and are added up by name. A cold part
 * that is entered and left just as a function is cannot be told from one. */
static const char *counts_by_name(void) {
    g_file_set_contents(
        "counts",
        sql("SELECT printf('%%016x', address) || ' ' || calls FROM functions WHERE calls AND module_id IN"
            " (SELECT id FROM modules WHERE name = 'random') AND run_id = (SELECT max(id) FROM runs)"),
        -1, NULL);
    return must("nm named | grep -v cold | awk 'NR == FNR { sub(/[.].*/, \"\", $3); name[$1] = $3; next }"
                " name[$1] ~ /^f[0-9]+$/ { calls[name[$1]] += $2 } END { for (f in calls) print f, calls[f] }' - counts"
                " | sort");
}

static void assert_unchanged_and_counted(int seed, const char *compiler) {
    must("gcc \"$PROGRAMS/patched/generate.c\" -o generate && ./generate %d > random.c", seed);
    must("%s -w random.c -o named && ./named > plain", compiler);
    /* No patch crosses the end of a page, so a function that starts just before one may be left alone. */
    must("(echo sum; nm named | awk '$1 ~ /ff[89a-f]$/ { sub(/[.].*/, \"\", $3); print $3 }') > left");
    static const char *const ways[] = {"cp named random", "strip named -o random"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        must("%s && profctl record --trace --overhead %s ./random | diff plain -", ways[i],
             (seed + i) % 2 ? "unlimited" : "0%");
        assert_text(must("echo '%s' | grep -vwf left", counts_by_name()), must("grep -vwf left plain | sort"));
    }
}

Test(trace_random, gcc_without_optimising) { assert_unchanged_and_counted(1, "gcc -O0"); }
Test(trace_random, gcc) { assert_unchanged_and_counted(2, "gcc -O2"); }
Test(trace_random, gcc_at_a_fixed_place) { assert_unchanged_and_counted(3, "gcc -O2 -fno-pie -no-pie"); }
Test(trace_random, gcc_for_size_with_markers) { assert_unchanged_and_counted(4, "gcc -Os -fcf-protection"); }
Test(trace_random, gcc_for_large_programs) { assert_unchanged_and_counted(5, "gcc -O2 -mcmodel=large"); }
Test(trace_random, clang_without_optimising) { assert_unchanged_and_counted(6, "clang -O0"); }
Test(trace_random, clang) { assert_unchanged_and_counted(7, "clang -O2"); }
Test(trace_random, clang_for_size_at_a_fixed_place) { assert_unchanged_and_counted(8, "clang -Os -fno-pie -no-pie"); }
