#include "client/profctl/timeline/stretch.h"

#include "client/profctl/command.h"
#include "client/profctl/timeline/clock.h"

#define BEFORE_NS (5 * MINUTE_NS)

enum { MOST_INTERVALS = 8 }; /* on each side: enough to rank by, and unpacking one takes milliseconds */

const char *stretch_kind_name(UnusualKind kind) {
    static const char *const names[] = {
        [UNUSUAL_BUSY] = "busy", [UNUSUAL_PREEMPTED] = "preempted", [UNUSUAL_QUIET] = "quiet"};
    return names[kind];
}

static guint index_from(const GArray *loads, int64_t ns) {
    guint index = 0;
    while (index < loads->len && g_array_index(loads, Load, index).start_ns < ns)
        index++;
    return index;
}

/* Adds some of the loads to a JSON array, each as its middle and how many were taken, times `sign`. */
static void add_moments(GString *moments, const GArray *loads, guint first, guint end, int sign) {
    guint taken = MIN(end - first, MOST_INTERVALS);
    for (guint i = 0; i < taken; i++) {
        const Load *load = &g_array_index(loads, Load, first + (2 * i + 1) * (end - first) / (2 * taken));
        g_string_append_printf(moments, "%s[%ld,%d]", moments->len ? "," : "",
                               load->start_ns + (load->end_ns - load->start_ns) / 2, sign * (int)taken);
    }
}

const char *stretch_find_function(Database *database, const History *history, const Unusual *unusual) {
    static const char *const times[] = {[UNUSUAL_BUSY] = "self_ns - wait_self_ns",
                                        [UNUSUAL_PREEMPTED] = "preempted_self_ns",
                                        [UNUSUAL_QUIET] = "blocked_self_ns"};
    const GArray *loads = history->loads;
    guint first = index_from(loads, unusual->start_ns), end = index_from(loads, unusual->end_ns);
    g_autoptr(GString) moments = g_string_new(NULL);
    add_moments(moments, loads, first, end, 1);
    if (first)
        add_moments(moments, loads, MIN(index_from(loads, unusual->start_ns - BEFORE_NS), first - 1), first, -1);
    else /* the recording begins with it */
        add_moments(moments, loads, end, index_from(loads, unusual->end_ns + BEFORE_NS), -1);
    sqlite3_stmt *row = database_query(
        database,
        sql_format("WITH moments AS MATERIALIZED (SELECT r.id, (m.value ->> 0) - started_at_ns AS at_ns,"
                   " m.value ->> 1 AS among FROM json_each('[' || ?2 || ']') AS m, run_records AS r"
                   " WHERE r.id IN (SELECT value FROM json_each(?1)) AND at_ns BETWEEN 0 AND duration_ns)"
                   " SELECT function, total(1.0 * (%s) / (end_ns - start_ns) / among) AS rise FROM moments"
                   " CROSS JOIN function_intervals ON run_id = moments.id AND start_ns <= at_ns AND end_ns > at_ns"
                   " GROUP BY function HAVING rise > 0 ORDER BY rise DESC LIMIT 1",
                   times[unusual->kind]),
        SQL_TEXT(history->runs), SQL_TEXT(moments->str));
    const char *function = NULL;
    while (database_next_row(database, row))
        function = sql_lasting_text(row, 0);
    return function;
}

const char *stretch_shell_word(const char *text) {
    g_autofree char *quoted = g_shell_quote(text);
    return g_intern_string(g_regex_match_simple("^[\\w.,/@:-]+\\z", text, G_REGEX_RAW, 0) ? text : quoted);
}

/* The hour that comes twice when summer time ends needs its zone. */
static const char *time_option(int64_t ns) {
    const char *text = clock_text(ns, "%F %T");
    Window read;
    bool is_clear =
        window_parse(text, NULL, (Window){0}, command_now_ns(), &read, NULL) && ABS(read.since_ns - ns) <= SECOND_NS;
    return is_clear ? text : clock_text(ns, "%F %T%z");
}

const char *stretch_command(Database *database, const History *history, const Unusual *unusual) {
    sqlite3_stmt *row = database_query(
        database,
        "SELECT iif(min(is_watched) AND count(DISTINCT label) = 1, label, group_concat(id)) FROM run_records AS r"
        " WHERE " HISTORY_RUNS " HAVING count(*)",
        SQL_TEXT(history->runs), SQL_INT(unusual->start_ns), SQL_INT(unusual->end_ns));
    const char *runs = "";
    while (database_next_row(database, row))
        runs = sql_lasting_text(row, 0);
    g_autofree char *command =
        g_strdup_printf("profctl explain --run %s --since '%s' --until '%s'", stretch_shell_word(runs),
                        time_option(unusual->start_ns), time_option(unusual->end_ns));
    return g_intern_string(command);
}
