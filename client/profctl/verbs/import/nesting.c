#include "client/profctl/verbs/import/nesting.h"

#include "schema/model/stacks.h"

typedef struct {
    RunFunction *function;
    RunEdge *edge;
    RunStack *stack; /* of a sample's frames, only the innermost has one */
    int64_t start, in_callees;
} Call;

struct Nesting {
    Import *import;
    GArray *open_counts; /* of guint, by the function's address, which import_function() counts up from 0 */
    GArray *calls;       /* the open ones */
};

Nesting *nesting_new(Import *import) {
    Nesting *nesting = g_new(Nesting, 1);
    *nesting = (Nesting){.import = import,
                         .open_counts = g_array_new(FALSE, TRUE, sizeof(guint)),
                         .calls = g_array_new(FALSE, FALSE, sizeof(Call))};
    return nesting;
}

void nesting_free(Nesting *nesting) {
    g_array_unref(nesting->open_counts);
    g_array_unref(nesting->calls);
    g_free(nesting);
}

guint nesting_depth(const Nesting *nesting) { return nesting->calls->len; }

static Call *innermost(const Nesting *nesting) {
    return nesting->calls->len ? &g_array_index(nesting->calls, Call, nesting->calls->len - 1) : NULL;
}

static guint *open_count(Nesting *nesting, const RunFunction *function) {
    if (function->address >= nesting->open_counts->len)
        g_array_set_size(nesting->open_counts, (guint)function->address + 1);
    return &g_array_index(nesting->open_counts, guint, function->address);
}

static bool open_call(Nesting *nesting, RunFunction *function, int64_t time, GError **error) {
    if (nesting->calls->len == IMPORT_MOST_DEPTH)
        return import_fail(nesting->import, error, "a stack is deeper than the limit of %d calls; shorten it",
                           IMPORT_MOST_DEPTH);
    const Call *caller = innermost(nesting);
    Call call = {.function = function,
                 .edge = run_edge(nesting->import->run, caller ? caller->function : NULL, function, (SourceLine){0}),
                 .start = time};
    ++*open_count(nesting, function);
    g_array_append_val(nesting->calls, call);
    return true;
}

/* `totals` says what kind of figures these are: counted or sampled. */
static void close_call(Nesting *nesting, int64_t time, double variance, Totals totals) {
    Run *run = nesting->import->run;
    Call call = *innermost(nesting);
    g_array_set_size(nesting->calls, nesting->calls->len - 1);
    int64_t duration = time - call.start;
    if (nesting->calls->len)
        innermost(nesting)->in_callees += duration;
    int64_t own = duration - call.in_callees;
    RunMetric *metric = import_metric(run);
    if (metric && call.stack)
        metrics_add(run, metric, (MetricEntry){.stack = call.stack, .amount = own, .variance = variance});
    if (metric)
        own = duration = 0;
    totals.total_ns = totals.self_ns = own;
    if (call.stack)
        run_add_to_stack(run, NULL, call.stack, totals);
    totals.total_ns = --*open_count(nesting, call.function) ? 0 : duration;
    run_add_to_function(run, NULL, call.function, totals, totals.calls ? duration : 0);
    run_add_to_edge(run, NULL, call.edge, totals);
}

bool nesting_enter(Nesting *nesting, RunFunction *function, int64_t time, GError **error) {
    RunStack *caller = nesting->calls->len ? innermost(nesting)->stack : NULL;
    if (!open_call(nesting, function, time, error))
        return false;
    innermost(nesting)->stack = run_stack(nesting->import->run, caller, function);
    return import_check_rows(nesting->import, error);
}

void nesting_leave(Nesting *nesting, int64_t time) { close_call(nesting, time, 0, (Totals){.calls = 1}); }

bool nesting_add_sample(Nesting *nesting, RunFunction *const *stack, guint depth, int64_t amount, double variance,
                        GError **error) {
    Run *run = nesting->import->run;
    g_autofree RunFunction **chain = g_new(RunFunction *, depth);
    for (guint i = 0; i < depth; i++)
        if (!open_call(nesting, chain[i] = stack[depth - 1 - i], 0, error))
            return false;
    innermost(nesting)->stack = run_stack_of_chain(run, NULL, chain, depth);
    Totals kind = {.sampled = true, .estimated = !run->is_untimed, .self_estimated = !run->is_untimed};
    while (nesting->calls->len)
        close_call(nesting, amount, variance, kind);
    return import_check_rows(nesting->import, error);
}

/* So far a stack's total is its own time alone. Children come after their parents. */
void nesting_finish(Nesting *nesting) {
    Run *run = nesting->import->run;
    for (guint i = run->changed.stacks->len; i-- > 0;) {
        const RunStack *stack = run->changed.stacks->pdata[i];
        Totals totals = stack->row.unstored;
        if (stack->parent)
            run_add_to_stack(run, NULL, stack->parent,
                             (Totals){.total_ns = totals.total_ns,
                                      .sampled = totals.sampled,
                                      .estimated = totals.estimated,
                                      .self_estimated = totals.self_estimated});
    }
}
