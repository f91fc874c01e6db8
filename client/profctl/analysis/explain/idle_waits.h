/* Applies the rule for idle time, in idle/rule.h, to the waits that hooks measured. */
#pragma once

#include "client/profctl/analysis/explain/program.h"

/* Marks the idle time in the program's tree and waits. A run without samples first gets its tree's waiting from those.
 */
void idle_waits_mark(Program *program);

/* Of the time for which threads were blocked in and beneath it. */
static inline bool stack_is_mostly_idle(const TreeStack *stack) {
    return 2 * stack->total.idle > tree_blocked(stack->total);
}

/* Whether one of those waits was idle. `stack` is where a kept call has it, which its samples may have narrowed down.
 */
bool wait_is_idle_in(const Wait *wait, const TreeStack *stack);
