/* Named values. This is the shim's only file with floating-point arithmetic, which no hook reaches. */
#include "client/shim/api/tags.h"
#include "client/shim/profshim.h"
#include "client/shim/visit.h"

#include <xmmintrin.h>

enum { CHAINS = 64 };

typedef struct Value {
    struct Value *next;
    const Name *name;
    WireValue *wire;
} Value;

static Value **chain_of(const Lane *lane, const Name *name) {
    return &lane->value_chains[(hash_word((uintptr_t)name) >> 40) % CHAINS];
}

static Value *add(Lane *lane, const Name *name) {
    if (!lane->value_chains)
        lane->value_chains = arena_allocate(&lane->arena, CHAINS * sizeof(Value *));
    WireAddress address = lane->value_chains ? names_publish(lane->region, name) : 0;
    Value *value = address ? arena_allocate_small(&lane->arena, sizeof *value) : NULL;
    WireValue *wire = value ? lane_reserve_record(lane, &lane->values, sizeof *wire) : NULL;
    if (!wire)
        return NULL;
    wire->name = address;
    table_publish(&lane->values);
    *value = (Value){.next = *chain_of(lane, name), .name = name, .wire = wire};
    return *chain_of(lane, name) = value;
}

static WireValue *find_or_add(Lane *lane, const Name *name) {
    Value *value = lane->value_chains ? *chain_of(lane, name) : NULL;
    while (value && value->name != name)
        value = value->next;
    if (!value) {
        Setup setup = lane_setup_begin(lane);
        value = add(lane, name);
        lane_setup_end(lane, setup);
    }
    return value ? value->wire : NULL;
}

__attribute__((noinline)) static void count(Lane *lane, const Name *name, double number) {
    WireValue *value = __builtin_isfinite(number) ? find_or_add(lane, name) : NULL;
    if (!value)
        return;
    bool is_first = !PEEK(value->count);
    if (is_first || number < PEEK(value->min))
        POKE(value->min, number);
    if (is_first || number > PEEK(value->max))
        POKE(value->max, number);
    RAISE(value->sum, number);
    POKE(value->last, number);
    POKE(value->last_ticks, lane_now(lane));
    signal_fence();
    RAISE(value->count, 1);
    Tag *tag = tags_set(lane, name, WIRE_EVENT_REAL_TAG);
    if (tag)
        tag->event.tag.real = number;
}

PUBLIC void profshim_value(const char *name, double number) {
    Hook hook = HOOK_HERE;
    Visit visit;
    Lane *lane = visit_begin(&visit, &hook);
    if (!lane)
        return;
    const Name *found = names_find(lane, name);
    unsigned programs_state = _mm_getcsr(); /* its flags stay as they are, and its traps are not sprung */
    _mm_setcsr(_MM_MASK_MASK);
    if (found)
        count(lane, found, number);
    _mm_setcsr(programs_state);
    visit_end(visit);
}
