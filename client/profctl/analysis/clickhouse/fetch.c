#include "client/profctl/analysis/clickhouse/fetch.h"

#include "client/profctl/analysis/clickhouse/later_columns.h"
#include "client/profctl/analysis/clickhouse/rows.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/sum/sum.h"
#include "schema/clickhouse/tables.h"
#include "schema/common/units.h"

enum { MOST_ROWS_APART = 3000000 };

typedef struct {
    const char *noun;
    const char *own_sources, *own_sums, *own_columns; /* the figures that only it has: as stored, added up, and here */
    const char *names, *name_columns;                 /* on the server, and here */
    const char *script;                               /* which makes the database's rows of those */
} Subject;

/* A figure is known only if it is in every snapshot. */
#define GAIN(column) "if(count(" column ") = count(), sum(sign * " column "), NULL)"
#define TIME_GAINS GAIN("total_ns") ", " GAIN("self_ns") ", " GAIN("wait_total_ns") ", " GAIN("wait_self_ns")
#define GAINS GAIN("calls") ", " TIME_GAINS ", " GAIN("preempted_total_ns") ", " GAIN("preempted_self_ns")
#define UNKNOWN(column) "CAST(NULL AS Nullable(Int64)) AS " column
/* A window has none, and a run in which the function did nothing needs none. */
#define LONGEST_CALL                                                                                      \
    "if(min(sign) > 0 AND max(max_ns IS NULL AND (ifNull(calls, 0) > 0 OR ifNull(total_ns, 0) > 0)) = 0," \
    " max(max_ns), NULL)"
#define STORED_COLUMNS "sampled, " FIGURES ", estimated, self_estimated"
#define STORED_VALUES                                                                                                \
    "t.calls IS NULL, max(coalesce(t.calls, 0), 0), max(t.total_ns, 0), max(t.self_ns, 0), max(t.wait_total_ns, 0)," \
    " max(t.wait_self_ns, 0), t.preempted_total_ns, t.preempted_self_ns, t.estimated, t.self_estimated"

static const Subject functions = {
    "function",
    "line, max_ns, source_self_ns",
    "min(line), " LONGEST_CALL ", " GAIN("source_self_ns"),
    "line INT, max_ns INT, source_self_ns INT",
    "function, symbol, module, file",
    "function, symbol, module, file",
    "INSERT INTO modules (run_id, build_id, name) SELECT DISTINCT run_id, module, module"
    " FROM function_totals JOIN function_names USING (key) WHERE module IS NOT NULL;"
    "INSERT INTO functions (id, run_id, module_id, name, symbol, file, line, max_ns, inline_shift_ns, " STORED_COLUMNS
    ") SELECT t.rowid, t.run_id, coalesce(m.id, 0), function, symbol, file, line, max_ns, source_self_ns - self_ns,"
    " " STORED_VALUES " FROM function_totals AS t JOIN function_names USING (key)"
    " LEFT JOIN modules AS m ON m.run_id = t.run_id AND m.build_id = module",
};

/* A parent's id must be lower than its children's. */
static const Subject stacks = {
    "stack",
    "preempted_ns",
    GAIN("preempted_ns"),
    "preempted_ns INT",
    "parent_id, function_id, depth",
    "parent_key INT, function_key INT, depth INT",
    "CREATE INDEX temp.function_totals_by_key ON function_totals (run_id, key);"
    "CREATE TEMP TABLE ordered AS SELECT * FROM stack_totals JOIN stack_names USING (key) ORDER BY run_id, depth, key;"
    "CREATE INDEX temp.ordered_by_key ON ordered (run_id, key);"
    "INSERT INTO stacks (id, run_id, parent_id, function_id, " STORED_COLUMNS ") SELECT t.rowid, t.run_id,"
    " coalesce((SELECT rowid FROM ordered WHERE run_id = t.run_id AND key = t.parent_key), 0),"
    " (SELECT rowid FROM function_totals WHERE run_id = t.run_id AND key = t.function_key), " STORED_VALUES
    " FROM ordered AS t;"
    "INSERT INTO waits (id, run_id, stack_id, state, lock_id, holder_stack_id, holder_state,"
    " waits, wait_ns, max_ns)"
    " SELECT rowid, run_id, rowid, 'preempted', 0, 0, '', NULL, preempted_ns, NULL FROM ordered"
    " WHERE preempted_ns > 0",
};

static bool fail_for_lost_rows(const Server *server, GError **error) {
    return fail(error,
                "%s lacks some rows of its snapshots, as after a power cut or on a replica that lags; ask again, or "
                "send them with 'profctl push --again'",
                server_url(server));
}

