#include "schema/store/writer.h"

#include "schema/common/tags.h"
#include "schema/model/calls.h"
#include "schema/model/gaps.h"
#include "schema/model/latency.h"
#include "schema/model/rules.h"
#include "schema/model/stacks.h"
#include "schema/model/threads.h"
#include "schema/store/imports.h"
#include "schema/store/intervals.h"
#include "schema/store/links.h"
#include "schema/store/parts.h"
#include "schema/store/pending.h"
#include "schema/store/rss.h"
#include "schema/store/samples.h"

enum { MOST_CALIBRATIONS = 1000 };

Writer writer_begin(Database *database) {
    database_begin(database);
    return (Writer){.database = database, .runs = g_ptr_array_new(), .new_ids = g_ptr_array_new()};
}

void writer_set_id(Writer *writer, int64_t *id, int64_t value) {
    *id = value;
    g_ptr_array_add(writer->new_ids, id);
}

void writer_recall_run(Database *database, Run *run) {
    int64_t id = 0;
    sqlite3_stmt *row =
        database_query(database, "SELECT id, started_at_ns, timeline_calls FROM run_records WHERE uuid = ?",
                       SQL_BLOB(&run->uuid, sizeof run->uuid));
    while (database_next_row(database, row)) {
        id = sqlite3_column_int64(row, 0);
        run->started_at_ns = sqlite3_column_int64(row, 1);
        run->kept.timeline_calls = sqlite3_column_int64(row, 2);
    }
    if (!id)
        return;
    rules_recall(database, run, id);
    commands_recall(database, run, id);
    threads_recall(database, run, id);
    rss_recall(database, run, id);
}

static void write_tags(Database *database, const Run *run) {
    g_autoptr(GArray) tags = tags_parse(run->tags, NULL);
    database_run(database, "DELETE FROM tags WHERE run_id = ?", SQL_INT(run->id));
    for (guint i = 0; i < tags->len; i++)
        database_run(database,
                     "INSERT OR REPLACE INTO tags (run_id, name, value)"
                     " SELECT ?1, ?2, ?3 WHERE ?2 != 'host'",
                     SQL_INT(run->id), SQL_TEXT(g_array_index(tags, Tag, i).name),
                     SQL_TEXT(g_array_index(tags, Tag, i).value));
}

static void write_run_record(Writer *writer, Run *run) {
    Database *database = writer->database;
    SqlValue uuid = SQL_BLOB(&run->uuid, sizeof run->uuid);
    bool is_new = false;
    if (!run->id) {
        int64_t id = database_integer(database, "SELECT id FROM run_records WHERE uuid = ?", uuid);
        is_new = !id;
        if (is_new)
            id = database_insert(database,
                                 "INSERT INTO run_records (uuid, label, command, host, started_at_ns, is_watched) "
                                 "VALUES (?, ?, ?, ?, ?, ?)",
                                 uuid, SQL_TEXT(run->label), SQL_TEXT(run->command), SQL_TEXT(g_get_host_name()),
                                 SQL_INT(run->started_at_ns), SQL_INT(run->is_watched));
        writer_set_id(writer, &run->id, id);
    }
    if (is_new || run->is_recorded)
        write_tags(database, run);
    if (run->is_recorded)
        database_run(database, "UPDATE run_records SET label = ?, command = ? WHERE id = ?", SQL_TEXT(run->label),
                     SQL_TEXT(run->command), SQL_INT(run->id));
    database_run(database,
                 "UPDATE run_records SET duration_ns = max(duration_ns, ?), has_ended = ?,"
                 " exit_status = coalesce(nullif(?, -1), exit_status), dropped_events = dropped_events + ?,"
                 " uncounted_calls = uncounted_calls + ?, overhead_ns = overhead_ns + ?, incomplete = incomplete OR ?,"
                 " is_timed = is_timed AND ?, was_paused = was_paused OR ?, timeline_calls = ?,"
                 " dropped_calls = dropped_calls + ?, kernel_cpu_ns = coalesce(nullif(?, 0), kernel_cpu_ns) "
                 "WHERE id = ?",
                 SQL_INT(run->duration_ns), SQL_INT(run->has_ended), SQL_INT(run->exit_status),
                 SQL_INT(run->unstored.dropped_events), SQL_INT(run->unstored.uncounted_calls),
                 SQL_INT(run->unstored.overhead_ns), SQL_INT(run->is_incomplete), SQL_INT(!run->is_untimed),
                 SQL_INT(run->was_paused), SQL_INT(run->kept.timeline_calls), SQL_INT(run->unstored.dropped_calls),
                 SQL_INT(run->kernel_cpu_ns), SQL_INT(run->id));
}

