#include "client/profctl/diff/measure.h"

static const double LANE_SAMPLE_NS = 1e6; /* how often profd looks at functions that are only counted */
/* On a busy machine those looks come late, and a good part of the time goes to the wrong function. */
static const double LATE_LOOKS_ERROR = 0.28;
/* A function that waited this many times as long as it ran, and a few time slices more, was not just preempted. */
static const double MOST_CROWDING = 8, SLICES_NS = 12e6;

/* Of a stack or a function: by itself, or with all beneath it. */
typedef struct {
    double time;    /* running or blocked */
    double blocked; /* the part of it off a core */
    double sampled; /* the running time that was moved here or away by perf's samples */
    double counted; /* the running time that was split by looks at the lane */
    double hook_ns;
    double wait_variance; /* from brief waits, which may be either sleep or preemption */
} Amounts;

typedef struct {
    Amounts self, total;
    double stack_total;   /* its stacks' totals as they were stored */
    double blocked_share; /* of its waiting */
    bool has_counted_callee;
} Sums;

static void add(Amounts *sum, const Amounts *part) {
    sum->time += part->time;
    sum->blocked += part->blocked;
    sum->sampled += part->sampled;
    sum->counted += part->counted;
    sum->hook_ns += part->hook_ns;
    sum->wait_variance += part->wait_variance;
}

static const FunctionRow *function_at(const RunRows *rows, size_t index) {
    return &g_array_index(rows->functions, FunctionRow, index);
}

static const StackRow *stack_at(const RunRows *rows, size_t index) {
    return &g_array_index(rows->stacks, StackRow, index);
}

/* Time spent waiting for a core, for each nanosecond on one. Preemption falls on functions by their running time. */
static double crowding_of(const RunRows *rows) {
    double waiting = 0, running = 0;
    for (guint i = 0; i < rows->functions->len; i++) {
        const FunctionRow *row = function_at(rows, i);
        double own = row->self - row->wait_self;
        if (row->wait_self <= MOST_CROWDING * own + (own >= rows->sample_ns ? SLICES_NS : 0)) {
            waiting += row->wait_self;
            running += own;
        }
    }
    return waiting / fmax(running, SLICES_NS);
}

/* How long a function that hardly ran may still have been preempted for. */
static double unlucky_wait(double crowding) { return fmin(crowding * 10, 1) * SLICES_NS; }

/* The share of a function's waiting that preemption does not explain: sleep, I/O and locks. */
static double blocked_share(const FunctionRow *row, double crowding) {
    double explained = 3 * crowding * (row->self - row->wait_self) + unlucky_wait(crowding);
    if (row->wait_self <= explained)
        return 0;
    return fmax(0, 1 - crowding * (row->self - row->wait_self) / row->wait_self);
}

static Amounts own_amounts(double self, double wait_self, double share, double crowding) {
    double unsure = wait_self > MOST_CROWDING * (self - wait_self) ? fmin(wait_self, unlucky_wait(crowding)) : 0;
    return (Amounts){
        .wait_variance = unsure * unsure / 4, .time = self - wait_self * (1 - share), .blocked = wait_self * share};
}

static double known(double calls) { return isnan(calls) ? 0 : calls; }

