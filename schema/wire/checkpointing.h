/* Checkpointing: follows the events of one thread of an adjoint program, and keeps each site's WireCheckpoint.
 *
 * A checkpoint stores a snapshot and runs its callee plainly. Later it restores the snapshot and runs the callee's
 * adjoint: a forward sweep that writes a tape, a turn, and a backward sweep. Without the checkpoint that tape would lie
 * where the snapshot does, so all that happens while the checkpoint waits would be higher by their difference.
 *
 * A site with a schedule of its own, such as a binomial one, reads a snapshot or runs its callee more than once. That
 * says nothing of the tape that it would need, so it gets no prediction. The other sites keep theirs.
 *
 * Zero a Checkpointing and set `resize`. Give it each site with checkpointing_add_site(), and then the events. The
 * caller owns the sites, and in the end frees `pending`, `repeats` and `peaks.alternatives`. One thread at a time. */
#pragma once

#include "schema/wire/adjoint.h"
#include "schema/wire/peaks.h"

#include <stdbool.h>
#include <stddef.h>

#define CHECKPOINTING_WRAP_BYTES (INT64_C(1) << 32)

typedef struct {
    const char *text; /* needs no NUL */
    size_t length;
} CheckpointName;

typedef struct CheckpointSite {
    uint32_t newest_alternative; /* first, so that an alternative leads to its site */
    uint32_t reversals;          /* in progress */
    struct CheckpointSite *previous;
    CheckpointName callee;
    WireCheckpoint *totals;
} CheckpointSite;

typedef struct {
    uint64_t ticks;
    int64_t bytes; /* on the stack; negative if unknown */
} CheckpointMoment;

/* In their order. Each is also the state that it leaves a checkpoint in. */
typedef enum {
    CHECKPOINT_WRITE,
    CHECKPOINT_ADVANCE,
    CHECKPOINT_WAIT,
    CHECKPOINT_READ,
    CHECKPOINT_REVERSE,
    CHECKPOINT_END,
} CheckpointStep;

/* A place is 1 + an index into `pending`, or 0 for none. */
typedef struct {
    CheckpointSite *site;
    uint32_t below, host; /* places: of the one before it, and of the one whose adjoint it is in */
    uint32_t alternative; /* its site's, in `waiting` */
    CheckpointStep step;
    bool has_turned, is_on_hosts_tape, was_reversed;
    CheckpointMoment since; /* its last step, or its turn */
    int64_t base_bytes;     /* the stack beneath its snapshot */
    int64_t stored_bytes;   /* the stack with its snapshot on top */
    int64_t nested_bytes;   /* what its own site's checkpoints would add to its tape */
    PeakSpan waiting, reversing;
} PendingCheckpoint;

typedef struct {
    uint32_t top, reserved;
} CheckpointRepeat;

typedef struct Checkpointing {
    /* As realloc(), which may refuse. */
    void *(*resize)(struct Checkpointing *state, void *memory, size_t old_size, size_t new_size);
    CheckpointSite *newest_site, *last_ended;
    PendingCheckpoint *pending;
    CheckpointRepeat *repeats;
    uint32_t top, pending_capacity, repeat_count, repeat_capacity;
    uint64_t doubts; /* flags that all sites have */
    uint64_t last_ticks;
    int64_t floor_bytes; /* the stack is at least this high at the next snapshot or turn */
    int64_t grown_bytes; /* its size at the last event that it may have grown up to; the caller may overwrite this */
    Peaks peaks;
    PeakSpan whole;
} Checkpointing;

static inline void checkpointing_add(_Atomic uint64_t *figure, uint64_t amount) {
    atomic_store_explicit(figure, *figure + amount, memory_order_relaxed);
}

static inline void checkpointing_lift(_Atomic uint64_t *figure, int64_t bytes) {
    atomic_store_explicit(figure, (uint64_t)peaks_higher((int64_t)*figure, bytes), memory_order_relaxed);
}

static inline void checkpointing_flag(CheckpointSite *site, uint64_t flags) {
    /* Pairs with profd's meter_copy(), which reads the flags before the figures. */
    atomic_store_explicit(&site->totals->flags, site->totals->flags | flags, memory_order_release);
}

