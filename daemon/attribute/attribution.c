#include "daemon/attribute/attribution.h"

#include "daemon/attribute/credit.h"
#include "daemon/attribute/hooked_time.h"
#include "daemon/attribute/late_names.h"
#include "daemon/attribute/missing_counts.h"
#include "daemon/attribute/scaling.h"
#include "schema/model/commands.h"
#include "schema/model/rules.h"
#include "schema/model/threads.h"

#include <math.h>

enum { ARRIVAL_US = 200000 }; /* how long a region is given to get here after the first hook */

/* Of processes that may have hooks, but whose regions have not arrived. */
typedef struct {
    Batch *batch;
    gint64 until_us;
} Undecided;

struct Attribution {
    Run *run;
    WireSampling sampling;
    Frames *frames;
    Scaling *scaling;
    MissingCounts *missing_counts;
    HookedStacks *hooked_stacks;
    HookedTime *hooked_time;
    GHashTable *hooked_pids;  /* to their numbers of regions */
    GArray *ended_pids;       /* whose regions have ended, and are still counted there; oldest first */
    guint ended_before_round; /* how many of those had ended by the last round */
    Batch *batch;
    GQueue undecided; /* oldest first */
    Batch *unnamed;   /* entries in code that a JIT compiler has yet to name */
};

Attribution *attribution_new(Run *run, const WireSampling *sampling, const Source *source, SymbolCache *cache) {
    Attribution *attribution = g_new(Attribution, 1);
    *attribution = (Attribution){.run = run,
                                 .sampling = *sampling,
                                 .frames = frames_of_run(run, cache),
                                 .scaling = scaling_new(1000000000 / source->rate_hz),
                                 .hooked_pids = g_hash_table_new(NULL, NULL),
                                 .ended_pids = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                 .unnamed = batch_new()};
    attribution->hooked_stacks = hooked_stacks_new(run, attribution->frames);
    attribution->hooked_time = hooked_time_new(run, attribution->hooked_stacks);
    attribution->missing_counts = missing_counts_new();
    run->sampling.event = run_text(run, source->clock_name);
    run->sampling.rate_hz = source->rate_hz;
    return attribution;
}

static void free_undecided(void *undecided) {
    batch_free(((Undecided *)undecided)->batch);
    g_free(undecided);
}

void attribution_free(Attribution *attribution) {
    if (!attribution)
        return;
    batch_free(attribution->batch);
    g_queue_clear_full(&attribution->undecided, free_undecided);
    batch_free(attribution->unnamed);
    missing_counts_free(attribution->missing_counts);
    scaling_free(attribution->scaling);
    hooked_time_free(attribution->hooked_time);
    hooked_stacks_free(attribution->hooked_stacks);
    g_hash_table_unref(attribution->hooked_pids);
    g_array_unref(attribution->ended_pids);
    g_free(attribution);
}

Frames *attribution_frames(Attribution *attribution) { return attribution->frames; }