/* Goes from the leaves up, so that each stack is complete when its parent takes it in. */
static void sum_stacks(const RunRows *rows, Sums *sums, double hook_cost, double crowding, bool hooks_only) {
    g_autofree Amounts *totals = g_new0(Amounts, rows->stacks->len);
    g_autofree Amounts *unhooked = g_new0(Amounts, rows->stacks->len); /* beneath it, down to the next hooks */
    for (guint i = rows->stacks->len; i-- > 0;) {
        const StackRow *row = stack_at(rows, i);
        if (row->function < 0)
            continue;
        Sums *sum = &sums[row->function];
        bool has_hooks = !isnan(row->calls),
             is_counted = has_hooks && function_at(rows, (size_t)row->function)->is_estimated;
        double preempted = rows->sample_ns > 0 ? 0 : fmin(row->preempted, row->self);
        Amounts own = own_amounts(row->self - preempted, row->wait_self, sum->blocked_share, crowding);
        own.sampled = has_hooks ? 0 : own.time - own.blocked;
        own.counted = is_counted ? own.time - own.blocked : 0;
        add(&totals[i], &own);
        add(&sum->total, &totals[i]);
        sum->stack_total += row->total;
        sum->self.time -= preempted;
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
    double crowding, running;
    double on_core_share; /* of what seems to be running time */
} Scene;

static Reading reading_of(const Scene *scene, const Amounts *amounts, double calls, Method method) {
    Reading reading = {.value = calls, .calls = calls, .methods = method, .is_amount = scene->rows->has_amounts};
    if (scene->metric == METRIC_CALLS)
        return reading;
    double blocked = scene->metric == METRIC_CPU ? 0 : amounts->blocked;
    double running = fmax(0, amounts->time - amounts->blocked) * scene->on_core_share;
    reading.value = running + blocked;
    reading.blocked = blocked;
    reading.variance = scene->metric == METRIC_CPU ? 0 : amounts->wait_variance;
    reading.hooks = amounts->hook_ns * scene->on_core_share;
    double crowded_share = scene->crowding / (1 + scene->crowding);
    /* A thread that wakes must wait for a core too, as must the one that it was waiting for. */
    reading.doubt = blocked * crowded_share;
    reading.variance += pow(reading.doubt / 2, 2);
    if (method != METHOD_SAMPLED)
        reading.doubt += fmin(scene->rows->stolen_ns, running);
    /* A few unmarked time slices may all have landed here. */
    reading.doubt += fmin(2 * SLICES_NS * (1 - scene->on_core_share), running);
    if (amounts->sampled > 0 || method == METHOD_SAMPLED)
        reading.variance += sampling_variance(amounts->sampled, scene->running, scene->rows->sample_ns);
    if (amounts->counted > 0)
        reading.variance += sampling_variance(amounts->counted, scene->running, LANE_SAMPLE_NS) +
                            pow(LATE_LOOKS_ERROR * crowded_share, 2) * scene->running * (running + reading.hooks);
    return reading;
}

static Reading function_reading(const Scene *scene, const FunctionRow *row, const Sums *sums) {
    Method method = isnan(row->calls) ? METHOD_SAMPLED : row->is_estimated ? METHOD_COUNTED : METHOD_TIMED;
    Amounts amounts = sums->self;
    if (scene->metric == METRIC_TOTAL) {
        /* Folded recursion leaves part of a total in other stacks, so the stacks give only the proportions. */
        double scale = sums->stack_total > 0 ? row->total / sums->stack_total : 0;
        amounts = (Amounts){.time = sums->stack_total > 0 ? sums->total.time * scale : row->total,
                            .blocked = sums->total.blocked * scale,
                            .wait_variance = sums->total.wait_variance,
                            .hook_ns = sums->total.hook_ns * scale + sums->self.hook_ns};
    }
    double running = fmax(0, amounts.time - amounts.blocked);
    if (method == METHOD_SAMPLED)
        amounts.sampled = running;
    else if (method == METHOD_COUNTED || (sums->has_counted_callee && scene->metric != METRIC_TOTAL))
        amounts.counted = running;
    return reading_of(scene, &amounts, row->calls, method);
}

/* Preemption inside a hook is not marked as waiting, but then the times add up to more than the kernel's figure. */
static void fit_to_cores(Scene *scene) {
    const RunRows *rows = scene->rows;
    double seeming = rows->overhead_ns;
    for (guint i = 0; i < rows->functions->len; i++)
        seeming += function_at(rows, i)->self - function_at(rows, i)->wait_self;
    /* Only where the hooks can hold such an excess. */
    if (rows->on_cpu_ns <= 0 || seeming <= rows->on_cpu_ns || rows->overhead_ns < seeming / 20)
        return;
    scene->on_core_share = rows->on_cpu_ns / seeming;
    scene->crowding += seeming / rows->on_cpu_ns - 1;
}

Profile *measure(const RunRows *rows, Metric metric, bool hooks_only) {
    Scene scene = {.rows = rows, .metric = metric, .crowding = crowding_of(rows), .on_core_share = 1};
    fit_to_cores(&scene);
    guint count = rows->functions->len;
    double calls = 0, counted_calls = 0, stored = 0;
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
        sums[i].blocked_share = blocked_share(row, scene.crowding);
        sums[i].self = own_amounts(row->self, row->wait_self, sums[i].blocked_share, scene.crowding);
        add(&whole, &sums[i].self);
        sums[i].self.hook_ns = known(row->calls) * hook_cost / 2;
        stored += row->self;
    }
    for (guint i = 0; rows->sample_ns == 0 && i < rows->stacks->len; i++)
        whole.time -= fmin(stack_at(rows, i)->preempted, stack_at(rows, i)->self);
    scene.running = whole.time - whole.blocked;
    sum_stacks(rows, sums, hook_cost, scene.crowding, hooks_only);

    Profile *profile = profile_new();
    profile->sample_ns = hooks_only ? 0 : rows->sample_ns;
    profile->preempted_ns = stored - whole.time + scene.running * (1 - scene.on_core_share);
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