/* The site, the name's text and the zeroed totals must stay where they are. */
static inline void checkpointing_add_site(Checkpointing *state, CheckpointSite *site, CheckpointName callee,
                                          WireCheckpoint *totals) {
    *site = (CheckpointSite){.previous = state->newest_site, .callee = callee, .totals = totals};
    checkpointing_flag(site, state->doubts);
    state->newest_site = site;
}

static inline void checkpointing_doubt(Checkpointing *state, uint64_t flag) {
    for (CheckpointSite *site = state->newest_site; site && !(state->doubts & flag); site = site->previous)
        checkpointing_flag(site, flag);
    state->doubts |= flag;
}

/* Forgets what is pending. Later checkpoints are measured, but nothing is predicted any more. */
static inline void checkpointing_lose_track(Checkpointing *state) {
    checkpointing_doubt(state, WIRE_CHECKPOINT_LOST_TRACK);
    for (CheckpointSite *site = state->newest_site; site && (state->top || state->peaks.count); site = site->previous)
        site->newest_alternative = site->reversals = 0;
    state->top = state->repeat_count = state->peaks.count = 0;
    state->last_ended = NULL;
    state->floor_bytes = 0;
    state->whole = peaks_open(&state->peaks);
}

/* The array, with room at `index`. If that is refused, the array as it was, and track is lost. */
static inline void *checkpointing_grow(Checkpointing *state, void *array, uint32_t *capacity, uint32_t index,
                                       size_t size) {
    if (index < *capacity)
        return array;
    uint32_t larger = 2 * index + 16;
    void *grown = index < UINT32_C(1) << 28 ? state->resize(state, array, *capacity * size, larger * size) : NULL;
    if (grown)
        *capacity = larger;
    else
        checkpointing_lose_track(state);
    return grown ? grown : array;
}

static inline PendingCheckpoint *checkpointing_at(const Checkpointing *state, uint32_t place) {
    return place ? &state->pending[place - 1] : NULL;
}

/* The place of the checkpoint whose adjoint is running. */
static inline uint32_t checkpointing_host(const Checkpointing *state) {
    const PendingCheckpoint *top = checkpointing_at(state, state->top);
    return !top || top->step == CHECKPOINT_REVERSE ? state->top : top->host;
}

static inline PeakSpan *checkpointing_span(Checkpointing *state) {
    PendingCheckpoint *top = checkpointing_at(state, state->top);
    return !top ? &state->whole : top->step == CHECKPOINT_REVERSE ? &top->reversing : &top->waiting;
}

static inline CheckpointMoment checkpointing_accept(Checkpointing *state, CheckpointMoment now) {
    if (now.bytes < 0)
        checkpointing_doubt(state, WIRE_CHECKPOINT_LACKS_BYTES);
    if (now.ticks > state->last_ticks)
        state->last_ticks = now.ticks;
    return (CheckpointMoment){state->last_ticks, peaks_higher(now.bytes, 0)};
}

/* Tapenade tells its stack's size in 32 bits. The true size is the lowest with those bits that is not below the floor.
 * A size that did not wrap stays as it is, also if a runtime's buffers put it a little below. */
static inline int64_t checkpointing_unwrap(int64_t told_bytes, int64_t floor_bytes) {
    const int64_t wrap = CHECKPOINTING_WRAP_BYTES, buffered = 1 << 20;
    int64_t lacking = floor_bytes - buffered - told_bytes;
    return lacking > 0 && told_bytes < wrap && floor_bytes < INT64_MAX / 2
               ? told_bytes + (lacking + wrap - 1) / wrap * wrap
               : told_bytes;
}

/* Whether the stack may be higher than checkpointing_unwrap() has made it. It lies in the process's memory, so it is
 * not if that has no room for another 4 GiB, nor if so much cannot have been pushed since the last event. A stack that
 * is larger than the memory is kept elsewhere, as in a file, and then nothing bounds it. `memory_bytes` may be 0 for
 * unknown. */
