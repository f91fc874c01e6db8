/* libdwfl can unwind by itself, but wants a session for each process and works each rule out anew for each frame.
 * Here the rules are kept by file, so that all processes share them, and only their expressions are evaluated. */
#include "daemon/symbols/unwinding/unwind.h"

#include <dwarf.h>

enum { OPERANDS = 8, START_FRAME_WORDS = 8 };

typedef struct {
    const AddressSpace *space;
    const Snapshot *snapshot;
    unsigned word; /* its size */
    uint64_t registers[REGISTER_COUNT];
    uint64_t frame_address;
} Cursor;

static bool read_word(const Cursor *cursor, uint64_t address, uint64_t *word) {
    return snapshot_read(cursor->snapshot, address, cursor->word, word);
}

/* From the number that the tables give a register to its index in a snapshot, or REGISTER_COUNT. */
static uint64_t index_of(const Cursor *cursor, uint64_t number) {
    static const uint8_t of_i386[] = {0, 2, 1, 3, REGISTER_SP, REGISTER_BP, 4, 5, REGISTER_IP};
    if (cursor->word == 4)
        return number < sizeof of_i386 ? of_i386[number] : REGISTER_COUNT;
    return MIN(number, REGISTER_COUNT);
}

static bool register_plus(const Cursor *cursor, uint64_t number, uint64_t offset, uint64_t *value) {
    uint64_t index = index_of(cursor, number);
    if (index < REGISTER_COUNT)
        *value = cursor->registers[index] + offset;
    return index < REGISTER_COUNT;
}

static bool operand_of(const Cursor *cursor, const Dwarf_Op *op, uint64_t *value) {
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        *value = op->atom - DW_OP_lit0;
    else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        *value = op->number;
    else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return register_plus(cursor, op->atom - DW_OP_breg0, op->number, value);
    else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
        return register_plus(cursor, op->number, op->atom == DW_OP_bregx ? op->number2 : 0, value);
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

static Step step_by_table(Cursor *cursor, Dwarf_Frame *rule) {
    /* The registers that a call preserves, and last the return address. */
    static const int of_x86_64[] = {3, REGISTER_BP, 12, 13, 14, 15, REGISTER_IP}, of_i386[] = {3, 5, 6, 7, 8};
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(rule, &ops, &count) != 0 || !evaluate(cursor, ops, count, &cursor->frame_address))
        return STUCK;
    Cursor caller = *cursor;
    const int *number = cursor->word == 4 ? of_i386 : of_x86_64;
    /* One that cannot be read was popped already, in an epilogue, and so has its value. */
    for (; index_of(cursor, (uint64_t)*number) != REGISTER_IP; number++)
        recover(cursor, rule, *number, &caller.registers[index_of(cursor, (uint64_t)*number)]);
    Step step = recover(cursor, rule, *number, &caller.registers[REGISTER_IP]);
    caller.registers[REGISTER_SP] = cursor->frame_address;
    *cursor = caller;
    return step;
}

static uint64_t address_of(const Cursor *cursor, Slot slot) {
    return cursor->registers[slot.base == SLOT_FROM_SP ? REGISTER_SP : REGISTER_BP] + (uint64_t)slot.offset;
}

/* As far as can be told: a JIT compiler's code is not at hand. */
static bool is_return_address(const Cursor *cursor, uint64_t address) {
    Place place;
    Image *image;
    return address_space_find(cursor->space, address, &place, &image) &&
           (!image || !image->rules || code_reader_is_return_address(frame_rules_code(image->rules), place.address));
}

/* Leaves the cursor as it was if it fails. */
static bool step_by_slots(Cursor *cursor, Slot return_address, Slot frame_pointer, bool needs_checking) {
    uint64_t slot = address_of(cursor, return_address), ip;
    if (!read_word(cursor, slot, &ip) || (needs_checking && !is_return_address(cursor, ip)))
        return false;
    if (frame_pointer.base)
        read_word(cursor, address_of(cursor, frame_pointer), &cursor->registers[REGISTER_BP]);
    cursor->registers[REGISTER_IP] = ip;
    cursor->registers[REGISTER_SP] = slot + cursor->word;
    return true;
}

static bool follow_frame_pointer(Cursor *cursor) {
    return step_by_slots(cursor, (Slot){SLOT_FROM_BP, cursor->word}, (Slot){SLOT_FROM_BP, 0}, false);
}

static bool step_by_frame_pointer(Cursor *cursor) {
    return cursor->registers[REGISTER_BP] >= cursor->registers[REGISTER_SP] && follow_frame_pointer(cursor);
}

static bool is_outermost(const Cursor *cursor, uint64_t return_address) {
    Place place;
    Image *image;
    return address_space_find(cursor->space, return_address - 1, &place, &image) && image && image->rules &&
           frame_rules_is_outermost(image->rules, place.address);
}

/* Code that never returns does not show its frame. The nearest return address may be a stale one, so it is believed
 * only in an endless leaf, where it is on top, and if it leads to a thread's start, which makes only one call. */
static bool step_out_of_endless_code(Cursor *cursor, bool is_leaf) {
    uint64_t word;
    for (Slot slot = {SLOT_FROM_SP, 0};
         slot.offset < START_FRAME_WORDS * (int64_t)cursor->word && read_word(cursor, address_of(cursor, slot), &word);
         slot.offset += cursor->word)
        if (is_return_address(cursor, word))
            return ((is_leaf && slot.offset == 0) || is_outermost(cursor, word)) &&
                   step_by_slots(cursor, slot, (Slot){0}, false);
    return false;
}

