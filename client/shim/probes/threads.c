#include "client/shim/probes/threads.h"

#include "client/shim/probes/budget.h"
#include "client/shim/probes/detail/keeping.h"
#include "client/shim/probes/detail/waits.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/timed/parking.h"
#include "client/shim/probes/timed/repair.h"
#include "client/shim/probes/timed/tree.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>

enum {
    DEEPEST_NESTING = 64,
    KEYS_WITHOUT_MALLOC = 32, /* glibc allocates for a thread's later keys */
    LANES_BEFORE_REUSE = 64,  /* profd cannot tell apart threads that follow each other quickly in one lane */
    HOOKS_BETWEEN_RETRIES = 1 << 16,
};

/* A lane's owner is its thread's pid and tid, and this flag once the thread's destructors have begun. Hooks may still
 * fire after that, so the lane passes on only when the kernel says that the thread is gone. */
#define OWNER_IS_ENDING (UINT64_C(1) << 63)

/* Stands in until a thread has a lane. */
static Frame no_frame;
static Lane no_lane = {.top = &no_frame};

THREAD_LOCAL Door thread_door = {.gate = GATE_CATCH_UP, .lane = &no_lane};
static THREAD_LOCAL unsigned hooks_until_retry;

static _Atomic unsigned ending_key_plus_one;

static void shut_door_while_loading(void) {
    if (!thread_door.lane) {
        thread_door = (Door){.gate = GATE_CATCH_UP, .lane = &no_lane};
        thread_counts = count_table_empty;
        quiet_depth = 1;
    }
}

WHILE_LOADING(threads, shut_door_while_loading)

static uint64_t this_thread(void) {
    return (uint64_t)system_call(SYS_getpid) << 32 | (uint64_t)system_call(SYS_gettid);
}

void threads_publish_name(Lane *lane) { system_call(SYS_prctl, PR_GET_NAME, lane->wire->thread_name); }

static void move_in(Lane *lane, uint32_t tid) {
    POKE(lane->wire->tenancy, (PEEK(lane->wire->tenancy) + 1) | 1);
    signal_fence();
    POKE(lane->wire->tid, lane->tid = tid);
}

/* The calls that were open when the last visit ended have had no exit probes since. */
static void join_visit(Lane *lane) {
    uint32_t visit = lane->region->visit;
    if (lane->visit == visit)
        return;
    calls_forget_open(lane_follow_stack(lane));
    parking_clear(lane);
    keeping_start_again(lane);
    waits_start_again(lane);
    budget_start_again(lane);
    lane->wire->visit = lane->visit = visit; /* pairs with the load in profd's reading_ticks() */
}

static void stop_lanes(Lane *lane) {
    for (; lane; lane = lane->nested.lane) {
        if (lane->region == process_page.region) {
            join_visit(lane);
            calls_stop_lane(lane_follow_stack(lane));
        }
        lane->nested.gate = GATE_CATCH_UP;
    }
}

static void note_thread_ending(void *unused) {
    (void)unused;
    Quiet quiet = quiet_begin();
    Lane *lane = thread_door.lane;
    if (lane->region && lane->region == process_page.region) {
        thread_door.gate = (uintptr_t)&quiet; /* as a hook would */
        stop_lanes(lane);
        threads_publish_name(lane);
        RAISE(lane->wire->tenancy, PEEK(lane->wire->tenancy) % 2);
        lane->owner = this_thread() | OWNER_IS_ENDING;
        thread_door.gate = GATE_CATCH_UP;
    }
    quiet_end(quiet);
}

static void create_ending_key(void) {
    pthread_key_t key;
    unsigned none = 0;
    if (!ending_key_plus_one && libc_can_count() && pthread_key_create(&key, note_thread_ending) == 0 &&
        !atomic_compare_exchange_strong(&ending_key_plus_one, &none, key + 1))
        pthread_key_delete(key);
}

/* Before the program has used the early keys up. */
__attribute__((constructor)) static void take_early_key(void) { UNCOUNTED(create_ending_key()); }

