#include "client/profctl/analysis/diff/measure.h"

static const double LANE_SAMPLE_NS = 1e6; /* how often profd looks at functions that are only counted */
/* On a busy machine those looks come late, and a good part of the time goes to the wrong function. */
static const double LATE_LOOKS_ERROR = 0.28;
/* A program that is ready to run for less than this says little of how busy the machine is. */
static const double TELLING_NS = 20e6;

/* Of a stack or a function: by itself, or with all beneath it. */
typedef struct {
    double time;    /* running or blocked */
    double blocked; /* the part of it off a core */
    double sampled; /* the running time that was moved here or away by perf's samples */
    double counted; /* the running time that was split by looks at the lane */
    double hook_ns;
} Amounts;

typedef struct {
    Amounts self, total;
    double stack_total; /* its stacks' totals as they were stored */
    bool has_counted_callee;
} Sums;

static void add(Amounts *sum, const Amounts *part) {
    sum->time += part->time;
    sum->blocked += part->blocked;
    sum->sampled += part->sampled;
    sum->counted += part->counted;
    sum->hook_ns += part->hook_ns;
}

static const FunctionRow *function_at(const RunRows *rows, size_t index) {
    return &g_array_index(rows->functions, FunctionRow, index);
}

static const StackRow *stack_at(const RunRows *rows, size_t index) {
    return &g_array_index(rows->stacks, StackRow, index);
}

static Amounts own_amounts(double self, double blocked, double preempted) {
    return (Amounts){.time = self - preempted, .blocked = blocked};
}

static double known(double calls) { return isnan(calls) ? 0 : calls; }

static bool is_repeat(const RunRows *rows, const StackRow *row) {
    int outer = row->parent;
    while (outer >= 0 && stack_at(rows, (size_t)outer)->function != row->function)
        outer = stack_at(rows, (size_t)outer)->parent;
    return outer >= 0;
}

/* Goes from the leaves up, so that each stack is complete when its parent takes it in. */
static void sum_stacks(const RunRows *rows, Sums *sums, double hook_cost, bool hooks_only) {
    g_autofree Amounts *totals = g_new0(Amounts, rows->stacks->len);
    g_autofree Amounts *unhooked = g_new0(Amounts, rows->stacks->len); /* beneath it, down to the next hooks */
    for (guint i = rows->stacks->len; i-- > 0;) {
        const StackRow *row = stack_at(rows, i);
        if (row->function < 0)
            continue;
        Sums *sum = &sums[row->function];
        const FunctionRow *function = function_at(rows, (size_t)row->function);
        bool is_counted = !isnan(function->calls) && function->is_estimated; /* so this stack's calls may be unknown */
        bool has_hooks = is_counted || !isnan(row->calls);
        Amounts own = own_amounts(row->self, row->blocked, row->preempted);
        own.sampled = has_hooks ? 0 : own.time - own.blocked;
        own.counted = is_counted ? own.time - own.blocked : 0;
        add(&totals[i], &own);
        if (!is_repeat(rows, row)) {
            add(&sum->total, &totals[i]);
            sum->stack_total += row->total;
        }
        if (!has_hooks)
            add(&unhooked[i], &own);
        else if (hooks_only)
            add(&sum->self, &(Amounts){.time = unhooked[i].time, .blocked = unhooked[i].blocked});
        else
            sum->self.sampled += unhooked[i].sampled;
        if (row->parent < 0)
            continue;
        totals[i].hook_ns += known(row->calls) * hook_cost;
        add(&totals[row->parent], &totals[i]);
        if (!has_hooks)
            add(&unhooked[row->parent], &unhooked[i]);
        int caller = stack_at(rows, (size_t)row->parent)->function;
        if (caller >= 0) {
            sums[caller].self.hook_ns += known(row->calls) * hook_cost / 2; /* the other half is in the callee */
            sums[caller].has_counted_callee |= is_counted;
        }
    }
}

/* Samples share out a known time, so a part that is nearly all of it is as certain as one that is nearly none. */
static double sampling_variance(double part, double whole, double sample_ns) {
    return sample_ns * (part * fmax(0, 1 - part / fmax(whole, 1)) + sample_ns);
}

typedef struct {
    const RunRows *rows;
    Metric metric;
    double running;
    double preempted_share; /* of the time in which threads were ready to run */
} Scene;

