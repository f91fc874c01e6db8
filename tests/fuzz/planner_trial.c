#include "tests/fuzz/made_module.h"
#include "tests/fuzz/trials.h"

enum { STEPS = 120, CASES = 4, NEAR_STEPS = 8, PAGE_BYTES = 4096 };

typedef enum { NONE, NEAR, FAR, ADDRESS, TABLE } Operand;

/* The operand comes last. */
static const struct {
    const char *bytes;
    Operand operand;
} forms[] = {
    {"\xc3", NONE},                     /* ret */
    {"\xc3", NONE},                     /* ret */
    {"\x90", NONE},                     /* nop */
    {"\x66\x0f\x1f\x44\x01\x01", NONE}, /* nopw */
    {"\xf3\x0f\x1e\xfa", NONE},         /* endbr64 */
    {"\x53", NONE},                     /* push %rbx */
    {"\x31\xc0", NONE},                 /* xor %eax, %eax */
    {"\x48\x01\xd0", NONE},             /* add %rdx, %rax */
    {"\x48\x89\x44\x24\xf8", NONE},     /* mov %rax, -8(%rsp) */
    {"\x62\xf2\xf5\x78\xa8\xe2", NONE}, /* vfmadd213pd, rounding */
    {"\x0f\x05", NONE},                 /* syscall */
    {"\xff\xd0", NONE},                 /* call *%rax */
    {"\xff\xe0", NONE},                 /* jmp *%rax */
    {"\x74", NEAR},                     /* je */
    {"\xeb", NEAR},                     /* jmp */
    {"\xe3", NEAR},                     /* jrcxz */
    {"\x0f\x85", FAR},                  /* jne */
    {"\xe9", FAR},                      /* jmp */
    {"\xe8", FAR},                      /* call */
    {"\x48\x8d\x05", FAR},              /* lea */
    {"\x48\xc7\x44\x24\x08", ADDRESS},  /* movq $label, 8(%rsp) */
    {"\x48\x8d\x15", TABLE},            /* lea, and then jmp *%rax */
};

typedef struct {
    MadeModule module;
    uint32_t count, starts[STEPS + 1], table_bytes;
    uint8_t kinds[STEPS];
    bool is_target[MADE_CODE_BYTES];
} Trial;

static uint32_t operand_size(Operand operand) { return (const uint32_t[]){0, 1, 4, 4, 6}[operand]; }

static uint32_t pick_target(Trial *trial, Input *input, uint32_t step, Operand operand) {
    uint32_t choice = (uint32_t)input_take(input, 1), near = step + choice % (2 * NEAR_STEPS) - NEAR_STEPS;
    uint32_t target = trial->starts[operand != NEAR ? choice % trial->count : near < trial->count ? near : step];
    trial->is_target[target] |= operand != ADDRESS || trial->module.header.e_type == ET_EXEC;
    return MADE_CODE + target;
}

static uint32_t add_table(Trial *trial, Input *input) {
    uint32_t table = MADE_DATA + trial->table_bytes;
    for (int i = 0; i < CASES && trial->table_bytes < MADE_DATA_BYTES; i++, trial->table_bytes += 4)
        memcpy(trial->module.data + trial->table_bytes, &(uint32_t){pick_target(trial, input, 0, FAR) - table}, 4);
    return table;
}

static void write_step(Trial *trial, Input *input, uint32_t step) {
    Operand operand = forms[trial->kinds[step]].operand;
    const char *bytes = forms[trial->kinds[step]].bytes;
    uint8_t *at = mempcpy(trial->module.code + trial->starts[step], bytes, strlen(bytes));
    uint32_t end = MADE_CODE + trial->starts[step + 1];
    uint64_t number = operand == NONE    ? 0
                      : operand == TABLE ? (add_table(trial, input) - (end - 2)) | UINT64_C(0xe0ff) << 32
                                         : pick_target(trial, input, step, operand) - (operand == ADDRESS ? 0 : end);
    memcpy(at, &number, operand_size(operand));
}

