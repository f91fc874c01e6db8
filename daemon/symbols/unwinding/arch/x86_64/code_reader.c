/* Follows the instructions from a place onwards, keeping track of the stack and frame pointers alone, until they
 * return. The stack pointer then says where the return address is. Nothing need be known of the function's start. */
#include "daemon/symbols/unwinding/code_reader.h"

#include "daemon/symbols/sections.h"

#include <capstone/capstone.h>
#include <glib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_INSTRUCTIONS = 4096,
    LONGEST_INSTRUCTION = 15,
    WINDOW_BYTES = 4096,
    THREAD_START_BYTES = 48,
    ENTRY_BYTES = 512
};

struct CodeReader {
    Elf *elf;
    int fd;
    unsigned word;
    csh decoder;
    cs_insn *instruction;
    /* A little is read at a time. Reading a large file's code at once would hold up the samples. */
    uint64_t window_start;
    size_t window_size;
    uint8_t window[WINDOW_BYTES];
};

/* What the frame pointer holds: an address on the stack, or a word that was read from one. */
typedef struct {
    Slot slot;
    bool is_loaded;
} Value;

/* One way through the code. */
typedef struct {
    uint64_t address;
    Slot sp;
    Value bp, saved_bp;
    Slot saved_bp_at;
    Slot sp_at_call; /* the highest at any that it has passed */
    bool grew_since_call;
    bool has_exit_number; /* of the system call that ends a thread, in a register since the last call */
} Path;

CodeReader *code_reader_new(Elf *elf, int fd) {
    CodeReader *reader = g_new(CodeReader, 1);
    *reader = (CodeReader){.elf = elf, .fd = fd, .word = elf_word_size(elf)};
    cs_open(CS_ARCH_X86, reader->word == 4 ? CS_MODE_32 : CS_MODE_64, &reader->decoder);
    cs_option(reader->decoder, CS_OPT_DETAIL, CS_OPT_ON);
    reader->instruction = cs_malloc(reader->decoder);
    return reader;
}

void code_reader_free(CodeReader *reader) {
    if (!reader)
        return;
    cs_free(reader->instruction, 1);
    cs_close(&reader->decoder);
    g_free(reader);
}

/* At least `wanted` bytes, unless the code ends sooner. */
static Bytes code_at(CodeReader *reader, uint64_t address, size_t wanted) {
    Bytes code = bytes_from((Bytes){reader->window, reader->window_size}, address - reader->window_start);
    GElf_Phdr segment;
    for (int i = 0; code.size < wanted && gelf_getphdr(reader->elf, i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || offset >= segment.p_filesz)
            continue;
        ssize_t size = pread(reader->fd, reader->window, MIN(WINDOW_BYTES, segment.p_filesz - offset),
                             (off_t)(segment.p_offset + offset));
        reader->window_start = address;
        reader->window_size = size > 0 ? (size_t)size : 0;
        return (Bytes){reader->window, reader->window_size};
    }
    return code;
}

/* Up to `wanted` bytes, which end at `address`. */
static Bytes code_before(CodeReader *reader, uint64_t address, size_t wanted) {
    for (; wanted; wanted--) {
        Bytes code = code_at(reader, address - wanted, wanted);
        if (code.size >= wanted)
            return (Bytes){code.data, wanted};
    }
    return (Bytes){0};
}

static const cs_insn *decode(CodeReader *reader, Bytes code, uint64_t address) {
    return code.size && cs_disasm_iter(reader->decoder, &code.data, &code.size, &address, reader->instruction)
               ? reader->instruction
               : NULL;
}

