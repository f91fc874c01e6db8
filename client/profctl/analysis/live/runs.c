#include "client/profctl/analysis/live/runs.h"

#include "client/profctl/analysis/live/runs.sql.h"

enum { LISTED_RUNS = 200 };

static void clear_run(void *run) {
    g_free(((RunSummary *)run)->label);
    g_free(((RunSummary *)run)->command);
}

GArray *live_runs_read(Database *database, int64_t also) {
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(RunSummary));
    g_array_set_clear_func(runs, clear_run);
    sqlite3_stmt *row =
        database_query(database, sql_runs, sql_named(":also", SQL_INT(also)), sql_named(":most", SQL_INT(LISTED_RUNS)));
    while (database_next_row(database, row)) {
        RunSummary run = {.id = sqlite3_column_int64(row, 0),
                          .pid = sqlite3_column_int64(row, 1),
                          .duration_ns = sqlite3_column_int64(row, 2),
                          .overhead_ns = sqlite3_column_int64(row, 3),
                          .pruned_until_ns = sqlite3_column_int64(row, 4),
                          .age_us = g_get_real_time() - sqlite3_column_int64(row, 5),
                          .exit_status = sqlite3_column_int(row, 6),
                          .is_running = sqlite3_column_int(row, 7),
                          .is_timed = sqlite3_column_int(row, 8),
                          .is_sampled = sqlite3_column_int(row, 9),
                          .is_incomplete = sqlite3_column_int(row, 10),
                          .was_paused = sqlite3_column_int(row, 11),
                          .label = g_strdup((const char *)sqlite3_column_text(row, 12)),
                          .command = g_strdup((const char *)sqlite3_column_text(row, 13)),
                          .is_watched = sqlite3_column_int(row, 14),
                          .rss_bytes = sqlite3_column_int64(row, 15),
                          .peak_rss_bytes = sqlite3_column_int64(row, 16),
                          .is_peak_least = sqlite3_column_int(row, 17)};
        g_array_append_val(runs, run);
    }
    return runs;
}

const RunSummary *live_runs_find(const GArray *runs, int64_t id) {
    for (guint i = 0; i < runs->len; i++)
        if (g_array_index(runs, RunSummary, i).id == id)
            return &g_array_index(runs, RunSummary, i);
    return NULL;
}

const RunSummary *live_runs_of_watch(const GArray *runs, const char *label) {
    for (guint i = 0; i < runs->len; i++) {
        const RunSummary *run = &g_array_index(runs, RunSummary, i);
        if (run->is_watched && !g_strcmp0(run->label, label))
            return run;
    }
    return NULL;
}

static int64_t ask(Database *database, const char *sql, int64_t run) {
    return database_integer(database, sql, sql_named(":run", SQL_INT(run)));
}

bool live_run_has_ended(Database *database, int64_t run) { return ask(database, sql_has_ended, run); }
bool live_run_has_functions(Database *database, int64_t run) { return ask(database, sql_has_functions, run); }
int64_t live_run_duration_ns(Database *database, int64_t run) { return ask(database, sql_duration, run); }
int64_t live_run_latest(Database *database) { return database_integer(database, sql_latest); }

int64_t live_run_of_process(Database *database, int64_t pid, int64_t after) {
    return database_integer(database, sql_of_process, sql_named(":pid", SQL_INT(pid)),
                            sql_named(":after", SQL_INT(after)));
}
