/* Metrics in the views and in every kind of question, on written-down runs. */
#include "schema/store/prune.h"
#include "tests/support/clickhouse.h"
#include "tests/support/metric_steps.h"

SANDBOXED(metrics);

/* In each of three steps of 20 s, `leak` keeps 1 MB more. `load` holds 5 MB from the first step until the last. */
static void write_server(uint8_t number) {
    g_autoptr(Run) run = new_run(number);
    run->tags = number == 1 ? "side=a" : "side=b";
    run->is_recorded = true;
    allocate(run, "main:1;load:4", 5000000, 0);
    for (int step = 0; step < 3; step++) {
        spend(run, "main", 1000);
        allocate(run, step ? "main:2;parse:6;leak:9" : "main:2;parse:7;leak:9", 1000000, 9e8);
        allocate(run, "main:2;parse:7", 300, 0);
        release(run, "main:2;parse:7", 300, 0);
        if (step == 2)
            release(run, "main:1;load:4", 5000000, 0);
        set_peak(run, 1, 4000000 * number, 900 / number, step == 2);
        store_after(run, 20);
    }
}

Test(metrics, a_metric_is_shown_by_function_stack_edge_and_line_and_stays_out_of_time) {
    write_server(1);
    assert_text(sql("SELECT metric, unit, rule, amount, error, estimated FROM metrics"),
                "allocations|count|sum|7|0|0\nallocated_bytes|bytes|sum|8000900|51962|1\n"
                "live_bytes|bytes|level|3000000|51962|1\npeak_bytes|bytes|peak|4000900|2000|1");
    assert_text(sql("SELECT function, allocations, allocated_bytes, peak_bytes, live_bytes, estimated FROM heap_stats"
                    " ORDER BY 1"),
                "leak|3|3000000|0|3000000|1\nload|1|5000000|4000000|0|1\nparse|3|900|900|0|0");
    assert_text(must("profctl query top functions --metric allocated_bytes --limit 3 2>remarks"),
                "   Total      +/-  Total%      Self      +/-  Self%  Function\n"
                " 5.00 MB      0 B   62.5%   5.00 MB      0 B  62.5%  load\n"
                "~3.00 MB  52.0 kB   37.5%  ~3.00 MB  52.0 kB  37.5%  leak\n"
                "~3.00 MB  52.0 kB   37.5%     900 B      0 B  <0.1%  parse");
    assert_text(csv("top modules --metric allocated_bytes", "2,5-"), "app,8000900,bytes,51962,1.0");
    assert_contains(must("cat remarks"), "3 of 4 functions shown; allocated_bytes, ~8.00 MB +/- 52.0 kB in all");
    assert_text(
        csv("stacks --metric live_bytes", "3,5,6,10,11"),
        "\"main;parse;leak\",3000000,3000000,51962,51962\nmain,3000000,0,51962,0\n\"main;parse\",3000000,0,51962,0");
    assert_text(csv("tree --metric allocations", "3,6,7"), "main,7,0\nparse,6,3\nleak,3,3\nload,1,1");
    assert_text(csv("callers leak --metric allocated_bytes", "2,5,7,12"),
                "parse,6,2000000,42426\nparse,7,1000000,30000");
    assert_contains(remarks("callees parse --metric allocated_bytes"),
                    "parse has ~3.00 MB in all, and 900 B by itself");
    assert_contains(remarks("callers load --metric live_bytes"), "it has no live_bytes");
    assert_text(csv("callees main --metric allocations", "3,5,7"), "parse,2,6\nload,1,1");
    assert_text(csv("lines --metric allocated_bytes", "3-5,8"),
                "4,load,5000000,0\n9,leak,3000000,51962\n7,parse,900,0");
    must("seq 9 >app.c");
    assert_text(
        must("profctl annotate --metric live_bytes app.c 2>remarks | sed -n '1p;$p' | sed 's, /.*,,;s, app.c,,'"),
        "live_bytes      +/-  In callees      +/-  Line \n  ~3.00 MB  52.0 kB                          9  9");
    assert_text(
        must("profctl annotate --metric allocations --format csv app.c 2>remarks | cut -d, -f3,9 | sed -n 2,3p"),
        "1,1\n2,6");

    assert_text(csv("top functions", "3"), "main");
    assert_text(csv("tree --metric time", "3"), "main");
    assert_text(sql("SELECT stack FROM stack_stats"), "main");
    assert_text(must("profctl export --format folded"), "main 3000");
    assert_refused("query stacks --metric bytes", 1,
                   "run 1 has no metric 'bytes'; it has time, allocations, allocated_bytes, live_bytes, peak_bytes");
    assert_refused("query threads --metric allocations", 2, "'threads' takes no --metric");
    assert_refused("query tree --metric allocations --time cpu", 2, "drop --time");
    assert_refused("query stacks --metric allocations --sort growth", 2, "needs a level and a time window");
}

