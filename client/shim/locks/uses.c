#include "client/shim/locks/uses.h"

#include "client/shim/core/modules.h"
#include "client/shim/locks/groups.h"
#include "client/shim/probes/timed/unwind.h"
#include "client/shim/probes/visit.h"

#include <dlfcn.h>

enum {
    FOLLOWED_AT_ONCE = 4,
    FIRST_TAKINGS = 256, /* of a group, which are all followed */
    MOST_TAKINGS_SKIPPED = 2048,
    /* So many static locks get a group each. More from one stack are taken for an array's, and share one. */
    VARIABLES_PER_STACK = 16,
    CHAINS = 64,
    MOST_USES = 2048, /* in a lane; as many again may found groups */
};

/* Return addresses and their places on the machine's stack, from the call of pthread's function outwards. */
typedef struct {
    uintptr_t returns[WIRE_LOCK_FRAMES], slots[WIRE_LOCK_FRAMES];
    unsigned depth;
} Stack;

typedef struct {
    const void *released;
    uint32_t group, takings; /* that it stands for */
    WireLockKind kind;
    Stack stack;
} Followed;

typedef struct Use {
    struct Use *next;
    uint64_t hash;
    WireLockUse *wire;
} Use;

typedef struct LockUses {
    Table table;
    Use *chains[CHAINS];
    Followed followed[FOLLOWED_AT_ONCE];
    unsigned next_to_give_up;
} LockUses;

THREAD_LOCAL uint8_t uses_followed;
/* Apart from the lane, so that the release of any other lock needs no visit. */
static THREAD_LOCAL const void *awaited_releases[FOLLOWED_AT_ONCE];
THREAD_LOCAL uint16_t uses_takings_to_skip;
static THREAD_LOCAL uint16_t takings_skipped; /* once those have been */

static LockUses *uses_of(Lane *lane) {
    if (!lane->lock_uses) {
        Setup setup = lane_setup_begin(lane);
        if ((lane->lock_uses = arena_allocate(&lane->arena, sizeof(LockUses))))
            lane->lock_uses->table.wire = &lane->wire->lock_uses;
        lane_setup_end(lane, setup);
    }
    return lane->lock_uses;
}

static void read_stack(Lane *lane, const Hook *hook, Stack *stack) {
    *stack = (Stack){.returns = {hook->key.hook}, .slots = {hook->sp}, .depth = 1};
    Unwinder unwinder;
    for (bool is_known = unwind_start(&unwinder, hook, lane->unwinding_rules); is_known && !unwinder.was_interrupted;
         is_known = stack->depth < WIRE_LOCK_FRAMES && unwind_step(&unwinder)) {
        stack->returns[stack->depth] = unwinder.returns_to;
        stack->slots[stack->depth++] = unwinder.slot;
    }
}

static bool agree_from(const Stack *one, unsigned i, const Stack *other, unsigned j) {
    for (; i < one->depth && j < other->depth; i++, j++)
        if (one->slots[i] != other->slots[j] || one->returns[i] != other->returns[j])
            return false;
    return true;
}

/* Two stacks are in the same call if they agree on where it returns to, and on all beyond. */
static void find_user(const Stack *taking, const Stack *release, WireLockUseKey *key) {
    for (unsigned i = 1; i < taking->depth; i++)
        for (unsigned j = 0; j < release->depth; j++)
            if (agree_from(taking, i, release, j)) {
                key->taking_depth = (uint8_t)i;
                for (unsigned inner = 0; inner < j; inner++)
                    key->release[inner] = release->returns[inner];
                return;
            }
}

static bool locate_all(Region *region, WireAddress *addresses, size_t count) {
    for (size_t i = 0; i < count && addresses[i]; i++)
        if (!modules_locate(region, addresses[i], true, &addresses[i]))
            return false;
    return true;
}

static Use *add_use(Lane *lane, WireLockUseKey *key) {
    if (!locate_all(lane->region, &key->variable, 1) || !locate_all(lane->region, key->taking, WIRE_LOCK_FRAMES) ||
        !locate_all(lane->region, key->release, WIRE_LOCK_FRAMES))
        return NULL;
    Use *use = arena_allocate_small(&lane->arena, sizeof *use);
    if (!use || !(use->wire = lane_reserve_record(lane, &lane->lock_uses->table, sizeof *use->wire)))
        return NULL;
    use->wire->key = *key;
    table_publish(&lane->lock_uses->table);
    return use;
}

static uint64_t hash_words(uint64_t hash, const uintptr_t *words) {
    for (size_t i = 0; i < WIRE_LOCK_FRAMES && words[i]; i++)
        hash = hash_word((hash ^ hash >> 32) + words[i]);
    return hash;
}

/* With no `release`, this founds the group. Returns false if there is no room. */
static bool count_use(Lane *lane, const Followed *taking, const Stack *release, const void *variable) {
    WireLockUseKey key = {.group = taking->group, .kind = taking->kind, .variable = (uintptr_t)variable};
    for (unsigned i = 0; i < taking->stack.depth; i++)
        key.taking[i] = taking->stack.returns[i];
    if (release)
        find_user(&taking->stack, release, &key);
    uint64_t hash = hash_words(hash_words(key.group + ((uint64_t)key.taking_depth << 40), key.taking), key.release);
    Use **chain = &lane->lock_uses->chains[(hash >> 32) % CHAINS], *use = *chain;
    while (use && use->hash != hash)
        use = use->next;
    if (!use && lane->lock_uses->table.count < (release ? MOST_USES : 2 * MOST_USES)) {
        Setup setup = lane_setup_begin(lane);
        if ((use = add_use(lane, &key))) {
            use->hash = hash;
            use->next = *chain;
            *chain = use;
        }
        lane_setup_end(lane, setup);
    }
    if (use)
        RAISE(use->wire->takings, taking->takings);
    return use;
}

