/* The layouts are those of perf_event_open(2). They come from the kernel, and are taken on trust. */
#include "daemon/sampling/perf/record.h"

#include <asm/perf_regs.h>

/* In the order in which the kernel writes them. */
static const struct {
    unsigned perf, dwarf;
} registers[] = {
    {PERF_REG_X86_AX, 0},           {PERF_REG_X86_BX, 3},           {PERF_REG_X86_CX, 2},
    {PERF_REG_X86_DX, 1},           {PERF_REG_X86_SI, 4},           {PERF_REG_X86_DI, 5},
    {PERF_REG_X86_BP, REGISTER_BP}, {PERF_REG_X86_SP, REGISTER_SP}, {PERF_REG_X86_IP, REGISTER_IP},
    {PERF_REG_X86_R8, 8},           {PERF_REG_X86_R9, 9},           {PERF_REG_X86_R10, 10},
    {PERF_REG_X86_R11, 11},         {PERF_REG_X86_R12, 12},         {PERF_REG_X86_R13, 13},
    {PERF_REG_X86_R14, 14},         {PERF_REG_X86_R15, 15},
};

uint64_t record_register_mask(void) {
    uint64_t mask = 0;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        mask |= UINT64_C(1) << registers[i].perf;
    return mask;
}

/* A sample begins with id, ip, pid and tid, time. Any other record ends with pid and tid, time, id. */
size_t record_time_offset(const struct perf_event_header *header) {
    return header->type == PERF_RECORD_SAMPLE ? sizeof *header + 3 * sizeof(uint64_t)
                                              : header->size - 2 * sizeof(uint64_t);
}

uint64_t record_event_id(const struct perf_event_header *header) {
    const uint64_t *words = (const uint64_t *)header;
    return words[header->type == PERF_RECORD_SAMPLE ? 1 : header->size / sizeof *words - 1];
}

static void parse_snapshot(const uint64_t *word, Record *record) {
    Snapshot *snapshot = &record->sample.snapshot;
    uint64_t abi = *word++;
    for (size_t i = 0; abi != PERF_SAMPLE_REGS_ABI_NONE && i < REGISTER_COUNT; i++)
        snapshot->registers[registers[i].dwarf] = *word++;
    uint64_t room = *word++;
    snapshot->stack = (const unsigned char *)word;
    snapshot->stack_size = room ? word[room / sizeof *word] : 0;
    record->sample.has_snapshot = abi != PERF_SAMPLE_REGS_ABI_NONE;
}

/* The kernel's part comes first. The thread's follows a mark, and begins with the instruction pointer. */
static void parse_chain(const uint64_t *chain, size_t length, Record *record) {
    size_t mark = 0;
    while (mark < length && chain[mark] != (uint64_t)PERF_CONTEXT_USER)
        mark++;
    record->sample.kernel_chain = chain;
    record->sample.kernel_depth = mark;
    if (mark + 2 < length) {
        record->sample.snapshot.chain = chain + mark + 2;
        record->sample.snapshot.chain_length = length - mark - 2;
    }
}

static void parse_sample(const uint64_t *word, uint64_t sample_type, uint64_t fixed_period, Record *record) {
    record->sample.ip = word[1];
    word += 4;
    record->sample.period = sample_type & PERF_SAMPLE_PERIOD ? *word++ : fixed_period;
    if (sample_type & PERF_SAMPLE_CALLCHAIN) {
        parse_chain(word + 1, *word, record);
        word += 1 + *word;
    }
    if (sample_type & PERF_SAMPLE_REGS_USER)
        parse_snapshot(word, record);
}

void record_parse(const struct perf_event_header *header, uint64_t sample_type, uint64_t fixed_period, Record *record) {
    const uint64_t *body = (const uint64_t *)(header + 1);
    const uint64_t *time = (const uint64_t *)((const char *)header + record_time_offset(header));
    *record = (Record){.type = header->type,
                       .misc = header->misc,
                       .pid = (uint32_t)time[-1],
                       .tid = (uint32_t)(time[-1] >> 32),
                       .time_ns = *time};
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        parse_sample(body, sample_type, fixed_period, record);
        break;
    case PERF_RECORD_MMAP2:
        record->mapping = (Mapping){.start = body[1],
                                    .size = body[2],
                                    .file_offset = body[3],
                                    .inode = body[5],
                                    .path = (const char *)&body[8]};
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->pid = (uint32_t)body[0];
        record->parent_pid = (uint32_t)(body[0] >> 32);
        record->tid = (uint32_t)body[1];
        record->parent_tid = (uint32_t)(body[1] >> 32);
        break;
    case PERF_RECORD_COMM:
        record->renaming.tid = (uint32_t)(body[0] >> 32);
        record->renaming.name = (const char *)&body[1];
        break;
    case PERF_RECORD_LOST:
        record->lost = body[1];
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->lost = body[0];
        break;
    default:
        break;
    }
}
