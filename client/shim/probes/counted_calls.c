#include "client/shim/probes/counted_calls.h"

#include "client/shim/core/modules.h"
#include "client/shim/probes/callers.h"
#include "client/shim/probes/patches.h"
#include "client/shim/probes/timed/tree.h"

enum {
    FIRST_CHAINS = 64,
    GROWTH = 8,
    FARTHEST_CALLER_BYTES = 1 << 14, /* for the fast path to look at its slot */
    EXITS_BEFORE_PATCH = 16,
    EXITS_BETWEEN_TRIES = 1 << 14,
};

/* The private half of a WireCount. */
typedef struct Counter {
    struct Counter *next;
    CallKey key;
    uintptr_t returns_to_caller;
    const Function *region; /* that makes the call; may be NULL */
    unsigned unloads;       /* when its addresses were last known to be right */
    Function *function;
    WireCount *wire;
} Counter;

static Counter **chain_of(const Counters *counters, CallKey key, uintptr_t returns_to_caller) {
    return &counters->chains[(hash_word(key.site + (key.hook << 12) + (returns_to_caller << 24)) >> 32) &
                             (counters->chain_count - 1)];
}

static void link_counter(Counters *counters, Counter *counter) {
    Counter **chain = chain_of(counters, counter->key, counter->returns_to_caller);
    counter->next = *chain;
    *chain = counter;
}

/* If memory is refused the chains just get longer. */
static bool make_room(Lane *lane) {
    Counters old = lane->counters;
    size_t count = old.chains ? old.chain_count * GROWTH : FIRST_CHAINS;
    Counter **chains = old.table.count < old.chain_count ? NULL : arena_allocate(&lane->arena, count * sizeof *chains);
    if (!chains)
        return old.chains;
    lane->counters.chains = chains;
    lane->counters.chain_count = count;
    for (size_t i = 0; i < old.chain_count; i++)
        for (Counter *counter = old.chains[i], *next; counter; counter = next) {
            next = counter->next;
            link_counter(&lane->counters, counter);
        }
    return true;
}

static bool same_call(const Counter *counter, CallKey key, const Caller *caller) {
    return counter->key.hook == key.hook && counter->key.site == key.site && counter->key.function == key.function &&
           counter->returns_to_caller == caller->returned_to && counter->region == caller->region;
}

static Counter *find(const Lane *lane, CallKey key, const Caller *caller) {
    Counter *counter = lane->counters.chains ? *chain_of(&lane->counters, key, caller->returned_to) : NULL;
    while (counter && !(same_call(counter, key, caller) && counter->unloads == lane->tree.unloads_seen))
        counter = counter->next;
    return counter;
}

static bool same_place(const WireCountKey *a, const WireCountKey *b) {
    return a->function == b->function && a->caller == b->caller && a->site == b->site && a->hook == b->hook &&
           a->returns_to_caller == b->returns_to_caller;
}

static Counter *add(Lane *lane, CallKey key, const Caller *caller) {
    Function *function = tree_function_of(lane, key);
    Function *calling = caller->region       ? caller->region
                        : caller->entry.hook ? tree_function_of(lane, caller->entry)
                                             : lane->tree.root->function;
    WireCountKey located = {0};
    if (!function || !calling || !make_room(lane) || !modules_locate(lane->region, key.hook, true, &located.hook) ||
        !modules_locate(lane->region, key.site, false, &located.site) ||
        !modules_locate(lane->region, caller->returned_to, false, &located.returns_to_caller))
        return NULL;
    located.function = function->id;
    located.caller = calling->id;
    Counter *counter = *chain_of(&lane->counters, key, caller->returned_to);
    while (counter && !(same_call(counter, key, caller) && same_place(&counter->wire->key, &located)))
        counter = counter->next;
    if (!counter) {
        WireCount *wire = NULL;
        if (!(counter = arena_allocate(&lane->arena, sizeof *counter)) ||
            !(wire = lane_reserve_record(lane, &lane->counters.table, sizeof *wire)))
            return NULL;
        wire->key = located;
        table_publish(&lane->counters.table);
        *counter = (Counter){.key = key,
                             .returns_to_caller = caller->returned_to,
                             .region = caller->region,
                             .function = function,
                             .wire = wire};
        link_counter(&lane->counters, counter);
    }
    counter->unloads = lane->tree.unloads_seen;
    return counter;
}

static void obey_advice(Function *function, Probe *probe) {
    uint32_t advice = PEEK(function->wire->advice);
    probe->is_hidden |= advice == WIRE_SKIP;
    probe->has_been_slow |= advice == WIRE_WAS_SLOW;
    probe->stays_timed |= advice == WIRE_KEEP_ALL || advice == WIRE_KEEP_TIMED;
    if (advice == WIRE_WAS_SLOW)
        POKE(function->wire->advice, WIRE_RECORD);
    if (advice == WIRE_WAS_SLOW || probe->stays_timed)
        probes_time_again(probe);
}

