#include "schema/model/calls.h"

enum { MOST_UNSTORED = 8 * WIRE_KEPT_CALLS };

void calls_clear(KeptCall *call) {
    g_free(call->tags);
    g_clear_pointer(&call->parts, g_array_unref);
    g_clear_pointer(&call->samples, g_array_unref);
}

void calls_add_part(KeptCall *call, CallPart part) {
    if (!call->parts)
        call->parts = g_array_new(FALSE, FALSE, sizeof part);
    g_array_append_val(call->parts, part);
}

static GArray *new_calls(void) {
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(KeptCall));
    g_array_set_clear_func(calls, (GDestroyNotify)calls_clear);
    return calls;
}

static int slowest_first(const void *one, const void *other) {
    const KeptCall *a = one, *b = other;
    return (a->duration_ns < b->duration_ns) - (a->duration_ns > b->duration_ns);
}

static int lowest_lot_first(const void *one, const void *other) {
    const KeptCall *a = one, *b = other;
    return (a->lot > b->lot) - (a->lot < b->lot);
}

void calls_thin(GArray *calls) {
    if (calls->len <= 2 * WIRE_KEPT_CALLS)
        return;
    g_array_sort(calls, slowest_first);
    KeptCall *all = (KeptCall *)calls->data;
    guint slowest = 0, in_state[WIRE_UNSEEN + 1] = {0};
    for (guint i = 0; i < calls->len; i++)
        if (in_state[all[i].state]++ < WIRE_KEPT_CALLS) {
            KeptCall slow = all[i];
            all[i] = all[slowest];
            all[slowest++] = slow;
        }
    qsort(all + slowest, calls->len - slowest, sizeof *all, lowest_lot_first);
    g_array_set_size(calls, MIN(calls->len, slowest + WIRE_KEPT_CALLS));
}

void calls_keep(Run *run, KeptCall call) {
    RunFunction *function = call.stack->function;
    if (!function->unstored_calls) {
        function->unstored_calls = new_calls();
        g_ptr_array_add(run->kept.functions, function);
    }
    g_array_append_val(function->unstored_calls, call);
    if (function->unstored_calls->len >= MOST_UNSTORED)
        calls_thin(function->unstored_calls);
    run_add_to_function(run, NULL, function, (Totals){0}, call.duration_ns);
}

void calls_keep_on_timeline(Run *run, KeptCall call) {
    if (!run->kept.unstored_timeline)
        run->kept.unstored_timeline = new_calls();
    g_array_append_val(run->kept.unstored_timeline, call);
}
