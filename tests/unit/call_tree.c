#include "schema/model/call_tree.h"

#include <criterion/criterion.h>

static RunStack root = {.row.id = 1}, callee = {.row.id = 2, .parent = &root},
                library = {.row.id = 3, .parent = &callee}, counted = {.row.id = 4, .parent = &root};
static RunWait sleep_in_root = {.id = 9, .stack = &root, .state = WIRE_SLEEPING};
static KeptCall call = {.stack = &root, .duration_ns = 1000};

static void sample(RunStack *stack, WireState state, int64_t count, int64_t ns) {
    if (!call.samples)
        call.samples = g_array_new(FALSE, FALSE, sizeof(CallSample));
    g_array_append_vals(call.samples, &(CallSample){stack, state, count, ns, 0}, 1);
}

/* Each part is [parent, stack, calls, total, self, estimated]. */
static void assert_tree(bool has_all_parts, const char *expected_parts, const char *expected_waits) {
    g_autofree char *parts = NULL;
    g_autofree char *waits = NULL;
    cr_assert_eq(call_tree_describe(&call, &parts, &waits), has_all_parts);
    cr_assert_str_eq(parts, expected_parts);
    cr_assert_str_eq(waits ? waits : "", expected_waits);
}

Test(call_tree, samples_divide_only_the_self_time_of_timed_calls) {
    calls_add_part(&call, (CallPart){.stack = &callee, .caller = &root, .count = 2, .ns = 600});
    sample(&library, WIRE_RUNNING, 6, 600);
    sample(&callee, WIRE_RUNNING, 2, 200);
    sample(&counted, WIRE_RUNNING, 3, 300);
    assert_tree(true, "[[null,1,1,1000,0,0],[0,2,2,600,150,0],[1,3,null,450,450,1],[0,4,null,400,400,1]]", "");
}

Test(call_tree, too_few_samples_divide_nothing) {
    sample(&counted, WIRE_RUNNING, 2, 900);
    assert_tree(true, "[[null,1,1,1000,1000,0]]", "");
}

Test(call_tree, a_callee_that_was_timed_only_in_part_has_no_count_and_the_time_of_its_samples) {
    calls_add_part(&call, (CallPart){.stack = &counted, .caller = &root, .count = 1130, .ns = 5, .is_partial = true});
    sample(&counted, WIRE_RUNNING, 9, 900);
    sample(&root, WIRE_RUNNING, 1, 100);
    assert_tree(true, "[[null,1,1,1000,100,0],[0,4,null,900,900,1]]", "");
}

Test(call_tree, a_sleep_keeps_its_length_and_goes_to_where_the_thread_was_switched_out) {
    calls_add_part(&call, (CallPart){.stack = &root, .wait = &sleep_in_root, .count = 1, .ns = 700});
    sample(&counted, WIRE_SLEEPING, 1, 720);
    assert_tree(true, "[[null,1,1,1000,300,0],[0,4,null,700,700,1]]", "[[1,9,1,700,0,4]]");
}

Test(call_tree, parts_that_do_not_fit_into_their_call_are_left_out) {
    calls_add_part(&call, (CallPart){.stack = &library, .caller = &callee, .count = 1, .ns = 800});
    calls_add_part(&call, (CallPart){.stack = &counted, .caller = &root, .count = 1, .ns = 800});
    assert_tree(false, "[[null,1,1,1000,1000,0]]", "");
}