static bool step_out_of_signal(Cursor *cursor, const FrameRule *rule) {
    uint64_t *registers = cursor->registers;
    return read_word(cursor, address_of(cursor, rule->frame_pointer), &registers[REGISTER_BP]) &&
           read_word(cursor, address_of(cursor, rule->return_address), &registers[REGISTER_IP]) &&
           read_word(cursor, address_of(cursor, rule->stack_pointer), &registers[REGISTER_SP]);
}

/* `rule` is a copy, since looking others up may free the original. */
static bool step_without_table(Cursor *cursor, FrameRule rule, bool is_leaf) {
    if (rule.kind == RULE_SIGNAL_RETURN)
        return step_out_of_signal(cursor, &rule);
    if (rule.kind == RULE_SWITCHES_STACK)
        return follow_frame_pointer(cursor);
    if (rule.kind != RULE_NONE && step_by_slots(cursor, rule.return_address, rule.frame_pointer, rule.kind != RULE_GO))
        return true;
    if (rule.kind == RULE_NONE || rule.kind == RULE_GUESSED)
        return step_out_of_endless_code(cursor, is_leaf) || step_by_frame_pointer(cursor);
    /* In a function that is known not to keep one, the frame pointer is its caller's, which would be left out. */
    return rule.frame_pointer.base && step_by_frame_pointer(cursor);
}

/* Without a copy of the 32-bit vDSO, a system call is still known to have pushed ecx, edx and ebp. */
static bool step_without_code(Cursor *cursor, const Image *image) {
    bool may_be_system_call = image && image->is_vdso && image->is_32_bit;
    return (may_be_system_call && step_by_slots(cursor, (Slot){SLOT_FROM_SP, 12}, (Slot){SLOT_FROM_SP, 0}, true)) ||
           step_by_frame_pointer(cursor);
}

static Step step(Cursor *cursor, const Image *image, const FrameRule *rule, bool is_leaf) {
    if (rule && rule->kind == RULE_TABLE)
        return step_by_table(cursor, rule->table);
    if (rule && rule->kind == RULE_OUTERMOST)
        return AT_THE_START;
    if (!(rule ? step_without_table(cursor, *rule, is_leaf) : step_without_code(cursor, image)))
        return STUCK;
    /* A chain of frame pointers may end in 0. Tables mark a start in another way, so by them 0 is a wrong turn. */
    return cursor->registers[REGISTER_IP] ? STEPPED : AT_THE_START;
}

static bool is_signal_frame(const FrameRule *rule) {
    bool is_signal = rule && rule->kind == RULE_SIGNAL_RETURN;
    if (rule && rule->table)
        dwarf_frame_info(rule->table, NULL, NULL, &is_signal);
    return is_signal;
}

/* Stands where the stub stands in for. Time in a probe gets a place of its own. */
static bool leave_stub(Cursor *cursor, Place stub, GArray *places) {
    bool is_probe;
    cursor->registers[REGISTER_IP] = address_space_leave_stub(cursor->space, stub, &is_probe);
    if (is_probe)
        g_array_append_vals(places, &(Place){.image = stub.image}, 1);
    return cursor->registers[REGISTER_IP];
}

static bool walk(const AddressSpace *space, const Snapshot *snapshot, GArray *places, bool passes_signals) {
    Cursor cursor = {.space = space, .snapshot = snapshot, .word = address_space_word_size(space)};
    memcpy(cursor.registers, snapshot->registers, sizeof cursor.registers);
    bool was_interrupted = true; /* and so is at an instruction, not after a call */
    for (int depth = 0; depth < DEEPEST_STACK; depth++) {
        uint64_t ip = cursor.registers[REGISTER_IP], sp = cursor.registers[REGISTER_SP];
        Place place;
        Image *image;
        if (!address_space_find(space, ip - !was_interrupted, &place, &image))
            return false;
        if (image && image->plan) {
            if (!leave_stub(&cursor, place, places))
                return false;
            was_interrupted = true;
            continue;
        }
        const FrameRule *rule =
            image && image->rules ? frame_rules_find(image->rules, place.address, !was_interrupted) : NULL;
        bool is_signal = is_signal_frame(rule);
        if (is_signal && !passes_signals)
            return false;
        if (!is_signal || depth == 0) /* the kernel's way back from a signal handler is nobody's call */
            g_array_append_val(places, place);
        Step outcome = step(&cursor, image, rule, was_interrupted);
        if (outcome != STEPPED) /* glibc starts a thread with no frame pointer, so a chain of them ends just short */
            return outcome == AT_THE_START || (!was_interrupted && is_outermost(&cursor, ip));
        if (cursor.registers[REGISTER_SP] <= sp && cursor.registers[REGISTER_IP] == ip)
            return false;
        was_interrupted = is_signal;
    }
    return false;
}

bool unwind(const AddressSpace *space, const Snapshot *snapshot, GArray *places) {
    return walk(space, snapshot, places, true);
}

bool unwind_unless_in_handler(const AddressSpace *space, const Snapshot *snapshot, GArray *places) {
    return walk(space, snapshot, places, false);
}