static void write_module(Writer *writer, const Run *run, RunModule *module) {
    if (module->id)
        return;
    database_run(writer->database, "INSERT OR IGNORE INTO modules (run_id, build_id, name, path) VALUES (?, ?, ?, ?)",
                 SQL_INT(run->id), SQL_TEXT(module->build_id), SQL_TEXT(module->name), SQL_TEXT(module->path));
    writer_set_id(writer, &module->id,
                  database_integer(writer->database, "SELECT id FROM modules WHERE run_id = ? AND build_id = ?",
                                   SQL_INT(run->id), SQL_TEXT(module->build_id)));
}

#define TOTALS(run, totals)                                                                           \
    SQL_INT((totals).calls), writer_time(run, (totals).total_ns), writer_time(run, (totals).self_ns), \
        SQL_INT((totals).estimated), SQL_INT((totals).self_estimated), SQL_INT((totals).sampled),     \
        samples_waiting(run, (totals).wait_total_ns), samples_waiting(run, (totals).wait_self_ns),    \
        samples_preempted(run, (totals).preempted_total_ns), samples_preempted(run, (totals).preempted_self_ns)
#define TOTALS_COLUMNS                                                                                               \
    "calls, total_ns, self_ns, estimated, self_estimated, sampled, wait_total_ns, wait_self_ns, preempted_total_ns," \
    " preempted_self_ns"
#define ADD_TOTALS                                                                                                   \
    "calls = calls + ?, total_ns = total_ns + ?, self_ns = self_ns + ?, estimated = estimated OR ?, "                \
    "self_estimated = self_estimated OR ?, sampled = sampled OR ?, wait_total_ns = wait_total_ns + coalesce(?, 0), " \
    "wait_self_ns = wait_self_ns + coalesce(?, 0), preempted_total_ns = preempted_total_ns + coalesce(?, 0), "       \
    "preempted_self_ns = preempted_self_ns + coalesce(?, 0)"

/* Each of the next three inserts a row that has no id yet. If an earlier daemon has stored it, they add to that one. */
static void write_function(Writer *writer, const Run *run, RunFunction *function) {
    Database *database = writer->database;
    RunRow *row = &function->row;
    if (!row->id) {
        write_module(writer, run, function->module);
        if (function->unit)
            database_run(database, "INSERT OR IGNORE INTO source_units (run_id, file, unit) VALUES (?, ?, ?)",
                         SQL_INT(run->id), SQL_TEXT(function->defined_at.file), SQL_TEXT(function->unit));
        writer_set_id(
            writer, &row->id,
            database_insert(
                database,
                "INSERT OR IGNORE INTO functions (run_id, module_id, address, name, symbol, file, line, max_ns,"
                " inline_shift_ns, " TOTALS_COLUMNS ") "
                "VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_INT(run->id), SQL_INT(function->module->id), SQL_INT(function->address), SQL_TEXT(function->name),
                SQL_TEXT(function->symbol), SQL_TEXT(function->defined_at.file), SQL_INT(function->defined_at.line),
                SQL_INT(function->max_ns), SQL_INT(row->unstored.inline_shift_ns), TOTALS(run, row->unstored)));
        if (row->id)
            return;
        function->may_have_stored_calls = true;
        row->id =
            database_integer(database, "SELECT id FROM functions WHERE run_id = ? AND module_id = ? AND address = ?",
                             SQL_INT(run->id), SQL_INT(function->module->id), SQL_INT(function->address));
    }
    database_run(database,
                 "UPDATE functions SET " ADD_TOTALS ", max_ns = nullif(max(coalesce(max_ns, 0), ?), 0),"
                 " inline_shift_ns = inline_shift_ns + ? WHERE id = ?",
                 TOTALS(run, row->unstored), SQL_INT(function->max_ns), SQL_INT(row->unstored.inline_shift_ns),
                 SQL_INT(row->id));
}

