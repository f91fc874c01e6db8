#include "client/shim/core/confinement.h"

#include "client/shim/core/memory.h"
#include "client/shim/core/seccomp_filter.h"

#include <string.h>

/* A copy of one of the program's filters. It is taken to bind every thread. */
struct Filter {
    struct Filter *earlier;
    _Atomic bool is_in_force;
    size_t length;
    struct sock_filter program[];
};

_Atomic bool confinement_limits_calls, confinement_forbids_clock;

static _Atomic(Filter *) newest_filter;
static _Atomic unsigned uncopied_filters;
static THREAD_LOCAL bool is_strict;

static bool is_harmless(uint32_t verdict) {
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL; /* an error number of 0 would pass for success */
    return action == SECCOMP_RET_ALLOW || (action == SECCOMP_RET_ERRNO && (verdict & SECCOMP_RET_DATA));
}

static bool is_success(uint32_t verdict) { return (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ALLOW; }

static uint32_t run_filter(const Filter *filter, long number, const long arguments[6]) {
    struct seccomp_data call = {
        .nr = (int)number, .arch = MACHINE_SECCOMP_ARCH, .instruction_pointer = (uintptr_t)confinement_allows};
    for (size_t i = 0; i < 6; i++)
        call.args[i] = (uint64_t)arguments[i];
    return seccomp_filter_run(filter->program, filter->length, &call);
}

static bool all_filters_give(bool (*is_good)(uint32_t verdict), long number, const long arguments[6]) {
    bool is_allowed = !is_strict && !uncopied_filters;
    for (const Filter *filter = newest_filter; filter && is_allowed; filter = filter->earlier)
        is_allowed = !filter->is_in_force || is_good(run_filter(filter, number, arguments));
    return is_allowed;
}

bool confinement_allows(long number, const long arguments[6]) {
    return all_filters_give(is_harmless, number, arguments);
}

bool confinement_lets_succeed(long number) { return all_filters_give(is_success, number, (const long[6]){0}); }

unsigned confinement_count_filters(void) {
    unsigned count = 0;
    for (const Filter *filter = newest_filter; filter; filter = filter->earlier)
        count += filter->is_in_force;
    return count;
}

static bool can_read_all(const void *start, size_t size) {
    for (size_t at = 0; at < size; at += PAGE_BYTES)
        if (!system_can_read((uintptr_t)start + at))
            return false;
    return system_can_read((uintptr_t)start + size - sizeof(uint64_t));
}

Filter *confinement_copy_filter(const struct sock_fprog *given) {
    Quiet quiet = quiet_begin();
    size_t size = can_read_all(given, sizeof *given) ? given->len * sizeof *given->filter : 0;
    Filter *filter = size && can_read_all(given->filter, size) ? memory_map(sizeof *filter + size) : NULL;
    if (filter) {
        filter->length = given->len;
        memcpy(filter->program, given->filter, size);
        filter->earlier = newest_filter;
        while (!atomic_compare_exchange_weak(&newest_filter, &filter->earlier, filter)) {
        }
    }
    quiet_end(quiet);
    return filter;
}

bool confinement_filter_lets_succeed(const Filter *filter, long number, const long arguments[6]) {
    return is_success(run_filter(filter, number, arguments));
}

void confinement_add_filter(Filter *filter) {
    if (filter)
        filter->is_in_force = true;
    else
        uncopied_filters++;
    confinement_limits_calls = true;
}

void confinement_take_filter_back(Filter *filter) {
    if (filter)
        filter->is_in_force = false;
    else
        uncopied_filters--;
}

void confinement_turn_clock_off(bool becomes_strict) {
    is_strict |= becomes_strict;
    confinement_limits_calls |= becomes_strict;
    confinement_forbids_clock = true;
}
