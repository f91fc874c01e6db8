#include "client/profctl/analysis/diff/measure.h"

#include "client/profctl/analysis/diff/noise.h"

static const double LANE_SAMPLE_NS = 1e6; /* how often profd looks at functions that are only counted */
/* On a busy machine those looks come late, and a good part of the time goes to the wrong function. */
static const double LATE_LOOKS_ERROR = 0.28;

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

static Amounts own_amounts(TreeTime self) {
    return (Amounts){.time = (double)(tree_work(self) - self.preempted),
                     .blocked = (double)(tree_blocked(self) - self.idle)};
}

static double known(int64_t calls) { return calls == TREE_UNKNOWN ? 0 : (double)calls; }

static bool has_run(const TreeFunction *function) {
    return function->id && (function->calls > 0 || function->total.wall > 0 || function->self.wall > 0);
}

static bool is_counted(const TreeFunction *function) {
    return function->calls != TREE_UNKNOWN && function->is_estimated;
}

/* The calls of a counted function may be unknown by stack. */
static bool has_hooks(const TreeStack *stack) { return is_counted(stack->function) || stack->calls != TREE_UNKNOWN; }

static bool is_repeat(const TreeStack *stack) {
    const TreeStack *outer = stack->parent;
    while (outer && outer->function != stack->function)
        outer = outer->parent;
    return outer;
}

/* The value for a function in a table that is keyed by them. It begins as zero. */
static void *entry_of(GHashTable *table, const TreeFunction *function, size_t bytes) {
    void *entry = g_hash_table_lookup(table, function);
    if (!entry)
        g_hash_table_insert(table, (void *)function, entry = g_malloc0(bytes));
    return entry;
}

static Sums *sums_of(GHashTable *sums, const TreeFunction *function) { return entry_of(sums, function, sizeof(Sums)); }

/* Goes from the leaves up, so that each stack is complete when its parent takes it in. */
static void sum_stacks(const StackTree *tree, GHashTable *sums, double hook_cost, bool hooks_only) {
    g_autofree Amounts *totals = g_new0(Amounts, tree->stacks->len);
    g_autofree Amounts *unhooked = g_new0(Amounts, tree->stacks->len); /* beneath it, down to the next hooks */
    for (guint i = tree->stacks->len; i-- > 1;) {
        const TreeStack *stack = tree->stacks->pdata[i];
        if (!stack->function->id)
            continue;
        Sums *sum = sums_of(sums, stack->function);
        Amounts own = own_amounts(stack->self);
        own.sampled = has_hooks(stack) ? 0 : own.time - own.blocked;
        own.counted = is_counted(stack->function) ? own.time - own.blocked : 0;
        add(&totals[i], &own);
        if (!is_repeat(stack)) {
            add(&sum->total, &totals[i]);
            sum->stack_total += (double)tree_work(stack->total);
        }
        if (!has_hooks(stack))
            add(&unhooked[i], &own);
        else if (hooks_only)
            add(&sum->self, &(Amounts){.time = unhooked[i].time, .blocked = unhooked[i].blocked});
        else
            sum->self.sampled += unhooked[i].sampled;
        if (!stack->parent->function)
            continue;
        totals[i].hook_ns += known(stack->calls) * hook_cost;
        add(&totals[stack->parent->index], &totals[i]);
        if (!has_hooks(stack))
            add(&unhooked[stack->parent->index], &unhooked[i]);
        Sums *caller = sums_of(sums, stack->parent->function);
        caller->self.hook_ns += known(stack->calls) * hook_cost / 2; /* the other half is in the callee */
        caller->has_counted_callee |= is_counted(stack->function);
    }
}

/* Samples share out a known time, so a part that is nearly all of it is as certain as one that is nearly none. */
static double sampling_variance(double part, double whole, double sample_ns) {
    return sample_ns * (part * fmax(0, 1 - part / fmax(whole, 1)) + sample_ns);
}

typedef struct {
    Recording recording;
    Metric metric;
    double running;
    double preempted_share; /* of the time in which threads were ready to run */
} Scene;

static Reading reading_of(const Scene *scene, const Amounts *amounts, double calls, Method method) {
    Reading reading = {.value = calls, .calls = calls, .methods = method, .is_amount = scene->recording.has_amounts};
    if (scene->metric == METRIC_CALLS)
        return reading;
    double blocked = amounts->blocked;
    double running = fmax(0, amounts->time - amounts->blocked);
    reading.value = running + blocked;
    reading.blocked = blocked;
    reading.hooks = amounts->hook_ns;
    reading.preempted_share = scene->preempted_share;
    reading.variance = noise_of_blocking(blocked, scene->preempted_share);
    if (amounts->sampled > 0 || method == METHOD_SAMPLED)
        reading.variance += sampling_variance(amounts->sampled, scene->running, scene->recording.sample_ns);
    if (amounts->counted > 0)
        reading.variance +=
            sampling_variance(amounts->counted, scene->running, LANE_SAMPLE_NS) +
            pow(LATE_LOOKS_ERROR * scene->preempted_share, 2) * scene->running * (running + reading.hooks);
    return reading;
}

