/* The verdicts on windows with few samples, which are drawn from a fixed seed. */
#include "client/profctl/analysis/diff/compare.h"
#include "client/profctl/analysis/diff/measure.h"
#include "client/profctl/analysis/explain/rises.h"
#include "tests/support/sandbox.h"

enum { FUNCTIONS = 40, RATE_HZ = 19, TRIALS = 200 };
static const double SAMPLE_NS = 1e9 / RATE_HZ;

/* A thread is busy for half its time, and function N has a share of 1/N of that. The last takes `extra` on top. */
static Profile *draw_window(GRand *random, double seconds, double extra, JointTree *rates, int side) {
    double times[FUNCTIONS] = {0}, shares = 0;
    for (int i = 0; i < FUNCTIONS; i++)
        shares += 1.0 / (i + 1);
    for (int sample = 0; sample < (int)(seconds * RATE_HZ); sample++) {
        double left = g_rand_double(random);
        for (int i = 0; i < FUNCTIONS && left >= 0; i++)
            if ((left -= 0.5 / shares / (i + 1) + (i == FUNCTIONS - 1) * extra) < 0)
                times[i] += SAMPLE_NS;
    }
    g_autoptr(StackTree) tree = stack_tree_new();
    for (int i = 0; i < FUNCTIONS; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i + 1);
        TreeTime time = {.wall = llround(times[i])};
        TreeFunction function = {i + 1, name, .calls = TREE_UNKNOWN, .total = time, .self = time};
        if (time.wall)
            stack_tree_add_stack(tree, stack_tree_root(tree),
                                 (TreeStack){i + 1, stack_tree_add_function(tree, function), .calls = TREE_UNKNOWN,
                                             .total = time, .self = time});
    }
    stack_rates_add(rates, tree, side, seconds);
    Profile *profile = measure(tree, (Recording){.sample_ns = SAMPLE_NS}, METRIC_SELF, false);
    profile_make_per_second(profile, seconds);
    return profile;
}

/* In how many trials diff and explain named the last function, and in how many another. */
static const char *verdicts(double a_seconds, double b_seconds, double extra) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int by_diff[2] = {0}, by_explain[2] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(JointTree) rates = joint_tree_new(sizeof(StackRate));
        g_autoptr(GPtrArray) a = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
        g_autoptr(GPtrArray) b = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
        g_ptr_array_add(a, draw_window(random, a_seconds, 0, rates, 0));
        g_ptr_array_add(b, draw_window(random, b_seconds, extra, rates, 1));
        g_autoptr(GArray) changes = compare(a, b, &(Criteria){.metric = METRIC_SELF, .threshold = NAN});
        for (guint i = 1; i < changes->len; i++)
            by_diff[!g_str_equal(g_array_index(changes, Change, i).name, "f40")] +=
                g_array_index(changes, Change, i).is_significant;
        g_autoptr(GArray) rises = rises_find(rates, (double[]){SAMPLE_NS / a_seconds, SAMPLE_NS / b_seconds}, NULL);
        for (guint i = 0; i < rises->len; i++)
            by_explain[!g_str_equal(g_array_index(rises, Rise, i).stack->function->name, "f40")]++;
    }
    g_autofree char *text =
        g_strdup_printf("diff %d %d, explain %d %d", by_diff[0], by_diff[1], by_explain[0], by_explain[1]);
    return g_intern_string(text);
}

Test(rates, chance_alone_does_not_stand_out_whichever_window_is_the_shorter) {
    assert_text(verdicts(300, 10, 0), "diff 0 0, explain 0 0");
    assert_text(verdicts(10, 300, 0), "diff 0 0, explain 0 0");
}

Test(rates, a_tenth_of_a_core_stands_out_in_half_a_minute) {
    assert_text(verdicts(30, 30, 0.1), "diff 200 0, explain 200 0");
}
