#include "client/profctl/sum/sum.h"
#include "schema/model/calls.h"
#include "schema/model/latency.h"
#include "schema/model/stacks.h"
#include "schema/model/threads.h"
#include "schema/store/prune.h"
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
