#include "tests/support/clickhouse.h"
#include "tests/support/daemon_steps.h"
#include "tests/support/query_steps.h"

SANDBOXED(push);

#define STEP_3 "top functions --from $URL --match step_3 "

static void start_proxied(const ClickHouse *server, const char *fault, const char *table) {
    g_setenv("PROXY", clickhouse_behind_fault(server, fault, table), TRUE);
}

Test(push, recorded_runs_arrive_whole_with_their_estimates_unknowns_and_histograms) {
    ClickHouse server = clickhouse_new();
    build_values();
    must("profctl record --label a ./values && profctl record --label b ./values");
    edit_database(
        "UPDATE functions SET name = 'it''s\\N\t\\' || char(10) || '; DROP é', file = NULL WHERE name = 'main';"
        "UPDATE functions SET estimated = 1, self_estimated = 1 WHERE name = 'serve' AND run_id = 2;"
        "INSERT INTO tags VALUES (1, 'note', 'it''s \\ ]')");
    assert_contains(must("profctl push $URL 2>&1"), "pushed 2 runs: 2 snapshots");
    assert_text(must("profctl push $URL 2>&1"), "nothing new to push");
    assert_totals_match(server.url);
    assert_contains(must("profctl query top functions --from $URL --match serve"), "~");
    assert_text(csv("runs --from $URL --tag \"note=it's*\"", "2"), "a");
    assert_text(
        clickhouse_sql(&server, "SELECT sum(calls_in), sum(low * calls_in), sum(high) FROM profd_function_totals"
                                " ARRAY JOIN bucket_low_ns AS low, bucket_high_ns AS high, bucket_calls AS calls_in"),
        sql("SELECT sum(calls) || char(9) || sum(low_ns * calls) || char(9) || sum(high_ns) FROM latency_buckets"));
    assert_text(must("profctl diff --from $URL a b --time wall --format csv | sort"),
                must("profctl diff a b --time wall --format csv | sort"));

    must("profctl record --no-sample --count-only ./values && profctl push $URL");
    assert_text(csv("top functions --from $URL --match serve", "7-10"), "300,,,");
    edit_database("UPDATE functions SET calls = 0, sampled = 1 WHERE run_id = 1;"
                  " UPDATE run_records SET duration_ns = duration_ns + 1");
    must("profctl push $URL");
    assert_text(csv("top functions --from $URL --match serve", "7"), "");
    assert_contains(remarks("top functions --from $URL"), "1 of the runs has no counts of calls");
}

Test(push, a_commands_arguments_are_sent_only_on_request) {
    ClickHouse server = clickhouse_new();
    build_values();
    must("profctl record ./values --password=hunter2 && profctl push $URL");
    must("profctl record ./values --size=3 && profctl push --with-arguments $URL");
    assert_text(clickhouse_sql(&server, "SELECT command FROM profd_snapshots ORDER BY started_at_ns"),
                "./values\n./values --size=3");
}

Test(push, a_run_in_which_a_function_did_nothing_leaves_its_longest_call_known) {
    clickhouse_new();
    simulate_host("profd.db", "one", "", 1);
    simulate_host("other.db", "two", "", 1);
    must("profctl merge other.db");
    edit_database("UPDATE functions SET max_ns = NULL WHERE run_id = 2 AND name IN ('step_3', 'step_4');"
                  "UPDATE functions SET calls = 0, total_ns = 0, self_ns = 0 WHERE run_id = 2 AND name = 'step_3'");
    must("profctl push $URL");
    assert_contains(sorted_csv("top functions --sum", "3,7,10"), "\nstep_3,300,5000\nstep_4,800,\n");
    assert_contains(sorted_csv("top functions --from $URL", "3,7,10"), "\nstep_3,300,5000\nstep_4,800,\n");
}