static void write_stack(Writer *writer, const Run *run, RunStack *stack, Links *links) {
    Database *database = writer->database;
    RunRow *row = &stack->row;
    if (!row->id) {
        SqlValue parent = SQL_INT(stack->parent ? stack->parent->row.id : 0);
        SqlValue function = SQL_INT(stack->function ? stack->function->row.id : 0);
        stack->edge_id = links_choose_edge(links, stack);
        writer_set_id(writer, &stack->host_id, links_choose_host(stack));
        writer_set_id(writer, &row->id,
                      database_insert(database,
                                      "INSERT OR IGNORE INTO stacks (run_id, parent_id, function_id, edge_id, host_id,"
                                      " has_only_metrics, " TOTALS_COLUMNS
                                      ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                                      SQL_INT(run->id), parent, function, SQL_INT(stack->edge_id),
                                      SQL_INT(stack->host_id), SQL_INT(stack->has_only_metrics),
                                      TOTALS(run, row->unstored)));
        stack->may_get_host = row->id;
        if (row->id)
            return;
        sqlite3_stmt *found = database_query(
            database, "SELECT id, edge_id, host_id FROM stacks WHERE run_id = ? AND parent_id = ? AND function_id = ?",
            SQL_INT(run->id), parent, function);
        while (database_next_row(database, found)) {
            row->id = sqlite3_column_int64(found, 0);
            stack->edge_id = sqlite3_column_int64(found, 1);
            stack->host_id = sqlite3_column_int64(found, 2);
        }
    }
    if (stack->may_get_host && !stack->host_id && links_choose_host(stack))
        writer_set_id(writer, &stack->host_id, links_choose_host(stack));
    database_run(
        database,
        "UPDATE stacks SET " ADD_TOTALS ", host_id = ?, has_only_metrics = has_only_metrics AND ? WHERE id = ?",
        TOTALS(run, row->unstored), SQL_INT(stack->host_id), SQL_INT(stack->has_only_metrics), SQL_INT(row->id));
}

