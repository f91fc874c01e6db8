#include "client/shim/probes/timed/unwind.h"

#include "schema/arch/contexts.h"

enum { MOST_STEPS = 4096 };

static bool read_word(Unwinder *unwinder, uintptr_t address, uintptr_t *word) {
    if (address % sizeof address || (address / PAGE_BYTES != unwinder->readable_page && !system_can_read(address)))
        return false;
    unwinder->readable_page = address / PAGE_BYTES;
    *word = *(const volatile uintptr_t *)address;
    return true;
}

static FrameRule rule_of_caller(const Unwinder *unwinder) {
    return unwinder->cache ? *frame_rule_cached(unwinder->cache, unwinder->returns_to)
                           : frame_rule_find(unwinder->returns_to);
}

/* Stands as if the interrupted function had made a call with its next instruction. */
static bool leave_signal_frame(Unwinder *unwinder) {
    uintptr_t context = unwinder->slot + sizeof(uintptr_t), sp, next_instruction;
    if (!read_word(unwinder, context + CONTEXT_STACK_POINTER, &sp) ||
        !read_word(unwinder, context + CONTEXT_NEXT_INSTRUCTION, &next_instruction) ||
        !read_word(unwinder, context + CONTEXT_FRAME_POINTER, &unwinder->callers_frame_pointer))
        return false;
    unwinder->slot = sp - sizeof sp;
    unwinder->returns_to = next_instruction + 1;
    return true;
}

/* Its frame pointer points at the caller's, and a word near that points just above the slot. */
static bool leave_realigned_frame(Unwinder *unwinder, const FrameRule *rule) {
    uintptr_t frame_pointer = unwinder->callers_frame_pointer, above;
    if (!read_word(unwinder, frame_pointer + rule->offset, &above) || above - sizeof above <= unwinder->slot)
        return false;
    unwinder->slot = above - sizeof above;
    unwinder->code_start = rule->code_start;
    return read_word(unwinder, frame_pointer, &unwinder->callers_frame_pointer) &&
           read_word(unwinder, unwinder->slot, &unwinder->returns_to);
}

bool unwind_step(Unwinder *unwinder) {
    FrameRule rule = rule_of_caller(unwinder);
    unwinder->was_interrupted = rule.base == FRAME_BASE_SIGNAL;
    if (unwinder->was_interrupted) {
        if (!leave_signal_frame(unwinder))
            return false;
        rule = rule_of_caller(unwinder);
    }
    if (++unwinder->steps > MOST_STEPS)
        return false;
    if (!frame_rule_is_usable(&rule))
        return rule.base == FRAME_BASE_REALIGNED && leave_realigned_frame(unwinder, &rule);
    uintptr_t slot = frame_rule_slot(&rule, unwinder->slot, unwinder->callers_frame_pointer, 0);
    if (slot <= unwinder->slot)
        return false;
    unwinder->slot = slot;
    unwinder->code_start = rule.code_start;
    return (!rule.saved_frame_pointer ||
            read_word(unwinder, slot + sizeof slot + rule.saved_frame_pointer, &unwinder->callers_frame_pointer)) &&
           read_word(unwinder, slot, &unwinder->returns_to);
}

bool unwind_start(Unwinder *unwinder, const Hook *hook, FrameRule *cache) {
    *unwinder = (Unwinder){.slot = hook->sp,
                           .returns_to = hook->key.hook,
                           .callers_frame_pointer = hook->frame_pointer,
                           .readable_page = hook->sp / PAGE_BYTES,
                           .cache = cache};
    return unwind_step(unwinder);
}