static bool has_new_advice(const Function *function, const Probe *probe) {
    uint32_t advice = PEEK(function->wire->advice);
    return advice == WIRE_WAS_SLOW || (advice == WIRE_SKIP && !probe->is_hidden);
}

static bool can_be_cached(const Lane *lane, const Probe *probe) {
    return !lane->outer && probe->state == PROBE_COUNTED;
}

/* False if the fast path has no way to tell that a later call has the same caller. */
static bool describe_slot(const Lane *lane, const Hook *hook, const Caller *caller, CountSlot *slot) {
    *slot = (CountSlot){.hook = hook->key.hook, .site = hook->key.site, .function = hook->key.function};
    bool is_direct = caller->returned_to == hook->key.site;
    if (is_direct && !caller->probe->has_regions)
        return true;
    slot->site = ~slot->site;
    slot->sp = hook->sp;
    slot->caller_slot = caller->probe->has_regions ? (const uintptr_t *)&lane->anchor : caller->slot;
    slot->returns_to_caller = slot->caller_slot ? *slot->caller_slot : 0;
    return caller->probe->has_regions ? is_direct
                                      : caller->slot && (uintptr_t)caller->slot - hook->sp <= FARTHEST_CALLER_BYTES;
}

void counted_calls_enter(Lane *lane, const Hook *hook, Probe *probe, uint64_t orders) {
    /* Nobody asks who has called a hidden function, and the search could take the whole stack for each call. */
    Caller caller = probe->is_hidden ? (Caller){.returned_to = hook->key.site, .probe = lane->tree.root->probe}
                                     : callers_nearest(lane, hook);
    CountSlot slot;
    bool is_steady = describe_slot(lane, hook, &caller, &slot);
    Counter *counter = find(lane, hook->key, &caller);
    if (counter &&
        (!is_steady || !can_be_cached(lane, probe) || count_table_find(&lane->counted_hooks, &slot, orders)) &&
        !has_new_advice(counter->function, probe)) {
        RAISE(counter->wire->calls, 1);
        return;
    }
    Setup setup = lane_setup_begin(lane);
    if (!counter)
        counter = add(lane, hook->key, &caller);
    if (counter) {
        RAISE(counter->wire->calls, 1);
        obey_advice(counter->function, probe);
        slot.counter = (intptr_t)&counter->wire->calls;
    } else {
        region_note_uncounted_call(lane->region);
    }
    if (counter && is_steady && can_be_cached(lane, probe))
        count_table_add(&lane->counted_hooks, slot, orders);
    lane_setup_end(lane, setup);
}

Probe *counted_calls_probe_of_exit(FrameRule *cache, CallKey key) {
    if (key.function != ANY_BARE_FUNCTION)
        return probes_find(key.function);
    const HookedCode *code = probes_code_around(cache, key.hook);
    return code && key_is_bare(code->entry) ? code->probe : NULL;
}

/* A compiler may have two inlined functions share one call of the exit hook, so only a function's own code will do. */
static PatchOutcome remove_exit(Lane *lane, CallKey key, bool is_patch, Probe *probe) {
    const HookedCode *code = probes_code_around(lane->rules, key.hook);
    bool is_own = is_patch || (code && code->probe == probe);
    return is_own ? patches_remove_exit(probe, key.hook, lane->region, lane) : PATCH_NEVER;
}

void counted_calls_exit(Lane *lane, CallKey key, bool is_patch, Probe *probe, uint64_t orders) {
    CountSlot wanted = {.hook = key.hook, .function = key.function, .counter = EXITS_BEFORE_PATCH};
    CountSlot *slot = count_table_find(&lane->counted_hooks, &wanted, orders);
    if (!can_be_cached(lane, probe) || (slot && slot->counter >= 0))
        return;
    Setup setup = lane_setup_begin(lane);
    if (slot)
        slot->counter = remove_exit(lane, key, is_patch, probe) == PATCH_NEVER ? INTPTR_MAX : EXITS_BETWEEN_TRIES;
    else
        count_table_add(&lane->counted_hooks, wanted, orders);
    lane_setup_end(lane, setup);
}

/* No entry hook need have got this far, so the function is known by its code alone. */
void counted_calls_exit_while_paused(const Region *region, CallKey key) {
    FrameRule rule = frame_rule_find(key.hook);
    bool is_own = frame_rule_is_usable(&rule) && (key.function == ANY_BARE_FUNCTION || key.function == rule.code_start);
    Probe *probe = is_own ? probes_find_or_add_function(rule.code_start) : NULL;
    if (!probe || probe->stays_timed)
        return;
    probe->is_counted_for_pause |= probe_is_timed(probe);
    probes_count(probe);
    patches_remove_exit(probe, key.hook, region, NULL);
}