static inline bool checkpointing_may_have_wrapped(int64_t bytes, int64_t memory_bytes, bool may_have_pushed_4_gib) {
    if (!memory_bytes)
        return may_have_pushed_4_gib;
    return bytes > memory_bytes || (may_have_pushed_4_gib && memory_bytes - bytes >= CHECKPOINTING_WRAP_BYTES);
}

/* A backward sweep may pop all that lies above the newest checkpoint. */
static inline void checkpointing_lower_floor(Checkpointing *state) {
    state->floor_bytes = state->top ? checkpointing_at(state, state->top)->base_bytes : 0;
}

/* Only with nothing pending is it known what every peak so far lay on. */
static inline void checkpointing_predict(Checkpointing *state) {
    for (uint32_t i = 0; !state->top && i < state->peaks.count; i++) {
        const PeakAlternative *alternative = &state->peaks.alternatives[i];
        CheckpointSite *site = (CheckpointSite *)alternative->newest;
        checkpointing_lift(&site->totals->run_peak_bytes, state->whole.peak);
        checkpointing_lift(&site->totals->predicted_peak_bytes, alternative->peak);
        checkpointing_flag(site, WIRE_CHECKPOINT_IS_PREDICTED);
    }
}

/* NULL if memory is refused. */
static inline PendingCheckpoint *checkpointing_push(Checkpointing *state, CheckpointSite *site, CheckpointMoment now) {
    uint32_t reserved = state->repeat_count ? state->repeats[state->repeat_count - 1].reserved : 0;
    uint32_t index = state->top > reserved ? state->top : reserved, host = checkpointing_host(state);
    state->pending = checkpointing_grow(state, state->pending, &state->pending_capacity, index, sizeof *state->pending);
    if (index >= state->pending_capacity)
        return NULL;
    now.bytes = state->grown_bytes = state->floor_bytes = checkpointing_unwrap(now.bytes, state->floor_bytes);
    state->pending[index] = (PendingCheckpoint){.site = site,
                                                .below = state->top,
                                                .host = host,
                                                .is_on_hosts_tape = host && !checkpointing_at(state, host)->has_turned,
                                                .since = now,
                                                .base_bytes = now.bytes,
                                                .stored_bytes = now.bytes,
                                                .waiting = peaks_open(&state->peaks)};
    state->top = index + 1;
    return &state->pending[index];
}

/* Accounts for the step that the checkpoint is in. */
static inline void checkpointing_leave_step(PendingCheckpoint *checkpoint, CheckpointMoment now) {
    WireCheckpoint *totals = checkpoint->site->totals;
    if (checkpoint->step == CHECKPOINT_WAIT || checkpoint->step == CHECKPOINT_REVERSE)
        return;
    uint64_t ticks = now.ticks - checkpoint->since.ticks;
    checkpointing_add(checkpoint->step == CHECKPOINT_ADVANCE ? &totals->recompute_ticks : &totals->snapshot_ticks,
                      ticks);
    checkpointing_add(&totals->saved_ticks, ticks);
    if (checkpoint->step == CHECKPOINT_WRITE) {
        checkpointing_add(&totals->snapshot_bytes, (uint64_t)peaks_higher(now.bytes - checkpoint->since.bytes, 0));
        checkpoint->stored_bytes = now.bytes;
    }
}

/* The first step: a snapshot is about to be written. */
static inline void checkpointing_begin(Checkpointing *state, CheckpointSite *site, CheckpointMoment now) {
    now = checkpointing_accept(state, now);
    PendingCheckpoint *top = checkpointing_at(state, state->top);
    if (top && top->step == CHECKPOINT_READ) { /* its snapshot stays, to be read again */
        checkpointing_flag(top->site, WIRE_CHECKPOINT_LOST_TRACK);
        checkpointing_leave_step(top, now);
        top->step = CHECKPOINT_WAIT;
    }
    checkpointing_add(&site->totals->occurrences, 1);
    checkpointing_push(state, site, now);
}