Test(push, growing_coarsening_pruning_and_copies_count_nothing_twice) {
    ClickHouse server = clickhouse_new();
    simulate_host("profd.db", "one", "", 5);
    must("profctl merge profd.db --db stale.db");
    assert_contains(must("profctl push $URL 2>&1"), "pushed 1 run: 5 snapshots in 185 rows");
    add_minutes("profd.db", 2);
    assert_contains(must("profctl push $URL 2>&1"), "pushed 1 run: 2 snapshots in 62 rows");
    assert_text(must("profctl push $URL --db stale.db 2>&1"), "nothing new to push");
    must("profctl push $URL --db stale.db --again && profctl push $URL --db stale.db --again");
    assert_text(csv(STEP_3, "7"), "2100");

    add_minutes("profd.db", 63);
    must("profctl prune");
    assert_text(sql("SELECT count(*) FROM intervals"), "1");
    must("profctl push $URL");
    assert_totals_match(server.url);

    add_minutes("profd.db", 2);
    edit_database(
        "DELETE FROM interval_figures; DELETE FROM intervals; UPDATE run_records SET pruned_until_ns = duration_ns");
    add_minutes("profd.db", 3);
    simulate_host("other.db", "two", "", 4);
    must("profctl push $URL --db other.db && profctl merge other.db && profctl merge profd.db --db stale.db");
    must("profctl push $URL & profctl push $URL --db stale.db && wait $!");
    assert_totals_match(server.url);
    assert_text(csv(STEP_3 "--since 2026-01-01T01:12:00Z", "7"), "900");
    assert_contains(remarks(STEP_3), "still running");
    /* A caller that has nothing of its own, as after a pause, keeps its name in stacks. */
    edit_database("UPDATE run_records SET has_ended = 1, samples = 1000000;"
                  "UPDATE functions SET calls = 0, total_ns = 0, self_ns = 0 WHERE name = 'step_1'");
    assert_contains(must("profctl push $URL 2>&1"), "pushed 2 runs: 2 snapshots");
    assert_text(must("profctl query " STEP_3 " 2>&1 >rows | sed 's/is [0-9.]* s of/is N of/'"),
                "the sum of 2 runs on 2 hosts: 1 of 1 functions shown; only names that match 'step_3';"
                " 100% is N of wall time");
#define REPEATS "SELECT count() > uniqExact(run, at_ns, edition, function_id) FROM profd_function_totals"
    assert_text(clickhouse_sql(&server, REPEATS), "1");
    clickhouse_sql(&server, "OPTIMIZE TABLE profd_snapshots FINAL");
    clickhouse_sql(&server, "OPTIMIZE TABLE profd_function_totals FINAL");
    assert_text(clickhouse_sql(&server, REPEATS), "0");
    assert_totals_match(server.url);
}

Test(push, lost_replies_cut_bodies_and_repeated_inserts_change_no_total) {
    ClickHouse server = clickhouse_new();
    simulate_host("profd.db", "one", "", 1);
    static const char *const faults[][2] = {{"cut", "profd_functions"},
                                            {"lose", "profd_stack_totals"},
                                            {"cut", "profd_function_totals"},
                                            {"lose", "profd_snapshots"}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        add_minutes("profd.db", 2);
        start_proxied(&server, faults[i][0], faults[i][1]);
        assert_refused("push $PROXY --retries 0", 1, "cannot reach");
        bool is_stored = g_str_equal(faults[i][1], "profd_snapshots");
        assert_contains(must("profctl push $URL 2>&1"), is_stored ? "nothing new" : "pushed 1 run");
    }
    assert_totals_match(server.url);
    add_minutes("profd.db", 2);
    start_proxied(&server, "twice", "any");
    must("profctl push $PROXY");
    assert_text(clickhouse_sql(&server, "SELECT count(), uniqExact(at_ns) FROM profd_snapshots"), "13\t11");
    assert_totals_match(server.url);
    for (int minute = 1; minute <= 11; minute += 2) {
        g_autofree char *question = g_strdup_printf(STEP_3 "--until 2026-01-01T00:%02d:00Z", minute);
        assert_number(g_ascii_strtoll(csv(question, "7"), NULL, 10), 300L * minute);
    }

    clickhouse_sql(&server, "ALTER TABLE profd_function_totals DROP PARTITION 202601");
    assert_refused("query top functions --from $URL", 1, "'profctl push --again'");
    must("profctl push $URL --again");
    assert_totals_match(server.url);
}

