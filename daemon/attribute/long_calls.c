#include "daemon/attribute/long_calls.h"

enum {
    SHORTEST_SEEN_NS = 5000000, /* with less, most of a call's duration would be a guess */
    LONGEST_GUESS_NS = 2500000, /* at each end of a call */
};

typedef struct {
    const ThreadHistory *thread;
    const Stretch *stretch;
} Search;

/* The moments from `first` to `last`, which surely lie in one call. */
typedef struct {
    const Moment *first, *last;
    const Moment *before, *after; /* the nearest that tell of the function; `before` may be NULL */
    const Chain *chain;
} Piece;

static bool is_inside(const Search *search, const Moment *moment) {
    return chain_find(moment->chain, search->stretch->function, 0) < moment->chain->count;
}

static bool is_outside(const Search *search, const Moment *moment) {
    return moment && moment->chain->is_whole && !is_inside(search, moment);
}

/* The span of the function's longest timed callee that was open at the moment, or else of the moment itself. */
static TimedCall callee_around(const Search *search, const Moment *moment) {
    const GArray *calls = search->thread->timed_calls;
    guint depth = chain_find(moment->chain, search->stretch->function, 0);
    TimedCall longest = {NULL, moment->start_ns, moment->end_ns};
    for (guint i = 0; i < calls->len; i++) {
        const TimedCall *call = &g_array_index(calls, TimedCall, i);
        guint place = call->start_ns <= longest.start_ns && call->end_ns >= longest.end_ns
                          ? chain_find(moment->chain, call->function, 0)
                          : 0;
        if (place > depth && place < moment->chain->count)
            longest = *call;
    }
    return longest;
}

static bool continues(const Search *search, const Piece *piece, const Moment *next) {
    const Stretch *stretch = search->stretch;
    bool has_the_only_entry =
        stretch->entries == 1 && piece->first->start_ns > stretch->before_ns && is_outside(search, piece->before);
    if (next->start_ns <= stretch->until_ns && (piece->last->end_ns >= stretch->from_ns || has_the_only_entry))
        return true;
    bool is_same_wait = next->state != WIRE_RUNNING && next->start_ns == piece->last->end_ns;
    return is_same_wait || callee_around(search, piece->last).end_ns >= next->end_ns;
}

static bool was_timed(const Search *search, const Piece *piece) {
    const GArray *calls = search->thread->timed_calls;
    int64_t middle_ns = piece->first->start_ns + (piece->last->end_ns - piece->first->start_ns) / 2;
    for (guint i = 0; i < calls->len; i++) {
        const TimedCall *call = &g_array_index(calls, TimedCall, i);
        bool began_with_it = call->start_ns >= search->stretch->before_ns;
        if (same_name(call->function, search->stretch->function) && began_with_it && call->start_ns <= middle_ns &&
            call->end_ns >= middle_ns)
            return true;
    }
    return false;
}

/* How far the call is taken to reach past an end of what is sure, if it may reach `room_ns`. Next to a wait or a timed
 * callee, which is then the likely cause, it is taken to end there. */
static int64_t guess_ns(const Moment *edge, const TimedCall *callee, int64_t room_ns) {
    return edge->state != WIRE_RUNNING || callee->function ? 0 : MIN(room_ns / 2, LONGEST_GUESS_NS);
}

static void conclude(const Search *search, const Piece *piece, GArray *found) {
    const Stretch *stretch = search->stretch;
    bool is_new = piece->after >= timeline_at(search->thread->timeline, search->thread->first_new);
    if (!is_new || piece->first->start_ns <= stretch->before_ns) /* that call began with an earlier stretch */
        return;
    TimedCall first = callee_around(search, piece->first), last = callee_around(search, piece->last);
    first.start_ns = MIN(first.start_ns, stretch->from_ns); /* since it was not entered later */
    int64_t earliest_ns = MAX(stretch->before_ns, is_outside(search, piece->before) ? piece->before->end_ns : 0);
    int64_t latest_ns = MIN(stretch->after_ns, is_outside(search, piece->after) ? piece->after->start_ns : INT64_MAX);
    earliest_ns = MIN(earliest_ns, first.start_ns);
    latest_ns = MAX(latest_ns, last.end_ns);
    if (latest_ns - earliest_ns < LONG_CALL_NS || last.end_ns - first.start_ns < SHORTEST_SEEN_NS ||
        was_timed(search, piece))
        return;
    LongCall call = {.start_ns = first.start_ns - guess_ns(piece->first, &first, first.start_ns - earliest_ns),
                     .end_ns = last.end_ns + guess_ns(piece->last, &last, latest_ns - last.end_ns),
                     .chain = piece->chain};
    g_array_append_val(found, call);
}

void long_calls_find(const ThreadHistory *thread, const Stretch *stretch, GArray *found) {
    const Search search = {thread, stretch};
    const Moment *before = NULL;
    Piece piece = {0};
    guint first = timeline_first_ending_after(thread->timeline, stretch->before_ns);
    for (guint i = first - (first > 0); i < thread->timeline->len; i++) {
        const Moment *moment = timeline_at(thread->timeline, i);
        bool has_function = is_inside(&search, moment);
        if (!has_function && !moment->chain->is_whole && moment->start_ns <= stretch->after_ns)
            continue;
        if (piece.first && has_function && continues(&search, &piece, moment)) {
            before = piece.last = moment;
            piece.chain = piece.chain->is_whole ? piece.chain : moment->chain;
            continue;
        }
        piece.after = moment;
        if (piece.first)
            conclude(&search, &piece, found);
        if (moment->start_ns > stretch->until_ns || (!has_function && moment->start_ns >= stretch->from_ns))
            return;
        piece = has_function ? (Piece){moment, moment, before, NULL, moment->chain} : (Piece){0};
        before = moment;
    }
}
