#include "schema/model/calls.h"
#include "schema/model/call_tree.h"
#include "schema/store/logs.h"
#include "schema/store/parts.h"

enum { ON_TIMELINE = -1 };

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
    calls_thin(calls);
    for (guint i = 0; i < calls->len; i++)
        write_call(database, run, &g_array_index(calls, KeptCall, i), g_array_index(calls, KeptCall, i).lot);
    bool is_first_time = !function->may_have_stored_calls;
    function->may_have_stored_calls = true;
    for (guint i = 0; i < calls->len; i++) {
        int64_t start_ns = g_array_index(calls, KeptCall, i).start_ns;
        if (i && kept_minute(start_ns) == kept_minute(g_array_index(calls, KeptCall, i - 1).start_ns))
            continue;
        LogPeriod period = logs_first_period(run->id, start_ns);
        logs_note_period(database, &period);
        if (!is_first_time)
            logs_thin_calls(database, &period, function->row.id);
    }
}

void calls_write(Database *database, const Run *run) {
    for (guint i = 0; !run->kept.are_held_back && i < run->kept.functions->len; i++)
        write_chosen(database, run, run->kept.functions->pdata[i]);
    for (guint i = 0; run->kept.unstored_timeline && i < run->kept.unstored_timeline->len; i++)
        write_call(database, run, &g_array_index(run->kept.unstored_timeline, KeptCall, i), ON_TIMELINE);
}
