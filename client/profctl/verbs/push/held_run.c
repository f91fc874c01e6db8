#include "client/profctl/verbs/push/held_run.h"

#include "client/profctl/analysis/clickhouse/rows.h"
#include "client/profctl/verbs/push/held_run.sql.h"
#include "client/profctl/verbs/push/progress.sql.h"
#include "schema/store/sharing.h"

static const char *const nouns[] = {"function", "stack"};

/* Never 0, which stands for none. */
static void hash_values(sqlite3_context *context, int count, sqlite3_value **values) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (int i = 0; i < count; i++) {
        const guchar *text = sqlite3_value_text(values[i]);
        g_checksum_update(checksum, text ? text : (const guchar *)"", sqlite3_value_bytes(values[i]) + 1);
    }
    int64_t digest[4];
    g_checksum_get_digest(checksum, (guint8 *)digest, &(gsize){sizeof digest});
    sqlite3_result_int64(context, digest[0] ? digest[0] : 1);
}

static void quote_for_array(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    GString *text = g_string_new("'");
    rows_append_escaped(text, (const char *)sqlite3_value_text(values[0]));
    sqlite3_result_text(context, g_string_free(g_string_append_c(text, '\''), FALSE), -1, g_free);
}

static const char *filled(const char *sql) {
    return sql_fill(sql, "figures", sql_figures, "as_stored", sql_as_stored, "known_figures", sql_known_figures,
                    "progress", sql_progress, "command", SHARED_COMMAND);
}

void held_run_prepare(Database *database) {
    database_add_function(database, "hash", hash_values);
    database_add_function(database, "quote_for_array", quote_for_array);
    database_run_script(database, filled(sql_create_tables));
}

void held_run_take(Database *database, int64_t run, int64_t after_ns, int64_t spacing_ns) {
    static const char *const statements[] = {sql_hold_record,    sql_hold_functions, sql_hold_stacks,
                                             sql_hold_preempted, sql_hold_metrics,   sql_hold_times};
    SqlValue of_run = sql_named(":run", SQL_INT(run)), after = sql_named(":after", SQL_INT(after_ns));
    database_run_script(database, sql_empty_tables);
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        database_run(database, filled(statements[i]), of_run, after, sql_named(":spacing", SQL_INT(spacing_ns)));
    for (size_t i = 0; i < G_N_ELEMENTS(nouns); i++)
        database_run(database, sql_fill(filled(sql_hold_deltas), "noun", nouns[i]), of_run, after);
}

bool held_run_exists(Database *database) { return database_integer(database, sql_is_held); }

int64_t held_run_duration(Database *database) { return database_integer(database, sql_held_duration); }

int64_t held_run_time_before(Database *database, int64_t at_ns) {
    return database_integer(database, sql_time_before, sql_named(":at", SQL_INT(at_ns)));
}

void held_run_go_back(Database *database, int64_t from_ns, int64_t to_ns) {
    for (size_t i = 0; i < G_N_ELEMENTS(nouns); i++)
        database_run(database, sql_fill(sql_go_back, "noun", nouns[i]), sql_named(":from", SQL_INT(from_ns)),
                     sql_named(":to", SQL_INT(to_ns)));
}
