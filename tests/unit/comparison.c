#include "client/profctl/analysis/diff/compare.h"
#include "client/profctl/analysis/diff/measure.h"
#include "client/profctl/analysis/diff/noise.h"
#include "tests/support/sandbox.h"

#define MS 1e6
#define TIMED(name, ms, count) IN_FILE(name, "app.c", ms, count)
#define IN_FILE(name, file, ms, count)                                                     \
    {                                                                                      \
        name, "app", file, { .value = (ms)*MS, .calls = (count), .methods = METHOD_TIMED } \
    }
#define SAMPLED(name, ms, period_ms)                                                                              \
    {                                                                                                             \
        name, "app", "app.c", { (ms) * MS, NAN, .variance = (ms)*MS * (period_ms)*MS, .methods = METHOD_SAMPLED } \
    }
#define RUN(side, ...) add_run(side, (const ProfileFunction[]){__VA_ARGS__, {0}})

enum { A, B };
static GPtrArray *sides[2];

static void begin(void) {
    for (int side = A; side <= B; side++)
        sides[side] = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
}

static void end(void) {
    for (int side = A; side <= B; side++)
        g_ptr_array_unref(sides[side]);
}

TestSuite(comparison, .init = begin, .fini = end);

static Profile *add_run(int side, const ProfileFunction *functions) {
    Profile *profile = profile_new();
    for (; functions->name; functions++) {
        ProfileFunction function = {g_intern_string(functions->name), g_intern_string(functions->module),
                                    g_intern_string(functions->file), functions->reading};
        g_array_append_val(profile->functions, function);
        profile->whole.value += function.reading.value;
        profile->whole.blocked += function.reading.blocked;
        profile->whole.calls += function.reading.calls;
        profile->whole.methods = METHOD_TIMED;
    }
    g_ptr_array_add(sides[side], profile);
    return profile;
}

/* A line for each row, with ! where it fails a gate of 10%. */
static const char *verdicts(Metric metric) {
    g_autoptr(GArray) changes = compare(sides[A], sides[B], &(Criteria){.metric = metric, .threshold = 0.1});
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        g_string_append_printf(text, "%s%s%s%s: %s%s", i ? "\n" : "", change->is_whole_run ? "all" : change->name,
                               change->has_namesake ? "@" : "", change->has_namesake ? change->file : "",
                               change->verdict, change->fails ? "!" : "");
    }
    return g_intern_string(text->str);
}

Test(comparison, the_bar_rises_with_the_number_of_comparisons) {
    cr_assert_float_eq(noise_quantile(1), 2.3263, 1e-3);
    cr_assert_float_eq(noise_quantile(100), 3.7190, 1e-3);
}

Test(comparison, one_disturbed_run_is_left_out_of_every_row_but_no_exact_count_is) {
    RUN(A, TIMED("f", 100, 1), TIMED("g", 900, 1));
    RUN(B, TIMED("f", 99, 1), TIMED("g", 890, 1));
    const Profile *disturbed = RUN(B, TIMED("f", 200, 1), TIMED("g", 930, 1));
    RUN(B, TIMED("f", 101, 1), TIMED("g", 910, 1));
    assert_text(verdicts(METRIC_SELF), "all: same\nf: same\ng: same");
    cr_assert(disturbed->is_left_out);
    verdicts(METRIC_CALLS);
    cr_assert_not(disturbed->is_left_out);
}

Test(comparison, more_calls_are_told_from_slower_calls) {
    RUN(A, TIMED("more", 100, 10), TIMED("slower", 100, 10), TIMED("both", 100, 10), TIMED("fewer", 100, 10),
        TIMED("split", 100, 10), TIMED("batched", 100, 10), TIMED("steady", 100, 10));
    RUN(B, TIMED("more", 203, 20), TIMED("slower", 190, 10), TIMED("both", 400, 20), TIMED("fewer", 50, 5),
        TIMED("split", 101, 20), TIMED("batched", 160, 2), TIMED("steady", 104, 10));
    assert_text(verdicts(METRIC_SELF), "all: slower!\nboth: more and slower calls!\nmore: more calls!\n"
                                       "slower: slower calls!\nbatched: fewer but slower calls!\nfewer: fewer calls\n"
                                       "steady: within noise\nsplit: more calls, time within noise");
}

Test(comparison, a_rise_that_all_functions_share_may_be_the_machine) {
    RUN(A, TIMED("f", 100, 1), TIMED("g", 200, 1));
    RUN(B, TIMED("f", 117, 1), TIMED("g", 234, 1));
    assert_text(verdicts(METRIC_SELF), "all: within noise\ng: within noise\nf: within noise");
}

