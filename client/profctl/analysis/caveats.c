#include "client/profctl/analysis/caveats.h"

#include "client/profctl/analysis/caveats.sql.h"
#include "client/profctl/analysis/overhead.h"
#include "client/profctl/analysis/run_window.h"
#include "client/profctl/analysis/times.h"
#include "schema/common/units.h"

enum { MOST_RULES_NAMED = 4 };

/* Each is said if its figure is above 0, which then takes the place of the %ld. */
static const struct {
    const char *figure, *text;
    bool is_of_totals;
} caveats[] = {
    {sql_percent_without_hooks, "%ld%% of the CPU time was in code whose calls were not counted", true},
    {sql_functions_without_time,
     "the time of %ld counted functions is unknown without samples, and is in their callers' self time", false},
    {"lost_samples", "%ld samples lost", false},
    {"cut_samples", "the stack was cut short in %ld of the samples", false},
    {sql_has_too_many_stacks, "too many stacks, so some are under [truncated]", false},
    {"dropped_events", "%ld events dropped, which only call_log misses", false},
    {"dropped_calls", "%ld calls that --keep-all should have kept were dropped", false},
    {sql_was_only_counted, "calls were counted but not timed", false},
    {"was_paused", "the run was paused, and what ran meanwhile is left out", false},
    {sql_uncounted_for_memory, "%ld calls went uncounted for lack of memory", false},
    {sql_uncounted_for_seccomp, "%ld calls went uncounted", false},
    {sql_is_incomplete_without_gaps, "incomplete: a process ended unseen or damaged its region", false},
    {sql_is_running, "still running", false},
};

static sqlite3_stmt *ask(Database *database, const char *sql, int64_t run) {
    return database_query(database, sql, sql_named(":run", SQL_INT(run)));
}

static int64_t figure_of(Database *database, const char *figure, int64_t run) {
    return database_integer(database, sql_fill(sql_figure, "figure", figure), sql_named(":run", SQL_INT(run)));
}

static void add_overhead(Database *database, int64_t run, GString *remarks) {
    int64_t ns = figure_of(database, sql_overhead, run);
    if (ns <= 0)
        return;
    g_autofree char *time = format_duration(ns);
    g_string_append_printf(remarks, "; totals include about %s in profd's probes", time);
    double percent = 100 * overhead_share(database, run);
    if (percent >= 1)
        g_string_append_printf(remarks, ", which is %.0f%% of the running time", percent);
}

static void add_rules(Database *database, int64_t run, GString *remarks) {
    sqlite3_stmt *rule = ask(database, sql_rules, run);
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
    if (!run_window_of(database).is_open && !figure_of(database, "is_watched", run))
        return sql_format("%.1f s to %.1f s", (double)start_ns / 1e9, (double)end_ns / 1e9);
    int64_t began_ns = database_integer(database, sql_started_at, sql_named(":run", SQL_INT(run)));
    return window_text((Window){began_ns + start_ns, began_ns + end_ns});
}

void caveats_add_gaps(Database *database, int64_t run, GString *remarks) {
    run_window_add_caveats(database, remarks);
    sqlite3_stmt *gap = ask(database, sql_gaps, run);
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
    sqlite3_stmt *row = ask(database, sql_import, run);
    while (database_next_row(database, row))
        g_string_append_printf(remarks, "; imported from %s", (const char *)sqlite3_column_text(row, 0));
}

void caveats_add(Database *database, int64_t run, bool shows_whole_totals, GString *remarks) {
    caveats_add_import(database, run, remarks);
    add_rules(database, run, remarks);
    if (shows_whole_totals && times_have_unsplit_waiting(database, run))
        g_string_append(remarks, "; how much of the waiting was blocked and how much preempted is unknown");
    if (shows_whole_totals)
        add_overhead(database, run, remarks);
    for (size_t i = 0; i < G_N_ELEMENTS(caveats); i++) {
        if (caveats[i].is_of_totals && !shows_whole_totals)
            continue;
        int64_t figure = figure_of(database, caveats[i].figure, run);
        if (figure <= 0)
            continue;
        g_string_append(remarks, "; ");
        g_string_append_printf(remarks, caveats[i].text, figure);
    }
    caveats_add_gaps(database, run, remarks);
}

sqlite3_stmt *caveats_warnings(Database *database, int64_t run) { return ask(database, sql_warnings, run); }

void caveats_warn(Database *database, int64_t run) {
    for (sqlite3_stmt *warning = caveats_warnings(database, run); database_next_row(database, warning);)
        remark("%s", (const char *)sqlite3_column_text(warning, 0));
}
