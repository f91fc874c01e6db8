#include "client/shim/heap/backtrace.h"

#include "client/shim/heap/entries.h"
#include "client/shim/probes/threads.h"
#include "client/shim/probes/timed/frame_rule.h"
#include "schema/arch/contexts.h"

enum { RULE_BITS = 15, RULES = 1 << RULE_BITS, ADDRESS_BITS = 47, WORD = sizeof(uintptr_t), LARGEST_FRAME = 1 << 18 };
enum { MOST_SIGNALS = 256 /* that interrupt each other */ };

typedef enum {
    STEP_UNCACHED,
    STEP_BY_STACK_POINTER,
    STEP_BY_FRAME_POINTER,
    STEP_REALIGNED,
    STEP_OUT_OF_SIGNAL,
    STEP_OUTERMOST,
    STEP_BEFORE_START, /* no call returns here: makecontext() has put it on a new stack */
    STEP_NO_CODE,
} Step;

/* A FrameRule in one word, so that threads can share it. Distances are in words. */
typedef union {
    struct {
        uint32_t tag; /* the bits of the return address that its place in the cache leaves open */
        uint32_t step : 3, is_guess : 1, saved_frame_pointer : 8;
        int32_t offset : 20;
    };
    uint64_t word;
} Rule;

typedef struct {
    _Atomic uint64_t rules[RULES];
    _Atomic unsigned unloads_seen;
} Cache;

typedef struct {
    uintptr_t returns_to, stack_pointer, frame_pointer;
} Registers;

static Cache *cache;

bool backtrace_prepare(void) { return (cache = heap_map_sparse(sizeof *cache)); }

static bool is_in_loader(uintptr_t address) {
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 && (uintptr_t)found.dlfo_map_start == getauxval(AT_BASE);
}

/* Such as a JIT compiler's code, which mostly keeps a frame pointer. */
static Rule rule_without_table(uintptr_t returns_to) {
    if (!system_can_read(returns_to & -(uintptr_t)WORD))
        return (Rule){.step = STEP_NO_CODE};
    if (frame_rule_find(returns_to + 1).code_start == returns_to)
        return (Rule){.step = STEP_BEFORE_START};
    if (is_in_loader(returns_to))
        return (Rule){.step = STEP_OUTERMOST};
    return (Rule){.step = STEP_BY_FRAME_POINTER, .is_guess = true, .saved_frame_pointer = 2, .offset = 2};
}

static Rule make_rule(uintptr_t returns_to) {
    static const Step steps[] = {[FRAME_BASE_UNKNOWN] = STEP_NO_CODE,
                                 [FRAME_BASE_STACK_POINTER] = STEP_BY_STACK_POINTER,
                                 [FRAME_BASE_FRAME_POINTER] = STEP_BY_FRAME_POINTER,
                                 [FRAME_BASE_SIGNAL] = STEP_OUT_OF_SIGNAL,
                                 [FRAME_BASE_REALIGNED] = STEP_REALIGNED};
    FrameRule found = frame_rule_find(returns_to);
    if (!found.code_size)
        return rule_without_table(returns_to);
    Rule rule = {.step = found.is_outermost ? STEP_OUTERMOST : steps[found.base],
                 .saved_frame_pointer = (uint32_t)(-found.saved_frame_pointer / WORD),
                 .offset = found.offset / WORD};
    bool fits =
        rule.offset * WORD == found.offset && (int)rule.saved_frame_pointer * -WORD == found.saved_frame_pointer;
    /* A rule that cannot be followed leads nowhere, so the stack ends after its frame. */
    return rule.step != STEP_NO_CODE && (fits || rule.step >= STEP_OUT_OF_SIGNAL)
               ? rule
               : (Rule){.step = STEP_BY_STACK_POINTER};
}

static _Atomic uint64_t *place_of(uintptr_t returns_to) {
    return &cache->rules[(returns_to ^ returns_to >> RULE_BITS) % RULES];
}

__attribute__((cold, noinline)) static Rule learn_rule(uintptr_t returns_to) {
    Quiet quiet = quiet_begin(); /* since libc may be traced */
    threads_shut_gate();
    Rule rule = make_rule(returns_to);
    quiet_end(quiet);
    rule.tag = (uint32_t)(returns_to >> RULE_BITS);
    POKE(*place_of(returns_to), rule.word);
    return rule;
}

static inline Rule rule_at(uintptr_t returns_to) {
    Rule rule = {.word = PEEK(*place_of(returns_to))};
    if (likely(rule.tag == returns_to >> RULE_BITS && rule.step))
        return rule;
    return returns_to >> ADDRESS_BITS ? (Rule){.step = STEP_NO_CODE} : learn_rule(returns_to);
}

static void forget_unloaded_rules(void) {
    unsigned unloads = process_unloads;
    if (likely(cache->unloads_seen == unloads))
        return;
    for (size_t i = 0; i < RULES; i++)
        if (PEEK(cache->rules[i]))
            POKE(cache->rules[i], 0);
    cache->unloads_seen = unloads;
}

