#include "schema/model/run.h"

#include "schema/model/commands.h"
#include "schema/model/measures.h"
#include "schema/model/metrics.h"
#include "schema/model/rss.h"
#include "schema/model/rules.h"

guint run_hash(uint64_t one, uint64_t other) {
    return (guint)((one * UINT64_C(0x9e3779b97f4a7c15) + other) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

static guint hash_function(const void *key) {
    const RunFunction *function = key;
    return run_hash((uintptr_t)function->module, function->address);
}

static gboolean same_function(const void *one, const void *other) {
    const RunFunction *a = one, *b = other;
    return a->module == b->module && a->address == b->address;
}

static guint hash_stack(const void *key) {
    const RunStack *stack = key;
    return run_hash((uintptr_t)stack->parent, (uintptr_t)stack->function);
}

static gboolean same_stack(const void *one, const void *other) {
    const RunStack *a = one, *b = other;
    return a->parent == b->parent && a->function == b->function;
}

static guint hash_edge(const void *key) {
    const RunEdge *edge = key;
    return run_hash((uintptr_t)edge->caller + (uint64_t)edge->site.line, (uintptr_t)edge->callee);
}

static gboolean same_edge(const void *one, const void *other) {
    const RunEdge *a = one, *b = other;
    return a->caller == b->caller && a->callee == b->callee && a->site.line == b->site.line &&
           a->site.file == b->site.file;
}

static guint hash_line(const void *key) {
    const SampledLine *line = key;
    return run_hash((uintptr_t)line->function, (uint64_t)line->place.line);
}

static gboolean same_line(const void *one, const void *other) {
    const SampledLine *a = one, *b = other;
    return a->function == b->function && a->place.line == b->place.line && a->place.file == b->place.file;
}

static guint hash_thread(const void *key) {
    return run_hash(((const RunThread *)key)->pid, ((const RunThread *)key)->tid);
}

static gboolean same_thread(const void *one, const void *other) {
    const RunThread *a = one, *b = other;
    return a->pid == b->pid && a->tid == b->tid;
}

static guint hash_share(const void *key) {
    const Share *share = key;
    return run_hash((uintptr_t)share->thread, (uintptr_t)share->row);
}

static gboolean same_share(const void *one, const void *other) {
    const Share *a = one, *b = other;
    return a->thread == b->thread && a->row == b->row;
}

static void free_function(void *function) {
    g_clear_pointer(&((RunFunction *)function)->unstored_calls, g_array_unref);
    g_clear_pointer(&((RunFunction *)function)->unstored_buckets, g_array_unref);
    g_clear_pointer(&((RunFunction *)function)->stackless_callers, g_ptr_array_unref);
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
                 .unstored_counts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                 .unstored_lines = g_hash_table_new_full(hash_line, same_line, g_free, NULL),
                 .changed.functions = g_ptr_array_new(),
                 .changed.stacks = g_ptr_array_new(),
                 .changed.edges = g_ptr_array_new(),
                 .kept.functions = g_ptr_array_new(),
                 .functions_with_buckets = g_ptr_array_new(),
                 .pending = g_byte_array_new(),
                 .measures = measures_new(),
                 .metrics = metrics_new(),
                 .threads.all = g_hash_table_new_full(hash_thread, same_thread, g_free, NULL),
                 .threads.unstored_shares = g_hash_table_new_full(hash_share, same_share, g_free, NULL),
                 .changed.threads = g_ptr_array_new(),
                 .commands = commands_new(),
                 .changed.commands = g_ptr_array_new(),
                 .unstored_gaps = g_array_new(FALSE, FALSE, sizeof(RunGap)),
                 .rss = rss_new(),
                 .rules.list = g_array_new(FALSE, FALSE, sizeof(RunRule)),
                 .texts = g_string_chunk_new(4096)};
    return run;
}

void run_free(Run *run) {
    if (!run)
        return;
    g_clear_pointer(&run->code.hooked, g_hash_table_unref);
    if (run->code.frames)
        run->code.free_frames(run->code.frames);
    if (run->code.cache)
        run->code.free_cache(run->code.cache);
    g_byte_array_unref(run->pending);
    g_hash_table_unref(run->modules);
    g_hash_table_unref(run->functions);
    g_hash_table_unref(run->stacks);
    g_hash_table_unref(run->edges);
    g_hash_table_unref(run->unstored_counts);
    g_hash_table_unref(run->unstored_lines);
    g_ptr_array_unref(run->changed.functions);
    g_ptr_array_unref(run->changed.stacks);
    g_ptr_array_unref(run->changed.edges);
    g_ptr_array_unref(run->kept.functions);
    g_clear_pointer(&run->kept.unstored_timeline, g_array_unref);
    g_ptr_array_unref(run->functions_with_buckets);
    measures_free(run->measures);
    metrics_free(run->metrics);
    g_hash_table_unref(run->threads.all);
    g_hash_table_unref(run->threads.unstored_shares);
    g_ptr_array_unref(run->changed.threads);
    commands_free(run->commands);
    g_ptr_array_unref(run->changed.commands);
    g_array_unref(run->rules.list);
    rss_free(run->rss);
    g_array_unref(run->unstored_gaps);
    g_string_chunk_free(run->texts);
    g_free(run);
}

const char *run_text(Run *run, const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? g_string_chunk_insert_const(run->texts, valid) : NULL;
}

void run_mark_changed(GPtrArray *changed, RunRow *row) {
    if (!row->is_changed)
        g_ptr_array_add(changed, row);
    row->is_changed = true;
}

static void *add_part(GHashTable *parts, GPtrArray *changed, const void *part, size_t size) {
    RunRow *row = g_memdup2(part, size);
    g_hash_table_add(parts, row);
    run_mark_changed(changed, row);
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
    wanted.is_region = g_str_equal(module->build_id, RUN_REGIONS);
    rules_judge(run, &wanted);
    return add_part(run->functions, run->changed.functions, &wanted, sizeof wanted);
}

void run_set_unit(Run *run, RunFunction *function, const char *unit) {
    function->unit = function->unit ?: run_text(run, unit);
}

void run_set_symbol(Run *run, RunFunction *function, const char *symbol) {
    if (symbol && !function->symbol && !g_str_equal(symbol, function->name))
        function->symbol = run_text(run, symbol);
}

RunStack *run_find_or_add_stack(Run *run, RunStack wanted) {
    RunStack *stack = g_hash_table_lookup(run->stacks, &wanted);
    return stack ? stack : add_part(run->stacks, run->changed.stacks, &wanted, sizeof wanted);
}

RunEdge *run_edge(Run *run, RunFunction *caller, RunFunction *callee, SourceLine site) {
    RunEdge wanted = {.caller = caller, .callee = callee, .site = {run_text(run, site.file), site.line}};
    RunEdge *edge = g_hash_table_lookup(run->edges, &wanted);
    return edge ? edge : add_part(run->edges, run->changed.edges, &wanted, sizeof wanted);
}

static void add_to_row(GPtrArray *changed, RunRow *row, Totals totals) {
    if (!totals.calls && !totals.total_ns && !totals.self_ns && !totals.wait_total_ns && !totals.wait_self_ns &&
        !totals.inline_shift_ns && !totals.sampled)
        return;
    row->unstored.calls = add_capped(row->unstored.calls, totals.calls);
    row->unstored.total_ns = add_capped(row->unstored.total_ns, totals.total_ns);
    row->unstored.self_ns = add_capped(row->unstored.self_ns, totals.self_ns);
    row->unstored.wait_total_ns += totals.wait_total_ns;
    row->unstored.wait_self_ns += totals.wait_self_ns;
    row->unstored.preempted_total_ns += totals.preempted_total_ns;
    row->unstored.preempted_self_ns += totals.preempted_self_ns;
    row->unstored.inline_shift_ns += totals.inline_shift_ns;
    row->unstored.sampled |= totals.sampled;
    row->unstored.estimated |= totals.estimated;
    row->unstored.self_estimated |= totals.self_estimated;
    run_mark_changed(changed, row);
}

static void add_share(Run *run, RunThread *thread, ShareSubject subject, const RunRow *row, Totals totals) {
    if (!thread || thread->is_first || (!totals.calls && !totals.total_ns && !totals.self_ns))
        return;
    Share wanted = {.thread = thread, .row = row, .subject = subject};
    Share *share = run_find_or_copy(run->threads.unstored_shares, &wanted, sizeof wanted);
    share->calls = add_capped(share->calls, totals.calls);
    share->total_ns = add_capped(share->total_ns, totals.total_ns);
    share->self_ns = add_capped(share->self_ns, totals.self_ns);
}

void run_add_to_function(Run *run, RunThread *thread, RunFunction *function, Totals totals, int64_t max_ns) {
    add_share(run, thread, SHARE_OF_FUNCTION, &function->row, totals);
    add_to_row(run->changed.functions, &function->row, totals);
    if (max_ns > function->max_ns) {
        function->max_ns = max_ns;
        run_mark_changed(run->changed.functions, &function->row);
    }
}

void run_add_to_stack(Run *run, RunThread *thread, RunStack *stack, Totals totals) {
    add_share(run, thread, SHARE_OF_STACK, &stack->row, totals);
    add_to_row(run->changed.stacks, &stack->row, totals);
    Totals threads = {.calls = totals.calls};
    if (!stack->parent) {
        threads.total_ns = totals.total_ns;
        threads.wait_total_ns = totals.wait_total_ns;
        threads.preempted_total_ns = totals.preempted_total_ns;
        threads.estimated = totals.estimated;
    }
    if (thread)
        add_to_row(run->changed.threads, &thread->row, threads);
}

void run_add_to_edge(Run *run, RunThread *thread, RunEdge *edge, Totals totals) {
    add_share(run, thread, SHARE_OF_EDGE, &edge->row, totals);
    add_to_row(run->changed.edges, &edge->row, totals);
}

void run_add_calls_without_stack(Run *run, RunThread *thread, const RunEdge *edge, int64_t calls) {
    RunFunction *callee = edge->callee;
    if (!callee->stackless_callers)
        callee->stackless_callers = g_ptr_array_new();
    if (!g_ptr_array_find(callee->stackless_callers, edge->caller, NULL)) {
        g_ptr_array_add(callee->stackless_callers, edge->caller);
        run->has_new_stackless_callers = true;
    }
    if (thread)
        add_to_row(run->changed.threads, &thread->row, (Totals){.calls = calls});
}

void run_mark_waiting(Run *run, RunThread *thread, RunStack *stack, int64_t blocked_ns, int64_t preempted_ns,
                      bool is_self_time) {
    Totals wait = {.wait_total_ns = blocked_ns + preempted_ns,
                   .wait_self_ns = is_self_time ? blocked_ns + preempted_ns : 0,
                   .preempted_total_ns = preempted_ns,
                   .preempted_self_ns = is_self_time ? preempted_ns : 0};
    for (; stack; stack = stack->parent) {
        run_add_to_stack(run, thread, stack, wait);
        Totals of_function = wait;
        if (stack->is_repeat) /* the function's total is that of its first place */
            of_function.wait_total_ns = of_function.preempted_total_ns = 0;
        if (stack->function)
            run_add_to_function(run, thread, stack->function, of_function, 0);
        wait.wait_self_ns = wait.preempted_self_ns = 0;
    }
}

void run_drop_calls(Run *run, int64_t calls) {
    run->unstored.dropped_calls = add_capped(run->unstored.dropped_calls, calls);
    run->unstored.dropped_events = add_capped(run->unstored.dropped_events, calls);
}

void *run_find_or_copy(GHashTable *set, const void *wanted, size_t size) {
    void *found = g_hash_table_lookup(set, wanted);
    if (!found)
        g_hash_table_add(set, found = g_memdup2(wanted, size));
    return found;
}

SampleCounts *run_sample_counts(Run *run, RunFunction *function) {
    SampleCounts *counts = g_hash_table_lookup(run->unstored_counts, function);
    if (!counts)
        g_hash_table_insert(run->unstored_counts, function,
                            counts = g_memdup2(&(SampleCounts){.function = function}, sizeof *counts));
    return counts;
}

SampledLine *run_sampled_line(Run *run, RunFunction *function, SourceLine place) {
    SampledLine wanted = {.function = function, .place = {run_text(run, place.file), place.line}};
    return run_find_or_copy(run->unstored_lines, &wanted, sizeof wanted);
}

static void mark_rows_stored(GPtrArray *changed) {
    for (guint i = 0; i < changed->len; i++) {
        RunRow *row = changed->pdata[i];
        *row = (RunRow){.id = row->id};
    }
    g_ptr_array_set_size(changed, 0);
}

void run_mark_stored(Run *run) {
    g_array_set_size(run->unstored_gaps, 0);
    while (!run->kept.are_held_back && run->kept.functions->len) {
        RunFunction *function = g_ptr_array_steal_index_fast(run->kept.functions, 0);
        g_clear_pointer(&function->unstored_calls, g_array_unref);
    }
    while (run->functions_with_buckets->len) {
        RunFunction *function = g_ptr_array_steal_index_fast(run->functions_with_buckets, 0);
        g_clear_pointer(&function->unstored_buckets, g_array_unref);
    }
    mark_rows_stored(run->changed.functions);
    mark_rows_stored(run->changed.stacks);
    mark_rows_stored(run->changed.edges);
    g_hash_table_remove_all(run->unstored_counts);
    g_hash_table_remove_all(run->unstored_lines);
    mark_rows_stored(run->changed.threads);
    mark_rows_stored(run->changed.commands);
    g_hash_table_remove_all(run->threads.unstored_shares);
    g_clear_pointer(&run->kept.unstored_timeline, g_array_unref);
    measures_mark_stored(run->measures);
    metrics_mark_stored(run->metrics);
    g_byte_array_unref(run->pending);
    run->pending = g_byte_array_new();
    run->rules.have_changed = false;
    rss_mark_stored(run->rss);
    run->unstored = (RunSums){0};
}
