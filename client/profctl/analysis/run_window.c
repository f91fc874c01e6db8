#include "client/profctl/analysis/run_window.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/run_window.sql.h"
#include "client/profctl/analysis/sum/sum.h"
#include "schema/common/units.h"
#include "schema/store/id_ranges.h"

enum { MOST_HOLES_NAMED = 3, MOST_OTHERS_NAMED = 10 };
static const int64_t SHORTEST_HOLE_NS = 1000000000;

static const char *filled(const char *sql) { return sql_fill(sql, "chosen", sql_chosen, "in_window", sql_in_window); }

static SqlValue of_runs(const char *list) { return sql_named(":runs", SQL_TEXT(list)); }

static SqlValue since(Window window) { return sql_named(":since", SQL_INT(window.since_ns)); }

static SqlValue until(Window window) { return sql_named(":until", SQL_INT(window.until_ns)); }

static GArray *ids_from(Database *database, sqlite3_stmt *row) {
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    while (database_next_row(database, row))
        g_array_append_vals(ids, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
    return ids;
}

Window run_window_extent(Database *database, const GArray *runs) {
    g_autofree char *list = lookup_id_list(runs);
    Window extent = {0};
    for (sqlite3_stmt *row = database_query(database, filled(sql_extent), of_runs(list));
         database_next_row(database, row);)
        extent = (Window){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    return extent;
}

GArray *run_window_keep(Database *database, const GArray *runs, Window window) {
    g_autofree char *list = lookup_id_list(runs);
    return ids_from(
        database, database_query(database, filled(sql_chosen_in_window), of_runs(list), since(window), until(window)));
}

int64_t run_window_latest(Database *database, Window window) {
    return database_integer(database, filled(sql_latest_in_window), since(window), until(window));
}

void run_window_tell_others(Database *database, const GArray *runs, Window window) {
    g_autofree char *list = lookup_id_list(runs);
    sqlite3_stmt *row = database_query(database, filled(sql_others_in_window), of_runs(list), since(window),
                                       until(window), sql_named(":most", SQL_INT(MOST_OTHERS_NAMED)));
    while (database_next_row(database, row))
        if (sqlite3_column_int(row, 0))
            remark("also recorded in that time: %s%s; choose one with --run, or all with --sum",
                   (const char *)sqlite3_column_text(row, 1),
                   sqlite3_column_int(row, 0) > MOST_OTHERS_NAMED ? " and more" : "");
}

/* "run 3", or "web (runs 3-5)". */
static char *name_runs(Database *database, const GArray *runs) {
    g_autofree char *list = lookup_id_list(runs), *ranges = id_ranges(runs);
    const char *noun = runs->len > 1 ? "runs" : "run", *label = NULL;
    sqlite3_stmt *row = database_query(database, filled(sql_shared_label), of_runs(list));
    while (database_next_row(database, row))
        label = sql_lasting_text(row, 0);
    return label ? g_strdup_printf("%s (%s %s)", label, noun, ranges) : g_strdup_printf("%s %s", noun, ranges);
}

static void add_holes(Database *database, const GArray *runs, Window covered, GString *caveats) {
    g_autofree char *list = lookup_id_list(runs);
    sqlite3_stmt *row = database_query(database, filled(sql_holes), of_runs(list), since(covered), until(covered),
                                       sql_named(":shortest", SQL_INT(SHORTEST_HOLE_NS)));
    int count = 0;
    for (; database_next_row(database, row); count++)
        if (count < MOST_HOLES_NAMED)
            g_string_append_printf(caveats, "%s from %s", count ? "," : "; nothing was recorded",
                                   window_text((Window){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)}));
    if (count > MOST_HOLES_NAMED)
        g_string_append_printf(caveats, ", and %d more times", count - MOST_HOLES_NAMED);
}

static bool is_off(int64_t asked_ns, int64_t covered_ns, int64_t recorded_ns) {
    return covered_ns != asked_ns && covered_ns != recorded_ns;
}

static char *list_caveats(Database *database, const GArray *runs, Window asked, const Covered *covered) {
    GString *caveats = g_string_new(NULL);
    Window extent = run_window_extent(database, runs);
    if (!covered->runs)
        g_string_append_printf(caveats, "; nothing is stored for that time window; it was recorded from %s",
                               window_text(extent));
    else
        add_holes(database, runs, (Window){covered->since_ns, covered->until_ns}, caveats);
    if (covered->was_pruned)
        g_string_append(caveats, "; the size cap has removed some of that time");
    g_autofree char *longest = format_duration(covered->longest_interval_ns);
    if (covered->runs && (is_off(asked.since_ns, covered->since_ns, extent.since_ns) ||
                          is_off(asked.until_ns, covered->until_ns, extent.until_ns)))
        g_string_append_printf(caveats, "; rounded to stored intervals of up to %s", longest);
    return g_string_free(caveats, FALSE);
}

bool run_window_open(Database *database, const GArray *runs, Window window, GError **error) {
    g_autofree char *list = lookup_id_list(runs);
    if (database_integer(database, filled(sql_are_all_imported), of_runs(list)))
        return fail(error, "an imported run has only totals; drop --since and --until");
    Covered covered;
    if (!sum_window(database, runs, window.since_ns, window.until_ns, &covered, error))
        return false;
    Window held = {covered.since_ns, covered.until_ns};
    database_run(database, filled(sql_add_gaps_of_empty_runs), of_runs(list), since(window), until(window),
                 sql_named(":start", SQL_INT(held.since_ns)), sql_named(":sum_id", SQL_INT(RUN_SUM)),
                 sql_named(":is_empty", SQL_INT(!covered.runs)));
    g_autoptr(GArray) inside = ids_from(database, database_query(database, sql_summed_runs));
    g_autofree char *name = name_runs(database, covered.runs ? inside : runs);
    g_autofree char *caveats = list_caveats(database, runs, window, &covered);
    const char *label =
        covered.runs ? sql_format("%s from %s", name, window_text(held)) : sql_format("%s in that time", name);
    database_run(database, sql_set_label, sql_named(":label", SQL_TEXT(label)));
    database_run(database, sql_remember, of_runs(list), since(held), until(held),
                 sql_named(":recorded", SQL_INT(covered.recorded_ns)), sql_named(":caveats", SQL_TEXT(caveats)));
    return database_check(database, error);
}

static bool is_open(Database *database) { return database_integer(database, sql_is_open); }

RunWindow run_window_of(Database *database) {
    RunWindow window = {.is_open = is_open(database)};
    sqlite3_stmt *row = window.is_open ? database_query(database, sql_remembered_times) : NULL;
    while (database_next_row(database, row)) {
        window.covered = (Window){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
        window.recorded_ns = sqlite3_column_int64(row, 2);
    }
    return window;
}

GArray *run_window_runs(Database *database) {
    return ids_from(database, database_query(database, sql_remembered_runs));
}

void run_window_add_caveats(Database *database, GString *remarks) {
    if (!is_open(database))
        return;
    for (sqlite3_stmt *row = database_query(database, sql_remembered_caveats); database_next_row(database, row);)
        g_string_append(remarks, (const char *)sqlite3_column_text(row, 0));
}
