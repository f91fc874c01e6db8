#include "client/profctl/analysis/caveats.h"

#include "client/profctl/analysis/run_window.h"
#include "client/profctl/analysis/times.h"
#include "schema/common/units.h"

enum { MOST_RULES_NAMED = 4 };

/* Then the run's gap gives the cause. */
#define WAS_CONFINED "EXISTS (SELECT 1 FROM gaps WHERE run_id = ?1 AND missing = 'calls' AND instr(cause, '(seccomp)'))"

/* Each is said if its figure is above 0, which then takes the place of the %s. */
static const struct {
    const char *figure, *text;
    bool is_duration, is_of_totals;
} caveats[] = {
    {"overhead_ns * is_timed", "totals include about %s in the hooks", true, true},
    {"(SELECT round(100 * total(cpu_self_ns * (calls IS NULL)) / total(cpu_self_ns)) FROM function_stats"
     " WHERE run_id = ?1 GROUP BY run_id HAVING count(calls) AND count(self_ns) = count(*))",
     "%s%% of the CPU time was in code without hooks", false, true},
    {HAS_UNSPLIT_WAITING("?1"), "how much of the waiting was blocked and how much preempted is unknown", false, true},
    {"is_timed * (SELECT count(*) FROM functions WHERE run_id = ?1 AND calls > 0 AND estimated AND total_ns IS NULL)",
     "the time of %s counted functions is unknown without samples, and is in their callers' self time", false, false},
    {"lost_samples", "%s samples lost", false, false},
    {"cut_samples", "the stack was cut short in %s of the samples", false, false},
    {"EXISTS (SELECT 1 FROM stacks"
     " WHERE run_id = ?1 AND parent_id = 0 AND function_id = 0 AND calls = 0 AND NOT sampled"
     " AND NOT has_only_metrics)",
     "too many stacks, so some are under [truncated]", false, false},
    {"dropped_events", "%s events dropped, which only call_log misses", false, false},
    {"dropped_calls", "%s calls that --keep-all should have kept were dropped", false, false},
    {"NOT is_timed AND imported_from IS NULL", "calls were counted but not timed", false, false},
    {"was_paused", "the run was paused, and what ran meanwhile is left out", false, false},
    {"uncounted_calls * (NOT " WAS_CONFINED ")", "%s calls went uncounted for lack of memory", false, false},
    {"uncounted_calls * " WAS_CONFINED, "%s calls went uncounted", false, false},
    {"incomplete AND NOT EXISTS (SELECT 1 FROM gaps WHERE run_id = ?1)",
     "incomplete: a process ended unseen or damaged its region", false, false},
    {"ended_at IS NULL", "still running", false, false},
};

static void add_rules(Database *database, int64_t run, GString *remarks) {
    sqlite3_stmt *rule = database_query(database,
                                        "SELECT '--' || action || ' ' || quote(pattern) FROM filter_rules"
                                        " WHERE run_id = ? AND action != 'keep-all'",
                                        SQL_INT(run));
    int count = 0;
    for (; database_next_row(database, rule); count++)
        if (count < MOST_RULES_NAMED)
            g_string_append_printf(remarks, "%s %s", count ? "" : "; filtered when recorded, by",
                                   (const char *)sqlite3_column_text(rule, 0));
    if (count > MOST_RULES_NAMED)
        g_string_append_printf(remarks, " and %d more in filter_rules", count - MOST_RULES_NAMED);
}

/* A window and a watch are thought of by the clock, and any other run from its start. */
static const char *stretch_text(Database *database, int64_t run, int64_t start_ns, int64_t end_ns) {
    if (!run_window_of(database).is_open &&
        !database_integer(database, "SELECT is_watched FROM run_records WHERE id = ?", SQL_INT(run)))
        return sql_format("%.1f s to %.1f s", (double)start_ns / 1e9, (double)end_ns / 1e9);
    int64_t began_ns = database_integer(database, "SELECT started_at_ns FROM run_records WHERE id = ?", SQL_INT(run));
    return window_text((Window){began_ns + start_ns, began_ns + end_ns});
}

void caveats_add_gaps(Database *database, int64_t run, GString *remarks) {
    run_window_add_caveats(database, remarks);
    sqlite3_stmt *gap = database_query(database,
                                       "SELECT missing, cause, count(*), min(start_ns), max(end_ns)"
                                       " FROM gaps WHERE run_id = ? GROUP BY missing, cause",
                                       SQL_INT(run));
    while (database_next_row(database, gap)) {
        g_string_append_printf(remarks, "; incomplete, %s are missing", (const char *)sqlite3_column_text(gap, 0));
        if (sqlite3_column_type(gap, 4) != SQLITE_NULL)
            g_string_append_printf(
                remarks, "%s from %s", sqlite3_column_int64(gap, 2) > 1 ? " at times" : "",
                stretch_text(database, run, sqlite3_column_int64(gap, 3), sqlite3_column_int64(gap, 4)));
        g_string_append_printf(remarks, ": %s", (const char *)sqlite3_column_text(gap, 1));
    }
}

void caveats_tell_gaps(Database *database, int64_t run) {
    g_autoptr(GString) gaps = g_string_new(NULL);
    caveats_add_gaps(database, run, gaps);
    if (gaps->len)
        remark("run %ld%s", run, gaps->str);
}

void caveats_add_import(Database *database, int64_t run, GString *remarks) {
    sqlite3_stmt *row = database_query(
        database,
        "SELECT coalesce(imported_from, 'several formats') || coalesce(': ' || import_note, '') FROM runs"
        " WHERE id = ? AND coalesce(imported_from, import_note) IS NOT NULL",
        SQL_INT(run));
    while (database_next_row(database, row))
        g_string_append_printf(remarks, "; imported from %s", (const char *)sqlite3_column_text(row, 0));
}

void caveats_add(Database *database, int64_t run, bool shows_whole_totals, GString *remarks) {
    caveats_add_import(database, run, remarks);
    add_rules(database, run, remarks);
    for (size_t i = 0; i < G_N_ELEMENTS(caveats); i++) {
        if (caveats[i].is_of_totals && !shows_whole_totals)
            continue;
        const char *sql = sql_format("SELECT %s FROM runs WHERE id = ?1", caveats[i].figure);
        int64_t figure = database_integer(database, sql, SQL_INT(run));
        if (figure <= 0)
            continue;
        g_autofree char *text = caveats[i].is_duration ? format_duration(figure) : g_strdup_printf("%ld", figure);
        g_string_append(remarks, "; ");
        g_string_append_printf(remarks, caveats[i].text, text);
    }
    caveats_add_gaps(database, run, remarks);
}

sqlite3_stmt *caveats_warnings(Database *database, int64_t run) {
    return database_query(
        database,
        "SELECT 'sampling: ' || sampling_note FROM runs WHERE id = ?1 AND sampling_note != '' UNION ALL"
        " SELECT 'warning: --' || action || ' ' || quote(pattern) || ' matched no function that ran;"
        " check its spelling, and that the code has hooks' FROM filter_rules WHERE run_id = ?1 AND NOT matched",
        SQL_INT(run));
}

void caveats_warn(Database *database, int64_t run) {
    for (sqlite3_stmt *warning = caveats_warnings(database, run); database_next_row(database, warning);)
        remark("%s", (const char *)sqlite3_column_text(warning, 0));
}
