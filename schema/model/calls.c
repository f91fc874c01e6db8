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

static int by_minute_and_slowest_first(const void *one, const void *other) {
    const KeptCall *a = one, *b = other;
    if (kept_minute(a->start_ns) != kept_minute(b->start_ns))
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->duration_ns < b->duration_ns) - (a->duration_ns > b->duration_ns);
}

static int lowest_lot_first(const void *one, const void *other) {
    const KeptCall *a = one, *b = other;
    return (a->lot > b->lot) - (a->lot < b->lot);
}

static void swap(KeptCall *one, KeptCall *other) {
    KeptCall held = *one;
    *one = *other;
    *other = held;
}

/* The slowest must be first. Moves those that stay to the front, and returns how many they are. */
static guint choose(KeptCall *all, guint count) {
    guint slowest = 0, in_state[WIRE_UNSEEN + 1] = {0};
    for (guint i = 0; i < count; i++)
        if (in_state[all[i].state]++ < WIRE_KEPT_CALLS)
            swap(&all[i], &all[slowest++]);
    qsort(all + slowest, count - slowest, sizeof *all, lowest_lot_first);
    return MIN(count, slowest + WIRE_KEPT_CALLS);
}

void calls_thin(GArray *calls) {
    if (calls->len <= 2 * WIRE_KEPT_CALLS)
        return;
    g_array_sort(calls, by_minute_and_slowest_first);
    KeptCall *all = (KeptCall *)calls->data;
    guint staying = 0;
    for (guint first = 0, end = 0; first < calls->len; first = end) {
        while (end < calls->len && kept_minute(all[end].start_ns) == kept_minute(all[first].start_ns))
            end++;
        for (guint i = 0, chosen = choose(all + first, end - first); i < chosen; i++)
            swap(&all[staying++], &all[first + i]);
    }
    g_array_set_size(calls, staying);
}

void calls_keep(Run *run, KeptCall call) {
    RunFunction *function = call.stack->function;
    if (!function->unstored_calls) {
        function->unstored_calls = new_calls();
        g_ptr_array_add(run->kept.functions, function);
    }
    g_array_append_val(function->unstored_calls, call);
    if (function->unstored_calls->len % MOST_UNSTORED == 0)
        calls_thin(function->unstored_calls);
    run_add_to_function(run, NULL, function, (Totals){0}, call.duration_ns);
}

void calls_keep_on_timeline(Run *run, KeptCall call) {
    if (!run->kept.unstored_timeline)
        run->kept.unstored_timeline = new_calls();
    g_array_append_val(run->kept.unstored_timeline, call);
}