static Reading reading_of(const Scene *scene, const Amounts *amounts, double calls, Method method) {
    Reading reading = {.value = calls, .calls = calls, .methods = method, .is_amount = scene->rows->has_amounts};
    if (scene->metric == METRIC_CALLS)
        return reading;
    double blocked = scene->metric == METRIC_CPU ? 0 : amounts->blocked;
    double running = fmax(0, amounts->time - amounts->blocked);
    reading.value = running + blocked;
    reading.blocked = blocked;
    reading.hooks = amounts->hook_ns;
    reading.preempted_share = scene->preempted_share;
    /* A thread may be blocked on another that is waiting for a core. */
    reading.variance = pow(blocked * scene->preempted_share / 2, 2);
    if (amounts->sampled > 0 || method == METHOD_SAMPLED)
        reading.variance += sampling_variance(amounts->sampled, scene->running, scene->rows->sample_ns);
    if (amounts->counted > 0)
        reading.variance +=
            sampling_variance(amounts->counted, scene->running, LANE_SAMPLE_NS) +
            pow(LATE_LOOKS_ERROR * scene->preempted_share, 2) * scene->running * (running + reading.hooks);
    return reading;
}

static Reading function_reading(const Scene *scene, const FunctionRow *row, const Sums *sums) {
    Method method = isnan(row->calls) ? METHOD_SAMPLED : row->is_estimated ? METHOD_COUNTED : METHOD_TIMED;
    Amounts amounts = sums->self;
    if (scene->metric == METRIC_TOTAL) {
        /* Part of a total may be under [truncated], or in an older file elsewhere, so stacks give only proportions. */
        double scale = sums->stack_total > 0 ? row->total / sums->stack_total : 0;
        amounts = (Amounts){.time = sums->stack_total > 0 ? sums->total.time * scale : row->total,
                            .blocked = sums->total.blocked * scale,
                            .hook_ns = sums->total.hook_ns * scale + sums->self.hook_ns};
    }
    double running = fmax(0, amounts.time - amounts.blocked);
    if (method == METHOD_SAMPLED)
        amounts.sampled = running;
    else if (method == METHOD_COUNTED || (sums->has_counted_callee && scene->metric != METRIC_TOTAL))
        amounts.counted = running;
    return reading_of(scene, &amounts, row->calls, method);
}

Profile *measure(const RunRows *rows, Metric metric, bool hooks_only) {
    guint count = rows->functions->len;
    double calls = 0, counted_calls = 0, preempted = 0;
    for (guint i = 0; i < count; i++) {
        calls += known(function_at(rows, i)->calls);
        counted_calls += known(function_at(rows, i)->calls) * function_at(rows, i)->is_estimated;
    }
    double hook_cost = calls > 0 ? rows->overhead_ns / calls : 0;
    hooks_only &= calls > 0;

    g_autofree Sums *sums = g_new0(Sums, count);
    Amounts whole = {.hook_ns = rows->overhead_ns};
    for (guint i = 0; i < count; i++) {
        const FunctionRow *row = function_at(rows, i);
        sums[i].self = own_amounts(row->self, row->blocked, row->preempted);
        add(&whole, &sums[i].self);
        sums[i].self.hook_ns = known(row->calls) * hook_cost / 2;
        preempted += row->preempted;
    }
    double running = whole.time - whole.blocked;
    Scene scene = {rows, metric, running, preempted / (preempted + running + TELLING_NS)};
    sum_stacks(rows, sums, hook_cost, hooks_only);

    Profile *profile = profile_new();
    profile->sample_ns = hooks_only ? 0 : rows->sample_ns;
    profile->preempted_ns = preempted;
    profile->counted_share = calls > 0 ? counted_calls / calls : 0;
    profile->whole = reading_of(&scene, &whole, calls > 0 ? calls : NAN, calls > 0 ? METHOD_TIMED : METHOD_SAMPLED);
    for (guint i = 0; i < count; i++) {
        const FunctionRow *row = function_at(rows, i);
        ProfileFunction function = {row->name, row->module, row->file, function_reading(&scene, row, &sums[i])};
        if (!hooks_only || !isnan(row->calls))
            g_array_append_val(profile->functions, function);
    }
    return profile;
}
