#include "daemon/attribute/hooked_time.h"

#include "daemon/attribute/credit.h"
#include "daemon/attribute/divider.h"
#include "daemon/attribute/states.h"

typedef struct {
    StateTimes times;
    RunThread *thread;
    RunStack *hooked; /* the innermost timed stack that it was seen in; NULL if its stack does not tell */
    bool is_in_hooks; /* themselves, whose time is the run's overhead */
    bool has_counted; /* among its frames */
    SourceLine site;  /* of the call of the first frame */
    bool is_whole;
    int64_t uncredited_samples; /* its time may be credited in several parts, and these go with the first */
    size_t count;               /* of frames beneath `hooked`, or of all */
    size_t code_count;          /* of frames after those, for credit_lines() */
    Frame frames[];
} Sample;

/* The stacks of one thread that samples cannot tell apart, since they differ in regions or in a function's file. */
typedef struct {
    GPtrArray *stacks;  /* of MeasuredStack */
    GPtrArray *samples; /* borrowed */
    int64_t self_ns, noted_blocked_ns;
    StateTimes seen;
} Group;

typedef struct {
    uint64_t key;         /* first; the pid above the tid */
    GHashTable *measured; /* of MeasuredStack, by its stack */
    GHashTable *timed;    /* a set of the names of those stacks' functions */
    GPtrArray *samples;
} Thread;

struct HookedTime {
    Run *run;
    HookedStacks *stacks;
    GHashTable *threads; /* of this round */
    /* By pid: time that hooks measured before the kernel's account had it. That may follow a round later. */
    GHashTable *ahead_ns, *ahead_before_ns;
};

static void free_thread(void *thread) {
    g_hash_table_unref(((Thread *)thread)->measured);
    g_ptr_array_unref(((Thread *)thread)->samples);
    g_hash_table_unref(((Thread *)thread)->timed);
    g_free(thread);
}

static void free_group(void *group) {
    g_ptr_array_unref(((Group *)group)->stacks);
    g_ptr_array_unref(((Group *)group)->samples);
    g_free(group);
}

HookedTime *hooked_time_new(Run *run, HookedStacks *stacks) {
    HookedTime *hooked = g_new(HookedTime, 1);
    *hooked = (HookedTime){.run = run,
                           .stacks = stacks,
                           .threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_thread, NULL),
                           .ahead_ns = g_hash_table_new(NULL, NULL),
                           .ahead_before_ns = g_hash_table_new(NULL, NULL)};
    return hooked;
}

void hooked_time_free(HookedTime *hooked) {
    g_hash_table_unref(hooked->threads);
    g_hash_table_unref(hooked->ahead_ns);
    g_hash_table_unref(hooked->ahead_before_ns);
    g_free(hooked);
}

static Thread *find_thread(const HookedTime *hooked, uint32_t pid, uint32_t tid) {
    return g_hash_table_lookup(hooked->threads, &(uint64_t){(uint64_t)pid << 32 | tid});
}

static Thread *add_thread(HookedTime *hooked, uint32_t pid, uint32_t tid) {
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){.key = (uint64_t)pid << 32 | tid,
                       .measured = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .timed = g_hash_table_new(NULL, NULL),
                       .samples = g_ptr_array_new_with_free_func(g_free)};
    g_hash_table_add(hooked->threads, thread);
    return thread;
}

