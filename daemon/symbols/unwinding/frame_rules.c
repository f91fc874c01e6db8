#include "daemon/symbols/unwinding/frame_rules.h"

#include "daemon/symbols/go_table.h"
#include "daemon/symbols/sections.h"
#include "daemon/symbols/zstd_sections.h"

enum { MOST_RULES = 1 << 15 };

struct FrameRules {
    Elf *elf;
    int fd;
    GHashTable *found; /* FrameRule by address */
    Dwarf_CFI *frames;
    /* These are opened when .eh_frame first falls short. */
    CodeReader *code;
    bool has_opened_other_tables;
    GoTable *go;
    Dwarf *dwarf;
    GPtrArray *expanded;
};

static void free_rule(void *rule) {
    free(((FrameRule *)rule)->table);
    g_free(rule);
}

FrameRules *frame_rules_new(Elf *elf, int fd) {
    FrameRules *rules = g_new(FrameRules, 1);
    *rules = (FrameRules){.elf = elf,
                          .fd = fd,
                          .found = g_hash_table_new_full(NULL, NULL, NULL, free_rule),
                          .frames = dwarf_getcfi_elf(elf)};
    return rules;
}

void frame_rules_free(FrameRules *rules) {
    if (!rules)
        return;
    g_hash_table_unref(rules->found);
    dwarf_cfi_end(rules->frames);
    code_reader_free(rules->code);
    go_table_free(rules->go);
    dwarf_end(rules->dwarf);
    g_clear_pointer(&rules->expanded, g_ptr_array_unref);
    g_free(rules);
}

void frame_rules_forget(FrameRules *rules) { g_hash_table_remove_all(rules->found); }

CodeReader *frame_rules_code(FrameRules *rules) {
    if (!rules->code)
        rules->code = code_reader_new(rules->elf, rules->fd);
    return rules->code;
}

/* libdw reads all the debug sections at once, and samples are lost meanwhile. So it is asked only if it can help. */
static void open_other_tables(FrameRules *rules) {
    GElf_Shdr header;
    rules->has_opened_other_tables = true;
    rules->go = go_table_open(rules->elf);
    if (rules->go ||
        (!sections_named(rules->elf, ".debug_frame", &header) && !sections_named(rules->elf, ".zdebug_frame", &header)))
        return;
    rules->expanded = zstd_sections_expand(rules->elf);
    rules->dwarf = dwarf_begin_elf(rules->elf, DWARF_C_READ, NULL);
}

/* On x86-64 a Go function with a frame saves the frame pointer just below its return address. */
static FrameRule rule_of_go(GoFrame frame, unsigned word) {
    if (frame.is_outermost || frame.switches_stack)
        return (FrameRule){.kind = frame.is_outermost ? RULE_OUTERMOST : RULE_SWITCHES_STACK};
    return (FrameRule){
        .kind = RULE_GO,
        .return_address = {SLOT_FROM_SP, frame.size},
        .frame_pointer = {frame.size && word == 8 ? SLOT_FROM_SP : SLOT_UNKNOWN, (int64_t)frame.size - 8}};
}

static FrameRule look_in_tables(FrameRules *rules, uint64_t address) {
    Dwarf_Frame *table;
    if (dwarf_cfi_addrframe(rules->frames, address, &table) == 0)
        return (FrameRule){.kind = RULE_TABLE, .table = table};
    if (!rules->has_opened_other_tables)
        open_other_tables(rules);
    GoFrame frame;
    if (go_table_frame(rules->go, address, &frame))
        return rule_of_go(frame, elf_word_size(rules->elf));
    if (dwarf_cfi_addrframe(dwarf_getcfi(rules->dwarf), address, &table) == 0)
        return (FrameRule){.kind = RULE_TABLE, .table = table};
    return (FrameRule){0};
}

static const FrameRule *find(FrameRules *rules, uint64_t address, bool is_in_call, bool skips_tables) {
    void *key = GSIZE_TO_POINTER(address << 2 | (unsigned)skips_tables << 1 | is_in_call);
    FrameRule *known = g_hash_table_lookup(rules->found, key);
    if (known)
        return known;
    if (g_hash_table_size(rules->found) >= MOST_RULES)
        frame_rules_forget(rules);
    FrameRule rule = skips_tables ? (FrameRule){0} : look_in_tables(rules, address);
    if (rule.kind == RULE_NONE)
        rule = code_reader_rule(frame_rules_code(rules), address + is_in_call, is_in_call);
    g_hash_table_insert(rules->found, key, known = g_memdup2(&rule, sizeof rule));
    return known;
}

const FrameRule *frame_rules_find(FrameRules *rules, uint64_t address, bool is_in_call) {
    return find(rules, address, is_in_call, false);
}

bool frame_rules_is_outermost(FrameRules *rules, uint64_t address_in_call) {
    return find(rules, address_in_call, true, true)->kind == RULE_OUTERMOST;
}
