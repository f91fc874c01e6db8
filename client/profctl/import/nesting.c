#include "client/profctl/import/nesting.h"

typedef struct {
    guint open_calls;
    guint place; /* where in the path it was last put */
} Presence;

typedef struct {
    RunFunction *function;
    RunEdge *edge;
    int64_t start, in_callees;
    guint place;           /* of its stack in the path, which ends there */
    guint earlier_place;   /* these two are put back when it ends */
    RunStack *overwritten; /* in the path */
} Call;

struct Nesting {
    Import *import;
    Totals kind;       /* of figures: exact or sampled */
    GArray *presences; /* of Presence, by the function's address, which import_function() counts up from 0 */
    GArray *calls;     /* the open ones */
    GPtrArray *path;   /* of RunStack: the innermost call's, after its ancestors */
};

Nesting *nesting_new(Import *import, bool counts_calls) {
    Nesting *nesting = g_new(Nesting, 1);
    bool is_estimated = !counts_calls && !import->run->is_untimed;
    *nesting = (Nesting){.import = import,
                         .kind = {.calls = counts_calls,
                                  .sampled = !counts_calls,
                                  .estimated = is_estimated,
                                  .self_estimated = is_estimated},
                         .presences = g_array_new(FALSE, TRUE, sizeof(Presence)),
                         .calls = g_array_new(FALSE, FALSE, sizeof(Call)),
                         .path = g_ptr_array_new()};
    g_ptr_array_set_size(nesting->path, IMPORT_MOST_DEPTH);
    return nesting;
}

void nesting_free(Nesting *nesting) {
    g_array_unref(nesting->presences);
    g_array_unref(nesting->calls);
    g_ptr_array_unref(nesting->path);
    g_free(nesting);
}

guint nesting_depth(const Nesting *nesting) { return nesting->calls->len; }

static Call *innermost(const Nesting *nesting) {
    return nesting->calls->len ? &g_array_index(nesting->calls, Call, nesting->calls->len - 1) : NULL;
}

static Presence *presence_of(Nesting *nesting, const RunFunction *function) {
    if (function->address >= nesting->presences->len)
        g_array_set_size(nesting->presences, (guint)function->address + 1);
    return &g_array_index(nesting->presences, Presence, function->address);
}

bool nesting_enter(Nesting *nesting, RunFunction *function, int64_t time, GError **error) {
    if (nesting->calls->len == IMPORT_MOST_DEPTH)
        return import_fail(nesting->import, error, "a stack is deeper than the limit of %d calls; shorten it",
                           IMPORT_MOST_DEPTH);
    Run *run = nesting->import->run;
    RunStack **path = (RunStack **)nesting->path->pdata;
    const Call *caller = innermost(nesting);
    Presence *presence = presence_of(nesting, function);
    guint length = caller ? caller->place + 1 : 0;
    bool is_in_path = presence->place < length && path[presence->place]->function == function;
    Call call = {.function = function,
                 .edge = run_edge(run, caller ? caller->function : NULL, function, (SourceLine){0}),
                 .start = time,
                 .place = is_in_path ? presence->place : length,
                 .earlier_place = presence->place};
    call.overwritten = path[call.place];
    if (!is_in_path)
        path[length] = run_stack(run, length ? path[length - 1] : NULL, function);
    *presence = (Presence){presence->open_calls + 1, call.place};
    g_array_append_val(nesting->calls, call);
    return import_check_rows(nesting->import, error);
}

void nesting_leave(Nesting *nesting, int64_t time) {
    Run *run = nesting->import->run;
    Call call = *innermost(nesting);
    g_array_set_size(nesting->calls, nesting->calls->len - 1);
    int64_t duration = time - call.start;
    if (nesting->calls->len)
        innermost(nesting)->in_callees += duration;
    Totals totals = nesting->kind;
    totals.total_ns = totals.self_ns = duration - call.in_callees;
    run_add_to_stack(run, nesting->path->pdata[call.place], totals);
    nesting->path->pdata[call.place] = call.overwritten;

    Presence *presence = presence_of(nesting, call.function);
    *presence = (Presence){presence->open_calls - 1, call.earlier_place};
    totals.total_ns = presence->open_calls ? 0 : duration;
    run_add_to_function(run, call.function, totals, totals.calls && !run->is_untimed ? duration : 0);
    run_add_to_edge(run, call.edge, totals);
}

/* So far a stack's total is its own time alone. Children come after their parents. */
void nesting_finish(Nesting *nesting) {
    Run *run = nesting->import->run;
    for (guint i = run->changed_stacks->len; i-- > 0;) {
        const RunStack *stack = run->changed_stacks->pdata[i];
        if (stack->parent)
            run_add_to_stack(run, stack->parent, (Totals){.total_ns = stack->row.unstored.total_ns});
    }
}
