#include "client/profctl/query/window.h"

#include "client/profctl/command.h"
#include "client/profctl/query/render.h"

static const double FARTHEST_NS = 4e18;

bool window_parse_duration(const char *text, double *ns) {
    static const struct {
        const char *suffix;
        double ns;
    } units[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6},   {"s", 1e9},    {"", 1e9},
                 {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    char *suffix;
    double count = g_ascii_strtod(text, &suffix);
    for (size_t i = 0; (g_ascii_isdigit(*text) || *text == '.') && i < G_N_ELEMENTS(units); i++)
        if (suffix != text && g_str_equal(suffix + (*suffix == ' '), units[i].suffix)) {
            *ns = count * units[i].ns;
            return true;
        }
    return false;
}

bool window_parse_time(const char *text, int64_t started_at_ns, int64_t duration_ns, int64_t *ns, GError **error) {
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(text, local);
    double time;
    if (moment) {
        int64_t us = g_date_time_to_unix(moment) * G_USEC_PER_SEC + g_date_time_get_microsecond(moment);
        int64_t into_run_us = us - started_at_ns / 1000;
        time = (double)into_run_us * 1000;
    } else if (!window_parse_duration(text + (*text == '-'), &time)) {
        return fail_usage(
            error,
            "'%s' is not a time; write 90s or 5m from the run's start, -5m from its end, or 2026-01-31T14:00:00Z",
            text);
    } else if (*text == '-') {
        time = (double)duration_ns - time;
    }
    *ns = (int64_t)CLAMP(time, -FARTHEST_NS, FARTHEST_NS);
    return true;
}

bool window_choose(Database *database, int64_t run, const char *since, const char *until, Window *window,
                   GError **error) {
    *window = (Window){.is_set = since || until, .since_ns = INT64_MIN, .until_ns = INT64_MAX};
    if (window->is_set &&
        database_integer(database, "SELECT imported_from IS NOT NULL FROM runs WHERE id = ?", SQL_INT(run)))
        return fail(error, "an imported run has only totals; drop --since and --until");
    int64_t started_at_ns =
        database_integer(database, "SELECT started_at_ns FROM run_records WHERE id = ?", SQL_INT(run));
    int64_t duration_ns = database_integer(database, "SELECT duration_ns FROM runs WHERE id = ?", SQL_INT(run));
    if ((since && !window_parse_time(since, started_at_ns, duration_ns, &window->since_ns, error)) ||
        (until && !window_parse_time(until, started_at_ns, duration_ns, &window->until_ns, error)))
        return false;
    return window->since_ns < window->until_ns || fail_usage(error, "--since must come before --until");
}

#define EXTENT_OF(view, condition) "SELECT min(start_ns), max(end_ns) FROM " view " WHERE " condition
#define OVERLAPPING "run_id = ?1 AND end_ns > ?3 AND start_ns < ?4"

static bool find_extent(Database *database, const char *sql, int64_t run, const Window *window, Window *extent) {
    sqlite3_stmt *query =
        database_query(database, sql, SQL_INT(run), SQL_NULL, SQL_INT(window->since_ns), SQL_INT(window->until_ns));
    *extent = (Window){0};
    while (database_next_row(database, query))
        *extent = (Window){sqlite3_column_type(query, 0) != SQLITE_NULL, sqlite3_column_int64(query, 0),
                           sqlite3_column_int64(query, 1)};
    return extent->is_set;
}

void window_fit(Database *database, int64_t run, bool of_stacks, Window *window) {
    static const char *const inside[] = {EXTENT_OF("function_intervals", IN_WINDOW),
                                         EXTENT_OF("stack_intervals", IN_WINDOW)};
    static const char *const around[] = {EXTENT_OF("function_intervals", OVERLAPPING),
                                         EXTENT_OF("stack_intervals", OVERLAPPING)};
    int64_t pruned_ns = database_integer(database, "SELECT pruned_until_ns FROM runs WHERE id = ?", SQL_INT(run));
    if (pruned_ns > MAX(window->since_ns, 0)) {
        g_autofree char *pruned = format_duration(pruned_ns);
        remark("the size cap has removed the intervals of the run's first %s", pruned);
    }
    Window extent;
    if (!find_extent(database, inside[of_stacks], run, window, &extent)) {
        if (!find_extent(database, around[of_stacks], run, window, &extent)) {
            remark("nothing is stored for that time window");
            return;
        }
        *window = extent;
    }
    g_autofree char *since = format_duration(extent.since_ns);
    g_autofree char *until = format_duration(extent.until_ns);
    remark("from %s to %s into the run, which are the nearest bounds of stored intervals", since, until);
}
