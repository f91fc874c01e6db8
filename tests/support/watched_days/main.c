/* Writes two days of a watched service `web` to $PROFD_DB, from 2026-01-05 00:00 UTC, in runs of two hours.
 * Its one thread runs in `serve` for 30% of the time, and else waits in `epoll_wait`. On the second day:
 *   03:12:10  `compress` takes another 70% for 30 s
 *   08:00     there is no run for two hours
 *   12:20:20  profd is down for 20 s
 *   15:30     it waits in `lock_table` for two minutes, and does not run
 *   18:00     it has no process for half an hour */
#include "schema/model/gaps.h"
#include "schema/model/stacks.h"
#include "schema/model/threads.h"
#include "schema/store/writer.h"

#define SECOND_NS INT64_C(1000000000)
#define SECOND_DAY(hours, minutes, seconds) (((24 + (hours)) * 60 + (minutes)) * 60 + (seconds))

enum { FIRST_MIDNIGHT_S = 1767571200, RUN_S = 7200, ALL_S = 2 * 86400 };

static void spend(Run *run, const char *name, int64_t ns, bool is_waiting) {
    RunThread *thread = threads_choose(run, 7, 7);
    Totals total = {.total_ns = ns, .wait_total_ns = is_waiting ? ns : 0, .sampled = true};
    Totals self = {.self_ns = ns, .wait_self_ns = total.wait_total_ns, .sampled = true};
    RunFunction *function = run_function(run, run_module(run, "id", "web"), g_str_hash(name), name, (SourceLine){0});
    RunStack *stack = run_stack(run, NULL, function);
    run_add_to_function(run, thread, function, total, 0);
    run_add_to_function(run, thread, function, self, 0);
    run_add_to_edge(run, thread, run_edge(run, NULL, function, (SourceLine){0}), total);
    run_move_total(run, thread, NULL, stack, total);
    run_add_to_stack(run, thread, stack, self);
    run->unstored.samples++;
}

static bool is_within(int at_s, int since_s, int length_s) { return at_s >= since_s && at_s < since_s + length_s; }

/* Few intervals are quick to write, so they are short only around what happens. */
static int interval_s(int at_s) {
    if (is_within(at_s, SECOND_DAY(3, 10, 0), 600))
        return 10;
    return is_within(at_s, SECOND_DAY(12, 10, 0), 1200) || is_within(at_s, SECOND_DAY(15, 30, 0), 600) ? 60 : 600;
}

static void live(Run *run, int at_s) {
    int64_t ns = interval_s(at_s) * SECOND_NS;
    if (at_s == SECOND_DAY(12, 20, 0)) {
        gaps_note(run, "samples", "profd was down", run->duration_ns + 20 * SECOND_NS,
                  run->duration_ns + 40 * SECOND_NS);
        ns -= 20 * SECOND_NS;
    }
    bool is_busy = is_within(at_s, SECOND_DAY(3, 12, 10), 30);
    if (is_within(at_s, SECOND_DAY(15, 30, 0), 120)) {
        spend(run, "lock_table", ns, true);
    } else if (!is_within(at_s, SECOND_DAY(18, 0, 0), 1800)) {
        spend(run, "serve", ns / 10 * 3, false);
        spend(run, is_busy ? "compress" : "epoll_wait", ns / 10 * 7, !is_busy);
    }
}

static bool write_run(Database *database, int start_s, GError **error) {
    g_autoptr(Run) run =
        run_new(&(WireUuid){{(uint8_t)(1 + start_s / RUN_S)}}, (FIRST_MIDNIGHT_S + start_s) * SECOND_NS);
    run->sampling = (RunSampling){.event = "cpu-clock", .rate_hz = 19};
    run->command = run->label = "web";
    run->is_watched = true;
    for (int at_s = start_s; !run->has_ended; at_s += interval_s(at_s)) {
        live(run, at_s);
        run->duration_ns += interval_s(at_s) * SECOND_NS;
        run->has_ended = run->duration_ns == RUN_S * SECOND_NS;
        Writer writer = writer_begin(database);
        writer_add_run(&writer, run);
        if (!writer_commit(&writer, error))
            return false;
    }
    return true;
}

int main(void) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Database) database = database_open_for_writing(g_getenv("PROFD_DB"), &error);
    if (!database)
        return error_report(error);
    database_run_script(database, "PRAGMA synchronous = OFF");
    for (int start_s = 0; start_s < ALL_S; start_s += RUN_S)
        if (start_s != SECOND_DAY(8, 0, 0) && !write_run(database, start_s, &error))
            return error_report(error);
    return 0;
}
