#include "client/shim/probes/hook_cost.h"

#include "client/shim/probes/detail/latency.h"
#include "client/shim/probes/hooks.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/threads.h"
#include "client/shim/probes/timed/calls.h"

enum { ROUNDS = 8, CALLS_PER_ROUND = 32 };

__attribute__((noinline)) static void with_hooks(void) {
    profshim_enter((void *)with_hooks, __builtin_return_address(0));
    profshim_exit((void *)with_hooks, __builtin_return_address(0));
}

__attribute__((noinline)) static void without_hooks(void) { __asm__ volatile(""); }

/* The quickest round is the one that nothing interrupted. */
__attribute__((noinline)) static uint32_t cost_of_a_call(WireClock clock, void (*function)(void)) {
    uint64_t least = UINT32_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = wire_ticks(clock);
        for (int call = 0; call < CALLS_PER_ROUND; call++)
            function();
        uint64_t cost = (wire_ticks(clock) - start) * WIRE_COST_SCALE / CALLS_PER_ROUND;
        least = cost < least ? cost : least;
    }
    return (uint32_t)least;
}

/* From the histogram of the timed rounds, so that an interruption does not count. */
static uint32_t median_duration(const Function *function) {
    uint32_t bucket = 0;
    for (uint64_t calls = 0; bucket < WIRE_BUCKETS; bucket++)
        if ((calls += latency_read(function, bucket)) > ROUNDS * CALLS_PER_ROUND / 2)
            break;
    return bucket < WIRE_BUCKETS / 4 ? (uint32_t)wire_bucket_start(bucket) * WIRE_COST_SCALE : 0;
}

void hook_cost_measure_hooks(Region *region, bool are_bare) {
    void (*hooked)(void) = are_bare ? profshim_with_bare_hooks : with_hooks;
    uintptr_t generation = process_page.generation;
    Lane *lane = generation ? lane_create(region, true) : NULL;
    if (!lane)
        return;
    Door real = thread_door;
    thread_door = (Door){.gate = generation, .lane = lane};
    uint32_t bare = cost_of_a_call(lane->clock, without_hooks), timed = cost_of_a_call(lane->clock, hooked);
    uint32_t duration = median_duration(lane->tree.newest_node->function);
    thread_door = real;
    arena_free(lane->arena);
    if (generation == process_page.generation) { /* otherwise the hooks were turned away */
        region->header->empty_call_duration = duration;
        region->header->timed_call_cost = timed > bare ? timed - bare : 1;
    }
}
