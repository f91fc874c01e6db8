/* Capstone takes a microsecond or two for an instruction, which would be seconds for a large module. But an
 * instruction's bytes up to its first number say all that matters here, and a module has few such forms. So Capstone
 * decodes each form once, and a trie finds it again. */
#include "daemon/patching/decoder.h"

#include <capstone/capstone.h>

enum { LONGEST_INSTRUCTION = 15, UNTRACKED_PREFIX = 0x3e, EVEX = 0x62, VEX = 0xc4, SHORT_VEX = 0xc5 };

typedef struct {
    Instruction shape;
    uint8_t number_at, number_size; /* of what `target` or the red zone depends on */
    uint8_t constant_at;
    bool is_relative, is_on_stack;
} Form;

/* An entry is 0, or a node's index times two, or one more than a form's index times two. */
typedef struct {
    uint32_t next[256];
} Node;

struct Decoder {
    csh capstone;
    cs_insn *decoded;
    GArray *nodes, *forms;
};

Decoder *decoder_new(void) {
    Decoder *decoder = g_new(Decoder, 1);
    cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->capstone);
    cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->decoded = cs_malloc(decoder->capstone);
    decoder->nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Node)), 1);
    decoder->forms = g_array_new(FALSE, FALSE, sizeof(Form));
    return decoder;
}

void decoder_free(Decoder *decoder) {
    cs_free(decoder->decoded, 1);
    cs_close(&decoder->capstone);
    g_array_unref(decoder->nodes);
    g_array_unref(decoder->forms);
    g_free(decoder);
}

static bool is_in_group(const cs_insn *one, uint8_t group) {
    return memchr(one->detail->groups, group, one->detail->groups_count);
}

static bool is_relative_branch(const cs_insn *one) { return is_in_group(one, CS_GRP_BRANCH_RELATIVE); }

static bool is_conditional_jump(const cs_x86 *x86) {
    return (x86->opcode[0] & 0xf0) == 0x70 || (x86->opcode[0] == 0x0f && (x86->opcode[1] & 0xf0) == 0x80);
}

static Flow flow_of(const cs_insn *one) {
    const cs_x86 *x86 = &one->detail->x86;
    bool is_direct = x86->op_count && x86->operands[0].type == X86_OP_IMM;
    switch (one->id) {
    case X86_INS_NOP:
        return FLOW_FILLER;
    case X86_INS_ENDBR64:
        return FLOW_MARKER;
    case X86_INS_CALL:
        return is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case X86_INS_JMP:
        return is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case X86_INS_RET:
        return FLOW_RETURN;
    case X86_INS_UD2:
    case X86_INS_HLT:
        return FLOW_STOP;
    case X86_INS_INT3: /* some linkers fill with it, and as part of a function it stays where it is */
        return FLOW_FILLER;
    default:
        break;
    }
    if (is_relative_branch(one) && is_conditional_jump(x86))
        return FLOW_BRANCH;
    bool leaves = is_relative_branch(one) || is_in_group(one, CS_GRP_JUMP) || is_in_group(one, CS_GRP_CALL) ||
                  is_in_group(one, CS_GRP_RET) || is_in_group(one, CS_GRP_INT) || is_in_group(one, CS_GRP_IRET);
    return leaves || x86->addr_size != sizeof(uint64_t) ? FLOW_FIXED : FLOW_PLAIN;
}

static bool starts_with_any(const char *mnemonic, const char *const *starts) {
    while (*starts && !g_str_has_prefix(mnemonic, *starts))
        starts++;
    return *starts;
}

static uint16_t traits_of(const cs_insn *one, Flow flow) {
    static const char *const readers[] = {"set", "cmov", "fcmov", "adc",   "adox", "sbb",
                                          "rcl", "rcr",  "cmc",   "pushf", "lahf", NULL};
    const cs_x86 *x86 = &one->detail->x86;
    uint16_t traits = flow == FLOW_BRANCH || starts_with_any(one->mnemonic, readers) ? READS_FLAGS : 0;
    for (int i = 0; i < one->detail->regs_write_count; i++)
        traits |= one->detail->regs_write[i] == X86_REG_EFLAGS ? WRITES_FLAGS : 0;
    traits |= x86->eflags && !traits ? WRITES_FLAGS : 0;
    if (one->id == X86_INS_ADD && x86->operands[0].type == X86_OP_REG && x86->operands[1].type == X86_OP_REG)
        traits |= ADDS_REGISTERS;
    traits |= one->id == X86_INS_LEA ? POINTS_AT_TARGET : 0; /* until its operand says otherwise */
    return traits | (flow == FLOW_INDIRECT_JUMP && one->bytes[0] == UNTRACKED_PREFIX ? IS_UNTRACKED : 0);
}

