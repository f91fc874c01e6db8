#include "schema/store/stacks.h"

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
        RunStack *truncated = run_find_or_add_stack(run, (RunStack){0});
        draft = (RunStack){.parent = truncated, .function = draft.function};
    }
    if (draft.parent && draft.function && draft.function->is_region)
        draft.parent->has_regions = true;
    return run_find_or_add_stack(run, draft);
}

RunStack *run_stack(Run *run, RunStack *caller, RunFunction *function) {
    RunStack draft, *stack = find_or_draft(run, caller, function, &draft);
    return stack == &draft ? add(run, draft) : stack;
}

RunStack *run_stack_of_chain(Run *run, RunStack *caller, RunFunction *const *functions, size_t count) {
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
