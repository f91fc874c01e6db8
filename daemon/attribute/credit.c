#include "daemon/attribute/credit.h"

#include "schema/model/metrics.h"
#include "schema/model/stacks.h"

static Totals sampled(StateTimes times, bool is_total, bool is_self) {
    int64_t ns = state_times_sum(times), wait_ns = times.blocked_ns + times.preempted_ns;
    return (Totals){.total_ns = is_total ? ns : 0,
                    .self_ns = is_self ? ns : 0,
                    .wait_total_ns = is_total ? wait_ns : 0,
                    .wait_self_ns = is_self ? wait_ns : 0,
                    .preempted_total_ns = is_total ? times.preempted_ns : 0,
                    .preempted_self_ns = is_self ? times.preempted_ns : 0,
                    .estimated = true,
                    .self_estimated = true,
                    .sampled = true};
}

/* Adds to the totals alone, and returns the innermost stack. */
static RunStack *credit_totals(Run *run, RunThread *thread, RunStack *base, SourceLine site, FrameList list,
                               StateTimes times) {
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    for (const RunStack *stack = base; stack; stack = stack->parent)
        g_hash_table_add(open, stack->function);
    g_autofree RunFunction **functions = g_new(RunFunction *, list.count);
    RunFunction *caller = base ? base->function : NULL;
    for (size_t i = 0; i < list.count; i++) {
        RunFunction *function = functions[i] = list.frames[i].function;
        Totals outermost = sampled(times, g_hash_table_add(open, function), false);
        run_add_to_function(run, thread, function, outermost, 0);
        run_add_to_edge(run, thread, run_edge(run, caller, function, site), outermost);
        caller = function;
        site = list.frames[i].line;
    }
    RunStack *innermost =
        run_stack_of_chain(run, list.is_whole ? base : run_stack(run, NULL, NULL), functions, list.count);
    run_move_total(run, thread, base, innermost, sampled(times, true, false));
    return innermost;
}

void credit_probe_time(Run *run, RunThread *thread, RunStack *base, SourceLine site, FrameList list, StateTimes times) {
    credit_totals(run, thread, base, site, list, times);
    run->unstored.overhead_ns = add_capped(run->unstored.overhead_ns, state_times_sum(times));
}

void credit_time(Run *run, RunThread *thread, RunStack *base, SourceLine site, FrameList list, StateTimes times) {
    run_add_to_stack(run, thread, credit_totals(run, thread, base, site, list, times), sampled(times, false, true));
    /* As in perf, a function's self time includes what was inlined into it. The shift gives the other view. */
    Totals self = sampled(times, false, true);
    self.inline_shift_ns = -self.self_ns;
    run_add_to_function(run, thread, frame_list_host(list)->function, self, 0);
    run_add_to_function(run, thread, list.frames[list.count - 1].function, (Totals){.inline_shift_ns = self.self_ns},
                        0);
}

/* Recursion may have been inlined, and two instances of a template have the same lines. */
static bool repeats_line(FrameList code, size_t depth) {
    SourceLine line = code.frames[depth].line;
    for (size_t i = 0; i < depth; i++)
        if (code.frames[i].line.line == line.line && code.frames[i].line.file == line.file)
            return true;
    return false;
}

void credit_lines(Run *run, RunFunction *owner, FrameList code, int64_t samples, int64_t cpu_ns) {
    if (!cpu_ns)
        return;
    SampledLine *own = run_sampled_line(run, owner, code.count ? code.frames[0].line : (SourceLine){0});
    own->self_samples += samples;
    own->self_cpu_ns += cpu_ns;
    for (size_t i = 1; i < code.count; i++)
        if (code.frames[i].line.file && !repeats_line(code, i))
            run_sampled_line(run, code.frames[i].function, code.frames[i].line)->inlined_cpu_ns += cpu_ns;
}

void credit_samples(Run *run, FrameList list, Amount amount) {
    SampleCounts *host = run_sample_counts(run, frame_list_host(list)->function);
    host->self_samples += amount.samples;
    host->self_events += amount.events;
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < list.count; i++)
        if (g_hash_table_add(open, list.frames[i].function)) {
            SampleCounts *counts = run_sample_counts(run, list.frames[i].function);
            counts->total_samples += amount.samples;
            counts->total_events += amount.events;
        }
}

/* If one event in P is sampled, each sample stands for P of them, and adds P * (P - 1) to the variance. */
static double variance_of(Amount amount) {
    double events = (double)amount.events;
    return amount.events > amount.samples ? events * (events / (double)amount.samples - 1) : 0;
}

void credit_events(Run *run, const char *event, FrameList list, Amount amount, bool has_callers) {
    RunMetric *metric = metrics_declare_event(run, event, "count");
    metric->lacks_callers = !has_callers;
    g_autofree MetricFrame *frames = g_new(MetricFrame, list.count);
    for (size_t i = 0; i < list.count; i++)
        frames[i] = (MetricFrame){list.frames[i].function, list.frames[i].line};
    MetricEntry entry = metrics_entry(run, frames, list.count, list.is_whole && has_callers);
    entry.host = frame_list_host(list)->function;
    entry.host_place = frame_list_host(list)->line;
    entry.amount = amount.events;
    entry.samples = amount.samples;
    entry.variance = variance_of(amount);
    metrics_add(run, metric, entry);
}
