#include "daemon/attribute/attribution.h"

#include "daemon/attribute/credit.h"
#include "daemon/attribute/late_names.h"
#include "daemon/attribute/hooked_stacks.h"
#include "daemon/attribute/witness.h"
#include "schema/store/rules.h"
#include "schema/store/threads.h"

#include <math.h>

enum { ARRIVAL_US = 200000 }; /* how long a region is given to get here after the first hook */

struct Picture {
    Run *run;
    WireSampling sampling;
    Frames *frames;
    Ledger *ledger;
    GHashTable *hooked_pids;  /* to their numbers of regions */
    GArray *ended_pids;       /* whose regions have ended, and are still counted there; oldest first */
    guint ended_before_merge; /* how many of those had ended by the last merge */
    Tally *taken;
    GHashTable *taken_by_tid; /* to arrays of its entries; NULL until a lane asks */
    Tally *undecided;         /* from processes that seem to have hooks, but whose regions have not arrived */
    Tally *unnamed;           /* in code that a JIT compiler has yet to name */
    gint64 merged_at_us;
};

Picture *picture_new(Run *run, const WireSampling *sampling, SymbolCache *cache) {
    Picture *picture = g_new(Picture, 1);
    *picture = (Picture){.run = run,
                         .sampling = *sampling,
                         .frames = frames_new(run, cache),
                         .hooked_pids = g_hash_table_new(NULL, NULL),
                         .ended_pids = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                         .undecided = tally_new(),
                         .unnamed = tally_new()};
    picture->ledger = ledger_new(run, picture->frames, 1000000000 / sampling->rate_hz);
    run->sample_event = run_text(run, sampling->counters[0].name);
    run->sample_rate_hz = sampling->rate_hz;
    return picture;
}

void picture_free(Picture *picture) {
    if (!picture)
        return;
    g_clear_pointer(&picture->taken, tally_free);
    tally_free(picture->undecided);
    tally_free(picture->unnamed);
    ledger_free(picture->ledger);
    frames_free(picture->frames);
    g_hash_table_unref(picture->hooked_pids);
    g_array_unref(picture->ended_pids);
    g_free(picture);
}

static void count_regions(Picture *picture, uint32_t pid, int more) {
    int count = GPOINTER_TO_INT(g_hash_table_lookup(picture->hooked_pids, GUINT_TO_POINTER(pid))) + more;
    if (count > 0)
        g_hash_table_insert(picture->hooked_pids, GUINT_TO_POINTER(pid), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(picture->hooked_pids, GUINT_TO_POINTER(pid));
}

void picture_note_hooked_process(Picture *picture, uint32_t pid) { count_regions(picture, pid, 1); }

void picture_note_ended_region(Picture *picture, uint32_t pid) { g_array_append_val(picture->ended_pids, pid); }

/* One merge late, since a process may have run on and ended after this round's tally was taken. */
static void forget_ended_regions(Picture *picture) {
    for (guint i = 0; i < picture->ended_before_merge; i++)
        count_regions(picture, g_array_index(picture->ended_pids, uint32_t, i), -1);
    g_array_remove_range(picture->ended_pids, 0, picture->ended_before_merge);
    picture->ended_before_merge = picture->ended_pids->len;
}

void picture_hold(Picture *picture, Tally *tally) { picture->taken = tally; }

static void tell(void *self, uint32_t pid, uint32_t tid, Sightings *sightings) {
    Picture *picture = self;
    if (!picture->taken_by_tid) {
        picture->taken_by_tid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
        GHashTableIter all;
        g_hash_table_iter_init(&all, picture->taken->entries);
        for (TallyEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);) {
            void *key = GUINT_TO_POINTER(entry->thread.tid);
            if (!g_hash_table_contains(picture->taken_by_tid, key))
                g_hash_table_insert(picture->taken_by_tid, key, g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(picture->taken_by_tid, key), entry);
        }
    }
    const GPtrArray *entries = g_hash_table_lookup(picture->taken_by_tid, GUINT_TO_POINTER(tid));
    for (guint i = 0; entries && i < entries->len; i++) {
        const TallyEntry *entry = entries->pdata[i];
        if (entry->thread.pid == pid && (entry->counter == 0 || entry->counter == COUNTER_WAITING))
            witness_tell(picture->ledger, entry, frames_of(picture->frames, pid, entry->stack), sightings);
    }
}

static void meet(void *picture, RunStack *stack) { ledger_meet(((Picture *)picture)->ledger, stack); }

Witness picture_witness(Picture *picture) { return (Witness){picture->taken ? picture : NULL, meet, tell}; }

