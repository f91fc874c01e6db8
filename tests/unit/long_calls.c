#include "daemon/attribute/long_calls.h"

#include <criterion/criterion.h>

/* Times are in milliseconds here, and each letter is a function. */
enum { MS = 1000000, OPEN = -1 };

static RunFunction functions[128];
static GArray *timeline, *timed_calls;

static void set_up(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        functions[i].name = (const char *)&functions[i];
    timeline = timeline_new();
    timed_calls = g_array_new(FALSE, FALSE, sizeof(TimedCall));
}

TestSuite(long_calls, .init = set_up);

/* A NULL stack is unknown. */
static void add(const char *stack, WireState state, int64_t start, int64_t end) {
    RunFunction *chain[8];
    guint count = 0;
    for (; stack && stack[count]; count++)
        chain[count] = &functions[(int)stack[count]];
    int64_t ns = state == WIRE_RUNNING ? MS : (end - start) * MS;
    timeline_append(timeline, (Moment){start * MS, end * MS, ns, state, 1, chain_new(chain, count, stack)});
}

static void runs(const char *stack, int first, int last) {
    for (int at = first; at <= last; at++)
        add(stack, WIRE_RUNNING, at, at);
}

static void timed(int function, int64_t start, int64_t end) {
    g_array_append_vals(timed_calls, &(TimedCall){&functions[function], start * MS, end * MS}, 1);
}

static Stretch stretch(int64_t before, int64_t from, int64_t until, int64_t after, uint64_t entries) {
    return (Stretch){&functions['f'], before * MS, from * MS, until * MS, after == OPEN ? INT64_MAX : after * MS,
                     entries};
}

static void assert_found(Stretch of, guint first_new, const char *expected) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(LongCall));
    long_calls_find(&(ThreadHistory){timeline, first_new, timed_calls}, &of, found);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < found->len; i++)
        g_string_append_printf(text, "%s%g-%g", i ? " " : "", (double)g_array_index(found, LongCall, i).start_ns / MS,
                               (double)g_array_index(found, LongCall, i).end_ns / MS);
    cr_assert_str_eq(text->str, expected);
}

Test(long_calls, a_function_on_every_sample_while_its_count_stands_still_has_made_one_call) {
    runs("mf", 1, 100);
    assert_found(stretch(10, 15, 60, 65, 900), 0, "12.5-62.5");
}

Test(long_calls, a_function_that_is_merely_not_called_has_made_none) {
    runs("mf", 1, 12);
    runs("mg", 13, 100);
    assert_found(stretch(10, 15, 100, OPEN, 900), 0, "");
}

Test(long_calls, a_single_entry_begins_at_the_first_sample_however_late_the_count_is_read) {
    runs("m", 1, 19);
    runs("mfg", 20, 44);
    runs("m", 45, 120);
    assert_found(stretch(5, 105, 120, OPEN, 1), 0, "19.5-44.5");
    assert_found(stretch(5, 105, 120, OPEN, 2), 0, "");
}

Test(long_calls, a_wait_is_one_call_even_between_two_readings_and_is_found_once) {
    runs("mf", 1, 20);
    add("mfs", WIRE_SLEEPING, 21, 30);
    add("mfs", WIRE_SLEEPING, 30, 51);
    runs("mf", 52, 200);
    assert_found(stretch(5, 105, 105, 110, 900), 0, "21-51");
    assert_found(stretch(15, 25, 25, 60, 900), 0, "21-51");
    assert_found(stretch(25, 60, 60, 65, 900), 0, "");
}

Test(long_calls, a_call_lasts_as_long_as_its_timed_callee_but_not_as_its_timed_caller) {
    runs("mf", 1, 11);
    runs("mfg", 12, 63);
    runs("mf", 65, 100);
    timed('m', 0, 100);
    timed('g', 11, 64);
    assert_found(stretch(10, 15, 60, 65, 900), 0, "11-64");
}

Test(long_calls, a_call_that_was_timed_is_not_found_again) {
    runs("mf", 1, 100);
    timed('f', 12, 62);
    assert_found(stretch(10, 15, 60, 65, 900), 0, "");
}

Test(long_calls, a_call_that_spans_rounds_is_found_in_the_round_that_sees_its_end) {
    runs("m", 1, 11);
    runs("mf", 12, 50);
    assert_found(stretch(10, 15, 51, OPEN, 1), 0, "");
    runs("mf", 51, 80);
    runs("m", 81, 90);
    assert_found(stretch(10, 15, 91, OPEN, 1), 50, "11.5-80.5");
    runs("m", 91, 99);
    assert_found(stretch(10, 15, 100, OPEN, 1), 90, "");
}

Test(long_calls, a_call_that_is_open_when_its_thread_ends_is_found) {
    runs("m", 1, 11);
    runs("mf", 12, 50);
    runs("", 50, 50);
    assert_found(stretch(10, 15, 70, OPEN, 1), 0, "11.5-50");
}

Test(long_calls, moments_without_a_stack_do_not_end_a_call) {
    runs("m", 1, 11);
    runs("mf", 12, 20);
    add(NULL, WIRE_PREEMPTED, 21, 40);
    runs("mf", 41, 50);
    runs("m", 51, 60);
    assert_found(stretch(10, 15, 70, OPEN, 1), 0, "11.5-50.5");
}

Test(long_calls, a_call_has_begun_by_the_reading_that_counted_it_although_its_first_sample_is_later) {
    runs("m", 1, 11);
    add(NULL, WIRE_PREEMPTED, 12, 40);
    runs("mf", 41, 43);
    runs("m", 44, 60);
    assert_found(stretch(10, 15, 70, OPEN, 1), 0, "13-43.5");
}

Test(long_calls, a_thinned_timeline_keeps_its_time_and_its_long_calls) {
    runs("m", 1, 11);
    runs("mf", 12, 9000);
    timeline_thin(timeline, 4096);
    int64_t ns = 0;
    for (guint i = 0; i < timeline->len; i++)
        ns += timeline_at(timeline, i)->ns;
    cr_assert_eq(ns, INT64_C(9000) * MS);
    cr_assert_eq(timeline->len, 3798);
    runs("m", 9001, 9002);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(LongCall));
    Stretch open = stretch(10, 15, 9003, OPEN, 1);
    long_calls_find(&(ThreadHistory){timeline, 3798, timed_calls}, &open, found);
    cr_assert_eq(found->len, 1);
    cr_assert_eq(g_array_index(found, LongCall, 0).end_ns, INT64_C(9000) * MS + MS / 2);
}
