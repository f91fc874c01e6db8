#include "client/shim/locks/contention.h"

#include "client/shim/locks/uses.h"
#include "client/shim/probes/detail/journal.h"
#include "client/shim/probes/detail/waits.h"
#include "client/shim/probes/timed/calls.h"
#include "client/shim/probes/visit.h"

/* The lock that the thread last waited for. */
static THREAD_LOCAL struct {
    const void *lock;
    uint64_t ended_ticks;
} last_wait;

static uint64_t least(uint64_t one, uint64_t other) { return one < other ? one : other; }
static uint64_t most(uint64_t one, uint64_t other) { return one > other ? one : other; }

static LockQueue *join_queue(Region *region, const void *lock, bool as_sleeper, uint64_t now) {
    LockQueue *queue = contention_queue(region, lock);
    if (!queue->waiters && !queue->sleepers)
        POKE(queue->lock, (uintptr_t)lock);
    if (PEEK(queue->lock) != (uintptr_t)lock)
        return NULL;
    if (as_sleeper)
        queue->sleepers++;
    else if (queue->waiters++ == 0)
        POKE(queue->hold_start_ticks, now);
    return queue;
}

Contention contention_begin(const void *lock, WireLockKind kind, const void *mutex, const Hook *hook) {
    Contention contention = {.lock = lock, .kind = kind, .mutex = mutex, .hook = hook};
    Visit visit;
    Lane *lane = visit_begin(&visit, hook);
    if (!lane)
        return contention;
    if (!lane->counts_only) {
        contention.region = lane->region;
        contention.group = uses_note_wait(lane, &(Taking){lock, mutex ? mutex : lock, kind, hook});
        contention.start_ticks = calls_end_stretch(lane);
        contention.queue = join_queue(lane->region, lock, false, contention.start_ticks);
        if (contention.queue)
            POKE(contention.queue->mutex, mutex);
        contention.mutex_queue = mutex ? join_queue(lane->region, mutex, true, 0) : NULL;
        contention.long_holds_ticks = contention.queue ? contention.queue->long_holds_ticks : 0;
    }
    visit_end(visit);
    return contention;
}

static uint64_t overlap(const Hold *hold, uint64_t start_ticks) {
    return hold->end_ticks > start_ticks ? hold->end_ticks - most(hold->start_ticks, start_ticks) : 0;
}

static Hold blame(const Contention *contention, uint64_t now) {
    LockQueue *queue = contention->queue;
    uint64_t start = contention->start_ticks, ticks = now - start;
    if (!queue || atomic_flag_test_and_set(&queue->is_busy))
        return (Hold){.state = WIRE_UNSEEN};
    Hold culprit = queue->last.end_ticks >= start ? queue->last : (Hold){.state = WIRE_UNSEEN};
    const Hold *longest = queue->recent;
    for (const Hold *hold = queue->recent; hold < queue->recent + RECENT_HOLDS; hold++)
        longest = overlap(hold, start) > overlap(longest, start) ? hold : longest;
    bool is_behind_long_holds = 2 * (queue->long_holds_ticks - contention->long_holds_ticks) >= ticks;
    if (contention->kind != WIRE_CONDITION && culprit.state != WIRE_UNSEEN) {
        if (overlap(longest, start) && (is_behind_long_holds || 4 * overlap(longest, start) >= ticks))
            culprit = *longest;
        else
            culprit.state = WIRE_HOLDING_BRIEFLY;
    }
    atomic_flag_clear(&queue->is_busy);
    return culprit;
}

static void count_wait(Lane *lane, const Contention *contention, Hold culprit, uint64_t start, uint64_t end) {
    WireWaitKey key = {.node = visit_node(lane)->context->id,
                       .state = WIRE_LOCKED_OUT,
                       .holder_state = culprit.state,
                       .lock_kind = contention->kind,
                       .holder = culprit.node,
                       .lock_group = contention->group};
    waits_add(lane, &key, start, end, culprit.tid);
    last_wait.lock = contention->lock;
    last_wait.ended_ticks = end;
}

