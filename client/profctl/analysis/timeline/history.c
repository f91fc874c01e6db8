#include "client/profctl/analysis/timeline/history.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/timeline/history.sql.h"

#define NO_PROCESS "no process"
#define NOT_RECORDED "not recorded"
#define NOT_RUNNING "no process, or not watched"
#define PRUNED "removed by the size cap"

/* Where an interval starts, or with negative figures ends. */
typedef struct {
    int64_t at_ns;
    int intervals;
    double cpu_cores, preempted_cores;
    int64_t rss_bytes;
} Change;

static int ends_first(const void *one, const void *other) {
    const Change *a = one, *b = other;
    return a->at_ns != b->at_ns ? (a->at_ns > b->at_ns) - (a->at_ns < b->at_ns) : a->intervals - b->intervals;
}

static char *list_runs(Database *database, const GArray *ids) {
    g_autofree char *list = lookup_id_list(ids);
    sqlite3_stmt *row = database_query(database, sql_with_their_watches, sql_named(":ids", SQL_TEXT(list)));
    char *runs = NULL;
    while (database_next_row(database, row))
        runs = g_strdup((const char *)sqlite3_column_text(row, 0));
    return runs;
}

static Window window_at(sqlite3_stmt *row, int column) {
    return (Window){sqlite3_column_int64(row, column), sqlite3_column_int64(row, column + 1)};
}

/* The times of one run in which nothing was measured, in order. */
static GArray *read_gaps(Database *database, int64_t run) {
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(Absence));
    sqlite3_stmt *row =
        database_query(database, sql_gaps, sql_named(":run", SQL_INT(run)), sql_named(":pruned", SQL_TEXT(PRUNED)));
    while (database_next_row(database, row))
        g_array_append_vals(gaps, &(Absence){window_at(row, 0), sql_lasting_text(row, 2)}, 1);
    return gaps;
}

/* An interval may span a gap. Its time was spent in the rest. */
static void add_interval(GArray *changes, Load load, const GArray *gaps) {
    guint first = changes->len;
    int64_t at_ns = load.start_ns, recorded_ns = 0;
    for (guint i = 0; i <= gaps->len && at_ns < load.end_ns; i++) {
        Window gap = i < gaps->len ? g_array_index(gaps, Absence, i).time : (Window){load.end_ns, load.end_ns};
        int64_t until_ns = MIN(gap.since_ns, load.end_ns);
        if (until_ns > at_ns) {
            g_array_append_vals(
                changes, ((Change[]){{.at_ns = at_ns, .intervals = 1}, {.at_ns = until_ns, .intervals = -1}}), 2);
            recorded_ns += until_ns - at_ns;
        }
        at_ns = MAX(at_ns, gap.until_ns);
    }
    for (guint i = first; i < changes->len; i++) {
        Change *change = &g_array_index(changes, Change, i);
        change->cpu_cores = change->intervals * load.cpu_ns / (double)recorded_ns;
        change->preempted_cores = change->intervals * load.preempted_ns / (double)recorded_ns;
        change->rss_bytes = change->intervals * load.rss_bytes;
    }
}

static void read_run(Database *database, int64_t run, int64_t started_at_ns, GArray *changes, GArray *causes) {
    g_autoptr(GArray) gaps = read_gaps(database, run);
    g_array_append_vals(causes, gaps->data, gaps->len);
    sqlite3_stmt *row = database_query(database, sql_intervals, sql_named(":run", SQL_INT(run)));
    while (database_next_row(database, row))
        add_interval(changes,
                     (Load){started_at_ns + sqlite3_column_int64(row, 0), started_at_ns + sqlite3_column_int64(row, 1),
                            sqlite3_column_double(row, 2), sqlite3_column_double(row, 3), sqlite3_column_int64(row, 4)},
                     gaps);
}

/* Of causes that overlap, the earlier in the list is told. */
static void add_absences(GArray *absences, Window time, const GArray *causes, const char *otherwise) {
    while (time.since_ns < time.until_ns) {
        Absence absence = {time, otherwise};
        for (guint i = 0; i < causes->len; i++) {
            const Absence *cause = &g_array_index(causes, Absence, i);
            if (cause->time.since_ns > time.since_ns) {
                absence.time.until_ns = MIN(absence.time.until_ns, cause->time.since_ns);
            } else if (cause->time.until_ns > time.since_ns) {
                absence = (Absence){{time.since_ns, MIN(absence.time.until_ns, cause->time.until_ns)}, cause->cause};
                break;
            }
        }
        g_array_append_val(absences, absence);
        time.since_ns = absence.time.until_ns;
    }
}

static void add_up(History *history, GArray *changes, const GArray *causes) {
    g_array_sort(changes, ends_first);
    Change now = {.at_ns = WINDOW_NO_START};
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        if (!now.intervals) {
            add_absences(history->absences, (Window){now.at_ns, change->at_ns}, causes, NOT_RECORDED);
            now.cpu_cores = now.preempted_cores = 0; /* so that no rounding error is carried along */
        } else if (change->at_ns > now.at_ns) {
            double length_ns = (double)(change->at_ns - now.at_ns);
            Load load = {now.at_ns, change->at_ns, now.cpu_cores * length_ns, now.preempted_cores * length_ns,
                         now.rss_bytes};
            g_array_append_val(history->loads, load);
        }
        now = (Change){change->at_ns, now.intervals + change->intervals, now.cpu_cores + change->cpu_cores,
                       now.preempted_cores + change->preempted_cores, now.rss_bytes + change->rss_bytes};
    }
    add_absences(history->absences, (Window){now.at_ns, WINDOW_NO_END}, causes, NOT_RECORDED);
}

sqlite3_stmt *history_query(const History *history, Database *database, const char *sql, Window time) {
    return database_query(database, sql_fill(sql, "runs_in_time", sql_runs_in_time),
                          sql_named(":runs", SQL_TEXT(history->runs)), sql_named(":since", SQL_INT(time.since_ns)),
                          sql_named(":until", SQL_INT(time.until_ns)));
}

void history_read(History *history, Database *database, const GArray *ids, Window window) {
    *history = (History){list_runs(database, ids), g_array_new(FALSE, FALSE, sizeof(Load)),
                         g_array_new(FALSE, FALSE, sizeof(Absence)), G_MAXINT};
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_autoptr(GArray) causes = g_array_new(FALSE, FALSE, sizeof(Absence));
    sqlite3_stmt *row = history_query(history, database, sql_runs, window);
    while (database_next_row(database, row)) {
        Absence idle = {window_at(row, 0), NO_PROCESS};
        read_run(database, sqlite3_column_int64(row, 2), idle.time.since_ns, changes, causes);
        g_array_append_val(causes, idle);
        if (sqlite3_column_int(row, 3) > 0)
            history->rate_hz = MIN(history->rate_hz, sqlite3_column_double(row, 3));
    }
    row = database_query(database, sql_extent_of_watch, sql_named(":runs", SQL_TEXT(history->runs)));
    while (database_next_row(database, row))
        g_array_append_vals(causes, &(Absence){window_at(row, 0), NOT_RUNNING}, 1);
    add_up(history, changes, causes);
}

void history_clear(History *history) {
    g_free(history->runs);
    g_clear_pointer(&history->loads, g_array_unref);
    g_clear_pointer(&history->absences, g_array_unref);
}
