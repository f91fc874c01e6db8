/* Machine code that is written down, and what the planner makes of it. */
#include "daemon/patching/decoder.h"
#include "daemon/patching/obstacles.h"
#include "tests/fuzz/made_module.h"
#include "tests/support/sandbox.h"

static MadeModule module;
static uint32_t written, function_start;
static const WirePlan *plan;

static Bytes from_hex(const char *hex) {
    static uint8_t bytes[64];
    size_t size = 0;
    for (; *hex; hex += *hex == ' ' ? 1 : 2)
        if (*hex != ' ')
            bytes[size++] = (uint8_t)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
    return (Bytes){bytes, size};
}

/* Returns its offset. */
static uint32_t put(const char *hex) {
    Bytes bytes = from_hex(hex);
    memcpy(module.code + written, bytes.data, bytes.size);
    return (written += bytes.size) - bytes.size;
}

static void put_number(const char *hex, uint32_t number) {
    put(hex);
    memcpy(module.code + written, &number, sizeof number);
    written += sizeof number;
}

static void put_distance(const char *hex, uint32_t address) {
    put(hex);
    put_number("", address - (MADE_CODE + written + 4));
}

static void end_function(const char *name) {
    made_module_add_function(&module, name, function_start, written);
    function_start = written;
}

static const WirePlanFunction *planned(uint32_t index) {
    plan = plan ?: g_bytes_get_data(made_module_plan(&module), NULL);
    cr_assert_lt(index, plan->functions.count);
    return &WIRE_PLAN_PART(plan, WirePlanFunction, functions)[index];
}

static bool is_overwritten(uint32_t offset) {
    planned(0);
    for (uint32_t i = 0; i < plan->patches.count; i++) {
        const WirePatch *patch = &WIRE_PLAN_PART(plan, WirePatch, patches)[i];
        if (MADE_CODE + offset - patch->address < patch->size &&
            (MADE_CODE + offset != patch->address || patch->is_relay))
            return true;
    }
    return false;
}

#define FIVE_BYTES "b801000000 " /* mov $1, %eax */

Test(planner, vector_instructions_have_their_true_size) {
    static const char *const codes[] = {"62f2f578a8e2",       "c4e1fb92cb",         "c5fb93c0",
                                        "c4627d5a1d06e5ffff", "62f37d483f4c240100", "c5f877",
                                        "c5f970c11b",         "c4e37d18c101",       "62f17c481044c801"};
    g_autoptr(Decoder) decoder = decoder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        g_autofree char *followed = g_strconcat(codes[i], "c3c3c3c3", NULL);
        Instruction one;
        cr_assert(decoder_read(decoder, from_hex(followed), 0, &one), "%s", codes[i]);
        assert_number(one.size, (int64_t)strlen(codes[i]) / 2);
    }
}

Test(planner, a_trap_with_operands_is_not_read_as_two_instructions) {
    g_autoptr(Decoder) decoder = decoder_new();
    cr_assert_not(decoder_read(decoder, from_hex("670fb94016"), 0, &(Instruction){0}));
}

Test(planner, a_label_whose_address_is_stored_is_a_target) {
    made_module_begin(&module, true);
    put_number("48c7442408", MADE_CODE + 15); /* movq $label, 8(%rsp) */
    put("ffe7 31c0 31d2");                    /* jmp *%rdi; xor; xor */
    uint32_t label = put("ffc0 c3");
    end_function("f");
    assert_number(label, 15);
    cr_assert_not(is_overwritten(label));
    assert_number(planned(0)->obstacle, OBSTACLE_UNCLEAR_JUMP);
}

Test(planner, a_table_is_read_past_an_address_that_other_code_names) {
    made_module_begin(&module, false);
    put_distance("488d15", MADE_DATA);
    put("486304ba 4801d0 ffe0"); /* movslq (%rdx,%rdi,4), %rax; add %rdx, %rax; jmp *%rax */
    uint32_t first = put(FIVE_BYTES "31c0 31d2"), last = put("ffc0 c3");
    end_function("f");
    put_distance("488d05", MADE_DATA + 4); /* the array after the table, for indexes from 1 */
    put("c3");
    end_function("g");
    memcpy(module.data, (uint32_t[]){MADE_CODE + first - MADE_DATA, MADE_CODE + last - MADE_DATA}, 8);
    cr_assert_not(is_overwritten(last));
}

Test(planner, a_cold_case_without_a_name_is_part_of_its_function) {
    made_module_begin(&module, true);
    uint32_t cold = put("8b4424f8 ffc0 c3");
    end_function(NULL);
    put("897c24f8");
    put_number("ff24fd", MADE_DATA); /* jmp *table(,%rdi,8) */
    uint32_t hot = put(FIVE_BYTES "c3");
    end_function("f");
    memcpy(module.data, (uint64_t[]){MADE_CODE + hot, MADE_CODE + cold}, 16);
    assert_number(planned(0)->pieces.count, 2);
    assert_number(planned(0)->outcome, WIRE_PLAN_TIMED);
    assert_number(plan->functions.count, 1);
}

Test(planner, data_within_a_function_stays_as_it_is) {
    made_module_begin(&module, false);
    put_distance("488d05", MADE_CODE + 8);
    put("c3");
    uint32_t data = put(FIVE_BYTES "c3");
    end_function("f");
    cr_assert_not(is_overwritten(data + 1));
    assert_number(planned(0)->outcome, WIRE_PLAN_COUNTED);
}

Test(planner, code_that_nothing_is_known_to_reach_makes_a_jump_through_a_pointer_unclear) {
    made_module_begin(&module, false);
    put(FIVE_BYTES "ffe7 31c0 31d2 ffc0 c3");
    end_function("f");
    assert_number(planned(0)->obstacle, OBSTACLE_UNCLEAR_JUMP);
    assert_number(plan->patches.count, 1);
}

Test(planner, a_jump_to_code_that_nothing_describes_is_no_exit) {
    made_module_begin(&module, false);
    put("897c24f8 85ff");
    put_distance("0f84", MADE_CODE + 100);
    put(FIVE_BYTES "c3");
    end_function("f");
    assert_number(planned(0)->obstacle, OBSTACLE_SHARED_CODE);
}

Test(planner, no_probe_overwrites_the_pointer_that_a_tail_call_goes_through) {
    made_module_begin(&module, false);
    put("48897c24f8 " FIVE_BYTES "ff6424f8"); /* mov %rdi, -8(%rsp); jmp *-8(%rsp) */
    end_function("f");
    assert_number(planned(0)->outcome, WIRE_PLAN_COUNTED);
}

Test(planner, a_tail_call_after_a_sum_is_not_taken_for_a_switch) {
    made_module_begin(&module, false);
    put_distance("488d15", MADE_DATA);
    put("486304ba 4801d0 ffe0");
    uint32_t only = put("4801f7 ffe1"); /* add %rsi, %rdi; jmp *%rcx */
    end_function("f");
    memcpy(module.data, &(uint32_t){MADE_CODE + only - MADE_DATA}, 4);
    assert_number(planned(0)->obstacle, OBSTACLE_UNCLEAR_JUMP);
}

Test(planner, a_file_whose_last_name_has_no_end_is_refused) {
    made_module_begin(&module, false);
    put(FIVE_BYTES "c3");
    end_function("f");
    module.sections[module.header.e_shstrndx].sh_size--;
    cr_assert_null(made_module_plan(&module));
}