Test(metrics, a_stack_joins_the_lists_of_time_when_it_gets_some_and_stays_there_after_a_restart) {
    for (int daemon = 0; daemon < 2; daemon++) {
        g_autoptr(Run) run = new_run(1);
        allocate(run, "main;load", 10, 0);
        store_after(run, 2 + 4 * daemon);
        assert_text(sql("SELECT stack FROM stack_stats"), daemon ? "main" : "");
        spend(run, "main", 5);
        store_after(run, 2);
    }
    assert_text(sql("SELECT stack, total_amount FROM stack_metrics WHERE metric = 'live_bytes' ORDER BY 1"),
                "main|20\nmain;load|20");
}

Test(metrics, a_peak_is_replaced_within_a_process_and_is_the_largest_over_processes_also_after_a_restart) {
    const char *peaks = "SELECT function, total_amount, total_error FROM function_metrics ORDER BY 1";
    g_autoptr(Run) run = new_run(1);
    set_peak(run, 1, 100, 50, false);
    store_after(run, 1);
    set_peak(run, 1, 400, 10, false);
    store_after(run, 1);
    assert_text(sql("%s", peaks), "load|400|20\nmain|410|20\nparse|10|0");
    assert_contains(remarks("top functions --metric peak_bytes"), "410 B +/- 20 B in all;");
    for (int process = 2; process < 50; process++)
        set_peak(run, process, 9, process, true);
    store_after(run, 1);
    assert_text(sql("%s", peaks), "load|400|20\nmain|410|20\nparse|49|0");
    assert_number(sql_integer("SELECT count(*) FROM run_metrics"), 3);

    g_autoptr(Run) resumed = new_run(1);
    set_peak(resumed, 1, 0, 500, true);
    store_after(resumed, 4);
    assert_text(sql("%s", peaks), "load|9|3\nmain|500|0\nparse|500|0");
    assert_number(sql_integer("SELECT count(*) FROM run_metrics"), 1);
    set_peak(resumed, 77, 16, 0, true);
    store_after(resumed, 1);
    assert_text(sql("%s", peaks), "load|16|4\nmain|500|0\nparse|500|0");
    assert_contains(remarks("tree --metric peak_bytes"),
                    "500 B in the largest process; each row is the most in any one");
}

Test(metrics, a_sum_adds_sums_and_levels_and_takes_the_largest_peak_and_a_copy_keeps_them_all) {
    write_server(1);
    write_server(2);
    assert_text(csv("top functions --sum --metric live_bytes --limit 1", "3,9,12"), "leak,6000000,73485");
    assert_text(sorted_csv("top functions --sum --metric peak_bytes", "3,8,11"),
                "load,8000000,2828\nmain,8000450,2828\nparse,900,0");
    assert_text(csv("top functions --by side --metric peak_bytes --limit 1", "3,7-9"), "load,4000000,6000000,8000000");

    must("profctl export --format db --run 2 -o two.db && profctl export --format db --run 1 -o one.db");
    must("profctl merge --db both.db two.db one.db");
    static const char *const questions[] = {"stacks --metric peak_bytes", "callers leak --metric allocations",
                                            "stacks --metric live_bytes --since 20s --until 40s"};
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        const char *question = questions[i], *fields = i == 1 ? "2-8" : "3-7";
        g_autofree char *here = g_strconcat(question, " --run 1", NULL),
                        *there = g_strconcat(question, " --db both.db --run 2", NULL);
        assert_text(sorted_csv(there, fields), sorted_csv(here, fields));
    }

    g_autoptr(Run) other = new_run(3);
    metrics_add(other, metrics_declare(other, "live_bytes", "pages", METRIC_LEVEL), at(other, "main", 1, 0));
    store_after(other, 1);
    assert_contains(remarks("stacks --sum --metric allocations"),
                    "only some of the runs have allocated_bytes, allocations");
    assert_refused("query stacks --sum --metric live_bytes", 1, "live_bytes in different units");
    must("profctl delete 1 2 3");
    assert_number(sql_integer("SELECT (SELECT count(*) FROM run_metrics) + (SELECT count(*) FROM metric_stacks) +"
                              " (SELECT count(*) FROM metric_lines) + (SELECT count(*) FROM interval_metrics)"),
                  0);
}

