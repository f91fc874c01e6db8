/* The verdicts on windows with few samples, which are drawn from a fixed seed. */
#include "client/profctl/analysis/diff/compare.h"
#include "client/profctl/analysis/diff/traded_waits.h"
#include "client/profctl/analysis/explain/rises.h"
#include "tests/support/sandbox.h"

enum { FUNCTIONS = 40, RATE_HZ = 19, TRIALS = 200 };
static const double SAMPLE_NS = 1e9 / RATE_HZ;

/* A thread is busy for half its time, and function N has a share of 1/N of that. The last takes `extra` on top. */
static Profile *draw_window(GRand *random, double seconds, double extra, StackRates *rates, int side) {
    double times[FUNCTIONS] = {0}, shares = 0;
    for (int i = 0; i < FUNCTIONS; i++)
        shares += 1.0 / (i + 1);
    for (int sample = 0; sample < (int)(seconds * RATE_HZ); sample++) {
        double left = g_rand_double(random);
        for (int i = 0; i < FUNCTIONS && left >= 0; i++)
            if ((left -= 0.5 / shares / (i + 1) + (i == FUNCTIONS - 1) * extra) < 0)
                times[i] += SAMPLE_NS;
    }
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(FunctionRow));
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(StackRow));
    for (int i = 0; i < FUNCTIONS; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i + 1);
        FunctionRow function = {.name = g_intern_string(name), .calls = NAN, .total = times[i], .self = times[i]};
        StackRow stack = {-1, (int)functions->len, .calls = NAN, .total = times[i], .self = times[i]};
        if (times[i] > 0) {
            g_array_append_val(functions, function);
            g_array_append_val(stacks, stack);
        }
    }
    RunRows rows = {functions, stacks, .sample_ns = SAMPLE_NS};
    stack_rates_add(rates, &rows, side, seconds);
    Profile *profile = measure(&rows, METRIC_SELF, false);
    profile_make_per_second(profile, seconds);
    return profile;
}

/* In how many trials diff and explain named the last function, and in how many another. */
static const char *verdicts(double a_seconds, double b_seconds, double extra) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int by_diff[2] = {0}, by_explain[2] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(StackRates) rates = stack_rates_new();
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
            by_explain[!g_str_equal(g_array_index(rises, Rise, i).stack->name, "f40")]++;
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

typedef struct {
    const char *stack;
    double running[2], blocked[2]; /* milliseconds a second */
} Line;

/* The last functions of the stacks whose waiting is work. */
#define WORKING_WAITS(...) working_waits((const Line[]){__VA_ARGS__, {0}})
static const char *working_waits(const Line *lines) {
    g_autoptr(StackRates) rates = stack_rates_new();
    for (const Line *line = lines; line->stack; line++) {
        g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(FunctionRow));
        g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(StackRow));
        g_auto(GStrv) names = g_strsplit(line->stack, ";", 0);
        for (int i = 0; names[i]; i++) {
            g_array_append_vals(functions, &(FunctionRow){.name = g_intern_string(names[i])}, 1);
            g_array_append_vals(stacks, (&(StackRow){.parent = i - 1, .function = i}), 1);
        }
        StackRow *leaf = &g_array_index(stacks, StackRow, stacks->len - 1);
        for (int side = 0; side < 2; side++) {
            leaf->blocked = line->blocked[side] * 1e6;
            leaf->self = leaf->blocked + line->running[side] * 1e6;
            stack_rates_add(rates, &(RunRows){.functions = functions, .stacks = stacks}, side, 1);
        }
    }
    traded_waits_mark(rates);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 1; i < rates->all->len; i++) {
        const StackRate *stack = rates->all->pdata[i];
        if (stack->blocked[0] + stack->blocked[1] > 0 && !stack->is_idle)
            g_string_append(text, stack->name);
    }
    return g_intern_string(text->str);
}

Test(rates, a_wait_is_work_if_its_threads_rest_elsewhere) {
    assert_text(WORKING_WAITS({"main;rest;usleep", .blocked = {400, 400}}, {"main;serve", .running = {500, 100}},
                              {"main;serve;ask;read", .blocked = {100, 500}}),
                "read");
    assert_text(WORKING_WAITS({"pool;next;pthread_cond_wait", .blocked = {7000, 3000}},
                              {"pool;serve;ask;read", .blocked = {1000, 5000}}),
                "read");
    assert_text(WORKING_WAITS({"main;serve", .running = {900, 100}}, {"main;serve;__GI_fsync", .blocked = {100, 900}}),
                "__GI_fsync");
}

Test(rates, waiting_that_grows_with_less_load_or_goes_with_more_is_idle) {
    assert_text(WORKING_WAITS({"start;timer;sleep", .blocked = {1000, 1000}},
                              {"start;pool;serve", .running = {900, 100}},
                              {"start;pool;next;futex", .blocked = {100, 900}}),
                "");
    assert_text(WORKING_WAITS({"start;pthread_cond_wait", .blocked = {900, 1000}},
                              {"start;pthread_cond_timedwait", .blocked = {100, 0}}),
                "");
    assert_text(WORKING_WAITS({"main;serve", .running = {100, 1000}}, {"main;usleep", .blocked = {900, 0}}), "");
    assert_text(WORKING_WAITS({"main;serve", .running = {1000, 100}}, {"main;poll", .blocked = {0, 900}}), "");
}

Test(rates, idle_time_in_an_inlined_function_is_taken_from_the_function_that_holds_its_code) {
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(FunctionRow));
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(StackRow));
    const FunctionRow host = {.name = g_intern_string("epoll_wait"), .total = 9e8, .self = 9e8, .blocked = 8e8};
    const FunctionRow inlined = {.name = g_intern_string("inlined"), .total = 8e8};
    g_array_append_vals(functions, (FunctionRow[]){host, inlined}, 2);
    g_array_append_vals(stacks,
                        (StackRow[]){{.parent = -1, .function = 0, .total = 9e8, .self = 1e8},
                                     {.parent = 0, .function = 1, .total = 8e8, .self = 8e8, .blocked = 8e8}},
                        2);
    RunRows rows = {.functions = functions, .stacks = stacks};
    g_autoptr(StackRates) rates = stack_rates_new();
    stack_rates_add(rates, &rows, 0, 1);
    stack_rates_add(rates, &rows, 1, 1);
    traded_waits_mark(rates);
    assert_number((int64_t)idle_remove(rates, &rows), 800000000);
    assert_number((int64_t)g_array_index(functions, FunctionRow, 0).self, 100000000);
    assert_number((int64_t)g_array_index(functions, FunctionRow, 1).self, 0);
}