void hooked_time_add_measured(HookedTime *hooked, const MeasuredStack *measured) {
    hooked_stacks_meet(hooked->stacks, measured->stack);
    if (!measured->self_ns && !measured->hooks_ns && !measured->blocked_ns && !measured->preempted_ns)
        return;
    Thread *thread = find_thread(hooked, measured->pid, measured->thread->tid);
    if (!thread)
        thread = add_thread(hooked, measured->pid, measured->thread->tid);
    const RunStack *plain = hooked_stacks_plain(measured->stack);
    if (plain && plain->function && (measured->self_ns || measured->hooks_ns))
        g_hash_table_add(thread->timed, (void *)plain->function->name);
    MeasuredStack *known = g_hash_table_lookup(thread->measured, measured->stack);
    if (!known) {
        g_hash_table_insert(thread->measured, measured->stack, g_memdup2(measured, sizeof *measured));
        return;
    }
    known->self_ns = add_capped(known->self_ns, measured->self_ns);
    known->hooks_ns = add_capped(known->hooks_ns, measured->hooks_ns);
    known->blocked_ns = add_capped(known->blocked_ns, measured->blocked_ns);
    known->preempted_ns = add_capped(known->preempted_ns, measured->preempted_ns);
}

/* Time in the hooks is no function's self time. */
static void credit_sample_lines(Run *run, RunFunction *owner, Sample *sample, StateTimes times) {
    if (sample->is_in_hooks || !times.running_ns)
        return;
    FrameList code = {sample->frames + sample->count, sample->code_count, true};
    credit_lines(run, owner, code, sample->uncredited_samples, times.running_ns);
    sample->uncredited_samples = 0;
}

static void credit_sample(Run *run, RunThread *thread, RunStack *base, Sample *sample, StateTimes times) {
    FrameList list = {sample->frames, sample->count, sample->is_whole};
    credit_sample_lines(run, frame_list_host(list)->function, sample, times);
    (sample->is_in_hooks && sample->has_counted ? credit_probe_time : credit_time)(run, thread, base, sample->site,
                                                                                   list, times);
}

void hooked_time_add_sampled(HookedTime *hooked, RunThread *row, const BatchEntry *entry, FrameList list) {
    /* Threads that follow each other quickly in one lane are measured as one. */
    Thread *thread = find_thread(hooked, entry->thread.pid, entry->thread.tid);
    if (!thread && !(thread = find_thread(hooked, entry->thread.pid, 0)))
        thread = add_thread(hooked, entry->thread.pid, entry->thread.tid);
    bool is_placed = batch_entry_has_own_stack(entry);
    HookedPlace place = is_placed ? hooked_stacks_place(hooked->stacks, list, thread->timed)
                                  : (HookedPlace){.callees = {list.frames + list.count - 1, 1, true}};
    const RunFunction *owner = place.callees.count ? frame_list_host(place.callees)->function : place.stack->function;
    FrameList code = owner ? hooked_stacks_code_of(hooked->stacks, list, owner) : (FrameList){list.frames, 0, true};
    g_autofree Sample *sample = g_malloc(sizeof *sample + (place.callees.count + code.count) * sizeof(Frame));
    *sample = (Sample){.times = entry->times,
                       .thread = row,
                       .hooked = place.stack,
                       .is_in_hooks = place.is_shim,
                       .has_counted = place.has_counted,
                       .site = place.site,
                       .is_whole = place.callees.is_whole,
                       .uncredited_samples = entry->amount.samples,
                       .count = place.callees.count,
                       .code_count = code.count};
    memcpy(sample->frames, place.callees.frames, sample->count * sizeof(Frame));
    memcpy(sample->frames + sample->count, code.frames, code.count * sizeof(Frame));
    if (!is_placed || place.stack || !list.is_whole)
        g_ptr_array_add(thread->samples, g_steal_pointer(&sample));
    else if (place.has_counted ? !hooked->run->was_paused : !place.is_shim) /* outside all timed calls */
        credit_sample(hooked->run, row, NULL, sample, entry->times);
}

