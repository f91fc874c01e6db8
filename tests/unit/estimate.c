#include "daemon/ingest/estimate.h"
#include "tests/support/sandbox.h"

enum { MS = 1000000 };

static FunctionModel models[64];
static History hook_history;

static EstimateNode node(uint32_t id, uint32_t parent) {
    return (EstimateNode){.parent = parent, .context = id, .model = &models[id]};
}

static void estimate(EstimateNode *nodes, size_t count, double timed_call_cost) {
    estimate_interval(
        &(Interval){.nodes = nodes, .count = count, .timed_call_cost = timed_call_cost, .hook_history = &hook_history});
}

Test(estimate, timed_calls_keep_their_measured_time_less_the_hooks) {
    EstimateNode nodes[] = {node(0, 0), node(1, 0), node(2, 1)};
    nodes[1].timed_calls = 1, nodes[1].own = 10000, nodes[1].total = 30000, nodes[1].setup = 1000;
    nodes[2].timed_calls = 100, nodes[2].own = 20000, nodes[2].total = 20000;
    estimate(nodes, G_N_ELEMENTS(nodes), 40);
    assert_number(nodes[2].self, 20000 - 100 * 20);
    assert_number(nodes[1].self, 10000 - 1000 - 101 * 20);
    assert_number(nodes[1].stack_total, 30000);
    cr_assert_not(nodes[1].self_is_estimated || nodes[2].self_is_estimated);
}

static void two_counted_leaves(EstimateNode nodes[4]) {
    for (uint32_t i = 0; i < 4; i++)
        nodes[i] = node(i, i > 1);
    nodes[1].own = nodes[1].total = 1000 * MS;
    for (size_t i = 2; i < 4; i++) {
        nodes[i].is_counted = true;
        nodes[i].counted_calls = 1e6;
    }
    models[2].mean_stretch_ns = 100;
    models[3].mean_stretch_ns = 300;
}

Test(estimate, without_samples_counted_calls_get_their_count_times_their_mean) {
    EstimateNode nodes[4];
    two_counted_leaves(nodes);
    estimate(nodes, 4, 0);
    assert_number(nodes[2].self, 100 * MS);
    assert_number(nodes[3].self, 300 * MS);
    assert_number(nodes[1].self, 600 * MS);
    cr_assert(nodes[1].self_is_estimated && !nodes[1].total_is_estimated && nodes[2].total_is_estimated);
}

Test(estimate, many_samples_overrule_the_means) {
    EstimateNode nodes[4];
    two_counted_leaves(nodes);
    nodes[2].sampled = 700 * MS, nodes[3].sampled = 200 * MS, nodes[1].sampled = 100 * MS;
    estimate(nodes, 4, 0);
    cr_assert_float_eq((double)nodes[2].self, 700 * MS, 2 * MS);
    cr_assert_float_eq((double)nodes[3].self, 200 * MS, 2 * MS);
}

Test(estimate, means_that_exceed_the_callers_time_are_scaled_down_to_it) {
    EstimateNode nodes[4];
    two_counted_leaves(nodes);
    nodes[1].own = nodes[1].total = 200 * MS;
    estimate(nodes, 4, 0);
    assert_number(nodes[2].self, 50 * MS);
    assert_number(nodes[3].self, 150 * MS);
    assert_number(nodes[1].self, 0);
}

Test(estimate, any_tree_keeps_all_its_time_and_no_child_exceeds_its_parent) {
    g_autoptr(GRand) random = g_rand_new_with_seed(20);
    for (int round = 0; round < 500; round++) {
        EstimateNode nodes[G_N_ELEMENTS(models)] = {node(0, 0)};
        double all = 0;
        for (uint32_t i = 1; i < G_N_ELEMENTS(nodes); i++) {
            uint32_t parent = nodes[g_rand_int_range(random, 0, (int)i)].context;
            nodes[i] = node(i, parent);
            if (parent && nodes[parent].parent && g_rand_int_range(random, 0, 5) == 0)
                nodes[i].context = nodes[parent].parent;
            nodes[i].is_counted = g_rand_boolean(random);
            nodes[i].counted_calls = nodes[i].is_counted ? g_rand_int_range(random, 0, 100000) : 0;
            nodes[i].timed_calls = g_rand_int_range(random, 1, 1000);
            all += nodes[i].own = g_rand_int_range(random, 0, 50 * MS);
            nodes[i].sampled = nodes[i].context == i ? g_rand_int_range(random, 0, 30) * MS : 0;
            models[i].mean_stretch_ns = g_rand_double_range(random, -5, 500);
        }
        estimate(nodes, G_N_ELEMENTS(nodes), 30);
        cr_assert_float_eq((double)nodes[0].stack_total, all, 2.0 * G_N_ELEMENTS(nodes));
        for (uint32_t i = 1; i < G_N_ELEMENTS(nodes); i++)
            cr_assert_leq(nodes[i].stack_total, nodes[nodes[i].parent].stack_total);
    }
}

static void sight_two_leaves(EstimateNode nodes[4], double all_ns) {
    static Sighted functions[4], stacks[4];
    SightedLane lane = {.hooks.running_ns = 500 * MS, .all_ns = all_ns};
    two_counted_leaves(nodes);
    for (size_t i = 1; i < 4; i++)
        nodes[i].sighted = &functions[i], nodes[i].sighted_beneath = &stacks[i];
    functions[2].running_ns = 400 * MS, functions[3].running_ns = 100 * MS;
    estimate_interval(&(Interval){
        .nodes = nodes, .count = 4, .counted_call_cost = 100, .hook_history = &hook_history, .sighted = &lane});
}

Test(estimate, the_kernels_samples_correct_the_functions_and_the_hooks) {
    EstimateNode nodes[4];
    sight_two_leaves(nodes, 1000 * MS);
    cr_assert_float_eq((double)nodes[2].self, 400 * MS, 10 * MS);
    cr_assert_float_eq((double)nodes[3].self, 100 * MS, 10 * MS);
    cr_assert_float_eq((double)(nodes[1].overhead + nodes[2].overhead + nodes[3].overhead), 500 * MS, 10 * MS);
    cr_assert_float_eq((double)nodes[1].stack_total, 1000 * MS, 10);
}

Test(estimate, the_kernels_samples_are_set_aside_if_they_miss_much_of_the_time) {
    EstimateNode nodes[4];
    sight_two_leaves(nodes, 700 * MS);
    cr_assert_float_eq((double)nodes[3].self, 300 * MS, 10);
}