static void count_samples(Picture *picture, const TallyEntry *entry, FrameList list) {
    Run *run = picture->run;
    Amount amount = entry->amount;
    if (entry->counter == 0) {
        run->unstored.samples += amount.samples;
        run->unstored.cut_samples += list.is_whole ? 0 : amount.samples;
        run->unstored.sampled_ns += amount.ns;
    }
    if (!list.count)
        return;
    if (entry->counter == COUNTER_WAITING) {
        if (amount.samples)
            credit_samples(run, WIRE_SWITCHES_NAME, list, amount, true);
        return;
    }
    const WireCounter *counter = &picture->sampling.counters[entry->counter];
    amount.events = llround((double)amount.events * picture->taken->scales[entry->counter]);
    credit_samples(run, run_text(run, counter->name), list, amount, counter->takes_stacks);
    if (entry->counter > 0)
        return;
    const Frame *leaf = &list.frames[list.count - 1];
    if (leaf->line.file)
        run_add_to_line(run, leaf->function, leaf->line, amount.samples, amount.ns);
}

static bool may_have_hooks(FrameList list) {
    for (size_t i = 0; i < list.count; i++)
        if (list.frames[i].may_have_hooks || list.frames[i].is_hook) /* the rules may have hidden all others */
            return true;
    return false;
}

static void merge_hooked_time(Picture *picture, const TallyEntry *entry, FrameList list) {
    bool is_waiting = entry->counter == COUNTER_WAITING;
    if (ledger_hooked_depth(picture->ledger, list))
        ledger_claim(picture->ledger, list, entry->amount.ns, is_waiting);
    else if (is_waiting && (entry->stack->count == 0 || !list.is_whole))
        ledger_claim_unplaced_wait(picture->ledger, entry->amount.ns);
    else if (list.is_whole && !frame_list_enters_shim(list, 0)) /* a cut stack may be beneath a measured function */
        credit_time(picture->run, NULL, (SourceLine){0}, list, entry->amount.ns, is_waiting);
}

/* A forked child has its parent's stack until it execs. Those functions' totals stay the hooks' alone. */
static FrameList without_inherited_calls(const Picture *picture, FrameList list) {
    size_t depth = ledger_hooked_depth(picture->ledger, list);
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

static void merge_plain_time(Picture *picture, const TallyEntry *entry, FrameList list) {
    list = without_hidden_shim(picture->run, list);
    if (list.count)
        credit_time(picture->run, NULL, (SourceLine){0}, without_inherited_calls(picture, list), entry->amount.ns,
                    entry->counter == COUNTER_WAITING);
}

static bool is_hooked(const Picture *picture, const TallyEntry *entry) {
    return g_hash_table_contains(picture->hooked_pids, GUINT_TO_POINTER(entry->thread.pid));
}

static void merge_time(Picture *picture, const TallyEntry *entry, FrameList list, Tally *undecided) {
    if (entry->amount.ns <= 0 || !list.count)
        return;
    RunThread *thread = threads_choose(picture->run, entry->thread.pid, entry->thread.tid);
    bool has_been_renamed = entry->thread.renamings > MAX(thread->renamings, 1); /* the first is its parent's name */
    if (!thread->name || has_been_renamed)
        threads_name(picture->run, thread, entry->thread.name);
    thread->renamings = MAX(thread->renamings, entry->thread.renamings);
    if (is_hooked(picture, entry))
        merge_hooked_time(picture, entry, list);
    else if (undecided && may_have_hooks(list))
        tally_add(undecided, &entry->thread, entry->counter, entry->stack, entry->amount);
    else
        merge_plain_time(picture, entry, list);
}

static void merge_decided(Picture *picture, bool is_last) {
    gint64 now_us = g_get_monotonic_time();
    bool has_waited = is_last || now_us - picture->merged_at_us >= ARRIVAL_US;
    picture->merged_at_us = now_us;
    GHashTableIter all;
    g_hash_table_iter_init(&all, picture->undecided->entries);
    for (const TallyEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        if (has_waited || is_hooked(picture, entry)) {
            merge_time(picture, entry, frames_of(picture->frames, entry->thread.pid, entry->stack), NULL);
            g_hash_table_iter_remove(&all);
        }
}

void picture_merge(Picture *picture, bool is_last) {
    g_clear_pointer(&picture->taken_by_tid, g_hash_table_unref);
    frames_start_round(picture->frames);
    late_names_exchange(picture->frames, picture->taken, picture->unnamed, picture->hooked_pids, is_last);
    ledger_start_round(picture->ledger);
    merge_decided(picture, is_last);
    GHashTableIter all;
    g_hash_table_iter_init(&all, picture->taken->entries);
    for (const TallyEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);) {
        FrameList list = frames_of(picture->frames, entry->thread.pid, entry->stack);
        count_samples(picture, entry, list);
        merge_time(picture, entry, list, is_last ? NULL : picture->undecided);
    }
    ledger_finish_round(picture->ledger);
    forget_ended_regions(picture);
    picture->run->unstored.lost_samples += picture->taken->lost_samples;
    picture->run->unstored.on_cpu_ns += picture->taken->on_cpu_ns;
    g_clear_pointer(&picture->taken, tally_free);
}
