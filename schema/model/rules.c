#include "schema/model/rules.h"

#include "schema/common/pattern.h"

void rules_add(Run *run, const char *action_name, const char *pattern) {
    for (WireRuleAction action = 0; action < WIRE_RULE_ACTIONS; action++)
        if (g_str_equal(action_name, wire_rule_names[action])) {
            RunRule rule = {.action = action, .pattern = run_text(run, pattern)};
            g_array_append_val(run->rules.list, rule);
            run->rules.actions |= 1 << action;
            run->rules.have_changed = true;
        }
}

void rules_adopt(Run *run, const char *text) {
    g_auto(GStrv) lines = g_strsplit(run->rules.list->len ? "" : text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 2);
        if (g_strv_length(words) == 2)
            rules_add(run, words[0], words[1]);
    }
}

static bool is_a_name(const char *pattern, const RunFunction *function) {
    const char *colon = pattern_file_end(pattern), *name = colon ? colon + 1 : pattern;
    return g_str_equal(name, function->name) || (*name && !strpbrk(name, "*?["));
}

void rules_judge(Run *run, RunFunction *function) {
    for (guint i = 0; i < run->rules.list->len; i++) {
        RunRule *rule = &g_array_index(run->rules.list, RunRule, i);
        if (!pattern_fit_in_module(rule->pattern, function->name, function->defined_at.file,
                                   function->module ? function->module->name : NULL))
            continue;
        function->actions |= 1 << rule->action;
        function->is_named |= is_a_name(rule->pattern, function);
        run->rules.have_changed |= !rule->has_matched;
        rule->has_matched = true;
    }
}

WireAdvice rules_advice(const Run *run, const RunFunction *function) {
    if (rules_hide(run, function, run->rules.actions & 1 << WIRE_RULE_UNDER))
        return WIRE_SKIP;
    return function->actions & 1 << WIRE_RULE_KEEP_ALL ? WIRE_KEEP_ALL
           : function->is_named                        ? WIRE_KEEP_TIMED
                                                       : WIRE_RECORD;
}
