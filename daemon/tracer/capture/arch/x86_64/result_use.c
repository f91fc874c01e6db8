#include "daemon/tracer/capture/result_use.h"

#include "daemon/symbols/code_map.h"
#include "daemon/symbols/sections.h"

#include <capstone/capstone.h>

enum { DWARF_RAX = 0, DWARF_XMM0 = 17, MOST_STEPS = 16 };
enum {
    CALL = 0xe8,
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    SHORT_BRANCH = 0x70,
    TWO_BYTES = 0x0f,
    BRANCH = 0x80,
    NEAR_SIZE = 5
};

typedef struct {
    csh handle;
    cs_insn *one;
    Bytes code;
    uint64_t address;
    unsigned number;
} Reader;

static Reader reader_open(Elf *elf, uint64_t address, unsigned number) {
    Reader reader = {.address = address, .number = number};
    reader.code.data = code_map_bytes(elf, address, &reader.code.size);
    cs_open(CS_ARCH_X86, CS_MODE_64, &reader.handle);
    cs_option(reader.handle, CS_OPT_DETAIL, CS_OPT_ON);
    reader.one = cs_malloc(reader.handle);
    return reader;
}

static void reader_close(Reader *reader) {
    cs_free(reader->one, 1);
    cs_close(&reader->handle);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_close)

static bool holds_result(const Reader *reader, const uint16_t *registers, unsigned count) {
    for (const uint16_t *at = registers; at < registers + count; at++)
        if (reader->number == DWARF_RAX
                ? *at == X86_REG_RAX || *at == X86_REG_EAX || *at == X86_REG_AX || *at == X86_REG_AL
                : reader->number == DWARF_XMM0 && (*at == X86_REG_XMM0 || *at == X86_REG_YMM0))
            return true;
    return false;
}

static bool read_next(Reader *reader, bool *reads, bool *writes) {
    cs_regs read, written;
    uint8_t read_count, written_count;
    if (!reader->code.data ||
        !cs_disasm_iter(reader->handle, &reader->code.data, &reader->code.size, &reader->address, reader->one) ||
        cs_regs_access(reader->handle, reader->one, read, &read_count, written, &written_count) != CS_ERR_OK)
        return false;
    *reads = holds_result(reader, read, read_count);
    *writes = holds_result(reader, written, written_count);
    return true;
}

/* Many others name a register whose value does not matter, as `xor eax, eax` and `push rax` do. */
static bool needs_its_inputs(const cs_insn *one) {
    static const char *const starts[] = {"mov",   "vmov",   "add",  "vadd", "mul", "vmul", "imul", "lea", "test", "cmp",
                                         "ucomi", "vucomi", "comi", "cdq",  "inc", "dec",  "sh",   "sar", "cvtt"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(one->mnemonic, starts[i]))
            return true;
    return false;
}

/* Padding follows a call that does not return. */
static bool ends_straight_code(const Reader *reader) {
    static const unsigned groups[] = {CS_GRP_JUMP, CS_GRP_CALL, CS_GRP_RET, CS_GRP_INT};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (cs_insn_group(reader->handle, reader->one, groups[i]))
            return true;
    return reader->one->id == X86_INS_NOP;
}

static bool is_read_at(Elf *elf, uint64_t address, unsigned number) {
    g_auto(Reader) reader = reader_open(elf, address, number);
    bool reads, writes;
    for (int step = 0; step < MOST_STEPS && read_next(&reader, &reads, &writes); step++) {
        if (reads && needs_its_inputs(reader.one))
            return true;
        if (writes || ends_straight_code(&reader))
            break;
    }
    return false;
}

/* Bytes that only look like a jump do no harm: they can only leave a result unknown. */
static bool jumps_to(Bytes code, size_t at, int64_t distance) {
    uint8_t first = code.data[at];
    if (first == SHORT_JUMP || (first & 0xf0) == SHORT_BRANCH)
        return (int8_t)bytes_number(code, at + 1, 1) + 2 == distance;
    bool is_near = first == CALL || first == JUMP || ((first & 0xf0) == BRANCH && at && code.data[at - 1] == TWO_BYTES);
    return is_near && (int32_t)bytes_number(code, at + 1, 4) + (int64_t)NEAR_SIZE == distance;
}

bool result_is_used(Elf *elf, const Symbol *function, unsigned number) {
    GElf_Shdr header;
    bool is_called_directly = false;
    for (Elf_Scn *section = NULL; (section = sections_next(elf, "", section, &header));) {
        Bytes code = header.sh_flags & SHF_EXECINSTR ? section_bytes(section) : (Bytes){0};
        for (size_t at = 0; at < code.size; at++) {
            uint64_t address = header.sh_addr + at;
            if (!jumps_to(code, at, (int64_t)(function->address - address)))
                continue;
            if (code.data[at] == CALL && is_read_at(elf, address + NEAR_SIZE, number))
                return true;
            is_called_directly = true;
        }
    }
    return !is_called_directly && !function->is_clone;
}

bool result_is_written(Elf *elf, const Symbol *function, unsigned number) {
    g_auto(Reader) reader = reader_open(elf, function->address, number);
    bool reads, writes = false;
    while (!writes && reader.address - function->address < function->size && read_next(&reader, &reads, &writes)) {
    }
    return writes;
}
