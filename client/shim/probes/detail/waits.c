#include "client/shim/probes/detail/waits.h"

#include "client/shim/probes/budget.h"
#include "client/shim/probes/detail/journal.h"
#include "client/shim/probes/detail/ring.h"

#include <errno.h>
#include <sys/resource.h>

enum {
    CHAINS = 256,
    /* Past these, a new wait loses its lock's holder, and then its node and its lock. */
    MOST_DETAILED_WAITS = 4096,
    MOST_PLACED_WAITS = 16384,
    SWITCH_NS = 1000, /* no switch is quicker */
    LONGEST_UNREAD_NS = 20000000,
    SHORTEST_SLEEP_NS = LONG_STRETCH_NS / 8,
};

typedef struct Wait {
    WireWaitKey key;
    struct Wait *next;
    WireWait *wire;
    uint32_t id;
    Lowest slow_rank;
    uint64_t rank_end_ticks;
} Wait;

static bool same_node(WireNodeId one, WireNodeId other) { return one.lane == other.lane && one.node == other.node; }

static bool same_key(const WireWaitKey *a, const WireWaitKey *b) {
    return a->node == b->node && a->state == b->state && a->holder_state == b->holder_state &&
           a->lock_kind == b->lock_kind && a->lock_group == b->lock_group && same_node(a->holder, b->holder);
}

static Wait **chain_of(const Lane *lane, const WireWaitKey *key) {
    uint64_t mixed = key->node + key->lock_group + ((uint64_t)(key->holder.lane + (key->holder.node << 8)) << 32);
    return &lane->waits.chains[(hash_word(mixed) >> 40) % CHAINS];
}

static Wait *find(const Lane *lane, const WireWaitKey *key) {
    Wait *wait = lane->waits.chains ? *chain_of(lane, key) : NULL;
    while (wait && !same_key(&wait->key, key))
        wait = wait->next;
    return wait;
}

static Wait *add(Lane *lane, const WireWaitKey *key) {
    if (!lane->waits.chains)
        lane->waits.chains = arena_allocate(&lane->arena, CHAINS * sizeof(Wait *));
    Wait *wait = lane->waits.chains ? arena_allocate(&lane->arena, sizeof *wait) : NULL;
    if (!wait || !(wait->wire = lane_reserve_record(lane, &lane->waits.table, sizeof *wait->wire)))
        return NULL;
    wait->key = *key;
    wait->wire->key = *key;
    wait->id = table_publish(&lane->waits.table);
    wait->next = *chain_of(lane, key);
    return *chain_of(lane, key) = wait;
}

static Wait *find_or_add(Lane *lane, WireWaitKey key) {
    Wait *wait = find(lane, &key);
    if (!wait && lane->waits.table.count >= MOST_DETAILED_WAITS) {
        key.holder = (WireNodeId){0};
        key.holder_state = WIRE_UNSEEN;
        if (!(wait = find(lane, &key)) && lane->waits.table.count >= MOST_PLACED_WAITS) {
            key.node = key.lock_group = 0;
            wait = find(lane, &key);
        }
    }
    if (wait)
        return wait;
    Setup setup = lane_setup_begin(lane);
    wait = add(lane, &key);
    lane_setup_end(lane, setup);
    return wait;
}

void waits_add(Lane *lane, const WireWaitKey *key, uint64_t start_ticks, uint64_t end_ticks, uint32_t holder_tid) {
    Wait *wait = lane->measures_hooks ? NULL : find_or_add(lane, *key);
    if (!wait)
        return;
    uint64_t ticks = end_ticks - start_ticks;
    RAISE(wait->wire->ticks, ticks);
    if (ticks > PEEK(wait->wire->max_ticks))
        POKE(wait->wire->max_ticks, ticks);
    RAISE(wait->wire->waits, 1);
    journal_add(lane, (JournalEntry){.node = key->node,
                                     .wait = (uint16_t)wait->id,
                                     .kind = WIRE_EVENT_INNER_WAIT,
                                     .state = key->state,
                                     .count = 1,
                                     .ticks = ticks,
                                     .end_ticks = end_ticks});
    if (ticks >= lane_ticks_in(lane, SHORTEST_SLEEP_NS))
        lane->waits.last_long_ticks = end_ticks;
    if (end_ticks > wait->rank_end_ticks) {
        wait->rank_end_ticks = end_ticks + lane_ticks_in(lane, RANKS_LAST_NS);
        wait->slow_rank = (Lowest){0};
    }
    if (!lowest_admit(&wait->slow_rank, slow_rank_of(ticks)))
        return;
    WireEvent event = {
        .kind = WIRE_EVENT_WAIT,
        .subject = wait->id,
        .span = {.tid = lane->tid, .holder_tid = holder_tid, .start_ticks = start_ticks, .ticks = ticks}};
    if (!ring_publish(lane, &event))
        ring_count_drop(lane);
}

