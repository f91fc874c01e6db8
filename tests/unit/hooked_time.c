/* Replays what hooks measured beside written-down samples. Functions with hooks are written in capitals. */
#include "daemon/attribute/hooked_time.h"
#include "schema/model/stacks.h"
#include "schema/model/threads.h"
#include "tests/support/replay.h"

enum { PID = 100 };

static Run *run;
static Frames *frames;
static HookedStacks *stacks;
static HookedTime *hooked;

static void set_up(void) {
    run = run_new(&(WireUuid){0}, 1);
    frames = frames_of_run(run, NULL);
    stacks = hooked_stacks_new(run, frames);
    hooked = hooked_time_new(run, stacks);
}

static void tear_down(void) {
    hooked_time_free(hooked);
    hooked_stacks_free(stacks);
    run_free(run);
}

TestSuite(hooked_time, .init = set_up, .fini = tear_down);

static RunFunction *function_of(const char *name) {
    return run_function(run, run_module(run, "app", "app"), g_str_hash(name), name, (SourceLine){0});
}

static void measured(const char *text, int64_t self_ms, StateTimes noted) {
    MeasuredStack each = {.pid = PID, .thread = threads_choose(run, PID, PID)};
    g_auto(GStrv) names = g_strsplit(text, ";", 0);
    for (char **name = names; *name; name++) {
        each.stack = run_stack(run, each.stack, function_of(*name));
        each.stack->has_hooks = true;
        if (!name[1]) {
            each.self_ns = self_ms * MS;
            each.blocked_ns = noted.blocked_ns;
            each.preempted_ns = noted.preempted_ns;
        }
        run_add_to_stack(run, each.thread, each.stack, (Totals){.total_ns = self_ms * MS, .self_ns = each.self_ns});
        hooked_time_add_measured(hooked, &each);
    }
}

/* A stack in brackets stands for one that is not known. */
static void sampled(const char *text, StateTimes times) {
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Frame));
    g_auto(GStrv) names = g_strsplit(text, ";", 0);
    for (char **name = names; *name; name++)
        g_array_append_vals(list, &(Frame){function_of(*name), .may_have_hooks = g_ascii_isupper(**name)}, 1);
    g_autoptr(GArray) places = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Place)), *text != '[');
    g_autoptr(RawStack) stack = raw_stack_new(places, true);
    hooked_time_add_sampled(hooked, threads_choose(run, PID, PID),
                            &(BatchEntry){.thread = {.pid = PID, .tid = PID}, .stack = stack, .times = times},
                            (FrameList){(const Frame *)list->data, list->len, true});
}

Test(hooked_time, samples_divide_a_measured_self_time_and_leave_its_size_alone) {
    measured("MAIN;WORK", 80, in_ms(0, 0, 0));
    measured("MAIN;IDLE", 20, in_ms(0, 0, 0));
    sampled("MAIN;WORK", in_ms(25, 0, 0));
    sampled("MAIN;WORK;malloc", in_ms(75, 0, 0));
    hooked_time_finish_round(hooked);
    assert_stacks(run, "MAIN;IDLE 20 0 0\nMAIN;WORK 20 0 0\nMAIN;WORK;malloc 60 0 0");
}

Test(hooked_time, a_sleep_does_not_swallow_the_running_time_beside_it_that_had_no_sample) {
    measured("MAIN;STEP", 10, in_ms(0, 0, 0));
    sampled("MAIN;STEP;usleep", in_ms(0, 8, 0));
    sampled("[not sampled]", in_ms(2, 0, 0));
    hooked_time_finish_round(hooked);
    assert_stacks(run, "MAIN;STEP 2 0 0\nMAIN;STEP;usleep 0 8 0");
}

