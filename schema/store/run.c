#include "schema/store/run.h"

static guint mix(uint64_t one, uint64_t other) {
    return (guint)((one * UINT64_C(0x9e3779b97f4a7c15) + other) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

static guint hash_function(const void *key) {
    const RunFunction *function = key;
    return mix((uintptr_t)function->module, function->address);
}

static gboolean same_function(const void *one, const void *other) {
    const RunFunction *a = one, *b = other;
    return a->module == b->module && a->address == b->address;
}

static guint hash_stack(const void *key) {
    const RunStack *stack = key;
    return mix((uintptr_t)stack->parent, (uintptr_t)stack->function);
}

static gboolean same_stack(const void *one, const void *other) {
    const RunStack *a = one, *b = other;
    return a->parent == b->parent && a->function == b->function;
}

static guint hash_edge(const void *key) {
    const RunEdge *edge = key;
    return mix((uintptr_t)edge->caller + (uint64_t)edge->site.line, (uintptr_t)edge->callee);
}

static gboolean same_edge(const void *one, const void *other) {
    const RunEdge *a = one, *b = other;
    return a->caller == b->caller && a->callee == b->callee && a->site.line == b->site.line &&
           a->site.file == b->site.file;
}

static guint hash_counts(const void *key) {
    const SampleCounts *counts = key;
    return mix((uintptr_t)counts->event, (uintptr_t)counts->function);
}

static gboolean same_counts(const void *one, const void *other) {
    const SampleCounts *a = one, *b = other;
    return a->event == b->event && a->function == b->function;
}

static guint hash_line(const void *key) {
    const SampledLine *line = key;
    return mix((uintptr_t)line->function, (uint64_t)line->place.line);
}

static gboolean same_line(const void *one, const void *other) {
    const SampledLine *a = one, *b = other;
    return a->function == b->function && a->place.line == b->place.line && a->place.file == b->place.file;
}

static void free_function(void *function) {
    g_clear_pointer(&((RunFunction *)function)->unstored_calls, g_array_unref);
    g_free(function);
}

Run *run_new(const WireUuid *uuid, int64_t started_at_ns) {
    Run *run = g_new(Run, 1);
    *run = (Run){.uuid = *uuid,
                 .started_at_ns = started_at_ns,
                 .exit_status = RUN_NO_EXIT_STATUS,
                 .modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                 .functions = g_hash_table_new_full(hash_function, same_function, free_function, NULL),
                 .stacks = g_hash_table_new_full(hash_stack, same_stack, g_free, NULL),
                 .edges = g_hash_table_new_full(hash_edge, same_edge, g_free, NULL),
                 .unstored_counts = g_hash_table_new_full(hash_counts, same_counts, g_free, NULL),
                 .unstored_lines = g_hash_table_new_full(hash_line, same_line, g_free, NULL),
                 .changed_functions = g_ptr_array_new(),
                 .changed_stacks = g_ptr_array_new(),
                 .changed_edges = g_ptr_array_new(),
                 .functions_with_calls = g_ptr_array_new(),
                 .texts = g_string_chunk_new(4096)};
    return run;
}

void run_free(Run *run) {
    if (!run)
        return;
    g_hash_table_unref(run->modules);
    g_hash_table_unref(run->functions);
    g_hash_table_unref(run->stacks);
    g_hash_table_unref(run->edges);
    g_hash_table_unref(run->unstored_counts);
    g_hash_table_unref(run->unstored_lines);
    g_ptr_array_unref(run->changed_functions);
    g_ptr_array_unref(run->changed_stacks);
    g_ptr_array_unref(run->changed_edges);
    g_ptr_array_unref(run->functions_with_calls);
    g_string_chunk_free(run->texts);
    g_free(run);
}

const char *run_text(Run *run, const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? g_string_chunk_insert_const(run->texts, valid) : NULL;
}

static void mark_changed(GPtrArray *changed, RunRow *row) {
    if (!row->is_changed)
        g_ptr_array_add(changed, row);
    row->is_changed = true;
}

static void *add_part(GHashTable *parts, GPtrArray *changed, const void *part, size_t size) {
    RunRow *row = g_memdup2(part, size);
    g_hash_table_add(parts, row);
    mark_changed(changed, row);
    return row;
}

RunModule *run_module(Run *run, const char *build_id, const char *path) {
    RunModule *module = g_hash_table_lookup(run->modules, build_id);
    if (module)
        return module;
    g_autofree char *name = path ? g_path_get_basename(path) : NULL;
    module = g_new(RunModule, 1);
    *module =
        (RunModule){.build_id = run_text(run, build_id), .name = run_text(run, name), .path = run_text(run, path)};
    g_hash_table_insert(run->modules, (void *)module->build_id, module);
    return module;
}

RunFunction *run_function(Run *run, RunModule *module, uint64_t address, const char *name, SourceLine defined_at) {
    RunFunction wanted = {.module = module, .address = address};
    RunFunction *function = g_hash_table_lookup(run->functions, &wanted);
    if (function)
        return function;
    wanted.name = run_text(run, name);
    wanted.defined_at = (SourceLine){run_text(run, defined_at.file), defined_at.line};
    return add_part(run->functions, run->changed_functions, &wanted, sizeof wanted);
}

static RunStack *find_or_add_stack(Run *run, RunStack wanted) {
    RunStack *stack = g_hash_table_lookup(run->stacks, &wanted);
    return stack ? stack : add_part(run->stacks, run->changed_stacks, &wanted, sizeof wanted);
}

RunStack *run_stack(Run *run, RunStack *parent, RunFunction *function) {
    RunStack wanted = {.parent = parent, .function = function};
    if (function && g_hash_table_size(run->stacks) >= RUN_MOST_STACKS && !g_hash_table_contains(run->stacks, &wanted))
        wanted.parent = find_or_add_stack(run, (RunStack){0});
    return find_or_add_stack(run, wanted);
}

RunEdge *run_edge(Run *run, RunFunction *caller, RunFunction *callee, SourceLine site) {
    RunEdge wanted = {.caller = caller, .callee = callee, .site = {run_text(run, site.file), site.line}};
    RunEdge *edge = g_hash_table_lookup(run->edges, &wanted);
    return edge ? edge : add_part(run->edges, run->changed_edges, &wanted, sizeof wanted);
}

static void add_to_row(GPtrArray *changed, RunRow *row, Totals totals) {
    if (!totals.calls && !totals.total_ns && !totals.self_ns && !totals.wait_total_ns && !totals.inline_shift_ns &&
        !totals.sampled)
        return;
    row->unstored.calls = add_capped(row->unstored.calls, totals.calls);
    row->unstored.total_ns = add_capped(row->unstored.total_ns, totals.total_ns);
    row->unstored.self_ns = add_capped(row->unstored.self_ns, totals.self_ns);
    row->unstored.wait_total_ns += totals.wait_total_ns;
    row->unstored.wait_self_ns += totals.wait_self_ns;
    row->unstored.inline_shift_ns += totals.inline_shift_ns;
    row->unstored.sampled |= totals.sampled;
    row->unstored.estimated |= totals.estimated;
    row->unstored.self_estimated |= totals.self_estimated;
    mark_changed(changed, row);
}

void run_add_to_function(Run *run, RunFunction *function, Totals totals, int64_t max_ns) {
    add_to_row(run->changed_functions, &function->row, totals);
    if (max_ns > function->max_ns) {
        function->max_ns = max_ns;
        mark_changed(run->changed_functions, &function->row);
    }
}

void run_add_to_stack(Run *run, RunStack *stack, Totals totals) {
    add_to_row(run->changed_stacks, &stack->row, totals);
}

void run_add_to_edge(Run *run, RunEdge *edge, Totals totals) { add_to_row(run->changed_edges, &edge->row, totals); }

static void *find_or_copy(GHashTable *set, const void *wanted, size_t size) {
    void *found = g_hash_table_lookup(set, wanted);
    if (!found)
        g_hash_table_add(set, found = g_memdup2(wanted, size));
    return found;
}

SampleCounts *run_sample_counts(Run *run, const char *event, RunFunction *function, bool has_totals) {
    SampleCounts wanted = {.event = event, .function = function, .has_totals = has_totals};
    return find_or_copy(run->unstored_counts, &wanted, sizeof wanted);
}

void run_add_to_line(Run *run, RunFunction *function, SourceLine place, int64_t samples, int64_t cpu_ns) {
    SampledLine wanted = {.function = function, .place = {run_text(run, place.file), place.line}};
    SampledLine *line = find_or_copy(run->unstored_lines, &wanted, sizeof wanted);
    line->samples += samples;
    line->cpu_ns += cpu_ns;
}

static int slowest_first(const void *one, const void *other) {
    const KeptCall *a = one, *b = other;
    return (a->duration_ns < b->duration_ns) - (a->duration_ns > b->duration_ns);
}

static int lowest_lot_first(const void *one, const void *other) {
    const KeptCall *a = one, *b = other;
    return (a->lot > b->lot) - (a->lot < b->lot);
}

void run_thin_calls(RunFunction *function) {
    GArray *calls = function->unstored_calls;
    if (!calls || calls->len <= 2 * WIRE_KEPT_CALLS)
        return;
    g_array_sort(calls, slowest_first);
    qsort(&g_array_index(calls, KeptCall, WIRE_KEPT_CALLS), calls->len - WIRE_KEPT_CALLS, sizeof(KeptCall),
          lowest_lot_first);
    g_array_set_size(calls, 2 * WIRE_KEPT_CALLS);
}

void run_keep_call(Run *run, KeptCall call) {
    RunFunction *function = call.stack->function;
    if (!function->unstored_calls) {
        function->unstored_calls = g_array_new(FALSE, FALSE, sizeof call);
        g_ptr_array_add(run->functions_with_calls, function);
    }
    g_array_append_val(function->unstored_calls, call);
    if (function->unstored_calls->len >= 4 * WIRE_KEPT_CALLS)
        run_thin_calls(function);
    run_add_to_function(run, function, (Totals){0}, call.duration_ns);
}

static void mark_rows_stored(GPtrArray *changed) {
    for (guint i = 0; i < changed->len; i++) {
        RunRow *row = changed->pdata[i];
        *row = (RunRow){.id = row->id};
    }
    g_ptr_array_set_size(changed, 0);
}

void run_mark_stored(Run *run) {
    while (!run->holds_calls_back && run->functions_with_calls->len) {
        RunFunction *function = g_ptr_array_steal_index_fast(run->functions_with_calls, 0);
        g_clear_pointer(&function->unstored_calls, g_array_unref);
    }
    mark_rows_stored(run->changed_functions);
    mark_rows_stored(run->changed_stacks);
    mark_rows_stored(run->changed_edges);
    g_hash_table_remove_all(run->unstored_counts);
    g_hash_table_remove_all(run->unstored_lines);
    run->unstored = (RunSums){0};
}
