/* Named values. This is the shim's only file with floating-point arithmetic, which no hook reaches. */
#include "client/shim/blocks/common_values.h"
#include "client/shim/probes/detail/tags.h"
#include "client/shim/probes/visit.h"
#include "client/shim/profshim.h"

#include <xmmintrin.h>

enum { CHAINS = 64 };

typedef struct Value {
    struct Value *next;
    const Name *name;
    WireValue *wire;
    WireCommonValues *common[2]; /* of whole numbers, and of others; each may be NULL */
} Value;

typedef struct Values {
    Table table;
    Value *chains[CHAINS];
} Values;

static Value **chain_of(const Lane *lane, const Name *name) {
    return &lane->values->chains[(hash_word((uintptr_t)name) >> 40) % CHAINS];
}

static Value *add(Lane *lane, const Name *name) {
    if (!lane->values && (lane->values = arena_allocate(&lane->arena, sizeof *lane->values)))
        lane->values->table.wire = &lane->wire->values;
    WireAddress address = lane->values ? names_publish(lane->region, name) : 0;
    Value *value = address ? arena_allocate_small(&lane->arena, sizeof *value) : NULL;
    WireValue *wire = value ? lane_reserve_record(lane, &lane->values->table, sizeof *wire) : NULL;
    if (!wire)
        return NULL;
    wire->name = address;
    table_publish(&lane->values->table);
    *value = (Value){.next = *chain_of(lane, name), .name = name, .wire = wire};
    return *chain_of(lane, name) = value;
}

static Value *find_or_add(Lane *lane, const Name *name) {
    Value *value = lane->values ? *chain_of(lane, name) : NULL;
    while (value && value->name != name)
        value = value->next;
    if (!value) {
        Setup setup = lane_setup_begin(lane);
        value = add(lane, name);
        lane_setup_end(lane, setup);
    }
    return value;
}

static void count_common(Lane *lane, Value *value, bool is_real, uint64_t bits) {
    if (!value->common[is_real]) {
        Setup setup = lane_setup_begin(lane);
        value->common[is_real] = common_values_add(lane, value->wire->name, WIRE_OPERAND_NAMED, 64, is_real);
        lane_setup_end(lane, setup);
    }
    WireCommonValues *common = value->common[is_real];
    if (common)
        common_values_count(common, bits);
    if (common && !is_real && bits <= 1)
        machine_increment(bits ? &common->ones : &common->zeros);
}

static void add_to_sums(Lane *lane, WireValue *value, double number) {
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
}

typedef union {
    double real;
    int64_t integer;
} Number;

__attribute__((noinline)) static void count(Lane *lane, const Name *name, Number number, bool is_real) {
    Value *value = !is_real || __builtin_isfinite(number.real) ? find_or_add(lane, name) : NULL;
    if (!value)
        return;
    add_to_sums(lane, value->wire, is_real ? number.real : (double)number.integer);
    if (is_real && __builtin_fabs(number.real) < 0x1p63 && (double)(int64_t)number.real == number.real) {
        number.integer = (int64_t)number.real;
        is_real = false;
    }
    count_common(lane, value, is_real, (uint64_t)number.integer);
    Tag *tag = tags_set(lane, name, is_real ? WIRE_EVENT_REAL_TAG : WIRE_EVENT_INTEGER_TAG);
    if (tag)
        tag->event.tag.integer = number.integer;
}

static void observe(const Hook *hook, const char *name, Number number, bool is_real) {
    Visit visit;
    Lane *lane = visit_begin(&visit, hook);
    if (!lane)
        return;
    const Name *found = names_find(lane, name);
    unsigned programs_state = _mm_getcsr(); /* its flags stay as they are, and its traps are not sprung */
    _mm_setcsr(_MM_MASK_MASK);
    if (found)
        count(lane, found, number, is_real);
    _mm_setcsr(programs_state);
    visit_end(visit);
}

PUBLIC void profshim_value(const char *name, double number) {
    Hook hook = HOOK_HERE;
    observe(&hook, name, (Number){.real = number}, true);
}

PUBLIC void profshim_value_integer(const char *name, int64_t number) {
    Hook hook = HOOK_HERE;
    observe(&hook, name, (Number){.integer = number}, false);
}