static inline void checkpointing_end_forward_sweep(PendingCheckpoint *checkpoint, CheckpointMoment now) {
    WireCheckpoint *totals = checkpoint->site->totals;
    if (checkpoint->site->reversals == 1)
        checkpointing_add(&totals->forward_ticks, now.ticks - checkpoint->since.ticks);
    if (checkpoint->was_reversed) /* one tape would have served every repeat */
        checkpointing_add(&totals->saved_ticks, now.ticks - checkpoint->since.ticks);
    checkpointing_add(&totals->tape_bytes, (uint64_t)peaks_higher(now.bytes - checkpoint->since.bytes, 0));
    checkpoint->has_turned = true;
    checkpoint->since = now;
}

/* A sweep turns. `may_be_hosts` is false if it is known not to be that of the innermost checkpoint's callee. */
static inline void checkpointing_turn(Checkpointing *state, bool may_be_hosts, CheckpointMoment now) {
    now = checkpointing_accept(state, now);
    now.bytes = state->grown_bytes = checkpointing_unwrap(now.bytes, state->floor_bytes);
    checkpointing_lower_floor(state);
    PendingCheckpoint *host = checkpointing_at(state, checkpointing_host(state));
    if (host && may_be_hosts && !host->has_turned)
        checkpointing_end_forward_sweep(host, now);
    peaks_see(&state->peaks, checkpointing_span(state), now.bytes);
    checkpointing_predict(state);
}

static inline void checkpointing_reverse(Checkpointing *state, PendingCheckpoint *checkpoint) {
    Peaks *peaks = &state->peaks;
    peaks_see(peaks, &checkpoint->waiting, checkpoint->stored_bytes);
    peaks->alternatives =
        checkpointing_grow(state, peaks->alternatives, &peaks->capacity, peaks->count, sizeof *peaks->alternatives);
    if (!state->top)
        return;
    checkpoint->alternative = peaks_find_or_add(peaks, &checkpoint->waiting, &checkpoint->site->newest_alternative);
    checkpoint->reversing = peaks_open(peaks);
    checkpoint->has_turned = false;
    checkpoint->nested_bytes = 0;
    checkpoint->site->reversals++;
}

static inline void checkpointing_pop(Checkpointing *state, const PendingCheckpoint *top) {
    state->top = top->below;
    peaks_close(&state->peaks, checkpointing_span(state), top->waiting);
    checkpointing_lower_floor(state);
    checkpointing_predict(state);
}

static inline void checkpointing_end(Checkpointing *state, PendingCheckpoint *checkpoint, CheckpointMoment now) {
    if (!checkpoint->has_turned)
        checkpointing_end_forward_sweep(checkpoint, now);
    peaks_see(&state->peaks, &checkpoint->reversing, now.bytes);
    WireCheckpoint *totals = checkpoint->site->totals;
    if (--checkpoint->site->reversals == 0)
        checkpointing_add(&totals->backward_ticks, now.ticks - checkpoint->since.ticks);
    checkpointing_lift(&totals->peak_bytes, checkpoint->reversing.peak);

    int64_t extra_bytes = checkpoint->since.bytes + checkpoint->nested_bytes - checkpoint->stored_bytes;
    PendingCheckpoint *host = checkpointing_at(state, checkpoint->host);
    if (checkpoint->is_on_hosts_tape && !checkpoint->was_reversed && host->site == checkpoint->site)
        host->nested_bytes += extra_bytes;
    checkpoint->was_reversed = true;
    peaks_shift(&state->peaks, &checkpoint->waiting, checkpoint->alternative, extra_bytes);
    peaks_close(&state->peaks, &checkpoint->waiting, checkpoint->reversing);
    state->last_ended = checkpoint->site;
    checkpointing_pop(state, checkpoint);
}

/* Not memcmp(), which a profiled program may have replaced. */
static inline bool checkpointing_has_callee(const CheckpointSite *site, CheckpointName callee) {
    if (!site || site->callee.length != callee.length)
        return false;
    size_t same = 0;
    while (same < callee.length && site->callee.text[same] == callee.text[same])
        same++;
    return same == callee.length;
}

