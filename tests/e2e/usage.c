#include "tests/support/sandbox.h"

SANDBOXED(usage);

Test(usage, every_verb_has_help) {
    g_auto(GStrv) verbs =
        g_strsplit(must("profctl --help | sed -n '/^Verbs:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p'"), "\n", 0);
    assert_text(verbs[0], "record");
    for (char **verb = verbs; *verb; verb++) {
        g_autofree char *synopsis = g_strdup_printf("Usage:\n  profctl %s ", *verb);
        assert_contains(must("profctl %s --help", *verb), synopsis);
        assert_contains(must("profctl help %s", *verb), synopsis);
    }
    assert_contains(must("profd start --help"), "Usage:\n  profd ");
}

Test(usage, wrong_usage_exits_2_with_one_line) {
    static const char *const commands[] = {"profctl",
                                           "profctl dance",
                                           "profctl record",
                                           "profctl record --lable x true",
                                           "profctl flags gcc",
                                           "profctl sync now",
                                           "profctl query",
                                           "profctl query top",
                                           "profctl query stacks --sort name",
                                           "profctl query stacks --limit -1",
                                           "profctl query stacks --format xml",
                                           "profctl query stacks --since noon",
                                           "profctl query stacks --since 2s --until 1s",
                                           "profctl query runs --since 1s",
                                           "profctl query runs --db ''",
                                           "profctl prune --size-cap lots",
                                           "profctl delete",
                                           "profd",
                                           "profd dance",
                                           "profd start --fast"};
    must("profctl record true");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        Outcome outcome = shell("%s", commands[i]);
        cr_assert_eq(outcome.status, 2, "%s exited with %d", commands[i], outcome.status);
        assert_text(outcome.out, "");
        assert_text(strchr(outcome.err, '\n'), "\n");
    }
}

Test(usage, output_that_cannot_be_written_is_a_failure) {
    assert_number(shell("profctl flags >/dev/full").status, 1);
    assert_number(shell("profctl flags >&-").status, 1);
}

Test(usage, sync_without_a_daemon_says_how_to_start_one) {
    Outcome outcome = shell("profctl sync");
    assert_number(outcome.status, 1);
    assert_contains(outcome.err, "profd start");
}
