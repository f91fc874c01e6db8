#include "client/profctl/verbs/push/snapshots.h"

#include "client/profctl/analysis/clickhouse/later_columns.h"
#include "client/profctl/verbs/push/held_run.h"
#include "client/profctl/verbs/push/snapshots.sql.h"

void snapshots_prepare(Database *database) {
    held_run_prepare(database);
    database_run(database, sql_create_named);
}

static void add_names(Database *database, Cursor cursor, Outbox *outbox) {
    SqlValue functions = sql_named(":named", SQL_INT(cursor.named_functions));
    SqlValue stacks = sql_named(":named", SQL_INT(cursor.named_stacks));
    outbox_add(outbox, TO_FUNCTIONS, database, database_query(database, sql_function_names, functions));
    outbox_add(outbox, TO_STACKS, database, database_query(database, sql_stack_names, stacks));
    database_run(database, sql_fill(sql_mark_named, "table", "held_functions"), functions);
    database_run(database, sql_fill(sql_mark_named, "table", "held_stacks"), stacks);
}

static const char *filled(const char *sql, bool has_later_columns) {
    return sql_fill(sql, "identity", sql_identity, "known_stacks", sql_known_stacks, "later_figures",
                    has_later_columns ? sql_later_figures : "", "later_gaps", has_later_columns ? sql_later_gaps : "");
}

static void add_snapshot(Database *database, int64_t at_ns, bool is_now, Outbox *outbox) {
    bool has_later = later_columns_exist(database);
    SqlValue at = sql_named(":at", SQL_INT(at_ns)), now = sql_named(":is_now", SQL_INT(is_now));
    int64_t function_rows = outbox_add(outbox, TO_FUNCTION_TOTALS, database,
                                       database_query(database, filled(sql_function_totals, has_later), at, now));
    int64_t stack_rows = outbox_add(outbox, TO_STACK_TOTALS, database,
                                    database_query(database, filled(sql_stack_totals, has_later), at, now));
    if (is_now && later_columns_have_metrics(database))
        outbox_add(outbox, TO_METRIC_TOTALS, database,
                   database_query(database, filled(sql_metric_totals, has_later), at));
    outbox_add(outbox, TO_SNAPSHOTS, database,
               database_query(database, filled(sql_snapshot, has_later), at, now,
                              sql_named(":function_rows", SQL_INT(function_rows)),
                              sql_named(":stack_rows", SQL_INT(stack_rows)),
                              sql_named(":has_later_columns", SQL_INT(has_later))));
}

bool snapshots_send(Database *database, int64_t run, Cursor cursor, int64_t spacing_ns, Outbox *outbox, int64_t *count,
                    GError **error) {
    database_run(database, "BEGIN");
    held_run_take(database, run, cursor.at_ns, spacing_ns);
    add_names(database, cursor, outbox);
    if (!database_commit(database, error))
        return false;
    if (!held_run_exists(database))
        return database_check(database, error);
    int64_t at_ns = held_run_duration(database);
    for (bool is_now = true;; is_now = false) {
        add_snapshot(database, at_ns, is_now, outbox);
        ++*count;
        int64_t earlier_ns = held_run_time_before(database, at_ns);
        if (!database_check(database, error) ||
            !outbox_send(outbox, earlier_ns ? SEND_WITHIN_RUN : SEND_BETWEEN_RUNS, error))
            return false;
        if (!earlier_ns)
            return true;
        held_run_go_back(database, at_ns, earlier_ns);
        at_ns = earlier_ns;
    }
}
