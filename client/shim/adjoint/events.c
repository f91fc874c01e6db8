#include "client/shim/adjoint/events.h"

/* The AD runtime's, of one generation or the other. */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL uint64_t adStack_getCurrentStackSize(void);
OPTIONAL long smallstacksize_(void);
OPTIONAL extern long bigStackSize;
/* The program's promise that the first of those computes in 64 bits. */
OPTIONAL extern const int profshim_stack_size_has_64_bits;

/* No thread pushes 4 GiB in this time, which is at most 40 ms. */
enum { QUICK_TICKS = 40000000, CHECKED_EVERY_BYTES = 1 << 20 };
/* Memory that is taken but not yet written costs no time. */
enum { NOTABLE_GROWTH_BYTES = 64 << 20 };

static _Atomic bool has_told_wide_size;
static THREAD_LOCAL bool has_missed_event; /* as during a pause */

static int64_t stack_bytes(void) {
    if (adStack_getCurrentStackSize) {
        int64_t bytes = (int64_t)adStack_getCurrentStackSize();
        if (bytes >= CHECKPOINTING_WRAP_BYTES && !has_told_wide_size)
            has_told_wide_size = true;
        return bytes < 0 ? (uint32_t)bytes : bytes; /* it was computed in an int */
    }
    return &bigStackSize && smallstacksize_ ? bigStackSize + smallstacksize_() : -1;
}

/* All that is private and writable, whether resident or not. 0 if unknown. */
static int64_t memory_bytes(void) {
    enum { DATA_FIELD = 5 };
    char text[128];
    Quiet quiet = quiet_begin();
    system_read_file("/proc/self/statm", text, sizeof text);
    quiet_end(quiet);
    int64_t field = 0, pages = 0;
    for (const char *letter = text; *letter; letter++)
        if (*letter == ' ')
            field++;
        else if (field == DATA_FIELD)
            pages = 10 * pages + (*letter - '0');
    return pages * PAGE_BYTES;
}

static void check_for_wrap(const AdjointEvent *event) {
    Adjoint *adjoint = event->adjoint;
    Checkpointing *state = &adjoint->state;
    if (!adStack_getCurrentStackSize || &profshim_stack_size_has_64_bits || has_told_wide_size) {
        checkpointing_doubt(state, WIRE_CHECKPOINT_HAS_WIDE_SIZES);
        return;
    }
    int64_t bytes = state->grown_bytes, change = bytes - adjoint->checked_bytes;
    bool was_long = !event->previous_ticks || event->now.ticks - event->previous_ticks > QUICK_TICKS;
    if (bytes < 0 || (state->doubts & WIRE_CHECKPOINT_MAY_HAVE_WRAPPED) ||
        (!was_long && change < CHECKED_EVERY_BYTES && change > -CHECKED_EVERY_BYTES))
        return;
    int64_t memory = memory_bytes();
    if (checkpointing_may_have_wrapped(bytes, memory,
                                       was_long || memory - adjoint->memory_bytes >= NOTABLE_GROWTH_BYTES))
        checkpointing_doubt(state, WIRE_CHECKPOINT_MAY_HAVE_WRAPPED);
    adjoint->checked_bytes = bytes;
    adjoint->memory_bytes = memory;
    if (state->top && checkpointing_at(state, state->top)->since.ticks == state->last_ticks) /* no part of its step */
        checkpointing_at(state, state->top)->since.ticks = state->last_ticks = lane_now(adjoint->lane);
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
    event->previous_ticks = adjoint->state.last_ticks;
    adjoint->state.grown_bytes = -1;
    return &adjoint->state;
}

void events_end(const AdjointEvent *event) {
    check_for_wrap(event);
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