static bool watch_for_ending(void) {
    create_ending_key();
    unsigned key = ending_key_plus_one - 1;
    return key < KEYS_WITHOUT_MALLOC && pthread_setspecific(key, &thread_door) == 0;
}

void threads_stop_timing(void) {
    Region *region = process_page.region;
    if (!region)
        return;
    region_note_gap(region, WIRE_GAP_NO_CLOCK);
    for (Lane *lane = thread_door.lane; lane && lane->region == region; lane = lane->nested.lane)
        calls_stop_timing(lane_follow_stack(lane));
}

static bool thread_is_gone(uint64_t owner, uint64_t self) {
    uint32_t pid = (uint32_t)((owner & ~OWNER_IS_ENDING) >> 32), tid = (uint32_t)owner;
    return pid == self >> 32 &&
           (tid == (uint32_t)self || (system_call(SYS_tgkill, pid, tid, 0) != 0 && errno == ESRCH));
}

static Lane *take_over_lane(Region *region, uint64_t self, bool endings_are_seen) {
    /* A thread can end unannounced, so now and then all are asked after. */
    uint32_t count = region->lane_count;
    bool ask_all = !endings_are_seen || (count & (count - 1)) == 0;
    for (Lane *lane = count < LANES_BEFORE_REUSE ? NULL : region->newest_lane; lane; lane = lane->previous_in_region) {
        uint64_t owner = lane->owner;
        if ((ask_all || (owner & OWNER_IS_ENDING)) && thread_is_gone(owner, self) &&
            atomic_compare_exchange_strong(&lane->owner, &owner, self)) {
            for (Lane *each = lane; each && confinement_forbids_clock; each = each->nested.lane)
                calls_stop_timing(lane_follow_stack(each));
            stop_lanes(lane);
            parking_clear(lane);
            return lane;
        }
    }
    return NULL;
}

static Lane *acquire_lane(Region *region, Lane *outer) {
    uint64_t self = this_thread();
    Lane *lane = outer ? NULL : take_over_lane(region, self, watch_for_ending());
    if (!lane && (lane = lane_create(region, false))) {
        lane->tree.unloads_seen = process_unloads;
        lane->outer = outer;
        lane->owner = outer ? 0 : self;
    }
    if (lane) {
        move_in(lane, (uint32_t)self);
        threads_publish_name(lane);
        calls_start_lane(lane);
    }
    return lane;
}

/* The calls stay open as parents, but were counted where they began. */
static void inherit_calls(Lane *lane, const Lane *ancestor) {
    for (const Frame *frame = ancestor->frames + 1; frame <= ancestor->top; frame++) {
        Call call = frame_call(frame);
        calls_resume(lane, &call, 0, true);
    }
    parking_inherit(lane, ancestor);
}

static bool catch_up(Door *door, Lane *outer) {
    Region *region = process_attach();
    if (!region)
        return false;
    thread_tell_listener(false);
    Lane *lane = door->lane;
    if (!lane || lane->region != region) {
        Lane *ancestor = lane && lane->region ? lane_follow_stack(lane) : NULL;
        if (!(lane = acquire_lane(region, outer)))
            return false;
        if (ancestor && ancestor->visit == lane->visit)
            inherit_calls(lane, ancestor);
        door->lane = lane;
        if (!outer)
            process_retire_parent_region(ancestor ? ancestor->region : NULL);
    }
    join_visit(lane);
    unsigned unloads = process_unloads;
    if (lane->tree.unloads_seen != unloads) {
        lane->tree.unloads_seen = unloads;
        tree_doubt_addresses(lane);
    }
    return true;
}

/* Whether the hook plainly follows on from the calls that a handler has open in the nested lane. */
static bool continues_handler(const Door *nested, const Hook *hook, bool is_entry) {
    const Lane *lane = nested->lane;
    if (!lane || gate_is_held(nested->gate) || lane->top == lane->frames)
        return false;
    if (!is_entry)
        return exit_matches(lane->top, hook->key, hook->sp);
    return tree_fits(tree_find(lane, lane->top->node->context->id, hook->key), lane->top, hook);
}

static void reopen(Door *door) {
    stop_lanes(door->lane->nested.lane);
    door->lane->nested.gate = door->gate = GATE_CATCH_UP;
}

