#include "client/shim/probes/hook_call.h"

#include "client/shim/core/plans.h"
#include "client/shim/core/system.h"
#include "client/shim/probes/hooks.h"

enum {
    CALL_DIRECT = 0xe8,    /* call rel32 */
    TEST_IMMEDIATE = 0xa9, /* test $imm32, %eax */
    JUMP_DIRECT = 0xe9,
    RETURN = 0xc3,
    INDIRECT = 0xff, /* with CALL_MEMORY, call *disp32(%rip); with JUMP_MEMORY, jmp */
    CALL_MEMORY = 0x15,
    JUMP_MEMORY = 0x25,
    TEST_MEMORY = 0x85, /* with CALL_MEMORY, test %edx, disp32(%rip) */
    BND_PREFIX = 0xf2,
    MOVE_TO_R11D = 0xbb41,
    MOST_JUMPS = 2,
    NOTE_BYTES = 7,
};

static const uint32_t ENDBR64 = 0xfa1e0ff3;

static int32_t read_32(uintptr_t address) {
    int32_t word;
    __builtin_memcpy(&word, (const void *)address, sizeof word);
    return word;
}

static uintptr_t read_pointer(uintptr_t instruction_end) {
    uintptr_t address = instruction_end + read_32(instruction_end - sizeof(int32_t));
    return address % sizeof address == 0 && system_can_read(address) ? *(const uintptr_t *)address : 0;
}

/* Where an entry of the linkage table jumps to, or 0. mold's loads its own number first. */
static uintptr_t follow_linkage_entry(uintptr_t at) {
    if (!system_can_read(at) || !system_can_read(at + sizeof(uint64_t)))
        return 0;
    at += (uint32_t)read_32(at) == ENDBR64 ? sizeof ENDBR64 : 0;
    at += (uint16_t)read_32(at) == MOVE_TO_R11D ? 6 : *(const uint8_t *)at == BND_PREFIX;
    const uint8_t *bytes = (const uint8_t *)at;
    return bytes[0] == INDIRECT && bytes[1] == JUMP_MEMORY ? read_pointer(at + 6) : 0;
}

static bool leads_to_exit_hook(uintptr_t target) {
    for (int jumps = 0; target && jumps <= MOST_JUMPS; jumps++, target = follow_linkage_entry(target))
        if (target == (uintptr_t)profshim_exit || target == (uintptr_t)profshim_exit_bare ||
            target == (uintptr_t)profshim_exit_patched)
            return true;
    return false;
}

/* Where a patch has displaced nothing but a return, the whole stub can be passed by. */
static bool find_patched_return(uintptr_t returns_to, HookCall *call) {
    const MappedPlan *mapped = plans_around(returns_to);
    if (!mapped || !mapped->owns_patches || ((const uint8_t *)returns_to)[NOTE_BYTES] != RETURN)
        return false;
    const WirePlace *copy = wire_plan_place(mapped->plan, returns_to - mapped->position.base) - 1;
    uint8_t *patch = (uint8_t *)mapped->position.bias + copy->address;
    if (*patch != JUMP_DIRECT)
        return false;
    *call = (HookCall){patch, JUMP_DIRECT, RETURN, WIRE_PATCH_BYTES, read_32((uintptr_t)patch + 1)};
    return (uintptr_t)patch + WIRE_PATCH_BYTES + call->displacement == returns_to - 6;
}

bool hook_call_find_exit(uintptr_t returns_to, HookCall *call) {
    if (!system_can_read(returns_to - sizeof(uint64_t)))
        return false;
    if (find_patched_return(returns_to, call))
        return true;
    uint8_t *end = (uint8_t *)returns_to;
    int32_t displacement = read_32(returns_to - sizeof displacement);
    if (end[-5] == CALL_DIRECT && leads_to_exit_hook(returns_to + displacement))
        *call = (HookCall){end - 5, CALL_DIRECT, TEST_IMMEDIATE, 5, displacement};
    else if (end[-6] == INDIRECT && end[-5] == CALL_MEMORY && leads_to_exit_hook(read_pointer(returns_to)))
        *call = (HookCall){end - 6, INDIRECT, TEST_MEMORY, 6, displacement};
    else
        return false;
    return true;
}

bool hook_call_is_there(const HookCall *call) {
    uintptr_t end = (uintptr_t)call->opcode + call->length;
    return system_can_read(end - sizeof(uint64_t)) && read_32(end - sizeof(int32_t)) == call->displacement;
}

bool hook_call_is_in_nested_function(uintptr_t returns_to) {
    const uint8_t *next = (const uint8_t *)returns_to;
    return next[0] == 0x41 && next[1] == 0x5a; /* pop %r10 */
}

uintptr_t hook_call_direct_target(uintptr_t start, uintptr_t returns_to) {
    bool is_direct = start && returns_to - start >= 5 && ((const uint8_t *)returns_to)[-5] == CALL_DIRECT;
    return is_direct ? returns_to + read_32(returns_to - sizeof(int32_t)) : 0;
}

/* A stub has these in the operands of no-ops; see the daemon's patching/arch/x86_64/stubs.c. */
void *hook_call_record(uintptr_t returns_to) { return (char *)returns_to + read_32(returns_to + 3); }

bool hook_call_precedes_tail_call(uintptr_t returns_to) { return ((const uint8_t *)returns_to)[2] & 1; }

intptr_t hook_call_jump_distance(uintptr_t returns_to) { return read_32(returns_to + NOTE_BYTES + 3); }

uintptr_t hook_call_after_exit(uintptr_t returns_to) { return returns_to + 3 * (uintptr_t)NOTE_BYTES + 6; }
