#include "schema/store/calls.h"

#include "schema/store/call_tree.h"

enum { ON_TIMELINE = -1, MOST_UNSTORED = 8 * WIRE_KEPT_CALLS };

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

/* Leaves only the calls that could be among the function's slowest or in its even sample. */
static void thin(GArray *calls) {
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
        g_ptr_array_add(run->functions_with_calls, function);
    }
    g_array_append_val(function->unstored_calls, call);
    if (function->unstored_calls->len >= MOST_UNSTORED)
        thin(function->unstored_calls);
    run_add_to_function(run, function, (Totals){0}, call.duration_ns);
}

void calls_keep_on_timeline(Run *run, KeptCall call) {
    if (!run->unstored_timeline)
        run->unstored_timeline = new_calls();
    g_array_append_val(run->unstored_timeline, call);
}

static void write_call(Database *database, const Run *run, const KeptCall *call, int64_t lot) {
    g_autofree char *parts = NULL;
    g_autofree char *waits = NULL;
    bool has_all_parts = !(call->parts || call->samples) || call_tree_describe(call, &parts, &waits);
    database_run(database,
                 "INSERT INTO kept_calls (id, run_id, function_id, stack_id, pid, tid, start_ns,"
                 " duration_ns, lot, estimated, state, abridged, tags, parts, waits)"
                 " VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_INT(run->id), SQL_INT(call->stack->function->row.id), SQL_INT(call->stack->row.id),
                 SQL_INT(call->pid), SQL_INT(call->tid), SQL_INT(call->start_ns), SQL_INT(call->duration_ns),
                 SQL_INT(lot), SQL_INT(call->estimated), SQL_TEXT(measures_state_name(call->state)),
                 SQL_INT(call->is_abridged || !has_all_parts), SQL_TEXT(call->tags), SQL_TEXT(parts), SQL_TEXT(waits));
}

static void write_chosen(Database *database, const Run *run, RunFunction *function) {
    GArray *calls = function->unstored_calls;
    thin(calls);
    for (guint i = 0; i < calls->len; i++)
        write_call(database, run, &g_array_index(calls, KeptCall, i), g_array_index(calls, KeptCall, i).lot);
    bool is_first_time = !function->may_have_stored_calls;
    function->may_have_stored_calls = true;
    if (is_first_time)
        return;
    /* As thin(), with the calls that were stored before. */
    database_run(database,
                 "DELETE FROM kept_calls WHERE id IN (SELECT id FROM ("
                 " SELECT id, lot, row_number() OVER (PARTITION BY state ORDER BY duration_ns DESC) AS place"
                 " FROM kept_calls WHERE run_id = ?1 AND function_id = ?2 AND lot >= 0)"
                 " WHERE place > ?3 ORDER BY lot LIMIT -1 OFFSET ?3)",
                 SQL_INT(run->id), SQL_INT(function->row.id), SQL_INT(WIRE_KEPT_CALLS));
}

void calls_write(Database *database, const Run *run) {
    for (guint i = 0; !run->holds_calls_back && i < run->functions_with_calls->len; i++)
        write_chosen(database, run, run->functions_with_calls->pdata[i]);
    for (guint i = 0; run->unstored_timeline && i < run->unstored_timeline->len; i++)
        write_call(database, run, &g_array_index(run->unstored_timeline, KeptCall, i), ON_TIMELINE);
}