/* Returns how many bytes the opcode and the operands' form take. Capstone 4's own sizes of numbers are unreliable. */
static uint8_t read_operands(Bytes code, uint8_t modrm_at, bool has_high_base, Form *form) {
    enum { STACK_POINTER = 4, NO_BASE = 5 };
    uint64_t modrm = bytes_number(code, modrm_at, 1), mode = modrm >> 6;
    bool has_index = mode != 3 && (modrm & 7) == 4;
    uint64_t base = bytes_number(code, modrm_at + has_index, 1) & 7;
    bool has_base = mode || base != NO_BASE;
    form->shape.operand_at = modrm_at;
    form->number_at = (uint8_t)(modrm_at + 1 + has_index);
    form->number_size = mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0;
    if (!has_base && !has_index) {
        form->is_relative = true;
        form->shape.distance_at = form->number_at;
        form->shape.traits |= form->shape.traits & POINTS_AT_TARGET ? 0 : READS_TARGET;
        return form->number_at;
    }
    form->shape.traits &= ~POINTS_AT_TARGET;
    if (base == STACK_POINTER && !has_high_base) {
        form->is_on_stack = has_index;
        form->shape.traits |= USES_STACK_POINTER;
    } else if (form->number_size == 4) {
        form->shape.traits |= TAKES_TARGET;
    }
    return form->number_at;
}

static bool is_among(uint64_t opcode, const char *opcodes) { return opcode && strchr(opcodes, (int)opcode); }

/* Capstone 4 knows only some of the instructions with a VEX or an EVEX prefix, and gives those that round a byte too
 * many. None of them branches, and the prefix names a map of opcodes that settles the rest. */
static uint8_t describe_vector(Bytes code, Form *form) {
    enum { MAPS = 8, NO_OPERANDS = 0x77 };
    static const char *const with_constant = "\x70\x71\x72\x73\xc2\xc4\xc5\xc6"; /* in map 1; in map 3, all */
    static const char *const flag_writers[MAPS] = {
        [1] = "\x2e\x2f\x98\x99", "\x0e\x0f\x17\xf2\xf3\xf5\xf7", "\x60\x61\x62\x63", [5] = "\x2e\x2f", ""};
    uint64_t prefix = code.data[0], bits = bytes_number(code, 1, 1);
    uint8_t opcode_at = prefix == SHORT_VEX ? 2 : prefix == VEX ? 3 : 4;
    uint64_t map = prefix == SHORT_VEX ? 1 : bits & (prefix == VEX ? 0x1f : 0x0f);
    uint64_t opcode = bytes_number(code, opcode_at, 1);
    if (map >= MAPS || !flag_writers[map])
        return 0;
    *form = (Form){.shape = {.size = opcode_at + 1, .traits = is_among(opcode, flag_writers[map]) ? WRITES_FLAGS : 0}};
    if (map == 1 && opcode == NO_OPERANDS)
        return form->shape.size;
    uint8_t head = read_operands(code, opcode_at + 1, prefix != SHORT_VEX && !(bits & 0x20), form);
    form->shape.size = head + form->number_size + (map == 3 || (map == 1 && is_among(opcode, with_constant)));
    return head;
}