/* Returns the groups, by the stack that samples go to, and fills in the busiest of each function's, by its name. */
static GHashTable *group_stacks(const Thread *thread, GHashTable *busiest) {
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, free_group);
    GHashTableIter all;
    g_hash_table_iter_init(&all, thread->measured);
    for (MeasuredStack *measured; g_hash_table_iter_next(&all, NULL, (void **)&measured);) {
        RunStack *plain = hooked_stacks_plain(measured->stack);
        Group *group = g_hash_table_lookup(groups, plain);
        if (!group) {
            g_hash_table_insert(groups, plain, group = g_new(Group, 1));
            *group = (Group){.stacks = g_ptr_array_new(), .samples = g_ptr_array_new()};
        }
        g_ptr_array_add(group->stacks, measured);
        group->self_ns = add_capped(group->self_ns, measured->self_ns);
        group->noted_blocked_ns = add_capped(group->noted_blocked_ns, measured->blocked_ns);
        const Group *rival = plain && plain->function ? g_hash_table_lookup(busiest, plain->function->name) : group;
        if (!rival || rival->self_ns < group->self_ns)
            g_hash_table_insert(busiest, (void *)plain->function->name, group);
    }
    return groups;
}

static void sort_samples(const Thread *thread, GHashTable *groups, GHashTable *busiest) {
    for (guint i = 0; i < thread->samples->len; i++) {
        Sample *sample = thread->samples->pdata[i];
        if (!sample->hooked || (sample->is_in_hooks && !sample->has_counted)) /* timed hooks' cost is measured */
            continue;
        Group *group = g_hash_table_lookup(groups, sample->hooked);
        if (!group && !(group = g_hash_table_lookup(busiest, sample->hooked->function->name)))
            continue;
        g_ptr_array_add(group->samples, sample);
        state_times_add(&group->seen, sample->times);
    }
}

/* Two for each stack: its self time, and its hooks', which block only when they ask the kernel for memory. */
static void describe_group(const Group *group, GArray *all) {
    Divider running = {group->seen.running_ns, group->self_ns};
    Divider blocked = {group->seen.blocked_ns, group->noted_blocked_ns ? group->noted_blocked_ns : group->self_ns};
    for (guint i = 0; i < group->stacks->len; i++) {
        const MeasuredStack *stack = group->stacks->pdata[i];
        Measured both[] = {
            {.ns = stack->self_ns,
             .seen_running_ns = divider_take(&running, stack->self_ns),
             .seen_blocked_ns = divider_take(&blocked, group->noted_blocked_ns ? stack->blocked_ns : stack->self_ns),
             .noted_blocked_ns = stack->blocked_ns,
             .noted_preempted_ns = stack->preempted_ns},
            {.ns = stack->hooks_ns, .seen_running_ns = stack->hooks_ns}};
        g_array_append_vals(all, both, G_N_ELEMENTS(both));
    }
}

static bool has_called(Run *run, RunStack *stack, const Sample *sample) {
    const RunStack *callee =
        g_hash_table_lookup(run->stacks, &(RunStack){.parent = stack, .function = sample->frames[0].function});
    return callee && !callee->has_only_metrics;
}

/* A sample shows no region. Among a function and its regions, it belongs to those that are known to call its first
 * counted function, and otherwise to their self times. Returns the factor for its weight in one of them. */
static double share_among_regions(Run *run, const Group *group, RunStack *stack, const Sample *sample) {
    if (!sample->has_counted || !has_called(run, stack, sample))
        return 0;
    int64_t callers_ns = 1;
    for (guint i = 0; i < group->stacks->len; i++) {
        const MeasuredStack *other = group->stacks->pdata[i];
        callers_ns = add_capped(callers_ns, has_called(run, other->stack, sample) ? other->self_ns : 0);
    }
    return (double)group->self_ns / (double)callers_ns;
}

