#include "client/profctl/analysis/live/live.h"

#include "client/profctl/analysis/live/live.sql.h"

#include <glib/gstdio.h>

enum { PATIENCE_MS = 200 }; /* keys wait meanwhile */

static void forget_run(Live *live) {
    live_profile_free(live->profile);
    live->profile = live_profile_new();
}

Live *live_new(const char *path, Database *database) {
    Live *live = g_new(Live, 1);
    *live = (Live){.path = g_strdup(path),
                   .database = database,
                   .runs = g_array_new(FALSE, FALSE, sizeof(RunSummary)),
                   .services = g_array_new(FALSE, FALSE, sizeof(Service)),
                   .profile = live_profile_new()};
    return live;
}

void live_free(Live *live) {
    if (!live)
        return;
    database_close(live->database);
    live_profile_free(live->profile);
    g_array_unref(live->runs);
    g_array_unref(live->services);
    g_free(live->problem);
    g_free(live->path);
    g_free(live);
}

static void read_runs(Live *live, int64_t run_to_list) {
    g_autoptr(GArray) runs = live_runs_read(live->database, run_to_list);
    if (database_has_failed(live->database))
        return; /* the old list serves until the trouble has passed */
    g_array_unref(live->runs);
    live->runs = g_steal_pointer(&runs);
    live->running_count = 0;
    for (guint i = 0; i < live->runs->len; i++)
        live->running_count += g_array_index(live->runs, RunSummary, i).is_running;
}

static void open_database(Live *live) {
    GStatBuf status;
    if (g_stat(live->path, &status) != 0 || status.st_size == 0)
        return; /* nothing has been recorded yet */
    g_autoptr(GError) error = NULL;
    if (!(live->database = database_open_for_reading(live->path, &error)))
        live->problem = g_strdup(error->message);
}

bool live_begin(Live *live, int64_t run_to_list) {
    g_clear_pointer(&live->problem, g_free);
    bool has_moved = live->database && database_has_moved(live->database);
    if (has_moved) {
        g_clear_pointer(&live->database, database_close);
        g_array_set_size(live->runs, 0);
        g_array_set_size(live->services, 0);
        live->running_count = 0;
        forget_run(live);
    }
    if (live->database && database_is_outdated(live->database))
        g_clear_pointer(&live->database, database_close);
    if (!live->database)
        open_database(live);
    if (live->database) {
        database_set_patience(live->database, PATIENCE_MS);
        database_run(live->database, sql_begin);
        read_runs(live, run_to_list);
        services_read(live->services, live->database);
    }
    return !has_moved;
}

void live_read_run(Live *live, int64_t run_id, int64_t focus_id) {
    const RunSummary *run = live->database ? live_runs_find(live->runs, run_id) : NULL;
    if (!run) {
        forget_run(live);
        return;
    }
    ChosenMetric metric = live->wanted_metric ? metric_find(live->database, run_id, live->wanted_metric)
                                              : metric_default(live->database, run_id);
    if (run_id != live->profile->run_id || metric.id != live->profile->metric.id)
        forget_run(live);
    live->profile->metric = metric;
    live_profile_read(live->profile, live->database, run, focus_id);
}

void live_end(Live *live) {
    g_autoptr(GError) error = NULL;
    live->details.id = 0;
    if (!live->database || database_commit(live->database, &error))
        return;
    live->problem = g_strdup(error->message);
    forget_run(live); /* it may be half read */
}

void live_choose_next_metric(Live *live) {
    if (!live->database)
        return;
    const ChosenMetric *shown = &live->profile->metric;
    g_autoptr(GArray) all = metric_list(live->database, live->profile->run_id);
    const ChosenMetric *next = (const ChosenMetric *)all->data;
    while (shown->name && next->name && next++->id != shown->id) {
    }
    live->wanted_metric = next->name;
    database_check(live->database, NULL); /* trouble that lasts is reported by the next refresh */
}

void live_read_details(Live *live, int64_t function_id) {
    if (function_id == live->details.id || !live->database)
        return;
    live->details = live_function_read(live->database, function_id);
    database_check(live->database, NULL); /* trouble that lasts is reported by the next refresh */
}
