/* Rules: the filters that a run is recorded with. They judge each function when the run first meets it. */
#pragma once

#include "schema/model/run.h"

/* `text` has a line for each rule: its action, a space and its pattern. A run that has rules already keeps them. */
void rules_adopt(Run *run, const char *text);
void rules_add(Run *run, const char *action_name, const char *pattern);

void rules_judge(Run *run, RunFunction *function);

static inline bool rules_choose_under(const RunFunction *function) { return function->actions & 1 << WIRE_RULE_UNDER; }

/* `is_under` says that it, or one of its callers, is chosen with all that it calls. */
static inline bool rules_hide(const Run *run, const RunFunction *function, bool is_under) {
    bool is_selective = run->rules.actions & (1 << WIRE_RULE_ONLY | 1 << WIRE_RULE_UNDER);
    return function->actions & 1 << WIRE_RULE_SKIP ||
           (is_selective && !is_under && !(function->actions & 1 << WIRE_RULE_ONLY));
}

WireAdvice rules_advice(const Run *run, const RunFunction *function);
