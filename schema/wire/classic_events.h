/* Tapenade's six classic events as steps of checkpointing.h. They name routines, so a site is all calls of a callee. */
#pragma once

#include "schema/wire/checkpointing.h"

/* Numbered as in tapenade.prof. */
typedef enum {
    CLASSIC_BEGIN = 1,
    CLASSIC_END,
    CLASSIC_END_FORWARD,
    CLASSIC_BEGIN_SNAPSHOT, /* give this one to checkpointing_begin(), with its callee's site */
    CLASSIC_END_SNAPSHOT,
    CLASSIC_END_PLAIN_RUN,
} ClassicEvent;

/* Whether `routine` is the adjoint of the checkpoint's callee: flux_b, FLUX_B or flux_b0. */
static inline bool classic_is_adjoint_of(const PendingCheckpoint *checkpoint, CheckpointName routine) {
    size_t end = routine.length;
    while (end && routine.text[end - 1] >= '0' && routine.text[end - 1] <= '9')
        end--;
    return end > 2 && routine.text[end - 2] == '_' && (routine.text[end - 1] == 'b' || routine.text[end - 1] == 'B') &&
           checkpointing_is_of(checkpoint, (CheckpointName){routine.text, end - 2});
}

/* No event marks the reading of a snapshot, so that takes no time here. */
static inline void classic_begin_adjoint(Checkpointing *state, PendingCheckpoint *checkpoint, CheckpointMoment now) {
    if (checkpoint->step == CHECKPOINT_ADVANCE) {
        checkpointing_flag(checkpoint->site, WIRE_CHECKPOINT_LACKS_RECOMPUTE);
        checkpoint->step = CHECKPOINT_WAIT;
    }
    checkpointing_step(state, CHECKPOINT_READ, checkpoint->site->callee, now);
    checkpointing_step(state, CHECKPOINT_REVERSE, checkpoint->site->callee, now);
}

/* Any event but CLASSIC_BEGIN_SNAPSHOT. An end that lies in the past is how a file says that a routine never ended. */
static inline void classic_event(Checkpointing *state, ClassicEvent event, CheckpointName routine,
                                 CheckpointMoment now) {
    PendingCheckpoint *top = checkpointing_at(state, state->top);
    PendingCheckpoint *host = checkpointing_at(state, checkpointing_host(state));
    if (event == CLASSIC_END_SNAPSHOT)
        checkpointing_step(state, CHECKPOINT_ADVANCE, routine, now);
    else if (event == CLASSIC_END_PLAIN_RUN)
        checkpointing_step(state, CHECKPOINT_WAIT, routine, now);
    else if (event == CLASSIC_BEGIN && top != host && classic_is_adjoint_of(top, routine))
        classic_begin_adjoint(state, top, now);
    else if (event == CLASSIC_END_FORWARD)
        checkpointing_turn(state, classic_is_adjoint_of(host, routine), now);
    else if (event == CLASSIC_END && now.ticks >= state->last_ticks && classic_is_adjoint_of(host, routine))
        checkpointing_step(state, CHECKPOINT_END, host->site->callee, now);
}