static void write_edge(Writer *writer, const Run *run, RunEdge *edge) {
    Database *database = writer->database;
    RunRow *row = &edge->row;
    SqlValue calls = SQL_INT(row->unstored.calls), total = writer_time(run, row->unstored.total_ns);
    SqlValue estimated = SQL_INT(row->unstored.estimated), sampled = SQL_INT(row->unstored.sampled);
    if (!row->id) {
        SqlValue caller = SQL_INT(edge->caller ? edge->caller->row.id : 0), callee = SQL_INT(edge->callee->row.id);
        SqlValue file = SQL_TEXT(edge->site.file ? edge->site.file : ""), line = SQL_INT(edge->site.line);
        writer_set_id(writer, &row->id,
                      database_insert(database,
                                      "INSERT OR IGNORE INTO edges (run_id, caller_id, callee_id, file, line, calls,"
                                      " total_ns, estimated, sampled) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                                      SQL_INT(run->id), caller, callee, file, line, calls, total, estimated, sampled));
        if (row->id)
            return;
        row->id = database_integer(
            database,
            "SELECT id FROM edges WHERE run_id = ? AND caller_id = ? AND callee_id = ? AND file = ? AND line = ?",
            SQL_INT(run->id), caller, callee, file, line);
    }
    database_run(database,
                 "UPDATE edges SET calls = calls + ?, total_ns = total_ns + ?, estimated = estimated OR ?,"
                 " sampled = sampled OR ? WHERE id = ?",
                 calls, total, estimated, sampled, SQL_INT(row->id));
}

/* NULL stays NULL whatever is added to it later. */
static void forget_partial_figures(Database *database, const Run *run) {
    for (guint i = 0; i < run->changed.stacks->len; i++) {
        const RunStack *stack = run->changed.stacks->pdata[i];
        if (stack->lacks_calls)
            database_run(database, "UPDATE stacks SET calls = NULL WHERE id = ?", SQL_INT(stack->row.id));
    }
    if (run->sampling.event || run->is_untimed)
        return;
    g_autoptr(GString) counted = g_string_new(NULL);
    for (guint i = 0; i < run->changed.functions->len; i++) {
        const RunFunction *function = run->changed.functions->pdata[i];
        if (function->is_counted)
            g_string_append_printf(counted, "%c%ld", counted->len ? ',' : '[', function->row.id);
    }
    if (!counted->len)
        return;
    g_string_append_c(counted, ']');
#define COUNTED " IN (SELECT value FROM json_each(?2)) AND run_id = ?1 AND total_ns IS NOT NULL"
    static const char *const updates[] = {"UPDATE functions SET total_ns = NULL, self_ns = NULL WHERE id" COUNTED,
                                          "UPDATE stacks SET total_ns = NULL, self_ns = NULL WHERE function_id" COUNTED,
                                          "UPDATE edges SET total_ns = NULL WHERE callee_id" COUNTED};
    for (size_t i = 0; i < G_N_ELEMENTS(updates); i++)
        database_run(database, updates[i], SQL_INT(run->id), SQL_TEXT(counted->str));
}

void writer_add_run(Writer *writer, Run *run) {
    if (database_has_failed(writer->database))
        return;
    g_ptr_array_add(writer->runs, run);
    /* If another program has deleted the run, the ids of its rows may be a newer run's by now. */
    if (run->id && !database_integer(writer->database, "SELECT 1 FROM run_records WHERE id = ?", SQL_INT(run->id)))
        return;
    /* A watch accounts for all its threads' time at every commit, so one that brought nothing found no process. */
    const char *last_commit = "SELECT duration_ns FROM run_records WHERE id = ? AND is_watched";
    int64_t earliest_ns = database_integer(writer->database, last_commit, SQL_INT(run->id));
    write_run_record(writer, run);
    run_find_stacks_that_lack_calls(run);
    for (guint i = 0; i < run->changed.functions->len; i++)
        write_function(writer, run, run->changed.functions->pdata[i]);
    for (guint i = 0; i < run->changed.edges->len; i++)
        write_edge(writer, run, run->changed.edges->pdata[i]);
    g_auto(Links) links = {.run = run};
    for (guint i = 0; i < run->changed.stacks->len; i++)
        write_stack(writer, run, run->changed.stacks->pdata[i], &links);
    forget_partial_figures(writer->database, run);
    gaps_write(writer->database, run);
    rules_write(writer->database, run);
    commands_write(writer, run);
    threads_write(writer, run);
    latency_write(writer->database, run);
    measures_write(writer, run);
    calls_write(writer->database, run);
    pending_write(writer->database, run);
    samples_write(writer->database, run);
    metrics_write(writer, run);
    if (run->import.format)
        imports_write(writer->database, run);
    else
        intervals_add(writer->database, run, earliest_ns);
    rss_write(writer->database, run);
}

void writer_add_calibration(Writer *writer, const char *source, double ticks_per_second, double error_ppm,
                            int64_t measured_at_ns) {
    int64_t id = database_insert(
        writer->database,
        "INSERT INTO calibration_records (source, ticks_per_second, error_ppm, measured_at_ns) VALUES (?, ?, ?, ?)",
        SQL_TEXT(source), SQL_REAL(ticks_per_second), SQL_REAL(error_ppm), SQL_INT(measured_at_ns));
    database_run(writer->database, "DELETE FROM calibration_records WHERE id <= ?", SQL_INT(id - MOST_CALIBRATIONS));
}

bool writer_commit(Writer *writer, GError **error) {
    bool is_stored = database_commit(writer->database, error);
    for (guint i = 0; is_stored && i < writer->runs->len; i++)
        run_mark_stored(writer->runs->pdata[i]);
    for (guint i = 0; !is_stored && i < writer->new_ids->len; i++)
        *(int64_t *)writer->new_ids->pdata[i] = 0;
    g_ptr_array_unref(writer->runs);
    g_ptr_array_unref(writer->new_ids);
    return is_stored;
}
