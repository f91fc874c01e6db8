/* libdwfl can unwind by itself, but wants a session for each process and works each rule out anew for each frame.
 * Here the rules are kept by file, so that all processes share them, and only their expressions are evaluated. */
#include "daemon/perf/unwind.h"

#include <dwarf.h>

enum { OPERANDS = 8, ENTRY_CODE_BYTES = 128 };

typedef struct {
    const Snapshot *snapshot;
    uint64_t registers[REGISTER_COUNT];
    uint64_t frame_address;
} Cursor;

static bool read_word(const Cursor *cursor, uint64_t address, uint64_t *word) {
    const Snapshot *snapshot = cursor->snapshot;
    uint64_t offset = address - snapshot->registers[REGISTER_SP];
    if (snapshot->stack_size < sizeof *word || offset > snapshot->stack_size - sizeof *word)
        return false;
    memcpy(word, snapshot->stack + offset, sizeof *word);
    return true;
}

static bool operand_of(const Cursor *cursor, const Dwarf_Op *op, uint64_t *value) {
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        *value = op->atom - DW_OP_lit0;
    else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        *value = op->number;
    else if (op->atom >= DW_OP_breg0 && op->atom < DW_OP_breg0 + REGISTER_COUNT)
        *value = cursor->registers[op->atom - DW_OP_breg0] + op->number;
    else if ((op->atom == DW_OP_bregx || op->atom == DW_OP_regx) && op->number < REGISTER_COUNT)
        *value = cursor->registers[op->number] + (op->atom == DW_OP_bregx ? op->number2 : 0);
    else if (op->atom == DW_OP_call_frame_cfa)
        *value = cursor->frame_address;
    else
        return false;
    return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right) {
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* Knows the operations that compilers, linkers and glibc put in unwind tables. */
static bool evaluate(const Cursor *cursor, const Dwarf_Op *ops, size_t count, uint64_t *result) {
    uint64_t stack[OPERANDS];
    size_t depth = 0;
    for (const Dwarf_Op *op = ops; op < ops + count && op->atom != DW_OP_stack_value; op++) {
        if (depth < OPERANDS && operand_of(cursor, op, &stack[depth]))
            depth++;
        else if (depth >= 1 && op->atom == DW_OP_plus_uconst)
            stack[depth - 1] += op->number;
        else if (depth >= 1 && op->atom == DW_OP_drop)
            depth--;
        else if (depth >= 2 && combine(op->atom, &stack[depth - 2], stack[depth - 1]))
            depth -= 1;
        else if (depth == 0 || op->atom != DW_OP_deref || !read_word(cursor, stack[depth - 1], &stack[depth - 1]))
            return false;
    }
    if (depth)
        *result = stack[depth - 1];
    return depth;
}

typedef enum { STEPPED, AT_THE_START, STUCK } Step;

static Step recover(const Cursor *cursor, Dwarf_Frame *rule, int number, uint64_t *value) {
    Dwarf_Op room[3], *ops;
    size_t count;
    uint64_t result;
    if (dwarf_frame_register(rule, number, room, &ops, &count) != 0)
        return STUCK;
    if (count == 0) /* undefined, which for the return address marks a thread's first frame; or else unchanged */
        return ops ? AT_THE_START : STUCK;
    if (!evaluate(cursor, ops, count, &result))
        return STUCK;
    if (ops[count - 1].atom != DW_OP_stack_value && ops->atom != DW_OP_regx && !read_word(cursor, result, &result))
        return STUCK;
    *value = result;
    return STEPPED;
}

static Step step_by_rule(Cursor *cursor, Dwarf_Frame *rule) {
    static const int preserved[] = {3, REGISTER_BP, 12, 13, 14, 15};
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(rule, &ops, &count) != 0 || !evaluate(cursor, ops, count, &cursor->frame_address))
        return STUCK;
    Cursor caller = *cursor;
    /* One that cannot be read was popped already, in an epilogue, and so has its value. */
    for (size_t i = 0; i < G_N_ELEMENTS(preserved); i++)
        recover(cursor, rule, preserved[i], &caller.registers[preserved[i]]);
    Step step = recover(cursor, rule, REGISTER_IP, &caller.registers[REGISTER_IP]);
    caller.registers[REGISTER_SP] = cursor->frame_address;
    *cursor = caller;
    return step;
}

static Step step_by_frame_pointer(Cursor *cursor) {
    uint64_t *registers = cursor->registers, frame = registers[REGISTER_BP];
    if (frame < registers[REGISTER_SP] || !read_word(cursor, frame + sizeof frame, &registers[REGISTER_IP]) ||
        !read_word(cursor, frame, &registers[REGISTER_BP]))
        return STUCK;
    registers[REGISTER_SP] = frame + 2 * sizeof frame;
    return STEPPED;
}

bool unwind(const AddressSpace *space, const Snapshot *snapshot, GArray *places) {
    Cursor cursor = {.snapshot = snapshot};
    memcpy(cursor.registers, snapshot->registers, sizeof cursor.registers);
    bool was_interrupted = true; /* and so is at an instruction, not after a call */
    bool came_by_frame_pointer = false;
    for (int depth = 0; depth < DEEPEST_STACK; depth++) {
        uint64_t ip = cursor.registers[REGISTER_IP], sp = cursor.registers[REGISTER_SP];
        Place place;
        Image *image;
        if (!address_space_find(space, ip - !was_interrupted, &place, &image))
            return came_by_frame_pointer && ip == 0; /* tables mark a start; by them, 0 is a wrong turn */
        Dwarf_Frame *rule = image ? image_rule(image, place.address) : NULL;
        was_interrupted = false;
        if (rule)
            dwarf_frame_info(rule, NULL, NULL, &was_interrupted);
        if (!was_interrupted || depth == 0) /* the kernel's way back from a signal handler is nobody's call */
            g_array_append_val(places, place);
        if (!rule && image && image->entry_point && place.address - image->entry_point < ENTRY_CODE_BYTES)
            return true; /* the loader's entry has no rule */
        Step step = rule ? step_by_rule(&cursor, rule) : step_by_frame_pointer(&cursor);
        came_by_frame_pointer = !rule;
        if (step != STEPPED)
            return step == AT_THE_START;
        if (cursor.registers[REGISTER_SP] <= sp && cursor.registers[REGISTER_IP] == ip)
            return false;
    }
    return false;
}