static Reading function_reading(const Scene *scene, const TreeFunction *function, const Sums *sums) {
    Method method = function->calls == TREE_UNKNOWN ? METHOD_SAMPLED
                    : function->is_estimated        ? METHOD_COUNTED
                                                    : METHOD_TIMED;
    Amounts amounts = sums->self;
    if (scene->metric == METRIC_TOTAL) {
        /* Part of a total may be under [truncated], or in an older file elsewhere, so stacks give only proportions. */
        double total = (double)tree_work(function->total),
               scale = sums->stack_total > 0 ? total / sums->stack_total : 0;
        amounts = (Amounts){.time = sums->stack_total > 0 ? sums->total.time * scale : total,
                            .blocked = sums->total.blocked * scale,
                            .hook_ns = sums->total.hook_ns * scale + sums->self.hook_ns};
    }
    double running = fmax(0, amounts.time - amounts.blocked);
    if (method == METHOD_SAMPLED)
        amounts.sampled = running;
    else if (method == METHOD_COUNTED || (sums->has_counted_callee && scene->metric != METRIC_TOTAL))
        amounts.counted = running;
    return reading_of(scene, &amounts, method == METHOD_SAMPLED ? NAN : (double)function->calls, method);
}

static double count_calls(const StackTree *tree, bool only_counted) {
    double calls = 0;
    for (guint i = 0; i < tree->functions->len; i++) {
        const TreeFunction *function = tree->functions->pdata[i];
        calls += !only_counted || is_counted(function) ? known(function->calls) : 0;
    }
    return calls;
}

Profile *measure(const StackTree *tree, Recording recording, Metric metric, bool hooks_only) {
    double calls = count_calls(tree, false), preempted = 0;
    double hook_cost = calls > 0 ? recording.overhead_ns / calls : 0;
    hooks_only &= calls > 0;

    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Amounts whole = {.hook_ns = recording.overhead_ns};
    for (guint i = 0; i < tree->functions->len; i++) {
        const TreeFunction *function = tree->functions->pdata[i];
        Amounts *self = &sums_of(sums, function)->self;
        *self = own_amounts(function->self);
        add(&whole, self);
        self->hook_ns = known(function->calls) * hook_cost / 2;
        preempted += (double)function->self.preempted;
    }
    double running = whole.time - whole.blocked;
    Scene scene = {recording, metric, running, noise_preempted_share(preempted, running)};
    sum_stacks(tree, sums, hook_cost, hooks_only);

    Profile *profile = profile_new();
    profile->sample_ns = hooks_only ? 0 : recording.sample_ns;
    profile->preempted_ns = preempted;
    profile->counted_share = calls > 0 ? count_calls(tree, true) / calls : 0;
    profile->whole = reading_of(&scene, &whole, calls > 0 ? calls : NAN, calls > 0 ? METHOD_TIMED : METHOD_SAMPLED);
    for (guint i = 0; i < tree->functions->len; i++) {
        const TreeFunction *function = tree->functions->pdata[i];
        if (!has_run(function) || (hooks_only && function->calls == TREE_UNKNOWN))
            continue;
        ProfileFunction measured = {g_intern_string(function->name), g_intern_string(function->module),
                                    g_intern_string(function->file),
                                    function_reading(&scene, function, sums_of(sums, function))};
        g_array_append_val(profile->functions, measured);
    }
    return profile;
}

/* Inlined code has stacks of its own, but its time is the self time of the function that holds the code. That one has
 * more self time than its stacks have, and the inlined one less. */
static void move_to_hosts(const StackTree *tree, double *values) {
    g_autoptr(GHashTable) shortfalls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree double **shortfall = g_new(double *, tree->stacks->len); /* of each stack's function */
    for (guint i = 1; i < tree->functions->len; i++) {
        const TreeFunction *function = tree->functions->pdata[i];
        *(double *)entry_of(shortfalls, function, sizeof(double)) = own_amounts(function->self).time;
    }
    for (guint i = 1; i < tree->stacks->len; i++) {
        shortfall[i] = entry_of(shortfalls, ((const TreeStack *)tree->stacks->pdata[i])->function, sizeof(double));
        *shortfall[i] -= values[i];
    }
    for (guint i = 1; i < tree->stacks->len; i++) {
        const TreeStack *host = ((const TreeStack *)tree->stacks->pdata[i])->parent;
        for (; host->function && values[i] > 0 && *shortfall[i] < 0; host = host->parent) {
            double moved = fmax(0, fmin(fmin(values[i], -*shortfall[i]), *shortfall[host->index]));
            values[i] -= moved;
            *shortfall[i] += moved;
            values[host->index] += moved;
            *shortfall[host->index] -= moved;
        }
    }
}

double *measure_stacks(const StackTree *tree, Metric metric, bool hooks_only) {
    double *values = g_new0(double, tree->stacks->len);
    for (guint i = 1; i < tree->stacks->len; i++) {
        const TreeStack *stack = tree->stacks->pdata[i];
        values[i] = metric == METRIC_CALLS ? known(stack->calls) : own_amounts(stack->self).time;
    }
    if (metric == METRIC_CALLS)
        return values;
    move_to_hosts(tree, values);
    for (guint i = hooks_only && count_calls(tree, false) > 0 ? tree->stacks->len : 0; i-- > 1;) {
        const TreeStack *stack = tree->stacks->pdata[i];
        if (!has_hooks(stack) && stack->parent->function) {
            values[stack->parent->index] += values[i];
            values[i] = 0;
        }
    }
    return values;
}