static uint8_t describe_other(Decoder *decoder, Bytes code, Form *form) {
    const uint8_t *at = code.data;
    size_t size = MIN(code.size, LONGEST_INSTRUCTION);
    const cs_insn *one = decoder->decoded;
    /* Capstone 4 leaves out the operands of the two. */
    if (!cs_disasm_iter(decoder->capstone, &at, &size, &(uint64_t){0}, decoder->decoded) || one->id == X86_INS_UD0 ||
        one->id == X86_INS_UD2B)
        return 0;
    Flow flow = flow_of(one);
    *form = (Form){.shape = {.flow = flow, .size = (uint8_t)one->size, .traits = traits_of(one, flow)}};
    uint8_t modrm_at = one->detail->x86.encoding.modrm_offset, immediate_at = one->detail->x86.encoding.imm_offset;
    uint8_t head = modrm_at ? read_operands(code, modrm_at, one->detail->x86.rex & 1, form)
                            : immediate_at ?: (uint8_t)one->size;
    const cs_x86_op *first = one->detail->x86.operands;
    if ((form->shape.traits & ADDS_REGISTERS || flow == FLOW_INDIRECT_JUMP) && first->type == X86_OP_REG)
        form->shape.register_id = (uint8_t)first->reg;
    if (is_relative_branch(one) || flow == FLOW_CALL || flow == FLOW_JUMP) {
        form->is_relative = true;
        form->number_at = head = immediate_at;
        form->number_size = (uint8_t)(one->size - immediate_at);
    } else if (head + form->number_size + sizeof(uint32_t) <= one->size) {
        form->constant_at = head + form->number_size;
    }
    return head + form->number_size <= one->size ? head : 0;
}

static const Form *learn(Decoder *decoder, Bytes code) {
    Form form;
    uint64_t first = bytes_number(code, 0, 1);
    uint8_t head = first == EVEX || first == VEX || first == SHORT_VEX ? describe_vector(code, &form)
                                                                       : describe_other(decoder, code, &form);
    if (!head || form.shape.size > code.size)
        return NULL;
    uint32_t node = 0;
    for (uint8_t i = 0; i + 1 < head; i++) {
        uint32_t entry = g_array_index(decoder->nodes, Node, node).next[code.data[i]];
        if (!entry) {
            g_array_index(decoder->nodes, Node, node).next[code.data[i]] = entry = 2 * decoder->nodes->len;
            g_array_set_size(decoder->nodes, decoder->nodes->len + 1);
        }
        node = entry / 2;
    }
    g_array_index(decoder->nodes, Node, node).next[code.data[head - 1]] = 2 * decoder->forms->len + 1;
    g_array_append_val(decoder->forms, form);
    return &g_array_index(decoder->forms, Form, decoder->forms->len - 1);
}

static const Form *find_form(Decoder *decoder, Bytes code) {
    uint32_t entry = 0;
    for (size_t i = 0; i < code.size && entry % 2 == 0; i++)
        if (!(entry = g_array_index(decoder->nodes, Node, entry / 2).next[code.data[i]]))
            break;
    return entry % 2 ? &g_array_index(decoder->forms, Form, entry / 2) : learn(decoder, code);
}

static int32_t signed_number(Bytes code, size_t at, size_t size) {
    uint64_t sign = size ? UINT64_C(1) << (8 * size - 1) : 0;
    return (int32_t)((bytes_number(code, at, size) ^ sign) - sign);
}

bool decoder_read(Decoder *decoder, Bytes code, uint32_t address, Instruction *one) {
    const Form *form = find_form(decoder, code);
    if (!form || form->shape.size > code.size)
        return false;
    *one = form->shape;
    one->address = address;
    one->constant = form->constant_at ? (uint32_t)bytes_number(code, form->constant_at, sizeof(uint32_t)) : 0;
    int32_t number = signed_number(code, form->number_at, form->number_size);
    if (form->is_relative)
        one->target = instruction_end(one) + (uint32_t)number;
    else if (one->traits & TAKES_TARGET)
        one->target = (uint32_t)number;
    else if (form->is_on_stack && number < 0)
        one->traits |= USES_RED_ZONE;
    return true;
}

uint32_t decoder_guess_target(Bytes code, uint32_t address) {
    uint64_t first = bytes_number(code, 0, 1), second = bytes_number(code, 1, 1);
    if (first == 0xeb || (first & 0xf0) == 0x70)
        return address + 2 + (uint32_t)signed_number(code, 1, 1);
    if (first == 0xe9 || first == 0xe8)
        return address + 5 + (uint32_t)signed_number(code, 1, 4);
    return first == 0x0f && (second & 0xf0) == 0x80 ? address + 6 + (uint32_t)signed_number(code, 2, 4) : 0;
}
