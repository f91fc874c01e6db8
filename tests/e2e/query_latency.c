#include "schema/model/latency.h"
#include "schema/store/parts.h"
#include "tests/support/query_steps.h"

SANDBOXED(query_latency);

static void record_nesting(const char *flags) {
    build("gcc", "cases/nesting.c", "");
    must("profctl record --no-sample %s ./nesting", flags);
}

static void record_values(const char *argument) {
    build_values();
    must("profctl record --no-sample ./values %s", argument);
}

#define ID_OF(function) "(SELECT id FROM functions WHERE name = '" function "')"
#define MAIN ID_OF("main")
#define MIDDLE ID_OF("middle")
#define LEAF ID_OF("leaf")

Test(query_latency, a_histogram_fits_a_screen_and_shows_one_slow_call_in_a_million) {
    record_nesting("");
    g_autoptr(Database) database = database_open_for_writing("profd.db", NULL);
    g_autoptr(Run) run = run_new(&(WireUuid){0}, 0);
    RunFunction *leaf = run_function(run, run_module(run, "", NULL), 0, "leaf", (SourceLine){0});
    leaf->row.id = sql_integer("SELECT " ID_OF("leaf"));
    for (int64_t i = 0; i < 32; i++)
        latency_add(run, leaf, (Bucket){160 + i, 1000 + 50 * i, 1050 + 50 * i, i < 16 ? 50000 : 12500});
    latency_add(run, leaf, (Bucket){400, 20000000, 21000000, 1});
    edit_database("DELETE FROM histograms; UPDATE functions SET max_ns = 20400000, total_ns = 2e9, estimated = 0");
    latency_write(database, run);
    const char *drawn = must("profctl query latency leaf");
    assert_contains(drawn, "    p50      p90      p99    p99.9      Max  Calls  Function\n"
                           "1.52 us  2.23 us  2.58 us  2.58 us  20.4 ms   1010  leaf\n\n"
                           "   From       To   Calls");
    assert_contains(drawn, "1.50 us  1.60 us  100000  ████████████████████████████████████ p50\n");
    assert_contains(drawn, "2.50 us  2.60 us   25000  █████████ p99 p99.9\n2.60 us  20.0 ms       0");
    assert_contains(drawn, "20.0 ms  21.0 ms       1  ▎");
    assert_text(must("profctl query latency leaf | wc -l"), "22");
    assert_contains(remarks("latency leaf"), "within 3.2%, plus the clock's jitter of some 20 ns");
    assert_text(csv("latency leaf", "3,6-10"), "leaf,1525,2225,2575,2575,20400000");
    assert_text(csv("latency leaf --buckets", "4-6 | sed -n '1p;33,$p'"), "1000,1050,50000\n20000000,21000000,1");
    edit_database("UPDATE functions SET estimated = 1");
    assert_contains(remarks("latency leaf"), "they rest only on the calls that were timed");
}

Test(query_latency, recorded_histograms_hold_every_call_and_main_comes_last) {
    record_nesting("");
    assert_text(csv("latency --sort calls", "3,5"), "leaf,1010\nmiddle,100\nouter,10\nmain,1");
    assert_text(csv("latency", "3 | tail -1"), "main");
    assert_text(csv("latency leaf --buckets", "6 | awk '{ sum += $1 } END { print sum }'"), "1010");
}