/* RULE_NONE unless this is the system call that ends a signal handler. The offsets are those of the kernel's frames. */
static FrameRule rule_of_signal_return(CodeReader *reader, uint64_t address) {
    static const struct {
        unsigned word, size;
        uint8_t code[9];
        int ip, bp, sp;
    } kinds[] = {
        {8, 9, {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05}, 168, 120, 160}, /* mov $15, %rax; syscall */
        {4, 7, {0xb8, 173, 0, 0, 0, 0xcd, 0x80}, 216, 184, 188},            /* mov $173, %eax; int $0x80 */
        {4, 8, {0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80}, 60, 28, 32},         /* pop %eax; mov $119, %eax; int $0x80 */
    };
    Bytes code = code_at(reader, address, sizeof kinds->code);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].word == reader->word && code.size >= kinds[i].size &&
            !memcmp(code.data, kinds[i].code, kinds[i].size))
            return (FrameRule){.kind = RULE_SIGNAL_RETURN,
                               .return_address = {SLOT_FROM_SP, kinds[i].ip},
                               .frame_pointer = {SLOT_FROM_SP, kinds[i].bp},
                               .stack_pointer = {SLOT_FROM_SP, kinds[i].sp}};
    return (FrameRule){0};
}

bool code_reader_is_return_address(CodeReader *reader, uint64_t address) {
    enum { DIRECT_CALL = 0xe8, DIRECT_CALL_BYTES = 5, INDIRECT_CALL = 0xff, LONGEST_CALL = 7 };
    Bytes code = code_before(reader, address, LONGEST_CALL);
    if (bytes_number(code, code.size - DIRECT_CALL_BYTES, 1) == DIRECT_CALL)
        return true;
    for (size_t at = 0; at < code.size; at++) {
        const cs_insn *one = code.data[at] == INDIRECT_CALL ? decode(reader, bytes_from(code, at), 0) : NULL;
        if (one && one->id == X86_INS_CALL && one->size == code.size - at)
            return true;
    }
    return rule_of_signal_return(reader, address).kind == RULE_SIGNAL_RETURN;
}

/* Clearing the frame pointer is how the ABI marks a thread's start. */
static bool starts_thread(CodeReader *reader, uint64_t return_address) {
    static const uint8_t clearing[] = {0x31, 0xed}; /* xor %ebp, %ebp */
    Bytes before = code_before(reader, return_address, THREAD_START_BYTES);
    if (!before.size || !memmem(before.data, before.size, clearing, sizeof clearing))
        return false;
    /* Compilers clear that register too. But what follows a thread's start is a trap, or else a system call and one. */
    for (uint64_t address = return_address; address - return_address < THREAD_START_BYTES;) {
        const cs_insn *one = decode(reader, code_at(reader, address, LONGEST_INSTRUCTION), address);
        if (!one ||
            (one->id != X86_INS_MOV && one->id != X86_INS_XOR && one->id != X86_INS_SYSCALL && one->id != X86_INS_INT))
            return one && one->id == X86_INS_HLT;
        address += one->size;
    }
    return false;
}

/* Whether the file's entry point runs straight on to `address`, as the loader's does. */
static bool is_in_entry(CodeReader *reader, uint64_t address) {
    GElf_Ehdr header;
    if (!gelf_getehdr(reader->elf, &header) || !header.e_entry || address - header.e_entry > ENTRY_BYTES)
        return false;
    for (uint64_t at = header.e_entry; at < address; at += reader->instruction->size) {
        const cs_insn *one = decode(reader, code_at(reader, at, LONGEST_INSTRUCTION), at);
        if (!one || one->id == X86_INS_RET || one->id == X86_INS_JMP || one->id == X86_INS_HLT)
            return false;
    }
    return true;
}

static bool is_sp(x86_reg name) { return name == X86_REG_RSP || name == X86_REG_ESP; }
static bool is_bp(x86_reg name) { return name == X86_REG_RBP || name == X86_REG_EBP; }
static bool same_slot(Slot one, Slot other) { return one.base && one.base == other.base && one.offset == other.offset; }
static Slot moved(Slot slot, int64_t by) { return (Slot){slot.base, slot.offset + by}; }

static Slot slot_in_register(const Path *path, x86_reg name) {
    return is_sp(name) ? path->sp : is_bp(name) && !path->bp.is_loaded ? path->bp.slot : (Slot){0};
}

static Slot slot_of_operand(const Path *path, const cs_x86_op *operand) {
    bool is_plain = operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID;
    return is_plain ? moved(slot_in_register(path, operand->mem.base), operand->mem.disp) : (Slot){0};
}

