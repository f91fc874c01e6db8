#include "client/profctl/analysis/sum/sum.h"
#include "schema/model/calls.h"
#include "schema/model/latency.h"
#include "schema/model/stacks.h"
#include "schema/model/threads.h"
#include "schema/store/copy.h"
#include "schema/store/prune.h"
#include "schema/store/sharing.h"
#include "schema/store/writer.h"
#include "tests/support/daemon_steps.h"

#define SECOND_NS INT64_C(1000000000)
#define MINUTE_NS (60 * SECOND_NS)
#define HOUR_NS (60 * MINUTE_NS)
#define DAY_NS (24 * HOUR_NS)
#define MIDNIGHT_NS (20000 * DAY_NS)

static Database *database;

static void set_up(void) {
    sandbox_enter();
    database = database_open_for_writing(g_getenv("PROFD_DB"), NULL);
    database_run_script(database, "PRAGMA synchronous = OFF");
}

static void tear_down(void) {
    database_close(database);
    sandbox_skip_audit();
    sandbox_leave();
}

TestSuite(windows, .init = set_up, .fini = tear_down, .timeout = 240);

static Run *new_run(uint8_t number, int64_t started_at_ns) {
    Run *run = run_new(&(WireUuid){{number}}, started_at_ns);
    run->sampling.event = "cpu-clock";
    run->label = "web";
    run->is_watched = true;
    return run;
}

/* Each letter is a function, and a capital one is inlined into its caller. All its calls are on `line`. */
static RunStack *spend(Run *run, const char *chain, int line, int64_t cpu_ns, int64_t blocked_ns,
                       int64_t preempted_ns) {
    RunThread *thread = threads_choose(run, 7, 7);
    int64_t wait_ns = blocked_ns + preempted_ns, ns = cpu_ns + wait_ns;
    Totals total = {.total_ns = ns, .wait_total_ns = wait_ns, .preempted_total_ns = preempted_ns, .sampled = true};
    Totals self = {.self_ns = ns, .wait_self_ns = wait_ns, .preempted_self_ns = preempted_ns, .sampled = true};
    RunStack *stack = NULL;
    RunFunction *caller = NULL, *host = NULL;
    for (const char *at = chain; *at; at++) {
        RunFunction *function =
            run_function(run, run_module(run, "id", "module"), (uint64_t)*at, (char[]){*at, 0}, (SourceLine){0});
        Totals outermost = strchr(chain, *at) == at ? total : (Totals){.sampled = true};
        run_add_to_function(run, thread, function, outermost, 0);
        run_add_to_edge(run, thread, run_edge(run, caller, function, (SourceLine){"a.c", line}), outermost);
        stack = run_stack(run, stack, caller = function);
        host = g_ascii_isupper(*at) ? host : function;
    }
    run_move_total(run, thread, NULL, stack, total);
    run_add_to_stack(run, thread, stack, self);
    run_add_to_function(run, thread, host, self, 0);
    run->unstored.samples++;
    return stack;
}

static void store_after(Run *run, int64_t ns) {
    run->duration_ns += ns;
    Writer writer = writer_begin(database);
    writer_add_run(&writer, run);
    g_autoptr(GError) error = NULL;
    cr_assert(writer_commit(&writer, &error), "%s", error->message);
}

static Covered covered;

static const char *rows_of(Database *reader, const char *query) {
    g_autoptr(GString) text = g_string_new(NULL);
    sqlite3_stmt *row = database_query(reader, query);
    while (database_next_row(reader, row))
        for (int i = 0; i < sqlite3_column_count(row); i++)
            g_string_append_printf(text, "%s%s",
                                   i           ? "|"
                                   : text->len ? "\n"
                                               : "",
                                   sqlite3_column_text(row, i) ? (const char *)sqlite3_column_text(row, i) : "");
    g_autoptr(GError) error = NULL;
    cr_assert(database_check(reader, &error), "%s", error->message);
    return g_intern_string(text->str);
}

