/* The formats are .eh_frame_hdr and .eh_frame of the Linux Standard Base, and DWARF 5 section 6.4.2.
 * Only the rules for the canonical frame address and %rbp are followed; libdw, which follows all, is not for a hook. */
#include "client/shim/probes/timed/frame_rule.h"

#include "client/shim/core/plans.h"
#include "client/shim/probes/lane.h"

#include <dlfcn.h>
#include <dwarf.h>

enum { REGISTER_NONE = -1, REGISTER_REALIGNED = -2, REMEMBERED_STATES = 8, SEARCH_BYTES = 1 << 20 };

typedef struct {
    const uint8_t *at, *end;
} Cursor;

typedef struct {
    int32_t base_register, offset, saved_frame_pointer;
} State;

typedef struct {
    State state, remembered[REMEMBERED_STATES];
    unsigned remembered_count;
    uintptr_t location, target;
    int64_t code_factor, data_factor;
    bool is_signal_frame, is_outermost;
} Machine;

static uint32_t read_fixed(Cursor *cursor, unsigned size) {
    uint32_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint32_t)*cursor->at++ << 8 * i;
    return value;
}

static int64_t read_leb(Cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << (shift & 63);
        shift += 7;
    } while (byte & 0x80);
    return (int64_t)(is_signed && (byte & 0x40) && shift < 64 ? value | ~UINT64_C(0) << shift : value);
}

static void skip_block(Cursor *cursor) {
    int64_t size = read_leb(cursor, false);
    cursor->at += size;
}

static Cursor open_record(const uint8_t *start) {
    Cursor cursor = {.at = start};
    uint32_t size = read_fixed(&cursor, 4);
    cursor.end = cursor.at + size;
    return cursor;
}

/* Passes over an instruction about some other register. False if it is unknown. */
static bool skip_instruction(Cursor *cursor, uint8_t instruction) {
    switch (instruction) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        read_leb(cursor, false);
        __attribute__((fallthrough));
    case DW_CFA_restore_extended:
    case DW_CFA_same_value:
    case DW_CFA_GNU_args_size:
        read_leb(cursor, false);
        return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        read_leb(cursor, false);
        skip_block(cursor);
        return true;
    default:
        if ((instruction & 0xc0) == DW_CFA_offset)
            read_leb(cursor, false);
        return instruction >= DW_CFA_offset;
    }
}

static void follow_expression(State *state, Cursor *cursor) {
    int64_t size = read_leb(cursor, false);
    Cursor expression = {cursor->at, cursor->at + size};
    cursor->at = expression.end;
    state->base_register = REGISTER_NONE;
    if (*expression.at++ != DW_OP_breg0 + MACHINE_FRAME_POINTER)
        return;
    state->offset = (int32_t)read_leb(&expression, true);
    if (expression.at + 1 == expression.end && *expression.at == DW_OP_deref)
        state->base_register = REGISTER_REALIGNED;
}

static bool step(Machine *machine, Cursor *cursor) {
    uint8_t instruction = *cursor->at++;
    State *state = &machine->state;
    switch ((instruction & 0xc0) == DW_CFA_advance_loc ? DW_CFA_advance_loc : instruction) {
    case DW_CFA_offset | MACHINE_FRAME_POINTER:
        state->saved_frame_pointer = (int32_t)(read_leb(cursor, false) * machine->data_factor);
        return true;
    case DW_CFA_restore | MACHINE_FRAME_POINTER:
        state->saved_frame_pointer = 0;
        return true;
    case DW_CFA_advance_loc:
        machine->location += (instruction & 0x3f) * machine->code_factor;
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location += read_fixed(cursor, 1U << (instruction - DW_CFA_advance_loc1)) * machine->code_factor;
        return true;
    case DW_CFA_def_cfa:
        state->base_register = (int32_t)read_leb(cursor, false);
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_offset:
        state->offset = (int32_t)read_leb(cursor, false);
        return true;
    case DW_CFA_def_cfa_sf:
        state->base_register = (int32_t)read_leb(cursor, false);
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_offset_sf:
        state->offset = (int32_t)(read_leb(cursor, true) * machine->data_factor);
        return true;
    case DW_CFA_def_cfa_register:
        state->base_register = (int32_t)read_leb(cursor, false);
        return true;
    case DW_CFA_def_cfa_expression:
        follow_expression(state, cursor);
        return true;
    case DW_CFA_undefined:
        machine->is_outermost |= read_leb(cursor, false) == MACHINE_RETURN_ADDRESS;
        return true;
    case DW_CFA_remember_state:
        if (machine->remembered_count == REMEMBERED_STATES)
            return false;
        machine->remembered[machine->remembered_count++] = *state;
        return true;
    case DW_CFA_restore_state:
        if (machine->remembered_count == 0)
            return false;
        *state = machine->remembered[--machine->remembered_count];
        return true;
    default:
        return skip_instruction(cursor, instruction);
    }
}

static bool run(Machine *machine, Cursor cursor) {
    while (cursor.at < cursor.end && machine->location <= machine->target)
        if (!step(machine, &cursor))
            return false;
    return true;
}