Test(hooked_time, a_wait_without_a_stack_goes_where_the_shim_noted_one_and_else_where_samples_are_lacking) {
    measured("MAIN;NAPS", 30, in_ms(0, 20, 0));
    measured("MAIN;WAITS", 100, in_ms(0, 0, 0));
    measured("MAIN;BRIEF", 2, in_ms(0, 0, 0));
    sampled("MAIN;NAPS", in_ms(12, 0, 0));
    sampled("[waiting, stack unknown]", in_ms(0, 120, 0));
    hooked_time_finish_round(hooked);
    assert_stacks(run, "MAIN;BRIEF 2 0 0\nMAIN;NAPS 10 20 0\nMAIN;WAITS 0 100 0");
}

Test(hooked_time, on_crowded_cores_running_time_is_still_the_kernels) {
    measured("MAIN;HEAVY", 300, in_ms(0, 0, 0));
    measured("MAIN;TINY", 100, in_ms(0, 0, 0));
    sampled("MAIN;HEAVY", in_ms(100, 0, 300));
    hooked_time_finish_round(hooked);
    assert_stacks(run, "MAIN;HEAVY 75 0 225\nMAIN;TINY 25 0 75");
}

Test(hooked_time, time_outside_functions_with_hooks_is_kept_once) {
    measured("MAIN", 10, in_ms(0, 0, 0));
    sampled("loader", in_ms(3, 0, 0));
    sampled("[not sampled]", in_ms(15, 0, 0));
    hooked_time_finish_round(hooked);
    assert_stacks(run, "MAIN 10 0 0\n[not sampled] 5 0 0\nloader 3 0 0");
}

/* As in an event loop that was running before its handlers got probes. */
Test(hooked_time, short_waits_that_the_hooks_did_not_note_lie_outside_their_calls) {
    measured("SERVE", 50, in_ms(0, 10, 0));
    sampled("[not sampled]", in_ms(40, 0, 0));
    sampled("[waiting]", in_ms(0, 60, 0));
    hooked_time_finish_round(hooked);
    assert_stacks(run, "SERVE 40 10 0\n[waiting] 0 50 0");
}

Test(hooked_time, what_hooks_measure_a_round_before_the_kernel_tells_is_not_counted_again) {
    measured("MAIN", 10, in_ms(0, 0, 0));
    hooked_time_finish_round(hooked);
    sampled("[not sampled]", in_ms(10, 0, 0));
    hooked_time_finish_round(hooked);
    assert_stacks(run, "MAIN 10 0 0");
}

Test(hooked_time, counted_functions_divide_the_self_time_of_the_timed_call_around_them) {
    function_of("HOT")->is_counted = function_of("TINY")->is_counted = true;
    measured("MAIN", 80, in_ms(0, 0, 0));
    measured("MAIN;HOT;RARE", 10, in_ms(0, 0, 0));
    sampled("MAIN", in_ms(10, 0, 0));
    sampled("MAIN;HOT", in_ms(20, 0, 0));
    sampled("MAIN;HOT;qsort;TINY", in_ms(30, 0, 0));
    sampled("MAIN;HOT;malloc", in_ms(20, 0, 0));
    sampled("MAIN;HOT;RARE", in_ms(10, 0, 0));
    hooked_time_finish_round(hooked);
    assert_stacks(run, "MAIN 10 0 0\nMAIN;HOT 20 0 0\nMAIN;HOT;RARE 10 0 0\nMAIN;HOT;TINY 30 0 0\n"
                       "MAIN;HOT;malloc 20 0 0");
}

Test(hooked_time, the_cost_of_counting_is_in_totals_and_in_no_self_time) {
    function_of("HOT")->is_counted = true;
    measured("MAIN", 40, in_ms(0, 0, 0));
    sampled("MAIN;HOT", in_ms(30, 0, 0));
    sampled("MAIN;HOT;" LINKAGE_TABLE_NAME, in_ms(10, 0, 0));
    hooked_time_finish_round(hooked);
    assert_stacks(run, "MAIN;HOT 30 0 0");
    cr_assert_eq(function_of("HOT")->row.unstored.total_ns, 40L * MS);
    cr_assert_eq(run->unstored.overhead_ns, 10L * MS);
}
