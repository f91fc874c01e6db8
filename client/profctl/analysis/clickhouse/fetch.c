#include "client/profctl/analysis/clickhouse/fetch.h"

#include "client/profctl/analysis/clickhouse/fetch.sql.h"
#include "client/profctl/analysis/clickhouse/later_columns.h"
#include "client/profctl/analysis/clickhouse/rows.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/sum/sum.h"
#include "schema/common/units.h"

enum { MOST_ROWS_APART = 3000000 };

typedef struct {
    const char *noun;
    const char *own_sources, *own_sums, *own_columns; /* the figures that only it has: as stored, added up, and here */
    const char *names, *name_columns;                 /* on the server, and here */
    const char *script;                               /* which makes the database's rows of those */
} Subject;

static const Subject functions = {
    .noun = "function",
    .own_sources = "line, max_ns, source_self_ns",
    .own_sums = sql_server_function_sums,
    .own_columns = "line INT, max_ns INT, source_self_ns INT",
    .names = "function, symbol, module, file",
    .name_columns = "key INTEGER PRIMARY KEY, function, symbol, module, file",
    .script = sql_store_functions,
};

static const Subject stacks = {
    .noun = "stack",
    .own_sources = "preempted_ns",
    .own_sums = sql_server_stack_sums,
    .own_columns = "preempted_ns INT",
    .names = "parent_id, function_id, depth",
    .name_columns = "key INTEGER PRIMARY KEY, parent_key INT, function_key INT, depth INT",
    .script = sql_store_stacks,
};

static const char *about(const Subject *subject, const char *sql) {
    return sql_fill(sql, "noun", subject->noun, "own_sources", subject->own_sources, "own_sums", subject->own_sums,
                    "own_columns", subject->own_columns, "names", subject->names);
}

static bool fail_for_lost_rows(const Server *server, GError **error) {
    return fail(error,
                "%s lacks some rows of its snapshots, as after a power cut or on a replica that lags; ask again, or "
                "send them with 'profctl push --again'",
                server_url(server));
}

static bool fetch_totals(Server *server, Database *database, const Subject *subject, bool is_summed, GError **error) {
    const char *noun = subject->noun;
    int64_t expected = database_integer(database, about(subject, sql_expected_rows));
    if (!is_summed && expected > MOST_ROWS_APART)
        return fail(error, "these runs have %ld rows of %ss, and at most %d can be compared; narrow them with --tag",
                    expected, noun, MOST_ROWS_APART);
    g_autoptr(GString) all = rows_as_text(database, sql_bounds_to_send);
    g_autoptr(GString) later = rows_as_text(database, sql_ends_to_send);
    const SentTable sent[] = {{"bounds", "minute DateTime, run UUID, at_ns Int64, edition Int64", all},
                              {"ends", "run UUID, at_ns Int64", later},
                              {0}};
    const char *sql = sql_fill(about(subject, sql_server_totals), "run", is_summed ? "-1" : "run", "keys",
                               sql_format("%s%s_id", is_summed ? "" : "run, ", noun), "preempted",
                               later_columns_exist(database) ? sql_server_preempted : sql_server_preempted_unknown);
    if (!rows_fetch(server, sql, sent, database, sql_format("%s_totals", noun), about(subject, sql_totals_columns),
                    error))
        return false;
    if (!is_summed)
        database_run(database, about(subject, sql_number_runs));
    if (database_integer(database, about(subject, sql_has_overflow)))
        return fail(error, "these runs add up to more than 285 years; narrow them with --tag, --since or --until");
    return database_integer(database, about(subject, sql_fetched_rows)) == expected ||
           (database_check(database, error) && fail_for_lost_rows(server, error));
}

static bool fetch_names(Server *server, Database *database, const Subject *subject, GError **error) {
    g_autoptr(GString) keys = rows_as_text(database, about(subject, sql_keys_to_send));
    if (!rows_fetch(server, about(subject, sql_server_names), (SentTable[]){{"wanted", "id Int64", keys}, {0}},
                    database, sql_format("%s_names", subject->noun), subject->name_columns, error))
        return false;
    return !database_integer(database, about(subject, sql_lacks_names)) || fail_for_lost_rows(server, error);
}

static bool fetch_subject(Server *server, Database *database, const Subject *subject, bool is_summed, GError **error) {
    if (!fetch_totals(server, database, subject, is_summed, error) || !fetch_names(server, database, subject, error))
        return false;
    database_run_script(
        database, sql_fill(subject->script, "stored_columns", sql_stored_columns, "stored_values", sql_stored_values));
    return database_check(database, error);
}

static bool fetch(Server *server, Database *database, Detail detail, bool is_summed, GError **error) {
    return fetch_subject(server, database, &functions, is_summed, error) &&
           (detail == DETAIL_FUNCTIONS || fetch_subject(server, database, &stacks, is_summed, error));
}

bool fetch_each_run(Server *server, Database *database, Detail detail, GError **error) {
    return fetch(server, database, detail, false, error);
}

const char *fetch_describe_runs(Database *database) {
    int64_t runs = database_integer(database, sql_count_runs);
    int64_t hosts = database_integer(database, sql_count_hosts);
    return sql_format("%ld run%s on %ld host%s", runs, plural(runs), hosts, plural(hosts));
}

/* A sum sees this by itself only in runs that it has apart. */
static void remark_on_runs_without_calls(Database *database) {
    int64_t lacking = database_integer(database, sql_count_runs_without_calls);
    if (lacking)
        remark("%ld of the runs %s no counts of calls, so those are of the others alone", lacking,
               lacking == 1 ? "has" : "have");
}

bool fetch_sum(Server *server, Database *database, Detail detail, bool also_apart, GError **error) {
    const char *name = fetch_describe_runs(database);
    g_autoptr(GArray) ids = run_choice_list(&(RunChoice){.sum = true}, database, error);
    if (!ids || (also_apart && !fetch(server, database, detail, false, error)) || !sum_runs(database, ids, error))
        return false;
    database_run(database, sql_label_sum, sql_named(":run_count", SQL_INT(ids->len)),
                 sql_named(":name", SQL_TEXT(name)));
    if (also_apart)
        return true;
    remark_on_runs_without_calls(database);
    return fetch(server, database, detail, true, error);
}
