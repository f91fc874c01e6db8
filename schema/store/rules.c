#include "schema/model/rules.h"
#include "schema/store/parts.h"

void rules_recall(Database *database, Run *run, int64_t run_id) {
    sqlite3_stmt *row = database_query(database, "SELECT action, pattern FROM rules WHERE run_id = ? ORDER BY position",
                                       SQL_INT(run_id));
    while (database_next_row(database, row))
        rules_add(run, (const char *)sqlite3_column_text(row, 0), (const char *)sqlite3_column_text(row, 1));
}

void rules_write(Database *database, const Run *run) {
    for (guint i = 0; run->rules.have_changed && i < run->rules.list->len; i++) {
        const RunRule *rule = &g_array_index(run->rules.list, RunRule, i);
        database_run(database,
                     "INSERT INTO rules (run_id, position, action, pattern, matched) VALUES (?, ?, ?, ?, ?)"
                     " ON CONFLICT DO UPDATE SET matched = matched OR excluded.matched",
                     SQL_INT(run->id), SQL_INT(i), SQL_TEXT(wire_rule_names[rule->action]), SQL_TEXT(rule->pattern),
                     SQL_INT(rule->has_matched));
    }
}
