#include "client/profctl/verbs/export/formats.h"

#include "client/profctl/analysis/export/call_costs.h"
#include "client/profctl/analysis/export/coverage.h"
#include "client/profctl/analysis/export/feedback.h"
#include "client/profctl/analysis/export/spans.h"
#include "client/profctl/analysis/export/stacks.h"
#include "client/profctl/output/export/callgrind.h"
#include "client/profctl/output/export/chrome.h"
#include "client/profctl/output/export/folded.h"
#include "client/profctl/output/export/lcov.h"
#include "client/profctl/output/export/llvm_sample.h"
#include "client/profctl/output/export/pprof.h"
#include "client/profctl/output/export/speedscope.h"

static PprofHead pprof_head_of(const ExportSubject *subject) {
    const ChosenMetric *metric = &subject->metric;
    PprofHead head = {.has = {[PPROF_CALLS] = subject->has_calls,
                              [PPROF_CPU] = subject->is_sampled,
                              [PPROF_WAIT] = subject->is_sampled,
                              [PPROF_BLOCKED] = subject->is_split,
                              [PPROF_PREEMPTED] = subject->is_split,
                              [PPROF_WALL] = subject->is_timed},
                      .amount_name = metric->is_default ? metric->unit : metric->name,
                      .amount_is_bytes = metric_is_bytes(metric),
                      .started_at_ns = subject->started_at_ns,
                      .duration_ns = subject->duration_ns};
    for (int i = 0; i < EXPORT_HEAP_METRICS && subject->heap[i].name; i++) {
        head.has[PPROF_ALLOC_OBJECTS + i] = true;
        if (subject->heap[i].id == metric->id) {
            head.names_first = true;
            head.first = PPROF_ALLOC_OBJECTS + i;
        }
    }
    head.has[PPROF_AMOUNT] = metric->name && !subject->is_timed && !head.names_first;
    return head;
}

bool export_pprof(const ExportSubject *subject, FILE *output, GError **error) {
    PprofHead head = pprof_head_of(subject);
    Pprof *pprof = pprof_begin(output, &head, error);
    if (!pprof)
        return false;
    for (sqlite3_stmt *row = export_stacks_frames(subject); database_next_row(subject->database, row);)
        pprof_add_frame(pprof, row);
    g_autoptr(ExportStacks) stacks = export_stacks_read(subject);
    for (const ExportStack *stack; (stack = export_stacks_next(stacks));) {
        int64_t values[PPROF_VALUES] = {[PPROF_CALLS] = stack->calls,
                                        [PPROF_CPU] = stack->ns[TIME_CPU],
                                        [PPROF_WAIT] = stack->ns[TIME_WAIT],
                                        [PPROF_BLOCKED] = stack->ns[TIME_BLOCKED],
                                        [PPROF_PREEMPTED] = stack->ns[TIME_PREEMPTED],
                                        [PPROF_WALL] = stack->ns[TIME_WALL],
                                        [PPROF_AMOUNT] = stack->amount};
        memcpy(&values[PPROF_ALLOC_OBJECTS], stack->heap, sizeof stack->heap);
        pprof_add_stack(pprof, stack->frames, stack->depth, values);
    }
    return pprof_end(pprof, error);
}

bool export_speedscope(const ExportSubject *subject, FILE *output, GError **error) {
    (void)error;
    Speedscope *speedscope = speedscope_begin(output);
    for (sqlite3_stmt *row = export_stacks_frames(subject); database_next_row(subject->database, row);)
        speedscope_add_frame(speedscope, row);
    const char *unit = subject->is_timed ? "nanoseconds" : metric_is_bytes(&subject->metric) ? "bytes" : "none";
    speedscope_begin_stacks(speedscope, unit, subject->title_json);
    g_autoptr(ExportStacks) stacks = export_stacks_read(subject);
    for (const ExportStack *stack; (stack = export_stacks_next(stacks));)
        speedscope_add_stack(speedscope, stack->frames, stack->depth, stack->weight);
    speedscope_begin_weights(speedscope);
    g_autoptr(ExportStacks) again = export_stacks_read(subject);
    for (const ExportStack *stack; (stack = export_stacks_next(again));)
        speedscope_add_weight(speedscope, stack->weight);
    speedscope_end(speedscope);
    return true;
}

bool export_folded(const ExportSubject *subject, FILE *output, GError **error) {
    (void)error;
    Folded *folded = folded_begin(output);
    for (sqlite3_stmt *row = export_stacks_frames(subject); database_next_row(subject->database, row);)
        folded_add_frame(folded, row);
    g_autoptr(ExportStacks) stacks = export_stacks_read(subject);
    for (const ExportStack *stack; (stack = export_stacks_next(stacks));)
        folded_add_stack(folded, stack->frames, stack->depth, stack->weight);
    folded_end(folded);
    return true;
}

bool export_chrome(const ExportSubject *subject, FILE *output, GError **error) {
    if (!spans_check(subject, error))
        return false;
    Chrome chrome = chrome_begin(output);
    for (sqlite3_stmt *row = spans_names(subject); database_next_row(subject->database, row);)
        chrome_add_name(&chrome, row);
    for (sqlite3_stmt *row = spans_calls(subject); database_next_row(subject->database, row);)
        chrome_add_span(&chrome, row);
    for (sqlite3_stmt *row = spans_lock_waits(subject); database_next_row(subject->database, row);)
        chrome_add_span(&chrome, row);
    chrome_end(&chrome);
    spans_remark_on_missing_calls(subject);
    return true;
}

bool export_callgrind(const ExportSubject *subject, FILE *output, GError **error) {
    if (!subject->is_timed && !subject->metric.name)
        return fail(error, "%s has counts but no times, which callgrind needs; use --format pprof",
                    run_name(subject->database, subject->run));
    CallCosts costs = call_costs_gather(subject);
    callgrind_write_head(output, subject->metric.name, costs.of_functions, costs.of_hooks);
    for (sqlite3_stmt *function = call_costs_functions(subject); database_next_row(subject->database, function);) {
        callgrind_write_function(output, function);
        sqlite3_stmt *call = call_costs_calls(subject, sqlite3_column_int64(function, 0));
        while (database_next_row(subject->database, call))
            callgrind_write_call(output, function, call);
    }
    return true;
}

bool export_lcov(const ExportSubject *subject, FILE *output, GError **error) {
    if (!coverage_check(subject, error))
        return false;
    Lcov *lcov = lcov_begin(output);
    for (sqlite3_stmt *row = coverage_records(subject); database_next_row(subject->database, row);)
        lcov_add(lcov, row);
    lcov_end(lcov);
    return true;
}

bool export_llvm_sample(const ExportSubject *subject, FILE *output, GError **error) {
    if (!feedback_gather(subject, error))
        return false;
    for (sqlite3_stmt *row = feedback_symbols(subject); database_next_row(subject->database, row);) {
        LlvmSymbol symbol = llvm_sample_begin_symbol(output, row);
        sqlite3_stmt *line = feedback_lines(subject, (const char *)sqlite3_column_text(row, 0));
        while (database_next_row(subject->database, line))
            llvm_sample_add_line(&symbol, line);
        llvm_sample_end_symbol(&symbol);
    }
    return true;
}
