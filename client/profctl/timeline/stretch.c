#include "client/profctl/timeline/stretch.h"

#include "client/profctl/command.h"
#include "client/profctl/timeline/clock.h"

#define BEFORE_NS (300 * SECOND_NS)

const char *stretch_kind_name(UnusualKind kind) {
    static const char *const names[] = {
        [UNUSUAL_BUSY] = "busy", [UNUSUAL_PREEMPTED] = "preempted", [UNUSUAL_QUIET] = "quiet"};
    return names[kind];
}

/* Takes loads from `from` on, a step at a time, until they are enough. Returns how much time they have. */
static int64_t gather(const GArray *loads, int from, int step, int64_t enough_ns, Window *time) {
    int64_t recorded_ns = 0;
    *time = (Window){WINDOW_NO_END, WINDOW_NO_START};
    for (int i = from; i >= 0 && i < (int)loads->len && recorded_ns < enough_ns; i += step) {
        const Load *load = &g_array_index(loads, Load, i);
        *time = (Window){MIN(time->since_ns, load->start_ns), MAX(time->until_ns, load->end_ns)};
        recorded_ns += load->end_ns - load->start_ns;
    }
    return recorded_ns;
}

static int index_from(const GArray *loads, int64_t ns) {
    int index = 0;
    while (index < (int)loads->len && g_array_index(loads, Load, index).start_ns < ns)
        index++;
    return index;
}

#define MIDDLE "r.started_at_ns + (start_ns + end_ns) / 2"

const char *stretch_find_function(Database *database, const History *history, const Unusual *unusual) {
    static const char *const times[] = {[UNUSUAL_BUSY] = "self_ns - wait_self_ns",
                                        [UNUSUAL_PREEMPTED] = "preempted_self_ns",
                                        [UNUSUAL_QUIET] = "blocked_self_ns"};
    const GArray *loads = history->loads;
    Window other;
    int64_t other_ns = gather(loads, index_from(loads, unusual->start_ns) - 1, -1, BEFORE_NS, &other);
    if (!other_ns) /* the recording begins with it */
        other_ns = gather(loads, index_from(loads, unusual->end_ns), 1, BEFORE_NS, &other);
    sqlite3_stmt *row = database_query(
        database,
        sql_format("SELECT function, total((%s) * iif(" MIDDLE " BETWEEN ?4 AND ?5, ?6, -1)) AS rise"
                   " FROM run_records AS r CROSS JOIN function_intervals ON run_id = r.id WHERE " HISTORY_RUNS
                   " AND " MIDDLE " BETWEEN ?2 AND ?3 GROUP BY function HAVING rise > 0 ORDER BY rise DESC LIMIT 1",
                   times[unusual->kind]),
        SQL_TEXT(history->runs), SQL_INT(MIN(other.since_ns, unusual->start_ns)),
        SQL_INT(MAX(other.until_ns, unusual->end_ns)), SQL_INT(unusual->start_ns), SQL_INT(unusual->end_ns),
        SQL_REAL((double)other_ns / (double)(unusual->end_ns - unusual->start_ns)));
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
    bool is_clear = window_parse(text, NULL, (Window){0}, command_now_ns(), &read, NULL) &&
                    ABS(read.since_ns - ns) <= SECOND_NS;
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
    g_autofree char *command = g_strdup_printf("profctl explain --run %s --since '%s' --until '%s'",
                                               stretch_shell_word(runs), time_option(unusual->start_ns),
                                               time_option(unusual->end_ns));
    return g_intern_string(command);
}
