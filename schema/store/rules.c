#include "schema/store/rules.h"

#include "schema/names/pattern.h"

#include <string.h>

static void add_rule(Run *run, const char *action_name, const char *pattern) {
    for (WireRuleAction action = 0; action < WIRE_RULE_ACTIONS; action++)
        if (g_str_equal(action_name, wire_rule_names[action])) {
            RunRule rule = {.action = action, .pattern = run_text(run, pattern)};
            g_array_append_val(run->rules, rule);
            run->actions |= 1 << action;
            run->rules_have_changed = true;
        }
}

void rules_adopt(Run *run, const char *text) {
    g_auto(GStrv) lines = g_strsplit(run->rules->len ? "" : text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 2);
        if (g_strv_length(words) == 2)
            add_rule(run, words[0], words[1]);
    }
}

void rules_recall(Database *database, Run *run, int64_t run_id) {
    sqlite3_stmt *row = database_query(database, "SELECT action, pattern FROM rules WHERE run_id = ? ORDER BY position",
                                       SQL_INT(run_id));
    while (database_next_row(database, row))
        add_rule(run, (const char *)sqlite3_column_text(row, 0), (const char *)sqlite3_column_text(row, 1));
}

void rules_write(Database *database, const Run *run) {
    for (guint i = 0; run->rules_have_changed && i < run->rules->len; i++) {
        const RunRule *rule = &g_array_index(run->rules, RunRule, i);
        database_run(database,
                     "INSERT INTO rules (run_id, position, action, pattern, matched) VALUES (?, ?, ?, ?, ?)"
                     " ON CONFLICT DO UPDATE SET matched = matched OR excluded.matched",
                     SQL_INT(run->id), SQL_INT(i), SQL_TEXT(wire_rule_names[rule->action]), SQL_TEXT(rule->pattern),
                     SQL_INT(rule->has_matched));
    }
}

static bool is_a_name(const char *pattern, const RunFunction *function) {
    const char *colon = pattern_file_end(pattern), *name = colon ? colon + 1 : pattern;
    return g_str_equal(name, function->name) || (*name && !strpbrk(name, "*?["));
}

void rules_judge(Run *run, RunFunction *function) {
    for (guint i = 0; i < run->rules->len; i++) {
        RunRule *rule = &g_array_index(run->rules, RunRule, i);
        if (!pattern_matches(rule->pattern, function->name, function->defined_at.file))
            continue;
        function->actions |= 1 << rule->action;
        function->is_named |= is_a_name(rule->pattern, function);
        run->rules_have_changed |= !rule->has_matched;
        rule->has_matched = true;
    }
}

WireAdvice rules_advice(const Run *run, const RunFunction *function) {
    if (rules_hide(run, function, run->actions & 1 << WIRE_RULE_UNDER))
        return WIRE_SKIP;
    return function->actions & 1 << WIRE_RULE_KEEP_ALL ? WIRE_KEEP_ALL
           : function->is_named                        ? WIRE_KEEP_TIMED
                                                       : WIRE_RECORD;
}