Test(metrics, a_window_has_what_was_added_and_a_levels_end_and_growth_but_no_peak) {
    write_server(1);
    assert_text(
        sql("SELECT end_ns / 1000000000, growth, amount FROM metric_growth WHERE metric = 'live_bytes' ORDER BY 1"),
        "20|6000000|6000000\n40|1000000|7000000\n60|-4000000|3000000");
    assert_text(sql("SELECT end_ns / 1000000000, stack, growth, g.amount FROM stack_growth AS g JOIN stack_texts"
                    " USING (run_id, stack_id) WHERE run_id = 1 AND metric = 'live_bytes' ORDER BY 1, 2"),
                "20|main;load|5000000|5000000\n20|main;parse;leak|1000000|1000000\n40|main;parse;leak|1000000|2000000\n"
                "60|main;load|-5000000|0\n60|main;parse;leak|1000000|3000000");
    assert_text(csv("top functions --metric allocated_bytes --since 20s --limit 2", "3,9,12"),
                "leak,2000000,42426\nparse,600,0");
    assert_text(csv("top functions --metric live_bytes --since 20s --until 40s --limit 2", "3,9,12,14"),
                "load,5000000,0,0\nleak,2000000,42426,1000000");
    assert_text(
        csv("top functions --metric live_bytes --since 40s --sort growth", "3,8,13,14"),
        "leak,3000000,1000000,1000000\nmain,3000000,-4000000,0\nparse,3000000,1000000,0\nload,0,-5000000,-5000000");
    assert_text(csv("callees main --metric live_bytes --since 40s", "3,7,13"),
                "parse,3000000,1000000\nload,0,-5000000");
    assert_contains(must("profctl query tree --metric live_bytes --since 40s 2>&1"), "after a growth of ~-4.00 MB");
    assert_text(csv("stacks --since 20s --until 40s", "3"), "main");
    assert_refused("query stacks --metric peak_bytes --since 20s", 2, "a time window has none");

    must("sqlite3 profd.db 'DELETE FROM interval_metrics WHERE interval_id = 1; DELETE FROM intervals WHERE id = 1;"
         " UPDATE run_records SET pruned_until_ns = 20000000000'");
    assert_text(csv("top functions --metric live_bytes --since 20s --until 40s --limit 1", "3,9"), "load,5000000");
}

