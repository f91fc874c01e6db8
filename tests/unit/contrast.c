#include "client/profctl/analysis/explain/contrast.h"

#include "client/profctl/analysis/explain/call.h"
#include "tests/support/sandbox.h"

static void free_call(void *call) {
    json_decref(((Call *)call)->tags);
    g_free(call);
}

/* A call for each value, in order of time. */
static GPtrArray *calls_with(const char *values) {
    g_autofree char *text = g_strdelimit(g_strdup_printf("[%s]", values), "'", '"');
    json_auto_t *list = json_loads(text, 0, NULL);
    cr_assert_not_null(list, "%s", text);
    GPtrArray *calls = g_ptr_array_new_with_free_func(free_call);
    for (size_t i = 0; i < json_array_size(list); i++) {
        Call call = {.start_ns = (int64_t)i, .tags = json_pack("{sO}", "tag", json_array_get(list, i))};
        g_ptr_array_add(calls, g_memdup2(&call, sizeof call));
    }
    return calls;
}

static void check(const char *slow_values, const char *typical_values, const char *expected) {
    Program program = {.texts = g_string_chunk_new(256)};
    g_autoptr(GPtrArray) slow = calls_with(slow_values);
    g_autoptr(GPtrArray) typical = calls_with(typical_values);
    Contrast contrast = contrast_find(&program, "tag", slow, typical);
    g_autofree char *text =
        contrast.count ? g_strdup_printf("%u: %s; %s", contrast.count, contrast.slow, contrast.typical) : g_strdup("");
    assert_text(text, expected);
    g_string_chunk_free(program.texts);
}

#define TWICE(values) values "," values
#define FOUR_TIMES(values) TWICE(TWICE(values))
#define IDS "10,70,130,190,250,310,370,430,490,550,610,670,730,790,850,910"
#define KEYS "'a','b','c','d','e','f','g','h','i','j','k','l','m','n','o','p'"

Test(contrast, numbers_far_from_the_typical_ones_set_calls_apart) {
    check("4096", FOUR_TIMES(FOUR_TIMES("16")), "1: 4096; typical calls have 16");
    check("5000,70000,900", FOUR_TIMES("3,17,8,12"), "3: 900 to 70000; typical calls have 3 to 17");
    check("5000,5000,5000,5000,8", FOUR_TIMES("3,17,8,12"), "4: 5000; typical calls have 3 to 17");
    check("0.001,0.002", "0.5,0.6,0.55,0.52", "2: 0.001 to 0.002; typical calls have 0.5 to 0.6");
    check("9007199254740993", "1,1,1", "1: 9007199254740993; typical calls have 1");
}

Test(contrast, numbers_just_beyond_the_typical_ones_need_several_calls) {
    check("95", "31,4,88,52,17,69,40,75", "");
    check("95,91,99,93,97", "31,4,88,52,17,69,40,75", "5: 91 to 99; typical calls have 4 to 88");
    check("5,60,95,30", "31,4,88,52,17,69,40,75", "");
}

Test(contrast, one_call_stands_out_where_typical_calls_keep_to_a_few_texts) {
    check("'KEYS'", FOUR_TIMES(TWICE("'GET','SET'")), "1: \"KEYS\"; typical calls have \"GET\" or \"SET\"");
    check("'KEYS','SORT'", FOUR_TIMES(FOUR_TIMES("'GET'")), "2: \"KEYS\" or \"SORT\"; typical calls have \"GET\"");
    check("'GET','GET'", FOUR_TIMES(TWICE("'GET','SET'")), "");
    check("'SET','SET','SET','SET','SET','SET','SET','GET'", FOUR_TIMES(TWICE("'GET','SET'")), "");
    check("'KEYS'", "'GET','GET','GET'", "");
}

Test(contrast, a_value_that_slow_calls_share_is_told_even_if_typical_calls_vary) {
    check("'big','big','big'", KEYS, "3: \"big\"; none of 16 typical calls has that");
    check("'a','a','a'", KEYS, "3: \"a\"; only 1 of 16 typical calls has that");
}

Test(contrast, ids_and_addresses_are_not_blamed) {
    check("0,1,2,3,4", IDS, "");
    check("995,996,997,998,999", IDS, "");
    check("'x'", KEYS, "");
    check("'x','y','z'", KEYS, "");
    check("'0x7f00aa10','0x7f00aa10','0x7f00aa10'", FOUR_TIMES(FOUR_TIMES("'0x55e0c0'")), "");
    check("'unknown','unknown'", FOUR_TIMES(FOUR_TIMES("5")), "");
    check("'0x0','0x0'", FOUR_TIMES(FOUR_TIMES("'0x55e0c0'")), "2: \"0x0\"; none of 16 typical calls has that");
}