Test(comparison, the_same_rise_in_one_function_is_a_regression) {
    RUN(A, TIMED("f", 100, 1), TIMED("g", 200, 1));
    RUN(B, TIMED("f", 117, 1), TIMED("g", 200, 1));
    assert_text(verdicts(METRIC_SELF), "all: within noise\nf: slower calls!\ng: same");
}

Test(comparison, sleep_says_nothing_of_the_machine_and_hides_no_regression) {
    RUN(A, TIMED("f", 100, 1), {"sleep", .reading = {500 * MS, 1, .blocked = 500 * MS, .methods = METHOD_TIMED}});
    Profile *after =
        RUN(B, TIMED("f", 117, 1), {"sleep", .reading = {500 * MS, 1, .blocked = 500 * MS, .methods = METHOD_TIMED}});
    assert_text(verdicts(METRIC_SELF), "all: within noise\nf: within noise\nsleep: same");
    g_array_index(after->functions, ProfileFunction, 0).reading.value += 13 * MS;
    after->whole.value += 13 * MS;
    assert_text(verdicts(METRIC_SELF), "all: within noise\nf: slower calls!\nsleep: same");
}

Test(comparison, longer_sleep_is_a_regression_unless_the_machine_was_busier) {
    RUN(A, TIMED("f", 100, 1), {"sleep", .reading = {100 * MS, 1, .blocked = 100 * MS, .methods = METHOD_TIMED}});
    Profile *after =
        RUN(B, TIMED("f", 100, 1), {"sleep", .reading = {800 * MS, 1, .blocked = 800 * MS, .methods = METHOD_TIMED}});
    assert_text(verdicts(METRIC_SELF), "all: slower!\nsleep: slower calls!\nf: same");
    after->whole.preempted_share = g_array_index(after->functions, ProfileFunction, 1).reading.preempted_share = 0.3;
    assert_text(verdicts(METRIC_SELF), "all: within noise\nsleep: within noise\nf: same");
}

Test(comparison, on_a_busier_machine_the_kernel_fails_the_gate_only_with_the_whole_run) {
    RUN(A, TIMED("f", 500, 1), {"k", "[kernel]", .reading = {60 * MS, 1, .methods = METHOD_TIMED}});
    Profile *after = RUN(B, TIMED("f", 500, 1), {"k", "[kernel]", .reading = {100 * MS, 1, .methods = METHOD_TIMED}});
    Reading *kernel = &g_array_index(after->functions, ProfileFunction, 1).reading;
    assert_text(verdicts(METRIC_SELF), "all: within noise\nk: slower calls!\nf: same");
    after->whole.preempted_share = kernel->preempted_share = 0.3;
    assert_text(verdicts(METRIC_SELF), "all: within noise\nk: slower calls\nf: same");
    kernel->value += 300 * MS;
    after->whole.value += 300 * MS;
    assert_text(verdicts(METRIC_SELF), "all: slower!\nk: slower calls!\nf: same");
}

Test(comparison, steady_runs_show_a_rise_that_single_ones_cannot) {
    for (int i = 0; i < 4; i++) {
        RUN(A, TIMED("f", i == 2 ? 300 : 100 + i, 1));
        RUN(B, TIMED("f", 115 + i, 1));
    }
    assert_text(verdicts(METRIC_SELF), "all: slower!\nf: slower calls!");
}

Test(comparison, scattered_runs_hide_a_rise_that_single_ones_would_show) {
    for (int i = 0; i < 3; i++) {
        RUN(A, TIMED("f", 70 + 30 * i, 1));
        RUN(B, TIMED("f", 100 + 30 * i, 1));
    }
    assert_text(verdicts(METRIC_SELF), "all: within noise\nf: within noise");
}

Test(comparison, few_samples_prove_less_than_many) {
    RUN(A, SAMPLED("fine", 100, 0.1), SAMPLED("coarse", 100, 10), SAMPLED("rest", 2000, 1));
    RUN(B, SAMPLED("fine", 150, 0.1), SAMPLED("coarse", 150, 10), SAMPLED("rest", 2000, 1));
    assert_text(verdicts(METRIC_SELF), "all: within noise\nfine: slower!\ncoarse: within noise\nrest: same");
}

Test(comparison, a_negligible_or_renamed_function_fails_no_gate) {
    RUN(A, TIMED("big", 1000, 1), TIMED("small", 1, 1), TIMED("old_name", 300, 1));
    RUN(B, TIMED("big", 1000, 1), TIMED("small", 9, 1), TIMED("new_name", 300, 1));
    assert_text(verdicts(METRIC_SELF),
                "all: within noise\nnew_name: new\nold_name: gone\nsmall: slower calls\nbig: same");
}

Test(comparison, a_function_that_a_filter_hid_is_unknown_and_not_gone) {
    RUN(A, TIMED("f", 100, 1), TIMED("hidden", 5, 1));
    RUN(B, TIMED("f", 105, 1))->filters = g_intern_string("skip hidden");
    assert_text(verdicts(METRIC_SELF), "all: fewer calls, time within noise\nf: within noise\nhidden: unknown");
}