static inline bool checkpointing_is_of(const PendingCheckpoint *checkpoint, CheckpointName callee) {
    return checkpoint && checkpointing_has_callee(checkpoint->site, callee);
}

/* The checkpoint that a step belongs to, or NULL if there is none. */
static inline PendingCheckpoint *checkpointing_find(Checkpointing *state, CheckpointStep step, CheckpointName callee,
                                                    CheckpointMoment now) {
    for (PendingCheckpoint *top; (top = checkpointing_at(state, state->top));) {
        bool is_reversing = top->step == CHECKPOINT_REVERSE;
        if (checkpointing_is_of(top, callee) && is_reversing == (step == CHECKPOINT_END))
            return top;
        if (is_reversing || !(top->site->totals->flags & ~state->doubts & WIRE_CHECKPOINT_LOST_TRACK))
            break;
        /* A schedule has dropped this snapshot without reversing it. */
        peaks_see(&state->peaks, &top->waiting, top->stored_bytes);
        checkpointing_pop(state, top);
    }
    /* A schedule may go back to the snapshot that it has just reversed from. */
    if (step == CHECKPOINT_WAIT || step == CHECKPOINT_END || !checkpointing_has_callee(state->last_ended, callee))
        return NULL;
    checkpointing_flag(state->last_ended, WIRE_CHECKPOINT_LOST_TRACK);
    PendingCheckpoint *again = checkpointing_push(state, state->last_ended, now);
    if (again) {
        again->step = CHECKPOINT_WAIT;
        again->base_bytes = again->below ? checkpointing_at(state, again->below)->base_bytes : 0;
    }
    return again;
}

/* Any later step. */
static inline void checkpointing_step(Checkpointing *state, CheckpointStep step, CheckpointName callee,
                                      CheckpointMoment now) {
    now = checkpointing_accept(state, now);
    PendingCheckpoint *checkpoint = checkpointing_find(state, step, callee, now);
    if (!checkpoint) {
        checkpointing_lose_track(state);
        return;
    }
    if (checkpoint->step + 1 != step)
        checkpointing_flag(checkpoint->site, WIRE_CHECKPOINT_LOST_TRACK);
    now.bytes = checkpointing_unwrap(now.bytes, checkpoint->base_bytes);
    if (step == CHECKPOINT_ADVANCE)
        state->grown_bytes = now.bytes;
    state->floor_bytes = step == CHECKPOINT_READ ? checkpoint->base_bytes : now.bytes;
    checkpointing_leave_step(checkpoint, now);
    if (step == CHECKPOINT_REVERSE)
        checkpointing_reverse(state, checkpoint);
    else if (step == CHECKPOINT_END)
        checkpointing_end(state, checkpoint, now);
    checkpoint->step = step;
    checkpoint->since = now;
}

/* A fixed-point loop reverses the same checkpoints several times, so their places are not reused meanwhile. */
static inline void checkpointing_start_repeat(Checkpointing *state) {
    uint32_t count = state->repeat_count, reserved = count ? state->repeats[count - 1].reserved : 0;
    state->repeats = checkpointing_grow(state, state->repeats, &state->repeat_capacity, count, sizeof *state->repeats);
    if (count < state->repeat_capacity)
        state->repeats[state->repeat_count++] =
            (CheckpointRepeat){.top = state->top, .reserved = state->top > reserved ? state->top : reserved};
}

static inline void checkpointing_reset_repeat(Checkpointing *state) {
    uint32_t top = state->repeat_count ? state->repeats[state->repeat_count - 1].top : 0, place = top;
    for (; place > state->top && checkpointing_at(state, place)->step == CHECKPOINT_END;
         place = checkpointing_at(state, place)->below) {
        PendingCheckpoint *checkpoint = checkpointing_at(state, place);
        checkpoint->step = CHECKPOINT_WAIT;
        checkpoint->waiting = peaks_open(&state->peaks);
    }
    if (state->repeat_count && place == state->top)
        state->top = top;
    else
        checkpointing_lose_track(state);
}

static inline void checkpointing_end_repeat(Checkpointing *state) {
    if (state->repeat_count)
        state->repeat_count--;
}
