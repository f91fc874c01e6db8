#include "client/profctl/analysis/run_window.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/sum/sum.h"
#include "schema/common/units.h"
#include "schema/store/id_ranges.h"

enum { MOST_HOLES_NAMED = 3 };
static const int64_t SHORTEST_HOLE_NS = 1000000000;

#define CHOSEN_RUNS " FROM main.run_records WHERE id IN (SELECT value FROM json_each('[' || ?1 || ']'))"

static GArray *ids_from(Database *database, sqlite3_stmt *row) {
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    while (database_next_row(database, row))
        g_array_append_vals(ids, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
    return ids;
}

Window run_window_extent(Database *database, const GArray *runs) {
    g_autofree char *list = lookup_id_list(runs);
    return (Window){database_integer(database, "SELECT min(started_at_ns)" CHOSEN_RUNS, SQL_TEXT(list)),
                    database_integer(database, "SELECT max(started_at_ns + duration_ns)" CHOSEN_RUNS, SQL_TEXT(list))};
}

GArray *run_window_keep(Database *database, const GArray *runs, Window window) {
    g_autofree char *list = lookup_id_list(runs);
    return ids_from(
        database, database_query(database, "SELECT id" CHOSEN_RUNS " AND " RUN_REACHES_INTO("?2", "?3") " ORDER BY id",
                                 SQL_TEXT(list), SQL_INT(window.since_ns), SQL_INT(window.until_ns)));
}

/* "run 3", or "web (runs 3-5)". */
static char *name_runs(Database *database, const GArray *runs) {
    g_autofree char *list = lookup_id_list(runs), *ranges = id_ranges(runs);
    const char *noun = runs->len > 1 ? "runs" : "run", *label = NULL;
    sqlite3_stmt *row = database_query(
        database, "SELECT iif(min(label) = max(label) AND count(label) = count(*), min(label), NULL)" CHOSEN_RUNS,
        SQL_TEXT(list));
    while (database_next_row(database, row))
        label = sql_lasting_text(row, 0);
    return label ? g_strdup_printf("%s (%s %s)", label, noun, ranges) : g_strdup_printf("%s %s", noun, ranges);
}

static void add_holes(Database *database, const GArray *runs, Window covered, GString *caveats) {
    g_autofree char *list = lookup_id_list(runs);
    sqlite3_stmt *row = database_query(
        database,
        "SELECT * FROM (SELECT max(started_at_ns + duration_ns) OVER (ORDER BY started_at_ns ROWS BETWEEN UNBOUNDED"
        " PRECEDING AND 1 PRECEDING) AS since, started_at_ns AS until" CHOSEN_RUNS ")"
        " WHERE until - since >= ?2 AND until > ?3 AND since < ?4 ORDER BY since",
        SQL_TEXT(list), SQL_INT(SHORTEST_HOLE_NS), SQL_INT(covered.since_ns), SQL_INT(covered.until_ns));
    int count = 0;
    for (; database_next_row(database, row); count++)
        if (count < MOST_HOLES_NAMED)
            g_string_append_printf(caveats, "%s from %s", count ? "," : "; nothing was recorded",
                                   window_text((Window){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)}));
    if (count > MOST_HOLES_NAMED)
        g_string_append_printf(caveats, ", and %d more times", count - MOST_HOLES_NAMED);
}

/* A watch marks the time in which profd was away with a run that has a gap and no intervals, which no sum takes. */
static void add_gaps_of_empty_runs(Database *database, const char *runs, Window asked, const Covered *covered) {
    database_run(
        database,
        "INSERT OR IGNORE INTO temp.run_gaps (run_id, missing, cause, start_ns, end_ns)"
        " SELECT ?5, missing, cause, max(started_at_ns + start_ns, ?2) - ?4, min(started_at_ns + end_ns, ?3) - ?4"
        " FROM main.run_gaps JOIN (SELECT id, started_at_ns" CHOSEN_RUNS ") ON id = run_id"
        " WHERE id NOT IN (SELECT old FROM same_run_records WHERE ?6)"
        " AND started_at_ns + end_ns > ?2 AND started_at_ns + start_ns < ?3",
        SQL_TEXT(runs), SQL_INT(asked.since_ns), SQL_INT(asked.until_ns), SQL_INT(covered->since_ns), SQL_INT(RUN_SUM),
        SQL_INT(covered->runs));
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
    if (database_integer(database, "SELECT min(imported_from IS NOT NULL)" CHOSEN_RUNS, SQL_TEXT(list)))
        return fail(error, "an imported run has only totals; drop --since and --until");
    Covered covered;
    if (!sum_window(database, runs, window.since_ns, window.until_ns, &covered, error))
        return false;
    add_gaps_of_empty_runs(database, list, window, &covered);
    g_autoptr(GArray) inside =
        ids_from(database, database_query(database, "SELECT old FROM same_run_records ORDER BY 1"));
    g_autofree char *name = name_runs(database, covered.runs ? inside : runs);
    g_autofree char *caveats = list_caveats(database, runs, window, &covered);
    database_run(database, "UPDATE temp.run_records SET label = ? || ?", SQL_TEXT(name),
                 SQL_TEXT(covered.runs
                              ? sql_format(" from %s", window_text((Window){covered.since_ns, covered.until_ns}))
                              : " in that time"));
    database_run_script(database, "CREATE TEMP TABLE run_window (runs, since_ns, until_ns, recorded_ns, caveats)");
    database_run(database,
                 "INSERT INTO run_window (runs, since_ns, until_ns, recorded_ns, caveats) VALUES (?, ?, ?, ?, ?)",
                 SQL_TEXT(list), SQL_INT(covered.since_ns), SQL_INT(covered.until_ns), SQL_INT(covered.recorded_ns),
                 SQL_TEXT(caveats));
    return database_check(database, error);
}

static bool is_open(Database *database) {
    return database_integer(database, "SELECT 1 FROM sqlite_temp_master WHERE name = 'run_window'");
}

RunWindow run_window_of(Database *database) {
    if (!is_open(database))
        return (RunWindow){0};
    return (RunWindow){.is_open = true,
                       .covered = {database_integer(database, "SELECT since_ns FROM run_window"),
                                   database_integer(database, "SELECT until_ns FROM run_window")},
                       .recorded_ns = database_integer(database, "SELECT recorded_ns FROM run_window")};
}

GArray *run_window_runs(Database *database) {
    return ids_from(database, database_query(database, "SELECT value FROM run_window, json_each('[' || runs || ']')"));
}

void run_window_add_caveats(Database *database, GString *remarks) {
    if (!is_open(database))
        return;
    for (sqlite3_stmt *row = database_query(database, "SELECT caveats FROM run_window");
         database_next_row(database, row);)
        g_string_append(remarks, (const char *)sqlite3_column_text(row, 0));
}
