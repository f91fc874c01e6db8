#include "client/shim/adjoint/events.h"

/* The AD runtime's, of one generation or the other. */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL uint64_t adStack_getCurrentStackSize(void);
OPTIONAL long smallstacksize_(void);
OPTIONAL extern long bigStackSize;

static THREAD_LOCAL bool has_missed_event; /* as during a pause */

static int64_t stack_bytes(void) {
    if (adStack_getCurrentStackSize) {
        int64_t bytes = (int64_t)adStack_getCurrentStackSize();
        return bytes < 0 ? (uint32_t)bytes : bytes; /* it was computed in an int */
    }
    return &bigStackSize && smallstacksize_ ? bigStackSize + smallstacksize_() : -1;
}

Checkpointing *events_begin(AdjointEvent *event, const Hook *hook) {
    int64_t bytes = stack_bytes(); /* before the visit, since the runtime may have hooks */
    Lane *lane = visit_begin(&event->visit, hook);
    if (!lane) {
        has_missed_event = true;
        return NULL;
    }
    Adjoint *adjoint = event->adjoint = sites_of_lane(lane);
    if (!adjoint) {
        visit_end(event->visit);
        return NULL;
    }
    if (adjoint->is_busy || (adjoint->state.top && (has_missed_event || adjoint->tid != lane->tid)))
        checkpointing_lose_track(&adjoint->state);
    has_missed_event = false;
    adjoint->tid = lane->tid;
    adjoint->is_busy = true;
    signal_fence();
    event->now = (CheckpointMoment){lane_now(lane), bytes};
    return &adjoint->state;
}

void events_end(const AdjointEvent *event) {
    signal_fence();
    event->adjoint->is_busy = false;
    visit_end(event->visit);
}

void events_begin_checkpoint(const AdjointEvent *event, const char *callee, const char *file, uint32_t line) {
    Adjoint *adjoint = event->adjoint;
    CheckpointSite *site = sites_find(adjoint, callee, file, line);
    if (!site) {
        checkpointing_lose_track(&adjoint->state);
        return;
    }
    checkpointing_begin(&adjoint->state, site, event->now);
    /* Finding the site and making room are no part of the snapshot. */
    if (adjoint->state.top)
        checkpointing_at(&adjoint->state, adjoint->state.top)->since.ticks = adjoint->state.last_ticks =
            lane_now(adjoint->lane);
}