static bool fetch_totals(Server *server, Database *database, const Subject *subject, bool is_summed, GError **error) {
    const char *noun = subject->noun;
    int64_t expected = database_integer(database, sql_format("SELECT sum(%s_rows) FROM bounds", noun));
    if (!is_summed && expected > MOST_ROWS_APART)
        return fail(error, "these runs have %ld rows of %ss, and at most %d can be compared; narrow them with --tag",
                    expected, noun, MOST_ROWS_APART);
    g_autoptr(GString) all = rows_as_text(database, "SELECT printf('%010d', minute), run, at_ns, edition FROM bounds");
    g_autoptr(GString) later = rows_as_text(database, "SELECT run, at_ns FROM bounds WHERE sign = 1");
    const SentTable sent[] = {{"bounds", "minute DateTime, run UUID, at_ns Int64, edition Int64", all},
                              {"ends", "run UUID, at_ns Int64", later},
                              {0}};
    const char *sql = sql_format(
        "SELECT %3$s, %1$s_id, count(), abs(sum(sign * toFloat64(ifNull(total_ns, 0)))) > 9e18, " GAINS ","
        " max(estimated), max(self_estimated), %2$s"
        " FROM (SELECT run, at_ns, %1$s_id, if((run, at_ns) IN ends, 1, -1) AS sign, " FIRST_FIGURES ", %6$s,"
        "  estimated, self_estimated, %5$s"
        "  FROM profd_%1$s_totals WHERE (minute, run, at_ns, edition) IN bounds LIMIT 1 BY run, at_ns, %1$s_id)"
        " GROUP BY %4$s%1$s_id",
        noun, subject->own_sums, is_summed ? "-1" : "run", is_summed ? "" : "run, ", subject->own_sources,
        later_columns_exist(database) ? LATER_FIGURES
                                      : UNKNOWN("preempted_total_ns") ", " UNKNOWN("preempted_self_ns"));
    const char *columns =
        sql_format("run_id INT, key INT, rows INT, overflows INT, calls INT, total_ns INT, self_ns INT,"
                   " wait_total_ns INT, wait_self_ns INT, preempted_total_ns INT, preempted_self_ns INT,"
                   " estimated INT, self_estimated INT, %s",
                   subject->own_columns);
    if (!rows_fetch(server, sql, sent, database, sql_format("%s_totals", noun), columns, error))
        return false;
    if (!is_summed)
        database_run(database,
                     sql_format("UPDATE %s_totals SET run_id = (SELECT id FROM bounds WHERE run = +run_id)", noun));
    if (database_integer(database, sql_format("SELECT max(overflows) FROM %s_totals", noun)))
        return fail(error, "these runs add up to more than 285 years; narrow them with --tag, --since or --until");
    return database_integer(database, sql_format("SELECT sum(rows) FROM %s_totals", noun)) == expected ||
           (database_check(database, error) && fail_for_lost_rows(server, error));
}

static bool fetch_names(Server *server, Database *database, const Subject *subject, GError **error) {
    const char *noun = subject->noun;
    g_autoptr(GString) keys = rows_as_text(database, sql_format("SELECT DISTINCT key FROM %s_totals", noun));
    const char *sql = sql_format("SELECT %1$s_id, %2$s FROM profd_%1$ss WHERE %1$s_id IN wanted LIMIT 1 BY %1$s_id",
                                 noun, subject->names);
    if (!rows_fetch(server, sql, (SentTable[]){{"wanted", "id Int64", keys}, {0}}, database,
                    sql_format("%s_names", noun), sql_format("key INTEGER PRIMARY KEY, %s", subject->name_columns),
                    error))
        return false;
    return !database_integer(
               database,
               sql_format("SELECT 1 FROM %1$s_totals WHERE key NOT IN (SELECT key FROM %1$s_names) LIMIT 1", noun)) ||
           fail_for_lost_rows(server, error);
}

static bool fetch_subject(Server *server, Database *database, const Subject *subject, bool is_summed, GError **error) {
    if (!fetch_totals(server, database, subject, is_summed, error) || !fetch_names(server, database, subject, error))
        return false;
    database_run_script(database, subject->script);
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
    int64_t runs = database_integer(database, "SELECT count(*) FROM runs");
    int64_t hosts = database_integer(database, "SELECT count(DISTINCT host) FROM runs");
    return sql_format("%ld run%s on %ld host%s", runs, plural(runs), hosts, plural(hosts));
}

/* A sum sees this by itself only in runs that it has apart. */
static void remark_on_runs_without_calls(Database *database) {
    int64_t lacking = database_integer(database, "SELECT sum(NOT has_calls) FROM bounds WHERE sign = 1"
                                                 " GROUP BY sign HAVING max(has_calls + 0)");
    if (lacking)
        remark("%ld of the runs %s no counts of calls, so those are of the others alone", lacking,
               lacking == 1 ? "has" : "have");
}

bool fetch_sum(Server *server, Database *database, Detail detail, bool also_apart, GError **error) {
    const char *name = fetch_describe_runs(database);
    g_autoptr(GArray) ids = run_choice_list(&(RunChoice){.sum = true}, database, error);
    if (!ids || (also_apart && !fetch(server, database, detail, false, error)) || !sum_runs(database, ids, error))
        return false;
    database_run(database, "UPDATE temp.run_records SET label = iif(?1 > 1, 'the sum of ' || ?2, ?2)",
                 SQL_INT(ids->len), SQL_TEXT(name));
    if (also_apart)
        return true;
    remark_on_runs_without_calls(database);
    return fetch(server, database, detail, true, error);
}