Test(push, either_side_may_be_killed_in_the_middle_and_nothing_waits_for_the_push) {
    ClickHouse server = clickhouse_new();
    simulate_host("profd.db", "one", "", 3);
    must("profctl push $URL");
    add_minutes("profd.db", 3);
    start_proxied(&server, "stall", "profd_stack_totals");
    int pusher = start("profctl push $PROXY");
    await_file("stalled");
    assert_text(must("sqlite3 profd.db 'UPDATE run_records SET label = 1; PRAGMA wal_checkpoint(TRUNCATE)'"), "0|0|0");
    kill_now(pusher);
    must("rm stalled");
    assert_text(csv(STEP_3, "7"), "900");

    add_minutes("profd.db", 3000); /* more than goes in one insert */
    start_proxied(&server, "stall", "profd_stack_totals");
    pusher = start("profctl push $PROXY --retries 9 2>push.log");
    await_file("stalled");
    kill_now(server.pid);
    must("rm stalled");
    clickhouse_start(&server, "");
    assert_number(finish(pusher), 0);
    assert_contains(must("cat push.log"), "trying again in");
    assert_text(csv(STEP_3, "7"), "901800");
    assert_text(clickhouse_sql(&server, "SELECT count() FROM profd_snapshots"), "3006");
    assert_totals_match(server.url);
}

Test(push, following_waits_for_the_database_and_keeps_up_with_a_running_program) {
    ClickHouse server = clickhouse_new();
    int pusher = start("profctl push $URL --follow --every 1s 2>push.log");
    wait_until(strstr(shell("cat push.log").out, "trying again"));
    build_values();
    start_daemon("");
    int recorder =
        start("profctl record --no-sample -- sh -c './values; until [ -e go ]; do sleep 0.02; done; ./values' 2>log");
#define SERVED shell("profctl query top functions --from $URL --match serve")
    wait_until(strstr(SERVED.out, " 100  serve"));
    assert_contains(SERVED.err, "still running");
    must("touch go");
    assert_number(finish(recorder), 0);
    wait_until(!strstr(SERVED.err, "still running"));
    assert_contains(SERVED.out, " 200  serve");
    assert_totals_match(server.url);
    kill_now(pusher);
}

Test(push, two_shards_answer_as_one_server_does) {
    ClickHouse shards[] = {clickhouse_plan(), clickhouse_plan()};
#define SHARD "<shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard>"
    g_autofree char *cluster = g_strdup_printf("<remote_servers><profd>" SHARD SHARD "</profd></remote_servers>",
                                               shards[0].tcp_port, shards[1].tcp_port);
    for (int i = 0; i < 2; i++) {
        clickhouse_start(&shards[i], cluster);
        clickhouse_sql(&shards[i], "CREATE DATABASE profd_shard");
#define RUN_SCRIPT(name, database)                                \
    "sed 's/--.*//' " TEST_PREFIX "/share/profd/clickhouse/" name \
    " | paste -sd' ' | head -c-1 | xargs -d';' -n1 curl -sS --fail-with-body %s/?database=" database " --data-binary"
        must(RUN_SCRIPT("tables.sql", "profd_shard") " && " RUN_SCRIPT("cluster.sql", "default"), shards[i].url,
             shards[i].url);
    }
    simulate_host("profd.db", "one", "", 3);
    simulate_host("other.db", "two", "", 4);
    must("profctl merge other.db");
    edit_database("UPDATE run_records SET uuid = CAST(printf('%016d', id) AS BLOB)");
    g_setenv("URL", shards[1].url, TRUE);
    must("profctl push %s", clickhouse_behind_fault(&shards[0], "twice", "any"));
    for (int i = 0; i < 2; i++)
        assert_text(clickhouse_sql(&shards[i], "SELECT uniqExact(run) FROM profd_shard.profd_snapshots"), "1");
    /* As after a change of the sharding, both runs are now on one shard, and one is on the other too. */
    must("profctl push %s/?database=profd_shard", shards[0].url);
    assert_text(must("profctl push $URL 2>&1"), "nothing new to push");
    assert_totals_match(shards[0].url);
    assert_text(csv(STEP_3 "--since 2026-01-01T00:01:00Z --until 2026-01-01T00:03:00Z", "7"), "1200");
    assert_contains(must("profctl diff --from $URL host=one host=two --metric calls --format csv"),
                    "step_3,service,service.c,900,1200,");
    assert_text(
        must("sed -n '/^SELECT low_ns/,/^GROUP/p' " TEST_SOURCE "/docs/clickhouse.md | curl -sS $URL --data-binary @-"),
        sql("SELECT low_ns || char(9) || sum(calls) FROM latency_buckets WHERE function = 'step_3' GROUP BY low_ns"));
    kill_now(shards[0].pid);
    assert_refused("query top functions --from $URL", 1, "answered 500");
}

