#include "daemon/attribute/states.h"

#include "daemon/attribute/divider.h"

#include <stdlib.h>

/* Each of these says how much more of one measured time some evidence would give to a state. */
typedef int64_t Claim(const Measured *measured);

static int64_t seen_blocked(const Measured *measured) { return measured->seen_blocked_ns; }
static int64_t noted_blocked(const Measured *measured) {
    return measured->noted_blocked_ns - measured->times.blocked_ns;
}
static int64_t noted_preempted(const Measured *measured) { return measured->noted_preempted_ns; }
static int64_t any_time(const Measured *measured) { return measured->times.running_ns; }

static int64_t unexplained(const Measured *measured) {
    return measured->times.running_ns - measured->seen_running_ns - measured->noted_preempted_ns;
}

static int64_t room_for(const Measured *measured, Claim *claim) {
    return CLAMP(claim(measured), 0, measured->times.running_ns);
}

static void move_time(Measured *measured, bool is_blocked, int64_t ns) {
    measured->times.running_ns -= ns;
    *(is_blocked ? &measured->times.blocked_ns : &measured->times.preempted_ns) += ns;
}

/* Returns what is left of `ns`. */
static int64_t place_in_proportion(Measured *measured, size_t count, Claim *claim, bool is_blocked, int64_t ns) {
    int64_t room = 0;
    for (size_t i = 0; i < count; i++)
        room += room_for(&measured[i], claim);
    int64_t placed = CLAMP(ns, 0, room);
    Divider divider = {placed, room};
    for (size_t i = 0; i < count; i++)
        move_time(&measured[i], is_blocked, divider_take(&divider, room_for(&measured[i], claim)));
    return ns - placed;
}

static int most_unexplained_first(const void *one, const void *other) {
    int64_t a = unexplained(*(const Measured *const *)one), b = unexplained(*(const Measured *const *)other);
    return (a < b) - (a > b);
}

/* Not in proportion, since by chance alone a short function often has no sample. */
static int64_t place_where_unexplained(Measured *measured, size_t count, int64_t ns) {
    g_autofree Measured **order = g_new(Measured *, count + 1);
    for (size_t i = 0; i < count; i++)
        order[i] = &measured[i];
    qsort(order, count, sizeof *order, most_unexplained_first);
    for (size_t i = 0; i < count && ns > 0; i++) {
        int64_t part = MIN(ns, room_for(order[i], unexplained));
        move_time(order[i], true, part);
        ns -= part;
    }
    return ns;
}

void states_divide(Measured *measured, size_t count, StateTimes kernel) {
    StateTimes noted = {0};
    int64_t all_ns = 0, seen_blocked_ns = 0;
    for (size_t i = 0; i < count; i++) {
        measured[i].times = (StateTimes){.running_ns = measured[i].ns};
        all_ns += measured[i].ns;
        seen_blocked_ns += room_for(&measured[i], seen_blocked);
        noted.blocked_ns += room_for(&measured[i], noted_blocked);
        noted.preempted_ns += room_for(&measured[i], noted_preempted);
    }
    Divider divider = {all_ns, state_times_sum(kernel)};
    bool has_account = divider.weight_left > 0;
    int64_t blocked_ns = has_account ? divider_take(&divider, kernel.blocked_ns) : noted.blocked_ns;
    int64_t preempted_ns = has_account ? divider_take(&divider, kernel.preempted_ns) : noted.preempted_ns;

    place_in_proportion(measured, count, seen_blocked, true, seen_blocked_ns);
    blocked_ns = place_in_proportion(measured, count, noted_blocked, true, blocked_ns - seen_blocked_ns);
    if (blocked_ns > 0)
        blocked_ns = place_where_unexplained(measured, count, blocked_ns);
    place_in_proportion(measured, count, any_time, true, blocked_ns);
    preempted_ns = place_in_proportion(measured, count, noted_preempted, false, preempted_ns);
    place_in_proportion(measured, count, any_time, false, preempted_ns);
}
