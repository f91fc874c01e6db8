#include "client/shim/probes/detail/keeping.h"

#include "client/shim/probes/detail/journal.h"
#include "client/shim/probes/detail/latency.h"
#include "client/shim/probes/detail/ring.h"
#include "client/shim/probes/detail/tags.h"

enum {
    MOST_PARTS = 64,
    FEWEST_PARTS = 4,
    SHORTEST_WITH_PARTS_NS = 1400, /* inside a shorter call there is mostly hooks */
    TICKS_PER_PART = 2048,         /* so that reporting a call costs little beside the call */
    /* An unadvised function may fill the ring's second half with only so many calls, to leave room for the others. */
    ASSURED_CALLS = 256,
};

static WireState main_state(const Lane *lane, const Frame *frame, uint64_t ticks) {
    if (lane->waits.last_long_ticks <= frame->start_ticks || frame->was_resumed)
        return WIRE_RUNNING;
    const Journal *journal = &lane->journal;
    int64_t spent[WIRE_CALL_STATES] = {[WIRE_RUNNING] = (int64_t)ticks};
    for (uint32_t i = journal->count; i-- > 0 && journal->entries[i].end_ticks > frame->start_ticks;) {
        spent[journal->entries[i].state] += (int64_t)journal->entries[i].ticks;
        spent[WIRE_RUNNING] -= (int64_t)journal->entries[i].ticks;
    }
    WireState longest = WIRE_RUNNING;
    for (WireState state = WIRE_SLEEPING; state < WIRE_CALL_STATES; state++)
        longest = spent[state] > spent[longest] ? state : longest;
    return longest;
}

/* Each state has its own slowest calls, so that one cause of slowness does not hide another. */
static Lowest *rivals_in(Lane *lane, Function *function, WireState state) {
    if (state != WIRE_RUNNING && !function->waiting_slow_rank) {
        Setup setup = lane_setup_begin(lane);
        function->waiting_slow_rank = arena_allocate(&lane->arena, (WIRE_CALL_STATES - 1) * sizeof(Lowest));
        lane_setup_end(lane, setup);
    }
    return state != WIRE_RUNNING && function->waiting_slow_rank ? &function->waiting_slow_rank[state - 1]
                                                                : &function->slow_rank;
}

static void attach_parts(Lane *lane, const Frame *frame, WireEvent *call) {
    Journal *journal = &lane->journal;
    uint32_t first = journal_since(journal, frame->start_ticks);
    journal_merge(lane, first);
    uint64_t affordable = FEWEST_PARTS + call->span.ticks / TICKS_PER_PART;
    uint64_t least = journal_threshold(journal, first, affordable < MOST_PARTS ? (uint32_t)affordable : MOST_PARTS);
    bool is_whole = journal->lost_until_ticks <= frame->start_ticks;
    for (const JournalEntry *entry = journal->entries + first; entry < journal->entries + journal->count; entry++) {
        WireEvent part = {.kind = entry->kind,
                          .flags = entry->kind == WIRE_EVENT_INNER_WAIT ? 0 : (uint8_t)entry->flags,
                          .subject = entry->kind == WIRE_EVENT_INNER_WAIT ? entry->wait : entry->node,
                          .part = {entry->count, entry->ticks, entry->end_ticks}};
        bool is_sent = entry->ticks >= least && ring_publish(lane, &part);
        call->attachments += is_sent;
        is_whole &= is_sent;
    }
    if (is_whole)
        call->flags &= ~WIRE_CALL_IS_ABRIDGED;
}

static bool report(Lane *lane, const Frame *frame, WireEvent *call) {
    if (lane->measures_hooks)
        return true;
    const Journal *journal = &lane->journal;
    bool is_leaf = journal->lost_until_ticks <= frame->start_ticks &&
                   (!journal->count || journal->entries[journal->count - 1].end_ticks <= frame->start_ticks);
    call->flags |= is_leaf && !frame->was_resumed ? 0 : WIRE_CALL_IS_ABRIDGED;
    /* When the ring fills, calls come before their details, unless they are long enough to be few. */
    if (!is_leaf && !frame->was_resumed && !(call->flags & WIRE_CALL_IS_ORDINARY) &&
        call->span.ticks >= lane_ticks_in(lane, SHORTEST_WITH_PARTS_NS) &&
        (!ring_is_half_full(lane) || call->span.ticks > (uint64_t)MOST_PARTS * MOST_PARTS * TICKS_PER_PART))
        attach_parts(lane, frame, call);
    call->attachments += tags_publish(lane);
    return ring_publish(lane, call);
}

static bool has_room_on_timeline(const Lane *lane, Function *function) {
    return PEEK(function->wire->advice) == WIRE_KEEP_ALL || !ring_is_half_full(lane) ||
           function->assured_calls++ < ASSURED_CALLS;
}

static void age_ranks(const Lane *lane, Function *function, uint64_t now) {
    if (now <= function->ranks_end_ticks)
        return;
    function->ranks_end_ticks = now + lane_ticks_in(lane, RANKS_LAST_NS);
    function->slow_rank = function->lots = (Lowest){0};
    for (int i = 0; function->waiting_slow_rank && i < WIRE_CALL_STATES - 1; i++)
        function->waiting_slow_rank[i] = (Lowest){0};
}

void keeping_consider(Lane *lane, const Frame *frame, uint64_t ticks, uint32_t lot) {
    Function *function = frame->node->function;
    age_ranks(lane, function, frame->start_ticks + ticks);
    WireState state = main_state(lane, frame, ticks);
    Lowest *rivals = rivals_in(lane, function, state);
    bool is_notable = lowest_would_admit(rivals, slow_rank_of(ticks)) || lowest_would_admit(&function->lots, lot);
    bool wants_all = keeping_wants_all(lane, function);
    if (!is_notable && !wants_all)
        return;
    WireEvent call = {.kind = WIRE_EVENT_CALL,
                      .state = state,
                      .flags = (is_notable ? 0 : WIRE_CALL_IS_ORDINARY) | (wants_all ? WIRE_CALL_MAY_BE_KEPT : 0),
                      .subject = frame->node->id,
                      .span = {.tid = lane->tid, .lot = lot, .start_ticks = frame->start_ticks, .ticks = ticks}};
    bool is_reported = (is_notable || has_room_on_timeline(lane, function)) && report(lane, frame, &call);
    if (!is_reported && wants_all)
        latency_count(lane, function, WIRE_UNKEPT_BUCKET, 1);
    else if (!is_reported)
        ring_count_drop(lane);
    lowest_admit(rivals, slow_rank_of(ticks));
    lowest_admit(&function->lots, lot);
}

void keeping_start_again(Lane *lane) {
    for (Node *node = lane->tree.newest_node; node; node = node->previous_in_lane) {
        Function *function = node->function;
        function->slow_rank = function->lots = (Lowest){0};
        for (int i = 0; function->waiting_slow_rank && i < WIRE_CALL_STATES - 1; i++)
            function->waiting_slow_rank[i] = (Lowest){0};
        POKE(function->wire->max_ticks, 0);
    }
}
