#include "tests/support/query_steps.h"

SANDBOXED(timeline);

static void add_watched_days(void) {
    g_setenv("TZ", "UTC", TRUE);
    sandbox_skip_audit();
    must(TEST_PREFIX "/../bin/watched_days");
}

Test(timeline, incidents_and_gaps_keep_their_own_rows_among_days) {
    add_watched_days();
    assert_text(must("profctl query timeline --limit 4"),
                "From                     For    CPU  Preempted\n"
                "2026-01-05 00:00:00     12 h    30%       0.0%  #######\n"
                "           12:00:00     12 h    30%       0.0%  #######\n"
                "2026-01-06 00:00:00    3.2 h    30%       0.0%  #######\n"
                "           03:12:10     30 s   100%       0.0%  ########################  ! busy: compress\n"
                "           03:12:40    8.8 h    30%       0.0%  #######                   (for 2 h: no process, or "
                "not watched)\n"
                "           12:00:00    3.5 h    30%       0.0%  #######                   (for 20 s: profd was down)\n"
                "           15:30:00    2 min   0.0%       0.0%                            ! quiet: lock_table\n"
                "           15:32:00    8.5 h    30%       0.0%  #######                   (for 30 min: no process)\n"
                "\n"
                "! busy for 30 s from 2026-01-06 03:12:10: CPU 100%, where 30% is usual\n"
                "  The CPU time rose most in compress\n"
                "  profctl explain --run web --since '2026-01-06 03:12:10' --until '2026-01-06 03:12:40'\n"
                "\n"
                "! quiet for 2 min from 2026-01-06 15:30:00: CPU 0.0%, where 30% is usual\n"
                "  The blocked time rose most in lock_table\n"
                "  profctl explain --run web --since '2026-01-06 15:30:00' --until '2026-01-06 15:32:00'");
    assert_contains(remarks("timeline --run web"),
                    "web, 2026-01-05 00:00:00 to 2026-01-07 00:00:00 UTC: 2 unusual stretches");
    assert_contains(must("sh -c \"$(profctl query timeline | grep -m1 'profctl explain')\""), "compress");
}

Test(timeline, data_has_nothing_where_nothing_was_recorded) {
    add_watched_days();
    assert_text(csv("timeline --run web --since '2026-01-06 12:19' --until '2026-01-06 12:22' --limit 0", "1,4,5,7,8"),
                "2026-01-06T12:19:00+00:00,60000000000,18000000000,0,\n"
                "2026-01-06T12:20:00+00:00,20000000000,6000000000,0,\n"
                "2026-01-06T12:20:20+00:00,0,,20000000000,profd was down\n"
                "2026-01-06T12:20:40+00:00,20000000000,6000000000,0,\n"
                "2026-01-06T12:21:00+00:00,60000000000,18000000000,0,");
    assert_text(must("profctl query timeline --format json | python3 -c 'import json, sys; rows = json.load(sys.stdin);"
                     " print(*(sum(row[key] or 0 for row in rows) for key in (\"cpu_ns\", \"missing_ns\")))'"),
                sql("SELECT sum(cpu_ns) || ' 9020000000000' FROM activity"));
}

Test(timeline, a_window_is_judged_by_the_time_around_it_and_told_by_the_local_clock) {
    add_watched_days();
    g_setenv("TZ", "IST-5:30", TRUE);
    must("cp \"$PROFD_DB\" 'other file'");
    const char *table = must(
        "profctl query timeline --db \"$PWD/other file\" --since '2026-01-06 08:42:10' --until 08:42:40 --limit 1");
    assert_contains(table,
                    "2026-01-06 08:42:10     30 s   100%       0.0%  ########################  ! busy: compress\n");
    assert_contains(table, "--run web --since '2026-01-06 08:42:10' --until '2026-01-06 08:42:40' --db '/");
    assert_text(csv("timeline --run web --since '2026-01-06 14:00' --until 15:00", "4,5,7"), "0,,3600000000000");
}

Test(timeline, a_run_without_samples_is_refused) {
    must("profctl record --no-sample -- true");
    assert_refused("query timeline", 1, "a timeline needs a run that was sampled");
    assert_refused("query timeline --match x", 2, "takes no --match");
}