/* Of all runs, between two times after midnight. */
static Database *open_window(int64_t since_ns, int64_t until_ns) {
    Database *reader = database_open_for_reading(g_getenv("PROFD_DB"), NULL);
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t id = 1; id <= database_integer(reader, "SELECT max(id) FROM runs"); id++)
        g_array_append_val(runs, id);
    g_autoptr(GError) error = NULL;
    cr_assert(sum_window(reader, runs, MIDNIGHT_NS + since_ns, MIDNIGHT_NS + until_ns, &covered, &error), "%s",
              error->message);
    return reader;
}

Test(windows, a_window_reaches_across_runs_and_counts_time_from_its_own_start) {
    for (uint8_t number = 0; number < 2; number++) {
        g_autoptr(Run) run = new_run(number, MIDNIGHT_NS + number * 12 * SECOND_NS);
        for (int step = 0; step < 5; step++) {
            RunStack *stack = spend(run, number ? "mb" : "ma", 1, 100, 20, 3);
            KeptCall call = {.stack = stack, .start_ns = run->duration_ns + 5, .duration_ns = 7};
            calls_add_part(&call, (CallPart){stack, stack, NULL, 1, 1, 1, false});
            calls_keep(run, call);
            store_after(run, 2 * SECOND_NS);
        }
    }
    g_autoptr(Database) window = open_window(6 * SECOND_NS, 14 * SECOND_NS);
    assert_number(covered.since_ns, MIDNIGHT_NS + 6 * SECOND_NS);
    assert_number(covered.recorded_ns, 6 * SECOND_NS);
    assert_text(rows_of(window, "SELECT label, duration_ns FROM runs"), "web|8000000000");
    assert_text(rows_of(window, "SELECT stack, total_ns, cpu_self_ns FROM stack_stats ORDER BY 1"),
                "m|369|0\nm;a|246|200\nm;b|123|100");
    assert_text(rows_of(window, "SELECT start_ns, function FROM call_log ORDER BY 1"),
                "5|a\n2000000005|a\n6000000005|b");
    assert_text(rows_of(window, "SELECT function, count(*) FROM call_parts WHERE part = 0 GROUP BY 1"), "a|2\nb|1");
    assert_text(
        rows_of(window, "SELECT start_ns / 1000000000, cpu_ns, blocked_ns, preempted_ns FROM activity ORDER BY 1"),
        "0|100|20|3\n2|100|20|3\n6|100|20|3");
    assert_text(
        rows_of(window, "SELECT function, sum(total_ns) FROM function_intervals GROUP BY function_id ORDER BY 1"),
        "a|246\nb|123\nm|369");
    cr_assert(sum_leaves_out(window, "sampled_lines"));
}

static void prune(int64_t size_cap, int64_t after_midnight_ns) {
    g_autoptr(GError) error = NULL;
    cr_assert(prune_database(database, size_cap, MIDNIGHT_NS + after_midnight_ns, &(PruneReport){0}, &error), "%s",
              error->message);
}

/* With recursion, inlining, two call sites for one pair of functions, and calls that no stack has. */
static void live_through(Run *run, int steps, int64_t step_ns) {
    static const char *const chains[] = {"m", "ma", "mab", "maI", "mabac", "mbIJ", "maaa", "mc"};
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < 3; i++)
            spend(run, chains[(step * 5 + i * i) % 8], 1 + step % 3 / 2, 1000 + step, step % 4 * 10, step % 2);
        RunFunction *function = spend(run, "mc", 1, 1, 0, 0)->function;
        run_add_to_function(run, NULL, function, (Totals){.calls = step % 3}, 0);
        store_after(run, step_ns);
    }
}

#define FIGURES "sum(total_ns), sum(self_ns), sum(wait_total_ns), sum(blocked_self_ns), sum(preempted_self_ns)"