void threads_note_jump(const Hook *jumper, const Hook *target) {
    if (quiet_depth)
        return;
    Quiet quiet = quiet_begin();
    for (Door *door = &thread_door; gate_is_held(door->gate) && door->lane && door->lane->region;
         door = &door->lane->nested)
        if (repair_jump_leaves_hook(door->lane->unwinding_rules, door->gate, jumper, target))
            reopen(door);
    quiet_end(quiet);
}

/* False if its hook is still under way. Quietly, or a handler that switches stacks could change the lane meanwhile. */
static bool reopen_if_abandoned(Door *door, uintptr_t holder_sp, const Hook *hook) {
    Quiet quiet = quiet_begin();
    bool has_changed = door->gate != holder_sp;
    bool is_abandoned = !has_changed && repair_hook_was_abandoned(lane_follow_stack(door->lane), holder_sp, hook);
    if (is_abandoned)
        reopen(door);
    quiet_end(quiet);
    return has_changed || is_abandoned;
}

/* With the door held. Returns the generation to leave it with; or leaves it, and returns 0. */
static uintptr_t open_gate(Door *door, Lane *outer) {
    process_attach();
    uintptr_t generation = process_page.generation;
    if (catch_up(door, outer))
        return generation ? generation : GATE_CATCH_UP;
    hooks_until_retry = HOOKS_BETWEEN_RETRIES;
    door->gate = GATE_CATCH_UP;
    return 0;
}

/* False if another hook has got in first. `generation` is 0 if the lane cannot be had. */
static bool try_door(Door *door, Lane *outer, uintptr_t sp, uintptr_t *generation) {
    uintptr_t gate = door->gate;
    if (gate_is_held(gate))
        return false;
    *generation = gate == process_page.generation ? gate : 0;
    if (*generation)
        return __atomic_compare_exchange_n(&door->gate, &gate, sp, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
    if (hooks_until_retry) {
        hooks_until_retry--;
        return true;
    }
    Quiet quiet = quiet_begin();
    bool is_free = !gate_is_held(door->gate);
    if (is_free) {
        door->gate = sp;
        *generation = open_gate(door, outer);
    }
    quiet_end(quiet);
    return is_free;
}

static Admission turn_away(bool is_entry) {
    Region *region = process_page.region;
    if (region && is_entry)
        region_note_uncounted_call(region);
    return (Admission){0};
}

Admission threads_admit(const Hook *hook, bool is_entry) {
    if (quiet_depth || process_page.is_refused)
        return (Admission){0};
    Door *door = &thread_door;
    Lane *outer = NULL;
    uintptr_t generation;
    for (unsigned nesting = 0; !try_door(door, outer, hook->sp, &generation); nesting++) {
        uintptr_t holder_sp = door->gate;
        if (nesting == DEEPEST_NESTING)
            return turn_away(is_entry);
        if (!gate_is_held(holder_sp))
            continue;
        if (!continues_handler(&door->lane->nested, hook, is_entry) && reopen_if_abandoned(door, holder_sp, hook))
            continue;
        lane_follow_stack(door->lane);
        outer = door->lane;
        door = &outer->nested;
    }
    if (!generation)
        return turn_away(is_entry);
    Admission admission = {.door = door, .generation = generation};
    Lane *lane = lane_follow_stack(door->lane);
    POKE(lane->is_in_hook, true);
    signal_fence();
    if (door_shuts_for_pause(door))
        return (Admission){0};
    if (unlikely(lane->is_frozen)) {
        calls_thaw(lane);
        repair_after_pause(lane, hook);
        Quiet quiet = quiet_begin();
        probes_end_pause();
        quiet_end(quiet);
    }
    if (outer && lane->top == lane->frames) {
        if (lane->tid != outer->tid)
            move_in(lane, outer->tid);
        if (!lane->counts_only) /* what has happened since the last handler is the outer lane's */
            calls_skip_stretch(lane, lane_now(lane));
        lane->frames->node = tree_twin(lane, outer->top->node);
    }
    return admission;
}