static bool is_followed(unsigned index) { return uses_followed >> index & 1; }

/* Takes the place of an earlier taking of the same lock, or a free one, or any: a release may never come. */
static void follow(LockUses *uses, const Followed *taking) {
    unsigned index = 0;
    while (index < FOLLOWED_AT_ONCE && !(is_followed(index) && awaited_releases[index] == taking->released &&
                                         uses->followed[index].group == taking->group))
        index++;
    if (index == FOLLOWED_AT_ONCE)
        index = (unsigned)__builtin_ctz(~(unsigned)uses_followed);
    if (index == FOLLOWED_AT_ONCE)
        index = uses->next_to_give_up++ % FOLLOWED_AT_ONCE;
    uses->followed[index] = *taking;
    awaited_releases[index] = taking->released;
    uses_followed |= 1 << index;
}

__attribute__((noinline)) static void begin_to_follow(LockGroup *group, const Taking *taking, bool is_among_first) {
    Followed followed = {.released = taking->released, .group = group->id, .takings = 1, .kind = taking->kind};
    Visit visit;
    Lane *lane = visit_begin(&visit, taking->hook);
    if (is_among_first) {
        group->followed_takings++;
    } else {
        followed.takings += takings_skipped;
        takings_skipped = uses_takings_to_skip = (lane ? lane_random(lane) : UINT32_MAX) % MOST_TAKINGS_SKIPPED;
    }
    if (!lane)
        return;
    if (uses_of(lane)) {
        read_stack(lane, taking->hook, &followed.stack);
        follow(lane->lock_uses, &followed);
    }
    visit_end(visit);
}

void uses_note_taking(Region *region, const Taking *taking) {
    LockGroup *group = groups_of_lock(region, taking->lock, false);
    if (!group)
        return;
    bool is_among_first = PEEK(group->followed_takings) < FIRST_TAKINGS;
    if (!is_among_first)
        POKE(contention_queue(region, taking->lock)->well_known_lock, taking->lock);
    if (is_among_first || !uses_takings_to_skip)
        begin_to_follow(group, taking, is_among_first);
}

static uint32_t id_from(uint64_t hash) { return (uint32_t)(hash_word(hash) >> 32) | 1; }

static bool gets_own_group(Region *region, const void *lock, uint32_t own_id, uint64_t stack_hash) {
    struct dl_find_object module;
    if (_dl_find_object((void *)lock, &module) != 0)
        return false;
    if (groups_find(region, own_id))
        return true;
    LockGroup *tally = groups_find_or_add(region, id_from(~stack_hash));
    return tally && tally->variables < VARIABLES_PER_STACK && ++tally->variables;
}

/* profd must be able to find a use of each group that a wait names, so that use comes first. */
__attribute__((cold, noinline)) static LockGroup *put_in_group(Lane *lane, const Taking *taking) {
    Region *region = lane->region;
    Followed first = {.released = taking->released, .takings = 1, .kind = taking->kind};
    read_stack(lane, taking->hook, &first.stack);
    uint64_t stack_hash = hash_words(taking->kind, first.stack.returns);
    uint32_t own_id = id_from((uintptr_t)taking->lock + taking->kind);
    bool is_variable = gets_own_group(region, taking->lock, own_id, stack_hash);
    first.group = is_variable ? own_id : id_from(stack_hash);
    LockGroup *group = groups_find(region, first.group);
    if (!group && count_use(lane, &first, NULL, is_variable ? taking->lock : NULL))
        group = groups_find_or_add(region, first.group);
    if (!group)
        return NULL;
    group = groups_add_lock(region, taking->lock, group);
    first.group = group->id;
    POKE(contention_queue(region, taking->lock)->well_known_lock, NULL);
    if (group->followed_takings < FIRST_TAKINGS) {
        group->followed_takings++;
        follow(lane->lock_uses, &first);
    }
    return group;
}

uint32_t uses_note_wait(Lane *lane, const Taking *taking) {
    LockGroup *group = groups_of_lock(lane->region, taking->lock, true);
    if (!group && uses_of(lane))
        group = put_in_group(lane, taking);
    return group ? group->id : 0;
}

__attribute__((noinline)) static void count_released(unsigned ended, const void *lock, const Hook *hook) {
    Visit visit;
    Lane *lane = visit_begin(&visit, hook);
    if (!lane)
        return;
    Stack release;
    read_stack(lane, hook, &release);
    for (unsigned i = 0; lane->lock_uses && i < FOLLOWED_AT_ONCE; i++)
        if ((ended >> i & 1) && lane->lock_uses->followed[i].released == lock) /* or the taking was another lane's */
            count_use(lane, &lane->lock_uses->followed[i], &release, NULL);
    visit_end(visit);
}

void uses_note_release(const void *lock, const Hook *hook) {
    unsigned ended = 0;
    for (unsigned i = 0; i < FOLLOWED_AT_ONCE; i++)
        ended |= (unsigned)(is_followed(i) && awaited_releases[i] == lock) << i;
    if (ended && hook)
        count_released(ended, lock, hook);
    uses_followed &= ~ended;
}