/* A thread that has been signalled still has to get its mutex back. If that was held for long, it is a second wait. */
static void count_waits(Lane *lane, const Contention *contention) {
    /* What came before a signal handler's hooks has been counted as a sleep. */
    uint64_t now = lane_now(lane), start = most(contention->start_ticks, lane->last_ticks);
    Hold culprit = blame(contention, now);
    calls_skip_stretch(lane, now);
    Contention retaking = {.lock = contention->mutex,
                           .kind = WIRE_MUTEX,
                           .hook = contention->hook,
                           .queue = culprit.state == WIRE_UNSEEN ? NULL : contention->mutex_queue,
                           .start_ticks = least(most(culprit.end_ticks, start), now)};
    retaking.long_holds_ticks = retaking.queue ? retaking.queue->long_holds_ticks : 0;
    Hold holder = blame(&retaking, now);
    bool is_second_wait = holder.state < WIRE_HOLDING_BRIEFLY;
    count_wait(lane, contention, culprit, start, is_second_wait ? retaking.start_ticks : now);
    if (is_second_wait) {
        retaking.group = uses_note_wait(lane, &(Taking){retaking.lock, retaking.lock, WIRE_MUTEX, retaking.hook});
        count_wait(lane, &retaking, holder, retaking.start_ticks, now);
    }
    if (contention->mutex)
        last_wait.lock = contention->mutex;
}

void contention_end(const Contention *contention) {
    Visit visit;
    Lane *lane = contention->region ? visit_begin(&visit, contention->hook) : NULL;
    if (lane && lane->region == contention->region)
        count_waits(lane, contention);
    if (contention->mutex_queue)
        contention->mutex_queue->sleepers--;
    if (contention->queue)
        contention->queue->waiters--;
    if (lane)
        visit_end(visit);
}

/* If it mostly waited, the place of its longest wait. Otherwise the innermost callee that took half of the time. */
static void describe_long_hold(const Lane *lane, Hold *hold) {
    const Journal *journal = &lane->journal;
    uint64_t ticks = hold->end_ticks - hold->start_ticks, spent[WIRE_CALL_STATES] = {0}, waited = 0;
    const JournalEntry *telling[WIRE_CALL_STATES] = {0};
    for (const JournalEntry *entry = journal->entries; entry < journal->entries + journal->count; entry++) {
        if (entry->end_ticks <= hold->start_ticks)
            continue;
        uint64_t inside = least(entry->ticks, entry->end_ticks - hold->start_ticks);
        const JournalEntry *rival = telling[entry->state];
        bool is_wait = entry->state != WIRE_RUNNING;
        if (is_wait ? !rival || inside > rival->ticks : 2 * inside >= ticks && (!rival || entry->ticks < rival->ticks))
            telling[entry->state] = entry;
        spent[entry->state] += inside;
        waited += is_wait ? inside : 0;
    }
    spent[WIRE_RUNNING] = ticks - least(waited, ticks);
    hold->state = WIRE_RUNNING;
    for (WireState state = WIRE_SLEEPING; state < WIRE_CALL_STATES; state++)
        hold->state = spent[state] > spent[hold->state] ? state : hold->state;
    if (telling[hold->state])
        hold->node.node = telling[hold->state]->node;
}

static void post_hold(Lane *lane, LockQueue *queue, const void *lock, bool is_still_held) {
    uint64_t now = calls_end_stretch(lane);
    Hold hold = {.start_ticks = least(
                     now, most(PEEK(queue->hold_start_ticks), last_wait.lock == lock ? last_wait.ended_ticks : 0)),
                 .end_ticks = now,
                 .node = {lane->block, visit_node(lane)->context->id},
                 .tid = lane->tid,
                 .state = WIRE_HOLDING_BRIEFLY};
    bool is_long = now - hold.start_ticks >= lane_ticks_in(lane, LONG_STRETCH_NS);
    if (is_long) {
        journal_merge(lane, journal_since(&lane->journal, most(hold.start_ticks, calls_innermost_start(lane))));
        describe_long_hold(lane, &hold);
    }
    if (atomic_flag_test_and_set(&queue->is_busy))
        return;
    if (!is_still_held)
        POKE(queue->hold_start_ticks, now);
    queue->last = hold;
    if (is_long) {
        queue->recent[queue->next_recent++ % RECENT_HOLDS] = hold;
        queue->long_holds_ticks += now - hold.start_ticks;
    }
    atomic_flag_clear(&queue->is_busy);
}

void contention_note_release(const void *lock, bool is_still_held, const Hook *hook) {
    Visit visit;
    Lane *lane = visit_begin(&visit, hook);
    if (!lane)
        return;
    LockQueue *queue = contention_queue(lane->region, lock);
    post_hold(lane, queue, lock, is_still_held);
    const void *mutex = PEEK(queue->mutex);
    if (mutex && contention_was_seen(lane->region, mutex) && !contention_queue(lane->region, mutex)->waiters)
        POKE(contention_queue(lane->region, mutex)->hold_start_ticks, lane->last_ticks);
    visit_end(visit);
}

void contention_note_overtaking(const void *lock, const Hook *hook) {
    Visit visit;
    Lane *lane = visit_begin(&visit, hook);
    if (!lane)
        return;
    last_wait.lock = lock;
    last_wait.ended_ticks = calls_end_stretch(lane);
    visit_end(visit);
}