static void assert_intervals_add_up(void) {
    static const struct {
        const char *id, *figures, *totals, *intervals;
    } views[] = {
        {"function_id", "total(calls), " FIGURES, "function_stats", "function_intervals"},
        {"stack_id", FIGURES, "stack_stats", "stack_intervals"},
        {"edge_id", "sum(total_ns)", "call_edges WHERE total_ns", "edge_intervals"},
        {"thread_id", "sum(total_ns), sum(blocked_total_ns)", "thread_stats", "thread_intervals"},
    };
    g_autoptr(Database) reader = database_open_for_reading(g_getenv("PROFD_DB"), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        const char *query = sql_format("SELECT %s, %s FROM", views[i].id, views[i].figures);
        assert_text(rows_of(reader, sql_format("%s %s GROUP BY 1", query, views[i].intervals)),
                    rows_of(reader, sql_format("%s %s GROUP BY 1", query, views[i].totals)));
        const char *all = sql_format("SELECT * FROM %s ORDER BY 1, 2, 4", views[i].intervals);
        assert_text(sql("%s", all), rows_of(reader, all)); /* the shell unpacks them in plain SQL */
    }
    assert_text(sql("SELECT sum(cpu_ns), sum(blocked_ns), sum(preempted_ns) FROM activity"),
                sql("SELECT sum(cpu_total_ns), sum(blocked_total_ns), sum(preempted_total_ns) FROM thread_stats"));
}

#define BY_NAME "SELECT function, total_ns, self_ns, wait_total_ns, preempted_self_ns FROM function_stats ORDER BY 1"

Test(windows, intervals_add_up_to_the_totals_at_every_age_and_end_on_round_times) {
    static const struct {
        int64_t age_ns;
        const char *ends_s;
    } ages[] = {{0, "3587,3588,3589"},           {HOUR_NS + 5 * MINUTE_NS - 1, "3590,3591,3592"},
                {2 * HOUR_NS, "3590,3600,3610"}, {2 * DAY_NS, "3600,3660,3686"},
                {8 * DAY_NS, "3600,3686"},       {31 * DAY_NS, "3600,3686"},
                {202 * DAY_NS, "3686"}};
    g_autoptr(Run) run = new_run(1, MIDNIGHT_NS + 3586 * SECOND_NS);
    live_through(run, 100, SECOND_NS);
    for (size_t i = 0; i < G_N_ELEMENTS(ages); i++) {
        prune(INT64_MAX, ages[i].age_ns);
        assert_text(
            sql("SELECT group_concat(3586 + end_ns / 1000000000) FROM (SELECT * FROM activity ORDER BY 2 LIMIT 3)"),
            ages[i].ends_s);
        assert_intervals_add_up();
        g_autoptr(Database) whole = open_window(0, DAY_NS);
        assert_text(rows_of(whole, BY_NAME), sql(BY_NAME));
        assert_text(rows_of(whole, "SELECT samples FROM runs"), "400");
    }
}

Test(windows, a_restarted_daemon_and_a_merge_keep_the_intervals_true) {
    for (int restart = 0; restart < 2; restart++) {
        g_autoptr(Run) run = new_run(1, MIDNIGHT_NS);
        run->duration_ns = restart * 10 * SECOND_NS;
        writer_recall_run(database, run);
        spend(run, "mabac", 2 - restart, 5, 0, 0);
        store_after(run, SECOND_NS / 4);
        live_through(run, 3 + restart * 9, SECOND_NS / 4);
    }
    g_autoptr(Database) other = database_open_for_writing("other.db", NULL);
    sharing_choose(database, true);
    sharing_choose(other, true);
    g_autoptr(GError) error = NULL;
    cr_assert(copy_run(database, 1, other, &(CopyOutcome){0}, &error), "%s", error->message);
    database_run(other, "UPDATE run_records SET uuid = x'02'");
    cr_assert(copy_run(other, 1, database, &(CopyOutcome){0}, NULL));
    assert_text(sql("SELECT count(DISTINCT run_id) FROM function_intervals"), "2");
    assert_intervals_add_up();
}

Test(windows, a_sample_is_stored_as_one_row_however_deep_its_stack_is) {
    g_autoptr(Run) run = new_run(1, MIDNIGHT_NS);
    spend(run, "abcdefgh", 1, 777, 0, 0);
    store_after(run, SECOND_NS);
    /* Stack 8, its thread, and the run's count of samples. */
    assert_text(sql("SELECT hex(packed) FROM interval_figures"), "2D0A777C8F4D0A0A0A0A777C1F7D1C4F");
}