/* The weight of each of the group's samples in one of its stacks. `all` gets what they are parts of. */
static StateTimes *weigh_samples(Run *run, const Group *group, RunStack *stack, StateTimes *all) {
    StateTimes *weights = g_new0(StateTimes, group->samples->len), sum = {0};
    for (guint i = 0; i < group->samples->len; i++) {
        const Sample *sample = group->samples->pdata[i];
        double factor = run_is_hidden_from_samples(stack) ? share_among_regions(run, group, stack, sample) : 1;
        weights[i].running_ns = (int64_t)MIN((double)sample->times.running_ns * factor, (double)group->seen.running_ns);
        weights[i].blocked_ns = (int64_t)MIN((double)sample->times.blocked_ns * factor, (double)group->seen.blocked_ns);
        state_times_add(&sum, weights[i]);
    }
    *all = (StateTimes){.running_ns = MAX(sum.running_ns, group->seen.running_ns),
                        .blocked_ns = MAX(sum.blocked_ns, group->seen.blocked_ns)};
    return weights;
}

/* Returns the part of the stack's self time that has gone to callees that are counted or have no hooks. */
static StateTimes give_to_callees(Run *run, const Group *group, const MeasuredStack *own, const Measured *self) {
    RunStack *stack = own->stack;
    StateTimes all, given = {0};
    g_autofree StateTimes *weights = weigh_samples(run, group, stack, &all);
    RunningDivider running = running_divider(self->times, all.running_ns);
    Divider blocked = {MIN(self->times.blocked_ns, self->seen_blocked_ns), all.blocked_ns};
    for (guint i = 0; i < group->samples->len; i++) {
        Sample *sample = group->samples->pdata[i];
        StateTimes times = running_divider_take(&running, weights[i].running_ns);
        times.blocked_ns = divider_take(&blocked, weights[i].blocked_ns);
        if (!sample->count)
            credit_sample_lines(run, stack->function, sample, times);
        if (!sample->count || !state_times_sum(times))
            continue;
        credit_sample(run, own->thread, stack, sample, times);
        state_times_add(&given, times);
    }
    Totals debit = {.self_ns = -state_times_sum(given), .self_estimated = true};
    run_add_to_stack(run, own->thread, stack, debit);
    run_add_to_function(run, own->thread, stack->function, debit, 0);
    return given;
}

static void credit_group(Run *run, const Group *group, const Measured *measured) {
    for (guint i = 0; i < group->stacks->len; i++, measured += 2) {
        const MeasuredStack *own = group->stacks->pdata[i];
        const StateTimes self = measured[0].times, hooks = measured[1].times;
        bool is_seen = group->samples->len && own->stack->function;
        StateTimes given = is_seen ? give_to_callees(run, group, own, measured) : (StateTimes){0};
        run_mark_waiting(run, own->thread, own->stack, self.blocked_ns - given.blocked_ns,
                         self.preempted_ns - given.preempted_ns, true);
        run_mark_waiting(run, own->thread, own->stack, given.blocked_ns + hooks.blocked_ns,
                         given.preempted_ns + hooks.preempted_ns, false);
    }
}

static int64_t measured_ns(const Thread *thread) {
    int64_t ns = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, thread->measured);
    for (const MeasuredStack *measured; g_hash_table_iter_next(&all, NULL, (void **)&measured);)
        ns = add_capped(ns, add_capped(measured->self_ns, measured->hooks_ns));
    return ns;
}

static int64_t noted_blocked_ns(const Thread *thread) {
    int64_t ns = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, thread->measured);
    for (const MeasuredStack *measured; g_hash_table_iter_next(&all, NULL, (void **)&measured);)
        ns = add_capped(ns, measured->blocked_ns);
    return ns;
}

/* Of `ns`, returns what the hooks had not already measured in the round before. */
static int64_t without_time_ahead(HookedTime *hooked, void *pid, int64_t ns) {
    int64_t ahead_ns = (intptr_t)g_hash_table_lookup(hooked->ahead_before_ns, pid), settled_ns = MIN(ahead_ns, ns);
    g_hash_table_insert(hooked->ahead_before_ns, pid, (void *)(intptr_t)(ahead_ns - settled_ns));
    return ns - settled_ns;
}

/* Samples whose stacks do not tell are inside the measured time as far as that has room for them. The rest of them are
 * credited as in a program without hooks. Hooks note the waits inside the calls that they time, so the waits that they
 * did not note are the first to lie outside. Returns the kernel's account of the measured time. */