static void save_bp(Path *path, Slot slot) {
    if (!path->saved_bp_at.base) { /* the first save is that of the caller's */
        path->saved_bp = path->bp;
        path->saved_bp_at = slot;
    }
}

static void load_bp(Path *path, Slot slot) {
    path->bp = same_slot(slot, path->saved_bp_at) ? path->saved_bp : (Value){slot, true};
}

/* What an instruction leaves in its first operand, which is a register. */
static Slot result_of(const Path *path, const cs_insn *instruction) {
    const cs_x86_op *operands = instruction->detail->x86.operands;
    bool is_small = operands[1].type == X86_OP_IMM;
    if (instruction->id == X86_INS_LEA)
        return slot_of_operand(path, &operands[1]);
    if (instruction->id == X86_INS_MOV && operands[1].type == X86_OP_REG)
        return slot_in_register(path, operands[1].reg);
    if (is_small && (instruction->id == X86_INS_ADD || instruction->id == X86_INS_SUB))
        return moved(slot_in_register(path, operands[0].reg),
                     (instruction->id == X86_INS_ADD ? 1 : -1) * (int64_t)(int32_t)operands[1].imm);
    return (Slot){0};
}

/* For any instruction but a branch. */
static void execute(Path *path, const cs_insn *instruction, int word) {
    const cs_x86 *x86 = &instruction->detail->x86;
    const cs_x86_op *first = &x86->operands[0], *second = &x86->operands[1];
    x86_reg target = x86->op_count && first->type == X86_OP_REG ? first->reg : X86_REG_INVALID;
    unsigned id = instruction->id;
    path->has_exit_number |= id == X86_INS_MOV && target && second->type == X86_OP_IMM && second->imm == SYS_exit;
    if (id == X86_INS_PUSH || id == X86_INS_PUSHFD || id == X86_INS_PUSHFQ) {
        path->sp = moved(path->sp, -word);
        if (is_bp(target))
            save_bp(path, path->sp);
    } else if (id == X86_INS_POP || id == X86_INS_POPFD || id == X86_INS_POPFQ || id == X86_INS_LEAVE) {
        Slot top = id == X86_INS_LEAVE ? slot_in_register(path, X86_REG_RBP) : path->sp;
        if (id == X86_INS_LEAVE || is_bp(target))
            load_bp(path, top);
        path->sp = is_sp(target) ? (Slot){0} : moved(top, word);
    } else if (id == X86_INS_PUSHAL || id == X86_INS_POPAL || id == X86_INS_ENTER) {
        path->sp = (Slot){0};
    } else if (id == X86_INS_MOV && first->type == X86_OP_MEM && second->type == X86_OP_REG && is_bp(second->reg)) {
        save_bp(path, slot_of_operand(path, first));
    } else if (id == X86_INS_MOV && is_bp(target) && second->type == X86_OP_MEM) {
        load_bp(path, slot_of_operand(path, second));
    } else if (id != X86_INS_CMP && id != X86_INS_TEST && is_bp(target)) {
        path->bp = (Value){.slot = result_of(path, instruction)};
    } else if (id != X86_INS_CMP && id != X86_INS_TEST && is_sp(target)) {
        path->sp = result_of(path, instruction);
    }
    path->grew_since_call |= path->sp.base != path->sp_at_call.base || path->sp.offset < path->sp_at_call.offset;
}

/* A call that never comes back is followed by another function, whose return then seems to be this one's. But compiled
 * code never calls with its return address on top of the stack, since that would leave the stack misaligned. */
static FrameRule rule_at_exit(const Path *path, bool is_certain) {
    bool may_be_another_function = same_slot(path->sp, path->sp_at_call);
    if (!path->sp.base || (path->sp.base == SLOT_FROM_SP && path->sp.offset < 0) ||
        (may_be_another_function && path->grew_since_call))
        return (FrameRule){0};
    return (FrameRule){.kind = is_certain && !may_be_another_function ? RULE_READ : RULE_GUESSED,
                       .return_address = path->sp,
                       .frame_pointer = path->bp.is_loaded ? path->bp.slot : (Slot){0}};
}