static bool run_common_entry(Machine *machine, const uint8_t *entry) {
    Cursor cursor = open_record(entry);
    cursor.at += 5; /* its id and version */
    if (*cursor.at != 'z')
        return false;
    while (*cursor.at)
        machine->is_signal_frame |= *cursor.at++ == 'S';
    cursor.at++;
    machine->code_factor = read_leb(&cursor, false);
    machine->data_factor = read_leb(&cursor, true);
    read_leb(&cursor, false); /* the return address's column */
    skip_block(&cursor);
    return run(machine, cursor);
}

typedef struct {
    int32_t code, entry; /* both from the start of the Index */
} IndexRow;

typedef struct {
    uint8_t version, pointer_encoding, count_encoding, row_encoding;
    int32_t frames;
    uint32_t count;
    IndexRow rows[];
} Index;

static const IndexRow *find_row(const Index *index, uintptr_t address) {
    if (!index || index->version != 1 || index->pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        index->count_encoding != DW_EH_PE_udata4 || index->row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return NULL;
    uint32_t low = 0, high = index->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)index + index->rows[middle].code <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &index->rows[low - 1] : NULL;
}

FrameRule frame_rule_find(uintptr_t hook) {
    FrameRule rule = {.hook = hook};
    hook = plans_original(hook - 1) + 1;
    struct dl_find_object found;
    const IndexRow *row = _dl_find_object((void *)hook, &found) == 0 ? find_row(found.dlfo_eh_frame, hook - 1) : NULL;
    if (!row)
        return rule;
    Machine machine = {.location = (uintptr_t)found.dlfo_eh_frame + row->code, .target = hook - 1};
    Cursor cursor = open_record((const uint8_t *)found.dlfo_eh_frame + row->entry);
    const uint8_t *common_entry = cursor.at;
    common_entry -= read_fixed(&cursor, 4);
    uintptr_t code_start = (uintptr_t)cursor.at;
    code_start += (int32_t)read_fixed(&cursor, 4);
    uint32_t code_size = read_fixed(&cursor, 4);
    /* Agreeing with the index proves that the entry has the usual encoding. */
    if (code_start != machine.location || machine.target - code_start >= code_size)
        return rule;
    rule.code_start = code_start;
    rule.code_size = code_size;
    skip_block(&cursor);
    if (run_common_entry(&machine, common_entry) && run(&machine, cursor)) {
        rule.offset = machine.state.offset;
        rule.saved_frame_pointer = machine.state.saved_frame_pointer;
        if (machine.is_signal_frame)
            rule.base = FRAME_BASE_SIGNAL;
        else if (machine.state.base_register == MACHINE_STACK_POINTER)
            rule.base = FRAME_BASE_STACK_POINTER;
        else if (machine.state.base_register == MACHINE_FRAME_POINTER)
            rule.base = FRAME_BASE_FRAME_POINTER;
        else if (machine.state.base_register == REGISTER_REALIGNED)
            rule.base = FRAME_BASE_REALIGNED;
        rule.is_outermost = machine.is_outermost;
    }
    return rule;
}

uintptr_t frame_rule_personality(uintptr_t hook) {
    struct dl_find_object found;
    const IndexRow *row = _dl_find_object((void *)hook, &found) == 0 ? find_row(found.dlfo_eh_frame, hook - 1) : NULL;
    if (!row)
        return 0;
    Cursor cursor = open_record((const uint8_t *)found.dlfo_eh_frame + row->entry);
    const uint8_t *common_entry = cursor.at;
    cursor = open_record(common_entry - read_fixed(&cursor, 4));
    cursor.at += 5; /* its id and version */
    if (cursor.at[0] != 'z' || cursor.at[1] != 'P')
        return 0;
    while (*cursor.at++) {
    }
    for (int i = 0; i < 4; i++) /* two factors, the return address's column, and the size of what follows */
        read_leb(&cursor, false);
    if (*cursor.at++ != (DW_EH_PE_indirect | DW_EH_PE_pcrel | DW_EH_PE_sdata4))
        return 0;
    uintptr_t pointer = (uintptr_t)cursor.at;
    return *(const uintptr_t *)(pointer + (int32_t)read_fixed(&cursor, 4));
}

const FrameRule *frame_rule_cached(FrameRule *cache, uintptr_t hook) {
    FrameRule *cached = &cache[(hash_word(hook) >> 32) % FRAME_RULE_CACHE];
    if (cached->hook != hook) {
        FrameRule rule = frame_rule_find(hook);
        rule.hook = cached->hook = 0;
        signal_fence();
        *cached = rule;
        signal_fence();
        cached->hook = hook;
    }
    return cached;
}

static uintptr_t search_stack(uintptr_t sp, uintptr_t site) {
    for (uintptr_t at = sp + sizeof at; at - sp < SEARCH_BYTES; at += sizeof at) {
        if (at % PAGE_BYTES == 0 && !system_can_read(at))
            break;
        if (*(const uintptr_t *)at == site)
            return at;
    }
    return sp;
}

uintptr_t frame_rule_slot(const FrameRule *rule, uintptr_t sp, uintptr_t frame_pointer, uintptr_t site) {
    switch (rule->base) {
    case FRAME_BASE_STACK_POINTER:
        return sp + rule->offset;
    case FRAME_BASE_FRAME_POINTER:
        return frame_pointer + rule->offset - sizeof(uintptr_t);
    case FRAME_BASE_REALIGNED:
        return *(const uintptr_t *)(frame_pointer + rule->offset) - sizeof(uintptr_t);
    default:
        return search_stack(sp, site);
    }
}
