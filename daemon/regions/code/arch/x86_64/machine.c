#include "daemon/regions/code/machine.h"

#include "daemon/symbols/by_address.h"
#include "daemon/symbols/code_map.h"

#include <capstone/capstone.h>
#include <string.h>

enum { MOST_TABLE_ENTRIES = 1 << 16, MOST_PARTS = 16, STUB_BYTES = 16 };

struct Machine {
    Symbols *symbols;
    csh decoder;
    cs_insn *instruction;
    GHashTable *imports; /* the address of a slot of the GOT, or of a stub that jumps through one, to its symbol */
};

/* What the instructions so far say about the next ones. */
typedef struct {
    uint64_t table, bound;
    bool table_is_absolute;
    const char *registers[X86_REG_ENDING]; /* the callbacks that they hold */
} Hints;

Machine *machine_new(Symbols *symbols) {
    Machine *machine = g_new(Machine, 1);
    *machine = (Machine){.symbols = symbols, .imports = code_map_imports(symbols_elf(symbols))};
    cs_open(CS_ARCH_X86, CS_MODE_64, &machine->decoder);
    cs_option(machine->decoder, CS_OPT_DETAIL, CS_OPT_ON);
    machine->instruction = cs_malloc(machine->decoder);
    return machine;
}

void machine_free(Machine *machine) {
    cs_free(machine->instruction, 1);
    cs_close(&machine->decoder);
    g_hash_table_unref(machine->imports);
    g_free(machine);
}

static const char *import_at(const Machine *machine, uint64_t address) {
    return g_hash_table_lookup(machine->imports, GSIZE_TO_POINTER(address));
}

static uint64_t relative_address(const cs_insn *instruction, const cs_x86_op *operand) {
    bool is_relative = operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP;
    return is_relative ? instruction->address + instruction->size + (uint64_t)operand->mem.disp : 0;
}

/* Every linker's stub has `jmp *slot(%rip)` near its start. */
static const char *callee_at(Machine *machine, uint64_t address) {
    const Symbol *symbol = symbol_table_at(symbols_table(machine->symbols), address);
    const char *name = symbol ? symbol->name : import_at(machine, address);
    size_t size = 0;
    const uint8_t *stub = name ? NULL : code_map_bytes(symbols_elf(machine->symbols), address, &size);
    for (size_t at = 0; stub && !name && at + 6 <= MIN(size, STUB_BYTES); at++) {
        int32_t offset;
        memcpy(&offset, stub + at + 2, sizeof offset);
        if (stub[at] == 0xff && stub[at + 1] == 0x25)
            name = import_at(machine, address + at + 6 + (uint64_t)offset);
    }
    name = name ? name : "[unknown]";
    g_hash_table_insert(machine->imports, GSIZE_TO_POINTER(address), (void *)name);
    return name;
}

static StepKind kind_of_call(const char *symbol) {
    static const char *const callbacks[] = {"__sanitizer_cov_trace_pc", "__sanitizer_cov_trace_pc_guard",
                                            "profshim_block", NULL};
    static const char *const hooks[] = {"__cyg_profile_func_enter",
                                        "__cyg_profile_func_exit",
                                        "profshim_enter",
                                        "profshim_exit",
                                        "__fentry__",
                                        "__return__",
                                        "profshim_enter_bare",
                                        "profshim_exit_bare",
                                        NULL};
    if (symbol && g_strv_contains(callbacks, symbol))
        return STEP_CALLBACK;
    return symbol && (g_str_has_prefix(symbol, "__sanitizer_cov_") || g_strv_contains(hooks, symbol))
               ? STEP_PROFILING_CALL
               : STEP_CALL;
}

static GArray *read_table(const Machine *machine, const Hints *hints) {
    size_t size = 0, width = hints->table_is_absolute ? sizeof(uint64_t) : sizeof(int32_t);
    const uint8_t *table =
        hints->table && hints->bound ? code_map_bytes(symbols_elf(machine->symbols), hints->table, &size) : NULL;
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (size_t i = 0; table && i < MIN(MIN(hints->bound, size / width), MOST_TABLE_ENTRIES); i++) {
        uint64_t target = 0;
        memcpy(&target, table + i * width, width);
        target = hints->table_is_absolute ? target : hints->table + (uint64_t)(int32_t)target;
        g_array_append_val(targets, target);
    }
    return targets;
}