/* 32-bit code learns its own address by calling `mov (%esp), %reg; ret`, with no care for alignment. */
static bool gives_own_address(CodeReader *reader, uint64_t function) {
    return reader->word == 4 && (bytes_number(code_at(reader, function, 4), 0, 4) & 0xffffc7ff) == 0xc324048b;
}

static void pass_call(Path *path) {
    path->has_exit_number = false;
    if (path->sp.base == path->sp_at_call.base && path->sp.offset <= path->sp_at_call.offset)
        return;
    path->sp_at_call = path->sp;
    path->grew_since_call = false;
}

/* Goes on until the path leaves the function or is put off. Paths with fewer calls in them are tried first. */
static FrameRule follow(CodeReader *reader, Path *path, GQueue *paths, GHashTable *seen) {
    while (g_hash_table_size(seen) < MOST_INSTRUCTIONS && g_hash_table_add(seen, GSIZE_TO_POINTER(path->address))) {
        const cs_insn *one = decode(reader, code_at(reader, path->address, LONGEST_INSTRUCTION), path->address);
        if (!one || one->id == X86_INS_HLT || one->id == X86_INS_UD2 || one->id == X86_INS_INT3)
            break;
        const cs_x86_op *operand = &one->detail->x86.operands[0];
        bool is_direct = one->detail->x86.op_count && operand->type == X86_OP_IMM;
        path->address += one->size;
        if (one->id == X86_INS_SYSCALL && path->has_exit_number) /* as in the function that starts glibc's threads */
            return (FrameRule){.kind = RULE_OUTERMOST};
        if (one->id == X86_INS_RET)
            return rule_at_exit(path, true);
        if (one->id == X86_INS_JMP && !is_direct) /* a tail call, unless it is a switch */
            return rule_at_exit(path, operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID);
        if (one->id == X86_INS_JMP) {
            path->address = (uint64_t)operand->imm;
        } else if (one->id == X86_INS_CALL && is_direct && (uint64_t)operand->imm == path->address) {
            path->sp = moved(path->sp, -(int)reader->word); /* it only pushes its own address */
        } else if (one->id == X86_INS_CALL) {
            if (!is_direct || !gives_own_address(reader, (uint64_t)operand->imm))
                pass_call(path);
            g_queue_push_tail(paths, g_memdup2(path, sizeof *path));
            break;
        } else if (is_direct && cs_insn_group(reader->decoder, one, CS_GRP_JUMP)) {
            g_queue_push_head(paths, g_memdup2(path, sizeof *path));
            ((Path *)g_queue_peek_head(paths))->address = (uint64_t)operand->imm;
        } else {
            execute(path, one, (int)reader->word);
        }
    }
    return (FrameRule){0};
}

FrameRule code_reader_rule(CodeReader *reader, uint64_t address, bool follows_call) {
    FrameRule best = rule_of_signal_return(reader, address);
    if (best.kind)
        return best;
    if (follows_call && starts_thread(reader, address))
        return (FrameRule){.kind = RULE_OUTERMOST};
    Path first = {.address = address,
                  .sp = {SLOT_FROM_SP, 0},
                  .bp = {.slot = {SLOT_FROM_BP, 0}},
                  .sp_at_call = {follows_call ? SLOT_FROM_SP : SLOT_UNKNOWN, 0}};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GQueue paths = G_QUEUE_INIT;
    g_queue_push_head(&paths, g_memdup2(&first, sizeof first));
    while (best.kind != RULE_READ && paths.length) {
        g_autofree Path *path = g_queue_pop_head(&paths);
        FrameRule rule = follow(reader, path, &paths, seen);
        if (rule.kind == RULE_READ || rule.kind == RULE_OUTERMOST || !best.kind)
            best = rule;
    }
    g_queue_clear_full(&paths, g_free);
    return best.kind != RULE_READ && is_in_entry(reader, address) ? (FrameRule){.kind = RULE_OUTERMOST} : best;
}