static StateTimes credit_time_outside(HookedTime *hooked, const Thread *thread) {
    Run *run = hooked->run;
    void *pid = GUINT_TO_POINTER(thread->key >> 32);
    StateTimes account = {0};
    int64_t unplaced_ns = 0, unplaced_blocked_ns = 0;
    for (guint i = 0; i < thread->samples->len; i++) {
        const Sample *sample = thread->samples->pdata[i];
        state_times_add(&account, sample->times);
        unplaced_ns += sample->hooked ? 0 : state_times_sum(sample->times);
        unplaced_blocked_ns += sample->hooked ? 0 : sample->times.blocked_ns;
    }
    int64_t surplus_ns = state_times_sum(account) - measured_ns(thread);
    if (surplus_ns < 0) {
        intptr_t ahead_ns = (intptr_t)g_hash_table_lookup(hooked->ahead_ns, pid);
        g_hash_table_insert(hooked->ahead_ns, pid, (void *)(intptr_t)add_capped(ahead_ns, -surplus_ns));
    }
    if (surplus_ns <= 0 || run->was_paused || run->rules.list->len) /* those two leave time out on purpose */
        return account;
    surplus_ns = without_time_ahead(hooked, pid, surplus_ns);
    int64_t outside_ns = MIN(surplus_ns, unplaced_ns), unnoted_ns = account.blocked_ns - noted_blocked_ns(thread);
    int64_t waits_ns = CLAMP(unnoted_ns, 0, MIN(outside_ns, unplaced_blocked_ns));
    Divider waits = {waits_ns, unplaced_blocked_ns}, others = {outside_ns - waits_ns, unplaced_ns - waits_ns};
    for (guint i = 0; i < thread->samples->len; i++) {
        Sample *sample = thread->samples->pdata[i];
        if (sample->hooked)
            continue;
        int64_t wait_ns = divider_take(&waits, sample->times.blocked_ns),
                other_ns = state_times_sum(sample->times) - wait_ns;
        Divider states = {divider_take(&others, other_ns), other_ns};
        StateTimes times = {.running_ns = divider_take(&states, sample->times.running_ns)};
        times.blocked_ns = wait_ns + divider_take(&states, sample->times.blocked_ns - wait_ns);
        times.preempted_ns = states.left;
        if (state_times_sum(times))
            credit_sample(run, sample->thread, NULL, sample, times);
        state_times_add(&account, (StateTimes){-times.running_ns, -times.blocked_ns, -times.preempted_ns});
    }
    return account;
}

static void finish_thread(HookedTime *hooked, const Thread *thread) {
    StateTimes account = credit_time_outside(hooked, thread);
    g_autoptr(GHashTable) busiest = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_stack = group_stacks(thread, busiest);
    sort_samples(thread, by_stack, busiest);
    g_autoptr(GList) groups = g_hash_table_get_values(by_stack);
    g_autoptr(GArray) measured = g_array_new(FALSE, FALSE, sizeof(Measured));
    for (const GList *link = groups; link; link = link->next)
        describe_group(link->data, measured);
    states_divide((Measured *)measured->data, measured->len, account);
    const Measured *next = (const Measured *)measured->data;
    for (const GList *link = groups; link; link = link->next) {
        credit_group(hooked->run, link->data, next);
        next += 2 * ((const Group *)link->data)->stacks->len;
    }
}

void hooked_time_finish_round(HookedTime *hooked) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, hooked->threads);
    for (const Thread *thread; g_hash_table_iter_next(&all, (void **)&thread, NULL);)
        finish_thread(hooked, thread);
    g_hash_table_remove_all(hooked->threads);
    g_hash_table_unref(hooked->ahead_before_ns);
    hooked->ahead_before_ns = hooked->ahead_ns;
    hooked->ahead_ns = g_hash_table_new(NULL, NULL);
}
