#include "tests/support/clickhouse.h"
#include "tests/support/query_steps.h"

SANDBOXED(query_from);

#define STEP_3 "top functions --from $URL --match step_3 "
#define AT(time) "2026-01-01T00:" time "Z"

static const char *diff_of_step_3(const char *arguments) {
    return must(
        "profctl diff --from $URL %s --metric calls --match step_3 --format csv >rows && sed 1d rows | cut -d, -f4,5",
        arguments);
}

Test(query_from, hosts_tags_labels_and_times_choose_what_is_summed_and_compared) {
    clickhouse_new();
    assert_refused("query runs --from $URL", 1, "'profctl push' makes the tables");
    simulate_host("profd.db", "web1", "--tag version=1.4 --label old", 10);
    simulate_host("b.db", "web2", "--tag version=1.5 --label 1", 20);
    simulate_host("c.db", "store", "--tag version=1.5", 40);
    assert_contains(must("profctl push $URL --since " AT("25:00") " 2>&1"), "nothing new to push");
    assert_contains(must("profctl push $URL --db c.db --since " AT("25:00") " 2>&1"), "pushed 1 run");
    must("for file in profd b c; do profctl push $URL --db $file.db || exit; done");
    assert_text(csv(STEP_3, "7"), "21000");
    assert_text(csv(STEP_3 "--tag 'host=web*'", "7"), "9000");
    assert_text(csv(STEP_3 "--tag version=1.5 --tag 'host=web*'", "7"), "6000");
    assert_text(csv(STEP_3 "--run old,1", "7"), "9000");
    g_setenv("UUID", sql("SELECT uuid FROM runs"), TRUE);
    assert_text(csv(STEP_3 "--run $UUID", "7"), "3000");
    assert_text(csv(STEP_3 "--since " AT("15:00") " --until " AT("30:00"), "7,10"), "6000,");
    g_setenv("TZ", "UTC0", true);
    assert_contains(
        remarks(STEP_3 "--since " AT("15:20") " --until " AT("29:40")),
        "from 2026-01-01 00:15:00 to 00:30:00 UTC, by each run's nearest snapshots\nthe sum of 2 runs on 2 hosts");
    assert_contains(remarks(STEP_3 "--since " AT("09:45")), "outside the time window between two snapshots: 1 of");
#define WINDOW "top functions --since " AT("02:10") " --until " AT("06:50")
    assert_text(csv(WINDOW " --from $URL --run old", "3-12,14-17"), csv(WINDOW, "3-12,14-17"));
    assert_text(csv(STEP_3 "--by host --sort calls", "7-12"), "3000,7000.0,12000,1.71,web1,store");
    assert_text(csv("runs --from $URL --since " AT("25:00"), "4"), "store");

    assert_text(diff_of_step_3("version=1.4 version=1.5"), "3000,9000");
    assert_text(diff_of_step_3("old version=1.5 --tag 'host=web*'"), "3000,6000");
    assert_text(diff_of_step_3("until=" AT("05:00") " since=" AT("05:00") " --tag host=store"), "1500,10500");
    assert_text(diff_of_step_3("@.." AT("05:00") " @" AT("05:00") ".. --tag host=store"), "5.0,5.0");
    Outcome gate = shell("profctl diff --from $URL old host=store --fail-above 50%%");
    assert_number(gate.status, 3);
    assert_contains(gate.err, "B: 1 run on 1 host");

    assert_refused("query stacks --from $URL --tag version=2", 1, "no run has version=2");
    assert_refused("query stacks --from $URL --run old --tag version=1.5", 1, "none of those runs has version=1.5");
    assert_refused("query stacks --from $URL --tag version=1.4 --since " AT("25:00"), 1,
                   "no run in that time window has version=1.4");
    assert_refused("push $URL --ca-file authority.pem", 2, "--ca-file is for TLS");
    assert_refused("query stacks --from $URL --run 2", 1, "no run has the label or uuid '2'");
    assert_refused("diff --from $URL old ''", 2, "a label is empty");
    assert_refused("query stacks --from $URL --until 2025-01-01T00:00:00Z", 1, "has no runs in that time window");
    assert_refused("query stacks --from $URL --since 5m", 2, "write -5m");
    assert_refused("query stacks --from $URL -p 1", 2, "are not pushed");
    assert_refused("query slow --from $URL", 2, "takes no --from");
    assert_refused("query runs --from $URL/?database=absent", 1, "create that database");
    assert_refused("query runs --from profd.db", 2, "write http://HOST:8123");
    assert_refused("diff a b --tag x=1", 2, "name one with --from");
    assert_refused("push $URL --every 0", 2, "from 1s to 1d");

    must("for file in b c; do sqlite3 $file.db 'UPDATE functions SET total_ns = 5e18, calls = calls + 1'"
         " && profctl push $URL --db $file.db || exit; done");
    assert_refused("query top functions --from $URL", 1, "more than 285 years");
}