static void write_module(Trial *trial, Input *input) {
    static const char *const names[] = {NULL, NULL, NULL, "f", "f.cold", "f.part.0", "f.isra.0", "g"};
    made_module_begin(&trial->module, input_take(input, 1) % 2);
    trial->count = 1 + (uint32_t)input_take(input, 1) % STEPS;
    for (uint32_t i = 0; i < trial->count; i++) {
        uint8_t kind = trial->kinds[i] = (uint8_t)(input_take(input, 1) % G_N_ELEMENTS(forms));
        trial->starts[i + 1] =
            trial->starts[i] + (uint32_t)strlen(forms[kind].bytes) + operand_size(forms[kind].operand);
    }
    for (uint32_t i = 0, first = 0; first < trial->count; i++) {
        uint32_t choice = (uint32_t)input_take(input, 1), end = MIN(first + 1 + choice % 16, trial->count);
        end = i + 1 < MADE_FUNCTIONS ? end : trial->count;
        made_module_add_function(&trial->module, names[choice / 32], trial->starts[first], trial->starts[end]);
        trial->is_target[trial->starts[first]] = true;
        first = end;
    }
    for (uint32_t i = 0; i < trial->count; i++)
        write_step(trial, input, i);
}

static void check_patches(const Trial *trial, const WirePlan *plan) {
    bool is_patched[MADE_CODE_BYTES] = {0};
    for (uint32_t i = 0; i < plan->patches.count; i++) {
        const WirePatch *patch = &WIRE_PLAN_PART(plan, WirePatch, patches)[i];
        uint32_t start = patch->address - MADE_CODE;
        g_assert(start + patch->size <= MADE_CODE_BYTES);
        g_assert(memcmp(patch->original, trial->module.code + start, patch->size) == 0);
        for (uint32_t at = start; at < start + patch->size; at++) {
            g_assert(!is_patched[at]);
            g_assert(!trial->is_target[at] || (at == start && !patch->is_relay));
            is_patched[at] = true;
        }
    }
}

/* The shim trusts all these. */
static void check_bounds(const WirePlan *plan) {
    for (uint32_t i = 0; i < plan->patches.count; i++) {
        const WirePatch *patch = &WIRE_PLAN_PART(plan, WirePatch, patches)[i];
        g_assert(patch->address % PAGE_BYTES + patch->size <= PAGE_BYTES);
        g_assert(!patch->stub || patch->stub - plan->code.offset < plan->code.count);
    }
    for (uint32_t i = 0; i < plan->relocations.count; i++) {
        const WireRelocation *one = &WIRE_PLAN_PART(plan, WireRelocation, relocations)[i];
        g_assert(one->offset + wire_relocation_size(one->kind) <= plan->size);
    }
    const WirePlace *places = WIRE_PLAN_PART(plan, WirePlace, places);
    for (uint32_t i = 1; i < plan->places.count; i++)
        g_assert(places[i - 1].offset <= places[i].offset);
    const WirePlanFunction *functions = WIRE_PLAN_PART(plan, WirePlanFunction, functions);
    for (uint32_t i = 1; i < plan->functions.count; i++)
        g_assert(functions[i - 1].address < functions[i].address);
    for (uint32_t i = 0; i < plan->tail_callees.count; i++)
        g_assert(WIRE_PLAN_PART(plan, uint32_t, tail_callees)[i] < plan->functions.count);
}

void planner_trial(const uint8_t *bytes, size_t size) {
    Input input = {bytes, size};
    g_autofree Trial *trial = g_new0(Trial, 1);
    uint64_t choice = input_take(&input, 1), edits = choice % 2 ? choice / 8 : 0;
    write_module(trial, &input);
    for (uint64_t i = 0; i < edits; i++) {
        uint64_t at = input_take(&input, 2) % (offsetof(MadeModule, code) + trial->starts[trial->count]);
        ((uint8_t *)&trial->module)[at] = (uint8_t)input_take(&input, 1);
    }
    g_autoptr(GBytes) plan = made_module_plan(&trial->module);
    g_assert(plan || edits);
    if (plan)
        check_bounds(g_bytes_get_data(plan, NULL));
    if (!edits)
        check_patches(trial, g_bytes_get_data(plan, NULL));
}