Test(windows, a_window_inside_one_interval_is_widened_and_one_outside_all_is_empty) {
    g_autoptr(Run) run = new_run(1, MIDNIGHT_NS);
    live_through(run, 3, MINUTE_NS);
    database_close(open_window(61 * SECOND_NS, 62 * SECOND_NS));
    assert_number(covered.since_ns, MIDNIGHT_NS + MINUTE_NS);
    assert_number(covered.until_ns, MIDNIGHT_NS + 2 * MINUTE_NS);
    g_autoptr(Database) empty = open_window(HOUR_NS, DAY_NS);
    assert_number(covered.runs, 0);
    assert_text(rows_of(empty, "SELECT count(*), (SELECT count(*) FROM runs) FROM function_stats"), "0|1");
}

/* Each minute has 100 calls, which are a microsecond faster than those of the minute before. */
Test(windows, a_window_has_its_own_histogram_and_slowest_calls_which_thin_with_age) {
    g_autoptr(Run) run = new_run(1, MIDNIGHT_NS);
    for (int64_t minute = 0; minute < 20; minute++) {
        int64_t low_ns = (30 - minute) * 1000;
        RunStack *stack = spend(run, "ma", 1, SECOND_NS, 0, 0);
        run_add_to_function(run, NULL, stack->function, (Totals){.calls = 100}, 0);
        latency_add(run, stack->function, (Bucket){30 - minute, low_ns, low_ns + 100, 100});
        RunWait *wait = measures_wait(
            run, (RunWait){.stack = stack, .lock = measures_other_locks(run, WIRE_MUTEX), .state = WIRE_LOCKED_OUT});
        measures_add_to_wait(run, wait, 2, minute, minute);
        measures_keep_wait(run, (KeptWait){.wait = wait, .start_ns = run->duration_ns + 1, .duration_ns = minute});
        for (uint32_t i = 0; i < 100; i++)
            calls_keep(run, (KeptCall){.stack = stack,
                                       .start_ns = run->duration_ns + 1,
                                       .duration_ns = low_ns + i,
                                       .lot = i * 20 + (uint32_t)minute});
        store_after(run, MINUTE_NS);
    }
    static const struct {
        int64_t age_ns;
        const char *calls;
    } ages[] = {{0, "32|15099"}, {HOUR_NS, "6|15099"}, {3 * HOUR_NS, "2|15099"}};
    for (size_t i = 0; i < G_N_ELEMENTS(ages); i++) {
        prune(INT64_MAX, ages[i].age_ns);
        g_autoptr(Database) window = open_window(15 * MINUTE_NS, 16 * MINUTE_NS);
        assert_text(rows_of(window, "SELECT count(*), max(duration_ns) FROM call_log"), ages[i].calls);
        assert_text(rows_of(window, "SELECT calls, timed_calls, p50_ns, max_ns FROM function_latency"),
                    "100|100|15050|15099");
        assert_text(rows_of(window, "SELECT lock, waits, wait_ns, max_ns FROM lock_stats"), "[other locks]|2|15|");
        assert_text(rows_of(window, "SELECT start_ns, duration_ns, function FROM lock_wait_log"), "1|15|a");
    }
    prune(INT64_MAX, 3 * DAY_NS);
    assert_text(sql("SELECT count(*), sum(duration_ns >= 30084) FROM call_log"), "32|16");
}

Test(windows, the_cap_takes_a_watchs_older_weeks_and_then_coarsens_before_it_removes_more) {
    for (uint8_t day = 0; day <= 10; day += 5) {
        g_autoptr(Run) run = new_run(day, MIDNIGHT_NS + day * DAY_NS);
        live_through(run, 1200, day ? 10 * SECOND_NS : HOUR_NS / 10);
        run->has_ended = true;
        store_after(run, 0);
    }
    int64_t now_ns = 12 * DAY_NS;
    prune(INT64_MAX, now_ns);
    const char *kept = "SELECT run_id, count(*), sum(end_ns - start_ns) / 1000000000 FROM activity GROUP BY 1";
    assert_text(sql("%s", kept), "1|720|432000\n2|200|12000\n3|200|12000");
    prune(database_used_bytes(database) - 1, now_ns + 1);
    assert_text(sql("SELECT run_id, removed FROM size_cap_log"), "1|detail");
    assert_text(sql("SELECT count(*) FROM runs WHERE pruned_until_ns = 0"), "3");
    assert_intervals_add_up();
    prune(1, now_ns + 2);
    assert_text(sql("SELECT id FROM runs"), "3");
}