Test(query_latency, slow_calls_take_turns_and_a_single_long_call_is_not_slow) {
    record_nesting("");
    edit_database("DELETE FROM kept_calls; UPDATE functions SET max_ns = 1030000, total_ns = 2e9;"
                  "UPDATE histograms SET p50_ns = iif(function_id = " MAIN ", 1000000, 1000);"
                  "UPDATE histograms SET p90_ns = p50_ns, p99_ns = p50_ns, p999_ns = p50_ns;"
                  "UPDATE run_records SET duration_ns = 2e9; UPDATE intervals SET start_ns = 0, end_ns = 2e9;"
                  "INSERT INTO kept_calls"
                  " (id, run_id, function_id, stack_id, pid, tid, start_ns, duration_ns, lot, estimated, abridged)"
                  " SELECT value, 1, CASE value WHEN 9 THEN " MAIN " WHEN 1 THEN " MIDDLE " ELSE " LEAF " END,"
                  " 1, 7, 7 + value % 2, value * 1000000, iif(value = 9, 1030000, (value + 2) * 10000), 0, 0, 0"
                  " FROM generate_series(1, 9)");
    assert_text(csv("slow", "1"), "8\n7\n6\n5\n4\n3\n2\n1");
    assert_text(csv("slow --limit 4", "1,5"), "8,leaf\n7,leaf\n6,leaf\n1,middle");
    assert_text(csv("slow main", "1"), "");
    assert_contains(remarks("slow main"),
                    "slow from 1.50 ms on, and no kept one took that long; 'profctl show 9' prints");
    assert_text(csv("slow --match 'mid*'", "1"), "1");
    assert_text(csv("slow leaf -p 7 --thread 8 --since 3.01ms --until 6ms", "1"), "5\n3");
    assert_contains(remarks("slow"), "profctl show ID");
    edit_database("UPDATE kept_calls SET tid = 7, start_ns = 7999000, duration_ns = 102000 WHERE id = 1");
    assert_text(csv("slow --limit 2", "1,5"), "1,middle\n7,leaf");
}

Test(query_latency, a_slow_call_comes_with_its_state_and_tags) {
    record_values("");
    const char *table = must("profctl query slow serve --limit 1");
    assert_contains(table, "  sleeping  ");
    assert_contains(table, " values  id=77  serve");
}

Test(query_latency, values_are_summed_up_by_name) {
    record_values("");
    assert_text(must("profctl query values"), "Count     Mean      Min      Max     Last      Sum  Zeros  Ones  Name\n"
                                              "    1  1234567  1234567  1234567  1234567  1234567      0     0  -size\n"
                                              "    3      2.5        1        4      2.5      7.5      0     1  depth");
    assert_text(csv("values --match '*size'", "2,3"), "'-size,1");
}

Test(query_latency, the_servers_lock_is_named_with_its_waiter_and_holder) {
    build("gcc", "workloads/server.c", "-pthread");
    must("profctl record --no-sample ./server");
    assert_text(csv("locks --limit 1", "3,4,8,10,11"), "cache_lock,mutex,cache_lookup,flush_to_disk,sleeping");
    assert_contains(must("profctl query locks"), "cache_lock  cache_lookup  sleeping in flush_to_disk (");
    assert_text(csv("locks --match render", "3"), "");
    edit_database("INSERT INTO locks (id, run_id, name, kind, place) VALUES (1000, 1, 'idle', 'condition', '');"
                  "INSERT INTO waits VALUES (1000000, 1, 0, 'lock', 1000, 0, '', 1, 1000000000000, 1000000000000)");
    assert_text(csv("locks", "3"), "cache_lock\nidle");
}

Test(query_latency, a_run_without_times_is_ranked_by_calls) {
    record_nesting("--count-only");
    assert_text(must("profctl query top functions --limit 2"), "Calls  Function\n 1010  leaf\n  100  middle");
    assert_text(must("profctl query tree middle"),
                " Share  Calls  Function\n100.0%    100  middle\n 90.9%   1000    leaf");
    assert_text(csv("callers leaf", "2,6"), "middle,1000\nouter,10");
    assert_contains(remarks("stacks"), "calls were counted but not timed");
    assert_refused("query latency leaf", 1, "record it without --count-only");
    assert_refused("query slow", 1, "record it without --count-only");
    assert_refused("query stacks --sort self", 1, "has no times");
}

Test(query_latency, filters_pauses_and_dropped_calls_are_remarked_on) {
    build("gcc", "cases/nesting.c", "");
    const char *summary = must("profctl record --no-sample --skip leaf --skip 'laef*' ./nesting 2>&1");
    assert_contains(summary, "filtered when recorded, by --skip 'leaf' --skip 'laef*'");
    assert_contains(summary, "warning: --skip 'laef*' matched no function");
    cr_assert_null(strstr(summary, "'leaf' matched"));
    record_values("pause");
    edit_database("UPDATE run_records SET dropped_calls = 7");
    assert_contains(remarks("tree"), "7 calls that --keep-all should have kept were dropped; the run was paused");
}
