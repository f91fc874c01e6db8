#include "client/shim/trace/unwinders.h"

#include "client/shim/core/memory.h"

/* gdb's interface for JIT compilers, which lldb shares. The names are not exported, so the program's own stay its own.
 */
typedef struct DebuggerEntry {
    struct DebuggerEntry *next, *previous;
    const char *file;
    uint64_t size;
} DebuggerEntry;

enum { DEBUGGER_ADD = 1, DEBUGGER_REMOVE };

__attribute__((used)) struct {
    uint32_t version, action;
    DebuggerEntry *changed, *first;
} __jit_debug_descriptor = {.version = 1}; // NOLINT(bugprone-reserved-identifier)

__attribute__((noinline, used)) void __jit_debug_register_code(void) { // NOLINT(bugprone-reserved-identifier)
    __asm__ volatile("" ::: "memory");
}

static void tell_debugger(uint32_t action, DebuggerEntry *entry) {
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.changed = entry;
    __jit_debug_register_code();
}

void unwinders_add(MappedPlan *mapped) {
    const WirePlan *plan = mapped->plan;
    mapped->start = mapped->position.base + plan->code.offset;
    mapped->end = mapped->start + plan->code.count;
    DebuggerEntry *entry = mapped->debugger_entry = mapped->debugger_entry ?: memory_for_good(sizeof *entry);
    if (!entry)
        return;
    *entry = (DebuggerEntry){.next = __jit_debug_descriptor.first,
                             .file = WIRE_PLAN_PART(plan, char, debug_file),
                             .size = plan->debug_file.count};
    if (entry->next)
        entry->next->previous = entry;
    __jit_debug_descriptor.first = entry;
    tell_debugger(DEBUGGER_ADD, entry);
}

void unwinders_remove(MappedPlan *mapped) {
    mapped->end = 0;
    mapped->start = 0;
    DebuggerEntry *entry = mapped->debugger_entry;
    if (!entry)
        return;
    *(entry->previous ? &entry->previous->next : &__jit_debug_descriptor.first) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    tell_debugger(DEBUGGER_REMOVE, entry);
}

/* libgcc asks this for the unwind tables of each frame. Only code that was linked against glibc's binds to it. */
__asm__(".symver interposed_find_object, _dl_find_object@GLIBC_2.35");
PUBLIC int interposed_find_object(void *address, struct dl_find_object *found);
int interposed_find_object(void *address, struct dl_find_object *found) {
    const MappedPlan *mapped = plans_around((uintptr_t)address);
    int result = _dl_find_object(mapped ? (void *)plans_original((uintptr_t)address) : address, found);
    if (mapped) {
        found->dlfo_map_start = (void *)mapped->plan;
        found->dlfo_map_end = (char *)mapped->plan + mapped->plan->size;
        found->dlfo_eh_frame = (void *)WIRE_PLAN_PART(mapped->plan, char, unwind_index);
    }
    return result;
}
