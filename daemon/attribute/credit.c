#include "daemon/attribute/credit.h"

#include "schema/store/stacks.h"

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

static void credit_stacks(Run *run, RunStack *base, FrameList list, StateTimes times) {
    g_autofree RunFunction **functions = g_new(RunFunction *, list.count);
    for (size_t i = 0; i < list.count; i++)
        functions[i] = list.frames[i].function;
    RunStack *innermost =
        run_stack_of_chain(run, list.is_whole ? base : run_stack(run, NULL, NULL), functions, list.count);
    /* The base's callers have this time already, also where a full run puts it beneath [truncated]. */
    for (RunStack *stack = innermost; stack && stack != base && (stack->function || !base); stack = stack->parent)
        run_add_to_stack(run, stack, sampled(times, true, stack == innermost));
}

void credit_time(Run *run, RunStack *base, SourceLine site, FrameList list, StateTimes times) {
    credit_stacks(run, base, list, times);
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    RunFunction *caller = base ? base->function : NULL;
    for (const Frame *frame = list.frames; frame < list.frames + list.count; frame++) {
        Totals outermost = sampled(times, g_hash_table_add(open, frame->function), false);
        run_add_to_function(run, frame->function, outermost, 0);
        run_add_to_edge(run, run_edge(run, caller, frame->function, site), outermost);
        caller = frame->function;
        site = frame->line;
    }
    /* As in perf, a function's self time includes what was inlined into it. The shift gives the other view. */
    Totals self = sampled(times, false, true);
    self.inline_shift_ns = -self.self_ns;
    run_add_to_function(run, frame_list_host(list)->function, self, 0);
    run_add_to_function(run, caller, (Totals){.inline_shift_ns = self.self_ns}, 0);
}

void credit_samples(Run *run, const char *event, FrameList list, Amount amount, bool has_callers) {
    SampleCounts *host = run_sample_counts(run, event, frame_list_host(list)->function, has_callers);
    host->self_samples += amount.samples;
    host->self_events += amount.events;
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; has_callers && i < list.count; i++)
        if (g_hash_table_add(open, list.frames[i].function)) {
            SampleCounts *counts = run_sample_counts(run, event, list.frames[i].function, true);
            counts->total_samples += amount.samples;
            counts->total_events += amount.events;
        }
}
