/* Stacks: finds or adds a run's stacks, and cuts repeats out of them so that recursion of any depth needs few.
 *
 * A call of f goes back to an earlier place of f in its stack, unless a function has appeared for the first time since
 * that place. So main;a;b;a;b;a;c becomes main;a;b;a;c, and main;call;script;call;work stays. No cut removes a function
 * or joins two that did not call each other. The shim follows the same rule in client/shim/probes/timed/tree.c. */
#pragma once

#include "schema/model/run.h"

/* The stack that a call of `function` from `caller` is counted in: a child of `caller`, or `caller` or an ancestor.
 * A NULL `caller` is the root. With both NULL it is [truncated]. */
RunStack *run_stack(Run *run, RunStack *caller, RunFunction *function);
/* The same for a chain of calls, outermost first. It adds no stack that a cut then leaves again. */
RunStack *run_stack_of_chain(Run *run, RunStack *caller, RunFunction *const *functions, size_t count);
/* The same, but a new stack `has_only_metrics` until one of those two finds it. */
RunStack *run_stack_for_metrics(Run *run, RunStack *caller, RunFunction *const *functions, size_t count);

/* Whether a call from `caller` of the function at `place`, which is `caller` or an ancestor, goes back to there. */
bool run_stack_goes_back(const RunStack *caller, const RunStack *place);

/* Time that `from` and its callers have in their totals was spent in `to`, and so leaves the stacks that do not lead
 * there and joins those that do. `from` may be NULL. */
void run_move_total(Run *run, RunThread *thread, RunStack *from, RunStack *to, Totals totals);

/* Sets `lacks_calls` wherever a call without a stack may have been, and marks those stacks as changed. */
void run_find_stacks_that_lack_calls(Run *run);