void waits_start_again(Lane *lane) {
    for (size_t i = 0; lane->waits.chains && i < CHAINS; i++)
        for (Wait *wait = lane->waits.chains[i]; wait; wait = wait->next) {
            wait->slow_rank = (Lowest){0};
            POKE(wait->wire->max_ticks, 0);
        }
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    system_call(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Reading the processor time makes the kernel look at the thread's slice, and switch there and then. Done at each
 * check, that would move most preemptions out of the program and into the hooks. With no switch to measure it is read
 * only after a stall, which may be a hypervisor's, and often enough that interrupts do not add up. */
static bool needs_processor_time(const Lane *lane, const Usage *usage, uint64_t stretch_ticks) {
    const Usage *before = &lane->waits.usage;
    return !before->cpu_ns || usage->switches != before->switches || stretch_ticks >= lane_ticks_in(lane, STALL_NS) ||
           usage->wall_ns - before->cpu_read_at_ns >= LONGEST_UNREAD_NS;
}

/* Returns for how many ticks the thread was off the cores since the last reading, and why. */
static uint64_t read_usage(Lane *lane, uint64_t stretch_ticks, uint64_t now, WireState *state) {
    int saved_errno = errno;
    Usage before = lane->waits.usage, usage = before;
    usage.ticks = now;
    usage.explained_ticks = 0;
    /* In this order, a switch between the readings is not taken for one before the hook. */
    usage.wall_ns = read_clock(CLOCK_MONOTONIC_RAW);
    uint64_t wall_ns = usage.wall_ns - before.wall_ns;
    struct rusage counts = {0};
    bool has_counts = system_call(SYS_getrusage, RUSAGE_THREAD, &counts) == 0;
    if (has_counts) {
        usage.sleeps = (uint64_t)counts.ru_nvcsw;
        usage.switches = usage.sleeps + (uint64_t)counts.ru_nivcsw;
    }
    if (!has_counts || needs_processor_time(lane, &usage, stretch_ticks)) {
        usage.cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
        usage.cpu_read_at_ns = usage.wall_ns;
    } else {
        usage.cpu_ns += wall_ns;
    }
    uint64_t off_ns = usage_off_ns(&before, &usage);
    errno = saved_errno;
    lane->waits.usage = usage;
    *state = usage.sleeps != before.sleeps ? WIRE_SLEEPING : WIRE_PREEMPTED;
    if (off_ns < SWITCH_NS)
        return 0;
    uint64_t off_ticks = (uint64_t)((unsigned __int128)(now - before.ticks) * off_ns / wall_ns);
    return off_ticks > before.explained_ticks ? off_ticks - before.explained_ticks : 0;
}

void waits_check(Lane *lane, const Node *node, uint64_t since, uint64_t now) {
    WireState state;
    uint64_t stretch = now - since, ticks = read_usage(lane, stretch, now, &state);
    if (stretch < lane_ticks_in(lane, LONG_STRETCH_NS) || ticks < lane_ticks_in(lane, SHORTEST_SLEEP_NS))
        return;
    uint64_t start_ticks = now - (ticks < stretch ? ticks : stretch);
    waits_add(lane, &(WireWaitKey){.node = node->context->id, .state = state, .holder_state = WIRE_UNSEEN}, start_ticks,
              now, 0);
    if (state == WIRE_PREEMPTED)
        budget_note_preemption(lane, now - start_ticks);
}

void waits_skip(Lane *lane, uint64_t now) {
    WireState state;
    read_usage(lane, now - lane->last_ticks, now, &state);
}