/* Run 1 gets every step, and run 2 only those of the window, so its totals are what the window must show. */
Test(metrics, a_window_of_random_recursive_stacks_equals_a_run_of_that_time_also_when_intervals_are_merged) {
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    g_autoptr(Run) whole = new_run(1);
    g_autoptr(Run) part = new_run(2);
    for (int step = 0; step < 12; step++) {
        for (int i = 0; i < 30; i++) {
            g_autoptr(GString) chain = g_string_new("main");
            for (int depth = g_rand_int_range(random, 0, 9); depth > 0; depth--)
                g_string_append_printf(chain, ";%c", g_rand_int_range(random, 'a', 'e'));
            int64_t amount = g_rand_int_range(random, 1, 1000);
            for (Run *run = whole; run; run = run == whole && step / 4 == 1 ? part : NULL) {
                MetricEntry entry = at(run, chain->str, amount, 3e15 * (double)amount);
                entry.host = amount % 3 ? NULL : function_named(run, "main");
                metrics_add(run, metrics_declare(run, "faults", "count", METRIC_SUM), entry);
            }
        }
        store_after(whole, 5);
    }
    store_after(part, 20);
    static const char *const questions[][2] = {
        {"top functions", "3,8-"}, {"stacks", "3-7,10-"}, {"callers b", "2,3,7,12"}};
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
            g_autofree char *window =
                g_strconcat(questions[i][0], " --metric faults --run 1 --since 20s --until 40s", NULL);
            g_autofree char *alone = g_strconcat(questions[i][0], " --metric faults --run 2", NULL);
            assert_text(sorted_csv(window, questions[i][1]), sorted_csv(alone, questions[i][1]));
        }
        g_autoptr(Database) database = database_open_for_writing(g_getenv("PROFD_DB"), NULL);
        cr_assert(prune_database(database, INT64_MAX, whole->started_at_ns + 900 * SECOND_NS, &(PruneReport){0}, NULL));
        assert_number(sql_integer("SELECT count(*) FROM metric_growth WHERE run_id = 1"), 6);
    }
    assert_number(
        sql_integer("SELECT count(*) FROM stack_metrics AS s LEFT JOIN (SELECT stack_id, sum(growth) AS growth"
                    " FROM stack_growth GROUP BY 1) USING (stack_id) WHERE self_amount != coalesce(growth, 0)"),
        0);
}

Test(metrics, an_imported_event_has_its_error_and_compares_with_a_recorded_one) {
    must("for i in 1 2 3 4; do printf 'app 7 1.00%%d: 101 page-faults:u:\\n\\t10 touch (app)\\n\\n' $i; done >perf.txt "
         "&&"
         " profctl import perf.txt");
    assert_text(sql("SELECT metric, amount, error FROM metrics"), "page_faults|404|201");
    assert_contains(must("profctl diff 1 1 2>remarks"), "~404");
    g_autoptr(Run) run = new_run(2);
    metrics_add(run, metrics_declare_event(run, "page-faults", "count"), at(run, "touch", 500, 0));
    store_after(run, 1);
    assert_contains(must("profctl diff 1 2 --metric page_faults --fail-above 5%% 2>remarks"), "within noise");
}

Test(metrics, the_gate_allows_for_chance_in_an_exact_count_of_events) {
    static const int64_t switches[] = {82, 91, 300};
    for (uint8_t i = 0; i < 3; i++) {
        g_autoptr(Run) run = new_run(i + 1);
        metrics_add(run, metrics_declare_event(run, "context-switches", "count"), at(run, "wait", switches[i], 0));
        store_after(run, 1);
    }
    assert_number(shell("profctl diff 1 2 --metric context_switches --fail-above 5%%").status, 0);
    assert_number(shell("profctl diff 1 3 --metric context_switches --fail-above 5%%").status, 3);
}

Test(metrics, a_push_sends_metrics_and_keeps_their_stacks_out_of_the_times) {
    ClickHouse server = clickhouse_new();
    write_server(1);
    must("profctl push $URL");
    assert_text(clickhouse_sql(&server,
                               "SELECT stack, total_amount, self_amount, self_error FROM (SELECT id AS stack_id, *"
                               " FROM profd_metric_totals WHERE metric = 'live_bytes' AND subject = 'stack')"
                               " ANY INNER JOIN profd_stacks USING stack_id ORDER BY stack"),
                "main\t3000000\t0\t0\nmain;parse\t3000000\t0\t0\nmain;parse;leak\t3000000\t3000000\t51962");
    assert_text(clickhouse_sql(&server, "SELECT subject, rule, count(), max(total_amount) FROM profd_metric_totals"
                                        " WHERE metric = 'peak_bytes' GROUP BY subject, rule ORDER BY subject"),
                "function\tpeak\t3\t4000900\nrun\tpeak\t1\t4000900\nstack\tpeak\t3\t4000900");
    assert_text(csv("stacks --from $URL", "3"), "main");
    clickhouse_sql(&server, "DROP TABLE profd_metric_totals");
    write_server(2);
    assert_contains(must("profctl push $URL 2>&1"), "no place for preempted time, gaps or metrics");
}