static void take_hints(const Machine *machine, const cs_insn *instruction, Hints *hints) {
    const cs_x86 *x86 = &instruction->detail->x86;
    const cs_x86_op *last = &x86->operands[MAX(x86->op_count, 1) - 1];
    if ((instruction->id == X86_INS_CMP || instruction->id == X86_INS_SUB) && last->type == X86_OP_IMM)
        hints->bound = (uint64_t)last->imm + 1;
    if (instruction->id == X86_INS_LEA && relative_address(instruction, last)) {
        hints->table = relative_address(instruction, last);
        hints->table_is_absolute = false;
    } else if (last->type == X86_OP_MEM && last->mem.base == X86_REG_INVALID && last->mem.scale == sizeof(uint64_t)) {
        hints->table = (uint64_t)last->mem.disp;
        hints->table_is_absolute = true;
    }
    if (instruction->id == X86_INS_MOV && x86->operands[0].type == X86_OP_REG)
        hints->registers[x86->operands[0].reg] = last->type == X86_OP_REG
                                                     ? hints->registers[last->reg]
                                                     : import_at(machine, relative_address(instruction, last));
}

static Step describe(Machine *machine, const cs_insn *instruction, Hints *hints) {
    const cs_x86 *x86 = &instruction->detail->x86;
    const cs_x86_op *first = &x86->operands[0];
    Step step = {.address = instruction->address, .size = (uint8_t)instruction->size};
    bool is_direct = x86->op_count && first->type == X86_OP_IMM;
    step.target = is_direct ? (uint64_t)first->imm : 0;
    take_hints(machine, instruction, hints);
    if (instruction->id == X86_INS_CALL) {
        const char *held = first->type == X86_OP_REG ? hints->registers[first->reg] : NULL;
        step.symbol = kind_of_call(held) != STEP_CALL ? held : import_at(machine, relative_address(instruction, first));
        if (is_direct)
            step.symbol = callee_at(machine, step.target);
        step.kind = kind_of_call(step.symbol);
        hints->table = hints->bound = 0;
    } else if (instruction->id == X86_INS_JMP) {
        step.kind = is_direct ? STEP_JUMP : STEP_INDIRECT_JUMP;
        step.targets = is_direct ? NULL : read_table(machine, hints);
    } else if (cs_insn_group(machine->decoder, instruction, CS_GRP_JUMP)) {
        step.kind = STEP_BRANCH;
    } else if (instruction->id == X86_INS_RET) {
        step.kind = STEP_RETURN;
    } else if (instruction->id == X86_INS_UD2 || instruction->id == X86_INS_HLT || instruction->id == X86_INS_INT3) {
        step.kind = STEP_STOP;
    } else {
        step.moves_stack = x86->op_count == 2 && first->type == X86_OP_REG && first->reg == X86_REG_RSP &&
                           x86->operands[1].type != X86_OP_IMM;
    }
    return step;
}

/* Past an instruction that the decoder does not know, it soon finds its way again. */
static void decode_part(Machine *machine, const Symbol *part, GArray *steps) {
    size_t size = 0;
    uint64_t address = part->address;
    const uint8_t *code = code_map_bytes(symbols_elf(machine->symbols), address, &size);
    Hints hints = {0};
    for (size = MIN(size, part->size); code && size;) {
        Step step = {.address = address, .size = 1};
        if (cs_disasm_iter(machine->decoder, &code, &size, &address, machine->instruction))
            step = describe(machine, machine->instruction, &hints);
        else
            code++, size--, address++;
        g_array_append_val(steps, step);
    }
}

static void clear_step(void *step) { g_clear_pointer(&((Step *)step)->targets, g_array_unref); }

static int by_address(const void *one, const void *other) {
    const Step *a = one, *b = other;
    return (a->address > b->address) - (a->address < b->address);
}

GArray *machine_decode(Machine *machine, const Symbol *function) {
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_set_clear_func(steps, clear_step);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    decode_part(machine, function, steps);
    for (guint i = 0; i < steps->len && parts->len < MOST_PARTS; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        bool leaves = (step->kind == STEP_JUMP || step->kind == STEP_BRANCH) &&
                      step->target - function->address >= function->size;
        const Symbol *part = leaves ? symbol_table_around(symbols_table(machine->symbols), step->target) : NULL;
        if (part && part->is_cold && !g_ptr_array_find(parts, part, NULL)) {
            g_ptr_array_add(parts, (void *)part);
            decode_part(machine, part, steps);
        }
    }
    if (parts->len)
        g_array_sort(steps, by_address);
    return steps;
}

const Step *machine_find_step(GArray *steps, uint64_t address) {
    guint above = count_at_or_below(steps, address);
    const Step *step = above ? &g_array_index(steps, Step, above - 1) : NULL;
    return step && step->address == address ? step : NULL;
}