static bool can_read_pages(uintptr_t start, uintptr_t end) {
    while (start < end && system_can_read(start))
        start += PAGE_BYTES;
    return start >= end;
}

/* Extends what is known to be readable to the address, or else starts again there, as on another stack. */
__attribute__((cold, noinline)) static bool reach(Span *readable, uintptr_t address) {
    uintptr_t page = address & -(uintptr_t)PAGE_BYTES;
    if (page - readable->end < LARGEST_FRAME && can_read_pages(readable->end, page + PAGE_BYTES))
        readable->end = page + PAGE_BYTES;
    else if (readable->start - page < LARGEST_FRAME && can_read_pages(page, readable->start))
        readable->start = page;
    else if (system_can_read(page))
        *readable = (Span){page, page + PAGE_BYTES};
    else
        return false;
    return true;
}

static inline bool read_word(Span *readable, uintptr_t address, uintptr_t *word) {
    address &= -(uintptr_t)WORD;
    if (unlikely(address < readable->start || address >= readable->end) && !reach(readable, address))
        return false;
    *word = *(const volatile uintptr_t *)address;
    return true;
}

/* Stands as if the interrupted function had made a call with its next instruction. */
static inline bool leave_signal_frame(Span *readable, Registers *at) {
    uintptr_t context = at->stack_pointer;
    bool is_read = read_word(readable, context + CONTEXT_STACK_POINTER, &at->stack_pointer) &&
                   read_word(readable, context + CONTEXT_NEXT_INSTRUCTION, &at->returns_to) &&
                   read_word(readable, context + CONTEXT_FRAME_POINTER, &at->frame_pointer);
    at->returns_to++;
    return is_read;
}

static inline bool leave_frame(Span *readable, Registers *at, Rule rule) {
    uintptr_t base = rule.step == STEP_BY_STACK_POINTER ? at->stack_pointer : at->frame_pointer;
    uintptr_t top = base + (uintptr_t)(intptr_t)rule.offset * WORD;
    if (unlikely(rule.is_guess) && top - at->stack_pointer > LARGEST_FRAME)
        return false; /* it points at data, which another thread may unmap at any moment */
    if (unlikely(rule.step == STEP_REALIGNED)) {
        if (!read_word(readable, top, &top) || !read_word(readable, base, &at->frame_pointer))
            return false;
    } else if (top > at->stack_pointer && rule.saved_frame_pointer &&
               !read_word(readable, top - (uintptr_t)rule.saved_frame_pointer * WORD, &at->frame_pointer)) {
        return false;
    }
    if (top <= at->stack_pointer)
        return false;
    at->stack_pointer = top;
    return read_word(readable, top - WORD, &at->returns_to);
}

static bool is_in_wrapper(uintptr_t address) {
    return address - (uintptr_t)__start_profshim_heap < (uintptr_t)(__stop_profshim_heap - __start_profshim_heap);
}

static void keep_readable(HeapLane *lane, Span readable) {
    lane->readable_stack.end = 0; /* so that a handler never sees the ends of two stacks */
    signal_fence();
    lane->readable_stack.start = readable.start;
    signal_fence();
    lane->readable_stack.end = readable.end;
}

Backtrace backtrace_read(HeapLane *lane, const WrapperFrame *from) {
    forget_unloaded_rules();
    Registers at = {from->returns_to, (uintptr_t)(from + 1), from->frame_pointer};
    Span readable = lane->readable_stack;
    Backtrace trace = {0};
    unsigned signals = 0;
    size_t in_handlers = 0; /* how many of the calls so far */
    bool has_guessed = false;
    for (bool goes_on = true; goes_on && trace.depth < WIRE_HEAP_DEEPEST_STACK;) {
        Rule rule = rule_at(at.returns_to);
        if (unlikely(rule.step == STEP_OUT_OF_SIGNAL)) {
            goes_on = ++signals < MOST_SIGNALS && leave_signal_frame(&readable, &at);
            in_handlers = trace.depth;
            continue;
        }
        if (unlikely(is_in_wrapper(at.returns_to))) {
            trace.is_in_allocator |= !signals && at.returns_to != (uintptr_t)heap_keeping_return;
            trace.depth = in_handlers;
        } else if (rule.step < STEP_BEFORE_START) {
            lane->returns[trace.depth++] = at.returns_to;
        }
        trace.is_whole = rule.step == STEP_OUTERMOST || rule.step == STEP_BEFORE_START;
        /* Tables lead only to live frames. A guess may lead anywhere, also to what was readable and is now unmapped. */
        if (unlikely(rule.is_guess) && !has_guessed) {
            keep_readable(lane, readable);
            readable = (Span){0};
            has_guessed = true;
        }
        goes_on = rule.step < STEP_OUTERMOST && leave_frame(&readable, &at, rule);
    }
    if (!has_guessed)
        keep_readable(lane, readable);
    return trace;
}
