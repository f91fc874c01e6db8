/* The callbacks for comparisons and divisions. Those for reals only move their bits. */
#include "client/shim/blocks/common_values.h"
#include "client/shim/core/modules.h"
#include "client/shim/probes/visit.h"

typedef struct {
    uint8_t operand, bits; /* the first; WIRE_OPERAND_LEFT has a right one too */
    bool is_real;
} Shape;

static inline void count_operands(const Link *link, Shape shape, uint64_t first, uint64_t second) {
    common_values_count(link->target, first);
    if (shape.operand == WIRE_OPERAND_LEFT)
        common_values_count(link->record, second);
}

static bool add_site(Coverage *coverage, Link *link, Shape shape) {
    WireAddress site;
    if (!links_make_room(&coverage->values) || !modules_locate(coverage->region, link->to, true, &site) ||
        !(link->target = common_values_add(coverage->lane, site, shape.operand, shape.bits, shape.is_real)))
        return false;
    if (shape.operand == WIRE_OPERAND_LEFT &&
        !(link->record = common_values_add(coverage->lane, site, WIRE_OPERAND_RIGHT, shape.bits, shape.is_real)))
        return false;
    links_add(&coverage->values, *link);
    return true;
}

/* The callbacks jump here, so that this sees the frame that called them. */
__attribute__((noinline)) static void profshim_operands_slowly(uint64_t first, uint64_t second, uintptr_t site,
                                                               Shape shape) {
    Hook hook = HOOK_HERE;
    Quiet quiet;
    Coverage *coverage = cursor_enter(&hook, &quiet);
    if (!coverage)
        return;
    Link link = *links_find(coverage->values.current, 0, site);
    bool is_known = link.to;
    link.to = site;
    if (is_known || add_site(coverage, &link, shape))
        count_operands(&link, shape, first, second);
    cursor_leave(quiet);
}

__attribute__((always_inline)) static inline void observe(Shape shape, uint64_t first, uint64_t second) {
    uintptr_t site = (uintptr_t)__builtin_return_address(0);
    Link link = links_read(block_cursor.values, 0, site);
    if (likely(link.to))
        count_operands(&link, shape, first, second);
    else
        profshim_operands_slowly(first, second, site, shape);
}

#define COMPARISONS(bytes, type)                                                      \
    PUBLIC void __sanitizer_cov_trace_cmp##bytes(type left, type right) {             \
        observe((Shape){WIRE_OPERAND_LEFT, 8 * (bytes), false}, left, right);         \
    }                                                                                 \
    PUBLIC void __sanitizer_cov_trace_const_cmp##bytes(type constant, type value) {   \
        observe((Shape){WIRE_OPERAND_VARIABLE, 8 * (bytes), false}, value, constant); \
    }

COMPARISONS(1, uint8_t)
COMPARISONS(2, uint16_t)
COMPARISONS(4, uint32_t)
COMPARISONS(8, uint64_t)

#define BITS_OF(real, type)       \
    ((union {                     \
         __typeof__(real) number; \
         type bits;               \
     }){real}                     \
         .bits)

PUBLIC void __sanitizer_cov_trace_cmpf(float left, float right) {
    observe((Shape){WIRE_OPERAND_LEFT, 32, true}, BITS_OF(left, uint32_t), BITS_OF(right, uint32_t));
}

PUBLIC void __sanitizer_cov_trace_cmpd(double left, double right) {
    observe((Shape){WIRE_OPERAND_LEFT, 64, true}, BITS_OF(left, uint64_t), BITS_OF(right, uint64_t));
}

PUBLIC void __sanitizer_cov_trace_div4(uint32_t divisor) {
    observe((Shape){WIRE_OPERAND_DIVISOR, 32, false}, divisor, 0);
}
PUBLIC void __sanitizer_cov_trace_div8(uint64_t divisor) {
    observe((Shape){WIRE_OPERAND_DIVISOR, 64, false}, divisor, 0);
}