static void count_regions(Attribution *attribution, uint32_t pid, int more) {
    int count = GPOINTER_TO_INT(g_hash_table_lookup(attribution->hooked_pids, GUINT_TO_POINTER(pid))) + more;
    if (count > 0)
        g_hash_table_insert(attribution->hooked_pids, GUINT_TO_POINTER(pid), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(attribution->hooked_pids, GUINT_TO_POINTER(pid));
}

void attribution_note_hooked_process(Attribution *attribution, uint32_t pid) {
    count_regions(attribution, pid, 1);
    missing_counts_note_region(attribution->missing_counts, pid);
}

void attribution_note_ended_region(Attribution *attribution, uint32_t pid) {
    g_array_append_val(attribution->ended_pids, pid);
}

/* One round late, since a process may have run on and ended after this round's batch was taken. */
static void forget_ended_regions(Attribution *attribution) {
    for (guint i = 0; i < attribution->ended_before_round; i++)
        count_regions(attribution, g_array_index(attribution->ended_pids, uint32_t, i), -1);
    g_array_remove_range(attribution->ended_pids, 0, attribution->ended_before_round);
    attribution->ended_before_round = attribution->ended_pids->len;
}

static bool is_hooked(const ThreadLabel *thread, void *attribution) {
    return g_hash_table_contains(((Attribution *)attribution)->hooked_pids, GUINT_TO_POINTER(thread->pid));
}

void attribution_begin_round(Attribution *attribution, Batch *batch) {
    attribution->batch = batch;
    for (guint i = 0; i < batch->commands->len; i++) {
        const BatchCommand *told = &g_array_index(batch->commands, BatchCommand, i);
        commands_add(attribution->run, (CommandNews){told->pid, told->program, told->line, told->running_ns,
                                                     told->is_new, told->has_ended});
    }
}

static void measure(void *self, const MeasuredStack *measured) {
    hooked_time_add_measured(((Attribution *)self)->hooked_time, measured);
}

MeasuredSink attribution_sink(Attribution *attribution) {
    return (MeasuredSink){attribution->batch ? attribution : NULL, measure};
}

static void count_samples(Attribution *attribution, const BatchEntry *entry, FrameList list) {
    Run *run = attribution->run;
    Amount amount = entry->amount;
    bool is_clock = entry->seen == SEEN_RUNNING || entry->seen == SEEN_QUICKLY;
    run->unstored.on_cpu_ns += entry->times.running_ns;
    if (is_clock && !entry->is_withheld) {
        run->unstored.samples += amount.samples;
        run->unstored.cut_samples += list.is_whole ? 0 : amount.samples;
        run->unstored.sampled_ns += entry->times.running_ns;
    }
    if (!list.count)
        return;
    const Frame *leaf = &list.frames[list.count - 1];
    if (is_clock && leaf->line.file) {
        SampledLine *line = run_sampled_line(run, leaf->function, leaf->line);
        line->samples += amount.samples;
        line->cpu_ns += entry->times.running_ns;
    }
    if (!amount.samples)
        return;
    const WireCounter *counter = &attribution->sampling.counters[entry->counter];
    amount.events = llround((double)amount.events * attribution->batch->scales[entry->counter]);
    if (entry->seen == SEEN_BLOCKED)
        credit_events(run, WIRE_SWITCHES_NAME, list, entry->amount, true);
    else if (is_clock)
        credit_samples(run, list, amount);
    else
        credit_events(run, counter->name, list, amount, counter->takes_stacks);
}

/* A forked child has its parent's stack until it execs. Those functions' totals stay the hooks' alone. */
static FrameList without_inherited_calls(const Attribution *attribution, FrameList list) {
    size_t depth = hooked_stacks_depth(attribution->hooked_stacks, list);
    if (depth)
        depth = frame_list_next_call(list, depth);
    return depth && depth < list.count ? (FrameList){list.frames + depth, list.count - depth, true} : list;
}

/* The shim's frames are spared from the rules to tell overhead by, but are ordinary ones where nothing is measured. */
static FrameList without_hidden_shim(const Run *run, FrameList list) {
    bool is_under = false;
    for (size_t i = 0; i < list.count; i++) {
        is_under |= rules_choose_under(list.frames[i].function);
        if (list.frames[i].is_hook && rules_hide(run, list.frames[i].function, is_under))
            list.count = i;
    }
    return list;
}

static RunThread *choose_thread(Run *run, const ThreadLabel *label) {
    RunThread *thread = threads_choose(run, label->pid, label->tid);
    bool has_been_renamed = label->renamings > MAX(thread->renamings, 1); /* the first is its parent's name */
    if (!thread->name || has_been_renamed)
        threads_name(run, thread, label->name);
    thread->renamings = MAX(thread->renamings, label->renamings);
    return thread;
}

static void add_entry(Attribution *attribution, const BatchEntry *entry) {
    FrameList list = frames_of(attribution->frames, entry);
    count_samples(attribution, entry, list);
    missing_counts_note_sample(attribution->missing_counts, entry->thread.pid, list);
    if (!state_times_sum(entry->times) || !list.count)
        return;
    RunThread *thread = choose_thread(attribution->run, &entry->thread);
    if (is_hooked(&entry->thread, attribution)) {
        hooked_time_add_sampled(attribution->hooked_time, thread, entry, list);
    } else if ((list = without_hidden_shim(attribution->run, list)).count) {
        list = without_inherited_calls(attribution, list);
        credit_time(attribution->run, thread, NULL, (SourceLine){0}, list, entry->times);
        credit_lines(attribution->run, frame_list_host(list)->function, frame_list_from_host(list),
                     entry->amount.samples, entry->times.running_ns);
    }
}

static bool may_have_hooks(FrameList list) {
    for (size_t i = 0; i < list.count; i++)
        if (list.frames[i].may_have_hooks || list.frames[i].is_hook) /* the rules may have hidden all others */
            return true;
    return false;
}

static bool is_among(const ThreadLabel *thread, void *tids) {
    return g_hash_table_contains(tids, GUINT_TO_POINTER(thread->tid));
}

/* A thread that has ended may have been too short for any sample to show its hooks. */
static Batch *take_undecided(Attribution *attribution) {
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, attribution->batch->threads);
    for (const BatchThread *thread; g_hash_table_iter_next(&all, NULL, (void **)&thread);)
        if (thread->has_ended && !is_hooked(&thread->thread, attribution))
            g_hash_table_add(tids, GUINT_TO_POINTER(thread->thread.tid));
    g_hash_table_iter_init(&all, attribution->batch->entries);
    for (const BatchEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        if (!is_hooked(&entry->thread, attribution) && !is_among(&entry->thread, tids) &&
            may_have_hooks(frames_of(attribution->frames, entry)))
            g_hash_table_add(tids, GUINT_TO_POINTER(entry->thread.tid));
    Batch *undecided = batch_new();
    batch_move(attribution->batch, undecided, is_among, tids);
    return undecided;
}

static void exchange_undecided(Attribution *attribution, gint64 now_us, bool is_last) {
    GQueue *queue = &attribution->undecided;
    if (!is_last)
        g_queue_push_tail(queue,
                          g_memdup2(&(Undecided){take_undecided(attribution), now_us + ARRIVAL_US}, sizeof(Undecided)));
    for (GList *link = queue->tail, *older; link; link = older) { /* newest first, since a thread keeps that label */
        Undecided *undecided = link->data;
        older = link->prev;
        batch_move(undecided->batch, attribution->batch, is_last || now_us >= undecided->until_us ? NULL : is_hooked,
                   attribution);
        if (g_hash_table_size(undecided->batch->threads) == 0) {
            free_undecided(undecided);
            g_queue_delete_link(queue, link);
        }
    }
}

void attribution_finish_round(Attribution *attribution, gint64 now_us, bool is_last) {
    Batch *batch = attribution->batch;
    frames_start_round(attribution->frames, now_us);
    if (!attribution->run->is_watched) /* which takes in no regions */
        exchange_undecided(attribution, now_us, is_last);
    scaling_apply(attribution->scaling, batch, is_last, is_hooked, attribution);
    late_names_exchange(attribution->frames, batch, attribution->unnamed, attribution->hooked_pids, is_last);
    GHashTableIter all;
    g_hash_table_iter_init(&all, batch->entries);
    for (const BatchEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        add_entry(attribution, entry);
    hooked_time_finish_round(attribution->hooked_time);
    if (is_last && !attribution->sampling.is_attached && !attribution->sampling.is_resumed)
        missing_counts_conclude(attribution->missing_counts, attribution->run);
    forget_ended_regions(attribution);
    attribution->run->unstored.lost_samples += batch->lost_samples;
    g_clear_pointer(&attribution->batch, batch_free);
}

void attribution_add_unsampled(Attribution *attribution, int64_t running_ns) {
    commands_add_unclaimed(attribution->run, running_ns);
    add_entry(attribution, &(BatchEntry){.seen = SEEN_NOWHERE, .times.running_ns = running_ns});
}
