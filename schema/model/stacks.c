#include "schema/model/stacks.h"

bool run_stack_goes_back(const RunStack *caller, const RunStack *place) {
    while (caller != place && caller->is_repeat)
        caller = caller->parent;
    return caller == place;
}

/* If the run has no stack for the call yet, describes one in `draft` and returns that. */
static RunStack *find_or_draft(Run *run, RunStack *caller, RunFunction *function, RunStack *draft) {
    *draft = (RunStack){.parent = caller, .function = function};
    RunStack *known = g_hash_table_lookup(run->stacks, draft);
    if (known)
        return known;
    RunStack *place = caller;
    while (place && place->function != function)
        place = place->parent;
    draft->is_repeat = place != NULL;
    return place && run_stack_goes_back(caller, place) ? place : draft;
}

static RunStack *add(Run *run, RunStack draft) {
    if (draft.function && g_hash_table_size(run->stacks) >= RUN_MOST_STACKS) {
        RunStack *truncated = run_find_or_add_stack(run, (RunStack){.has_only_metrics = true});
        draft = (RunStack){.parent = truncated, .function = draft.function};
    }
    if (draft.parent && draft.function && draft.function->is_region)
        draft.parent->has_regions = true;
    draft.has_only_metrics = true; /* until use_for_time() */
    return run_find_or_add_stack(run, draft);
}

static RunStack *use_for_time(Run *run, RunStack *stack) {
    for (RunStack *step = stack; step && step->has_only_metrics; step = step->parent) {
        step->has_only_metrics = false;
        run_mark_changed(run->changed.stacks, &step->row);
    }
    return stack;
}

RunStack *run_stack(Run *run, RunStack *caller, RunFunction *function) {
    RunStack draft, *stack = find_or_draft(run, caller, function, &draft);
    return use_for_time(run, stack == &draft ? add(run, draft) : stack);
}

static RunStack *follow_chain(Run *run, RunStack *caller, RunFunction *const *functions, size_t count) {
    g_autofree RunStack *drafts = g_new(RunStack, count); /* the first `drafted` continue `caller` */
    size_t drafted = 0;
    for (size_t i = 0; i < count; i++) {
        RunStack *stack = find_or_draft(run, drafted ? &drafts[drafted - 1] : caller, functions[i], &drafts[drafted]);
        size_t index = ((uintptr_t)stack - (uintptr_t)drafts) / sizeof *drafts;
        drafted = index < count ? index + 1 : 0;
        if (!drafted)
            caller = stack;
    }
    for (size_t i = 0; i < drafted; i++) {
        drafts[i].parent = caller;
        caller = add(run, drafts[i]);
    }
    return caller;
}

RunStack *run_stack_of_chain(Run *run, RunStack *caller, RunFunction *const *functions, size_t count) {
    return use_for_time(run, follow_chain(run, caller, functions, count));
}

RunStack *run_stack_for_metrics(Run *run, RunStack *caller, RunFunction *const *functions, size_t count) {
    return follow_chain(run, caller, functions, count);
}

static size_t depth_of(const RunStack *stack) {
    size_t depth = 0;
    for (; stack; stack = stack->parent)
        depth++;
    return depth;
}

static RunStack *common_caller(RunStack *one, RunStack *other) {
    if (one == other || other->parent == one)
        return one;
    for (size_t depth = depth_of(one), other_depth = depth_of(other); one && other && one != other;)
        if (depth > other_depth)
            one = one->parent, depth--;
        else
            other = other->parent, other_depth--;
    return one == other ? one : NULL;
}

void run_move_total(Run *run, RunThread *thread, RunStack *from, RunStack *to, Totals totals) {
    RunStack *common = common_caller(from, to);
    /* Where a full run has put it beneath [truncated], its callers keep the time. */
    bool has_lost_callers = from && !common;
    for (; to && to != common && (to->function || !has_lost_callers); to = to->parent)
        run_add_to_stack(run, thread, to, totals);
    Totals debit = {.total_ns = -totals.total_ns,
                    .wait_total_ns = -totals.wait_total_ns,
                    .preempted_total_ns = -totals.preempted_total_ns,
                    .estimated = totals.estimated};
    for (; from && from != common && !has_lost_callers; from = from->parent)
        run_add_to_stack(run, thread, from, debit);
}

/* Not only its parent counts, since a call may go back to a stack from any function that stands in it. */
static void check_for_lacking_calls(Run *run, RunStack *stack) {
    GPtrArray *callers = stack->function && !stack->lacks_calls ? stack->function->stackless_callers : NULL;
    for (const RunStack *step = stack; callers && step && !stack->lacks_calls; step = step->parent)
        stack->lacks_calls = !step->function || g_ptr_array_find(callers, step->function, NULL);
    if (callers && stack->lacks_calls)
        run_mark_changed(run->changed.stacks, &stack->row);
}

void run_find_stacks_that_lack_calls(Run *run) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, run->stacks);
    for (RunStack *stack; run->has_new_stackless_callers && g_hash_table_iter_next(&all, (void **)&stack, NULL);)
        check_for_lacking_calls(run, stack);
    run->has_new_stackless_callers = false;
    for (guint i = 0; i < run->changed.stacks->len; i++)
        if (!((RunRow *)run->changed.stacks->pdata[i])->id)
            check_for_lacking_calls(run, run->changed.stacks->pdata[i]);
}
