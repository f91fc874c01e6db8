#include "client/shim/probes/timed/parking.h"

#include "client/shim/probes/timed/calls.h"
#include "client/shim/probes/timed/placement.h"

#include <string.h>

enum { FIRST_STACKS = 16, MOST_CALLS = 1 << 20, HELPER_BYTES = 2048 };

typedef struct ParkedCall {
    struct ParkedCall *callee;
    Call call;
    uint64_t elapsed_ticks;
    bool has_no_duration;
} ParkedCall;

/* An entry stays, empty, while its stack runs, so that switching among many stacks moves nothing. */
typedef struct {
    uintptr_t base_slot;
    ParkedCall *outermost;
} ParkedStack;

typedef struct Parking {
    ParkedStack *stacks; /* by rising base_slot */
    size_t count, capacity, calls_allocated;
    ParkedCall *spare;
} Parking;

static size_t first_at_or_above(const Parking *parking, uintptr_t address) {
    size_t low = 0, high = parking->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (parking->stacks[middle].base_slot < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void empty_stack(Parking *parking, ParkedStack *stack) {
    for (ParkedCall *parked = stack->outermost, *callee; parked; parked = callee) {
        callee = parked->callee;
        parked->callee = parking->spare;
        parking->spare = parked;
    }
    stack->outermost = NULL;
}

static bool make_room(Lane *lane, Parking *parking) {
    size_t kept = 0;
    for (size_t i = 0; i < parking->count; i++)
        if (parking->stacks[i].outermost)
            parking->stacks[kept++] = parking->stacks[i];
    parking->count = kept;
    if (2 * kept < parking->capacity)
        return true;
    size_t capacity = parking->capacity ? 2 * parking->capacity : FIRST_STACKS;
    ParkedStack *stacks = arena_allocate(&lane->arena, capacity * sizeof *stacks);
    if (!stacks)
        return kept < parking->capacity;
    if (kept)
        memcpy(stacks, parking->stacks, kept * sizeof *stacks);
    parking->stacks = stacks;
    parking->capacity = capacity;
    return true;
}

/* An empty entry for the stack that spans these addresses, in place of any that began among them. */
static ParkedStack *claim_stack(Lane *lane, uintptr_t lowest, uintptr_t base_slot) {
    if (!lane->parking && !(lane->parking = arena_allocate(&lane->arena, sizeof *lane->parking)))
        return NULL;
    Parking *parking = lane->parking;
    if (parking->count == parking->capacity && !make_room(lane, parking))
        return NULL;
    size_t first = first_at_or_above(parking, lowest), end = first;
    while (end < parking->count && parking->stacks[end].base_slot <= base_slot)
        empty_stack(parking, &parking->stacks[end++]);
    if (end != first + 1)
        memmove(parking->stacks + first + 1, parking->stacks + end, (parking->count - end) * sizeof *parking->stacks);
    parking->count = parking->count + first + 1 - end;
    parking->stacks[first] = (ParkedStack){.base_slot = base_slot};
    return &parking->stacks[first];
}

static ParkedCall *take_spare(Lane *lane) {
    Parking *parking = lane->parking;
    ParkedCall *parked = parking->spare;
    if (parked)
        parking->spare = parked->callee;
    else if (parking->calls_allocated < MOST_CALLS && (parked = arena_allocate(&lane->arena, sizeof *parked)))
        parking->calls_allocated++;
    return parked;
}

void parking_park(Lane *lane, const Frame *base) {
    Setup setup = lane_setup_begin(lane);
    /* Only the hooks of the functions on either side tell of such a switch. */
    lane->top->node->probe->stays_timed = base[-1].node->probe->stays_timed = true;
    ParkedStack *stack =
        claim_stack(lane, lane->top->sp < frame_slot(base) ? lane->top->sp : frame_slot(base), frame_slot(base));
    while (lane->top >= base) {
        const Frame *frame = lane->top;
        ParkedCall *parked = stack ? take_spare(lane) : NULL;
        if (!parked) {
            calls_end(lane);
            continue;
        }
        *parked = (ParkedCall){
            .callee = stack->outermost, .call = frame_call(frame), .has_no_duration = frame->has_no_duration};
        parked->elapsed_ticks = calls_suspend(lane);
        stack->outermost = parked;
    }
    lane_setup_end(lane, setup);
}

static void resume(Lane *lane, ParkedStack *stack, bool is_alive) {
    Setup setup = lane_setup_begin(lane);
    for (const ParkedCall *parked = stack->outermost; parked && is_alive; parked = parked->callee)
        calls_resume(lane, &parked->call, parked->elapsed_ticks, parked->has_no_duration);
    empty_stack(lane->parking, stack);
    lane_setup_end(lane, setup);
}

static ParkedStack *stack_around(const Lane *lane, uintptr_t slot) {
    const Parking *parking = lane->parking;
    size_t index = parking ? first_at_or_above(parking, slot) : 0;
    return parking && index < parking->count && parking->stacks[index].outermost ? &parking->stacks[index] : NULL;
}

void parking_resume_caller(Lane *lane, const Call *call, uintptr_t gap_to_top) {
    ParkedStack *stack = stack_around(lane, call->slot);
    if (!stack)
        return;
    if (shares_frame(&stack->outermost->call, call) && replaces(&stack->outermost->call, true, call)) {
        resume(lane, stack, false);
        return;
    }
    const ParkedCall *caller = NULL;
    for (const ParkedCall *parked = stack->outermost; parked; parked = parked->callee)
        if (shares_frame(&parked->call, call) || gap_beneath(&parked->call, call) != NOT_BENEATH)
            caller = parked;
    if (!caller)
        return;
    uintptr_t gap = shares_frame(&caller->call, call) ? 0 : gap_beneath(&caller->call, call);
    /* A wide gap alone proves nothing: a new coroutine's stack often lies right beneath another's. */
    uintptr_t readable_page = call->slot / PAGE_BYTES;
    if (gap < gap_to_top && (gap <= HELPER_BYTES || returns_into(&caller->call, call)))
        resume(lane, stack, is_intact(&stack->outermost->call, &readable_page));
}

bool parking_resume_frame(Lane *lane, uintptr_t slot, uintptr_t returns_to) {
    ParkedStack *stack = stack_around(lane, slot);
    for (const ParkedCall *parked = stack ? stack->outermost : NULL; parked; parked = parked->callee)
        if (parked->call.slot == slot && parked->call.host.returns_to == returns_to) {
            resume(lane, stack, true);
            return true;
        }
    return false;
}

bool parking_resume_ending(Lane *lane, uintptr_t function, uintptr_t slot) {
    ParkedStack *stack = stack_around(lane, slot);
    for (const ParkedCall *parked = stack ? stack->outermost : NULL; parked; parked = parked->callee)
        if (parked->call.slot == slot && key_is_of(parked->call.key, function)) {
            resume(lane, stack, true);
            return true;
        }
    return false;
}

void parking_clear(Lane *lane) {
    for (Parking *parking = lane->parking; parking && parking->count;)
        empty_stack(parking, &parking->stacks[--parking->count]);
}

void parking_inherit(Lane *lane, const Lane *ancestor) {
    for (size_t i = 0; ancestor->parking && i < ancestor->parking->count; i++) {
        const ParkedStack *from = &ancestor->parking->stacks[i];
        ParkedStack *stack = from->outermost ? claim_stack(lane, from->base_slot, from->base_slot) : NULL;
        if (!stack)
            continue;
        ParkedCall **link = &stack->outermost;
        for (const ParkedCall *parked = from->outermost; parked && (*link = take_spare(lane));
             parked = parked->callee) {
            **link = (ParkedCall){.call = parked->call, .has_no_duration = true};
            link = &(*link)->callee;
        }
    }
}