Test(push, certificates_are_verified_and_credentials_stay_out_of_sight) {
    must("for name in server stranger; do openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
         " -subj /CN=$name -addext subjectAltName=IP:127.0.0.1"
         " -keyout $name.key -out $name.pem || exit; done");
    ClickHouse server = clickhouse_plan();
    int port = reserve_port();
    g_autofree char *tls = g_strdup_printf(
        "<https_port>%d</https_port><openSSL><server><certificateFile>../server.pem</certificateFile><privateKeyFile>"
        "../server.key</privateKeyFile><verificationMode>none</verificationMode></server></openSSL>",
        port);
    clickhouse_start(&server, tls);
    g_autofree char *url = g_strdup_printf("https://127.0.0.1:%d", port),
                    *by_name = g_strdup_printf("push https://localhost:%d --ca-file server.pem", port);
    g_setenv("URL", url, TRUE);
    simulate_host("profd.db", "one", "", 1);
    assert_refused("push $URL", 1, "with --ca-file");
    assert_refused("push $URL --ca-file stranger.pem", 1, "cannot trust");
    assert_refused(by_name, 1, "cannot trust");
    assert_refused("query runs --from $URL", 1, "cannot trust");

    static const char *const wrong[] = {"PROFD_CLICKHOUSE_CREDENTIALS=writer:hunter2 profctl push $URL",
                                        "PROFD_CLICKHOUSE_CREDENTIALS=hunter2 profctl push $URL",
                                        "profctl push https://writer:hunter2@${URL#*//}",
                                        "profctl push $URL/?password=hunter2"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        Outcome outcome = shell("%s --ca-file server.pem", wrong[i]);
        assert_number(outcome.status, i < 2 ? 1 : 2);
        assert_contains(outcome.err, "USER:PASSWORD");
        cr_assert_null(strstr(outcome.err, "hunter2"));
    }
    must("printf '\\357\\273\\277writer:open:sesame\\r\\n' >writer && echo reader: >reader");
    assert_refused("push $URL --ca-file server.pem --credentials reader", 1, "use an account that may do this");
    must("profctl push $URL --ca-file server.pem --credentials writer");
    assert_text(csv(STEP_3 "--ca-file server.pem --credentials reader", "7"), "300");
}

Test(push, the_installed_units_pass_systemd_analyze) {
#define VERIFY "mkdir -p run && systemd-analyze verify --man=no 2>&1 "
    assert_text(must(VERIFY "--user " TEST_PREFIX "/lib/systemd/user/profd-push.service"), "");
    assert_text(must(VERIFY TEST_PREFIX "/lib/systemd/system/profd-push@daemon.service"), "");
}
