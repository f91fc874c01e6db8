/* The audit runs after every test. This shows that each of its rules can fail. */
#include "tests/support/audit.h"
#include "tests/support/sampling_steps.h"

SANDBOXED(audit);

Test(audit, each_rule_finds_its_breach) {
    static const char *const breaches[][2] = {
        {"rule 1", "UPDATE run_records SET kernel_cpu_ns = kernel_cpu_ns + 1000000000000"},
        {"rule 2", "UPDATE stacks SET total_ns = total_ns + 1000000000 WHERE parent_id"},
        {"rule 2", "UPDATE functions SET wait_self_ns = self_ns + 1"},
        {"rule 2", "UPDATE kept_calls SET duration_ns = 1000000000000"},
        {"rule 3", "UPDATE functions SET total_ns = 2 * total_ns WHERE name = 'ratio'"},
        {"rule 4", "DELETE FROM edges WHERE callee_id IN (SELECT id FROM functions WHERE name = 'leaf')"},
        {"rule 5", "UPDATE functions SET calls = 1 WHERE name = 'leaf'"},
        {"rule 6", "UPDATE run_records SET sample_event = NULL"},
        {"rule 7", "INSERT INTO run_gaps (run_id, missing, cause, start_ns) VALUES (1, 'calls', 'a cause', 0)"},
    };
    build_scenes("gcc", "-finstrument-functions");
    must("profctl record ./scenes ratio");
    for (size_t i = 0; i < G_N_ELEMENTS(breaches); i++) {
        must("sqlite3 profd.db '.backup broken' && sqlite3 broken \"%s\"", breaches[i][1]);
        g_autofree char *found = audit_database("broken", 0);
        assert_contains(found, breaches[i][0]);
    }
}

/* The next test asks for the breach. */
Test(audit, a_run_is_audited_afterwards) {
    must("profctl record true");
    if (g_getenv("LEAVE_A_BREACH"))
        must("sqlite3 profd.db \"INSERT INTO run_gaps (run_id, missing, cause, start_ns) VALUES (1, 'calls', '', 0)\"");
}

Test(audit, a_breach_fails_the_suite) {
    Outcome outcome =
        shell("env -u BXFI_MAP LEAVE_A_BREACH=1 /proc/%d/exe --filter audit/a_run_is_audited_afterwards", getpid());
    assert_number(outcome.status, 1);
    assert_contains(outcome.err, "rule 7, run 1");
    must("rm -r $(dirname %s)", g_strsplit(strstr(outcome.err, "/tmp/profd-test-"), " ", 2)[0]);
}