Test(comparison, counts_fail_just_above_the_threshold) {
    RUN(A, TIMED("at", 100 / MS, 100), TIMED("above", 100 / MS, 100), TIMED("rest", 1, MS));
    RUN(B, TIMED("at", 110 / MS, 110), TIMED("above", 111 / MS, 111), TIMED("rest", 1, MS));
    assert_text(verdicts(METRIC_CALLS), "all: more calls\nabove: more calls!\nat: more calls\nrest: same");
}

Test(comparison, namesakes_go_by_the_ends_of_their_paths) {
    RUN(A, IN_FILE("f", "/old/x/util.c", 100, 1), IN_FILE("f", "/old/y/util.c", 200, 1),
        IN_FILE("f", "/old/v1.c", 50, 1), TIMED("g.isra.0", 10, 1));
    RUN(B, IN_FILE("f", "/new/v2.c", 50, 1), IN_FILE("f", "/new/y/util.c", 200, 1),
        IN_FILE("f", "/new/x/util.c", 100, 1), TIMED("g.constprop.1", 10, 1));
    assert_text(verdicts(METRIC_SELF),
                "all: same\nf@/new/v2.c: same\nf@/new/x/util.c: same\nf@/new/y/util.c: same\ng: same");
}

Test(comparison, a_namesake_in_another_file_of_both_builds_is_another_function) {
    RUN(A, IN_FILE("f", "x.c", 10, 1), IN_FILE("x", "x.c", 10, 1), IN_FILE("y", "y.c", 10, 1));
    RUN(B, IN_FILE("f", "y.c", 10, 1), IN_FILE("x", "x.c", 10, 1), IN_FILE("y", "y.c", 10, 1));
    assert_text(verdicts(METRIC_SELF), "all: same\nf@x.c: gone\nf@y.c: new\nx: same\ny: same");
}

/* main calls work, which runs for 100 ms and waits as long for a core, and sleeps for 50 ms in libc. */
static const char *measured_ms(Metric metric, bool hooks_only) {
    const int64_t ms = 1000000;
    const TreeFunction functions[] = {
        {1, "main", .calls = 1, .total = {.wall = 252 * ms}},
        {2, "work", .calls = 4, .total = {.wall = 252 * ms},
         .self = {.wall = 200 * ms, .wait = 100 * ms, .preempted = 100 * ms}},
        {3, "sleep", .calls = TREE_UNKNOWN, .total = {.wall = 50 * ms}, .self = {.wall = 50 * ms, .wait = 50 * ms}}};
    g_autoptr(StackTree) tree = stack_tree_new();
    TreeStack *stack = stack_tree_root(tree);
    for (const TreeFunction *row = functions; row < functions + 3; row++)
        stack = stack_tree_add_stack(tree, stack,
                                     (TreeStack){row->id, stack_tree_add_function(tree, *row), .calls = row->calls,
                                                 .total = row->total, .self = row->self});
    g_autoptr(Profile) profile = measure(tree, (Recording){.sample_ns = MS, .overhead_ns = 2 * MS}, metric, hooks_only);
    g_autofree double *by_stack = measure_stacks(tree, metric, hooks_only);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < profile->functions->len; i++)
        g_string_append_printf(text, "%g ", g_array_index(profile->functions, ProfileFunction, i).reading.value / MS);
    g_string_append_printf(text, "of %g; %g %g %g", profile->whole.value / MS, by_stack[1] / MS, by_stack[2] / MS,
                           by_stack[3] / MS);
    return g_intern_string(text->str);
}

Test(comparison, hooks_and_preemption_are_taken_out_and_sleep_is_kept) {
    assert_text(measured_ms(METRIC_SELF, false), "0 100 50 of 150; 0 100 50");
    assert_text(measured_ms(METRIC_TOTAL, false), "150 150 50 of 150; 0 100 50");
    assert_text(measured_ms(METRIC_SELF, true), "0 150 of 150; 0 150 0");
}

Test(comparison, an_unchanged_function_with_a_few_samples_is_not_worth_a_row) {
    RUN(A, TIMED("own", 5, 1), SAMPLED("copy", 9, 1), SAMPLED("fault", 1, 1));
    RUN(B, TIMED("own", 5, 1), SAMPLED("copy", 8, 1), SAMPLED("fault", 3, 1));
    g_autoptr(GArray) changes = compare(sides[A], sides[B], &(Criteria){.metric = METRIC_SELF, .threshold = 0.1});
    cr_assert_eq(changes->len, 4);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        cr_assert_eq(change->is_notable, !g_str_equal(change->name, "fault"), "%s", change->name);
    }
}
