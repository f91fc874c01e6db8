/* The filters of `profctl record` travel as lines of text: an action's name, a space and a pattern. */
#pragma once

typedef enum { WIRE_RULE_ONLY, WIRE_RULE_UNDER, WIRE_RULE_SKIP, WIRE_RULE_KEEP_ALL, WIRE_RULE_ACTIONS } WireRuleAction;

static const char *const wire_rule_names[WIRE_RULE_ACTIONS] = {"only", "under", "skip", "keep-all"};

enum { WIRE_RULES_SIZE = 16384 };
