#include "client/profctl/verbs/push/round.h"

#include "client/profctl/analysis/clickhouse/later_columns.h"
#include "client/profctl/analysis/clickhouse/rows.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/verbs/push/progress.sql.h"
#include "client/profctl/verbs/push/round.sql.h"
#include "client/profctl/verbs/push/snapshots.h"
#include "schema/clickhouse/tables.h"
#include "schema/store/sharing.h"

static bool create_tables(Server *server, GError **error) {
    g_autoptr(GRegex) comment = g_regex_new("--.*", 0, 0, NULL);
    g_autofree char *script = g_regex_replace_literal(comment, clickhouse_tables[0], -1, 0, "", 0, NULL);
    g_auto(GStrv) statements = g_strsplit(g_strstrip(script), ";", 0);
    for (char **statement = statements; *statement && **statement; statement++) {
        g_autoptr(GString) reply = server_ask(server, *statement, NULL, error);
        if (!reply)
            return false;
    }
    return true;
}

static bool fetch_cursors(Database *database, Server *server, GError **error) {
    g_autoptr(GString) runs = rows_as_text(database, sql_runs_to_send);
    return rows_fetch(server, sql_server_cursors, (SentTable[]){{"held", "run UUID", runs}, {0}}, database, "cursors",
                      sql_cursors_columns, error);
}

static bool fetch_cursors_or_begin(Database *database, Server *server, GError **error) {
    if (fetch_cursors(database, server, error))
        return true;
    if (server_last_trouble(server) != TROUBLE_NO_TABLE)
        return false;
    g_clear_error(error);
    return create_tables(server, error) && fetch_cursors(database, server, error);
}

typedef struct {
    int64_t run;
    Cursor cursor;
} Due;

/* `runs` are ids with commas between, or NULL for all. */
static GArray *find_due(Database *database, const char *runs) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Due));
    sqlite3_stmt *row =
        database_query(database, sql_fill(sql_due_runs, "progress", sql_progress), sql_named(":runs", SQL_TEXT(runs)));
    while (database_next_row(database, row)) {
        Due due = {sqlite3_column_int64(row, 0),
                   {sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)}};
        g_array_append_val(all, due);
    }
    return all;
}

bool round_push(Database *database, Server *server, RoundPlan plan, RoundReport *report, GError **error) {
    g_autoptr(GArray) chosen = plan.choice ? run_choice_list(plan.choice, database, error) : NULL;
    if (plan.choice && !chosen)
        return false;
    g_autofree char *runs = chosen ? lookup_id_list(chosen) : NULL;
    sharing_choose(database, plan.with_arguments);
    snapshots_prepare(database);
    if (!fetch_cursors_or_begin(database, server, error))
        return false;
    if (plan.ignores_cursors)
        database_run(database, sql_forget_cursors);
    g_autoptr(GArray) all = find_due(database, runs);
    *report = (RoundReport){.runs = all->len,
                            .has_window = plan.choice && run_choice_has_window(plan.choice),
                            .imported_runs = database_integer(database, sql_count_imports)};
    if (all->len && !later_columns_look_for(server, database, error))
        return false;
    report->has_old_tables = all->len && !(later_columns_exist(database) && later_columns_have_metrics(database));
    g_autoptr(Outbox) outbox = outbox_new(server);
    for (guint i = 0; i < all->len; i++) {
        const Due *due = &g_array_index(all, Due, i);
        if (!snapshots_send(database, due->run, due->cursor, plan.spacing_ns, outbox, &report->snapshots, error))
            return false;
    }
    bool is_sent = database_check(database, error) && outbox_send(outbox, SEND_AT_END, error);
    report->rows = outbox_rows_sent(outbox);
    return is_sent;
}
