/* What a comparison makes of idle time, in runs that are written down and stored. */
#include "client/profctl/analysis/diff/gate.h"
#include "client/profctl/analysis/diff/stack_changes.h"
#include "client/profctl/analysis/diff/summary.h"
#include "tests/support/written_runs.h"

static Origin origins[2];
static Diff diff;

static void set_up(void) {
    sandbox_enter();
    sandbox_skip_audit();
}

static void forget(void) {
    diff_clear(&diff);
    diff = (Diff){0};
    for (int i = 0; i < 2; i++) {
        origin_clear(&origins[i]);
        origins[i] = (Origin){0};
    }
}

static void tear_down(void) {
    forget();
    sandbox_leave();
}

TestSuite(diff_idle, .init = set_up, .fini = tear_down, .timeout = 240);

/* The whole run and what changed beyond the noise, in ms, with ! where it fails a gate of 10%. */
static const char *changes_by(const char *a, const char *b, Metric metric, ComparedTime time) {
    forget();
    g_autoptr(GError) error = NULL;
    Settings settings = {.socket_path = (char *)g_getenv("PROFD_SOCKET"),
                         .database_path = (char *)g_getenv("PROFD_DB"),
                         .database_is_named = true};
    cr_assert(origin_open(&origins[0], &settings, NULL, a, &(RunChoice){0}, &error) &&
                  origin_open(&origins[1], &settings, NULL, b, &(RunChoice){0}, &error) &&
                  diff_load(&diff, origins, &(Criteria){.metric = metric, .time = time, .threshold = 0.1}, &error),
              "%s", error->message);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < diff.changes->len; i++) {
        const Change *change = &g_array_index(diff.changes, Change, i);
        if (change->is_whole_run || change->is_significant)
            g_string_append_printf(text, "%s%s %.0f %.0f%s", i ? ", " : "", i ? change->name : "all", change->a / MS,
                                   change->b / MS, change->fails ? "!" : "");
    }
    return g_intern_string(text->str);
}

static const char *changes(const char *a, const char *b) { return changes_by(a, b, METRIC_SELF, COMPARED_WORK); }

static const char *kept(char *text) {
    g_autofree char *owned = text;
    return g_intern_string(owned);
}

/* Two workers, for which main waits, beside a timer and an idle pool. Afterwards main waits in `last_wait`. */
static void store_crew(int64_t first_ms, int64_t second_ms, const char *last_wait, int64_t last_ms) {
    int64_t joined_ms = MAX(first_ms, second_ms), all_ms = joined_ms + last_ms;
    COMMAND({MAIN, "main;pthread_join", 0, joined_ms}, {MAIN, last_wait, 0, last_ms}, {2, "start;work", first_ms},
            {3, "start;work", second_ms}, {4, "start;timer;sleep", 0, all_ms},
            {5, "start;next;pthread_cond_wait", 0, all_ms}, {6, "start;next;pthread_cond_wait", 0, all_ms});
}

Test(diff_idle, idle_threads_and_a_main_thread_that_waits_for_workers_dilute_no_change) {
    store_crew(1000, 1000, "main;usleep", 100);
    store_crew(700, 700, "main;usleep", 100);
    store_crew(1000, 2000, "main;usleep", 100);
    assert_text(changes("1", "2"), "all 2000 1400, work 2000 1400");
    assert_text(kept(summary_of_idle(&diff)), "idle time is left out: ~4.40 s a run in A, and ~3.20 s in B");
    assert_text(kept(summary_headline(&diff)),
                "B is faster: 2.00 s to 1.40 s (-30.0%); the largest change is in work: 2.00 s to 1.40 s (-30.0%)");
    assert_text(changes("1", "3"), "all 2000 3000!, work 2000 3000!");
    assert_text(changes_by("2", "1", METRIC_TOTAL, COMPARED_WORK), "all 1400 2000!, start 1400 2000!, work 1400 2000!");
    assert_contains(changes_by("1", "2", METRIC_SELF, COMPARED_WALL), "all 6400 4600, ");
    cr_assert_null(summary_of_idle(&diff));
}

Test(diff_idle, a_longer_wait_of_the_main_thread_fails_the_gate_whatever_its_call) {
    static const char *const calls[] = {"usleep", "read", "poll", "epoll_wait", "pthread_cond_timedwait", "odd_call"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        store_crew(1000, 1000, sql_format("main;%s", calls[i]), 200);
        store_crew(1030, 1030, sql_format("main;%s", calls[i]), 500);
        const char *a = sql_format("%zu", 2 * i + 1), *b = sql_format("%zu", 2 * i + 2);
        assert_text(changes(a, b), sql_format("all 2200 2560, %s 200 500!", calls[i]));
        assert_text(changes(b, a), sql_format("all 2560 2200, %s 500 200", calls[i]));
    }
    assert_text(kept(summary_headline(&diff)), "In B, odd_call is faster: 500 ms to 200 ms (-60.0%); the run as a whole"
                                               " did not change beyond the noise");
    assert_text(changes_by("1", "2", METRIC_SELF, COMPARED_CPU), "all 2000 2060");
}

Test(diff_idle, so_does_a_wait_for_a_thread_that_sleeps_or_for_workers_that_now_take_turns) {
    COMMAND({MAIN, "main;pthread_join", 0, 500}, {2, "start;sleep", 0, 500});
    COMMAND({MAIN, "main;pthread_join", 0, 900}, {2, "start;sleep", 0, 900});
    assert_text(changes("1", "2"), "all 500 900!, pthread_join 500 900!");
    store_crew(1000, 1000, "main;usleep", 0);
    store_crew(2000, 0, "main;usleep", 0);
    assert_text(changes("3", "4"), "all 3000 4000!, pthread_join 1000 2000!");
}

Test(diff_idle, so_does_a_wait_that_is_new_or_replaces_another_or_has_no_stack) {
    COMMAND({MAIN, "main;work", 20}, {MAIN, "main;usleep", 0, 1000});
    COMMAND({MAIN, "main;work", 20}, {MAIN, "main;poll", 0, 1500});
    COMMAND({MAIN, "main;work", 20});
    COMMAND({MAIN, "main;work", 20}, {MAIN, RUN_UNKNOWN_WAIT, 0, 300});
    assert_text(changes("1", "2"), "all 1020 1520!, poll 0 1500!, usleep 1000 0");
    assert_text(changes("3", "2"), "all 20 1520!, poll 0 1500!");
    assert_text(changes("3", "4"), "all 20 320!, " RUN_UNKNOWN_WAIT " 0 300!");
    assert_text(changes("4", "4"), "all 20 20");
    assert_contains(kept(summary_of_idle(&diff)), ", with waiting that has no known stack, is left out: ~300 ms");
}

Test(diff_idle, neither_a_busy_machine_nor_a_server_that_works_less_is_a_delay) {
    COMMAND({MAIN, "main;waitpid", 0, 1000}, {2, "work", 1000});
    COMMAND({MAIN, "main;waitpid", 0, 3000}, {2, "work", 1000, .preempted_ms = 2000});
    assert_text(changes("1", "2"), "all 1000 1000");
    COMMAND({MAIN, "main;serve", 3000}, {MAIN, "main;epoll_wait", 0, 2000});
    COMMAND({MAIN, "main;serve", 2100}, {MAIN, "main;epoll_wait", 0, 3000});
    assert_text(changes("3", "4"), "all 3000 2100, serve 3000 2100");
}

Test(diff_idle, a_wait_that_is_work_in_one_run_is_work_in_all) {
    COMMAND({2, "start;work", 150}, {2, "start;work;usleep", 0, 850});
    COMMAND({2, "start;work", 50}, {2, "start;work;usleep", 0, 850});
    assert_text(changes("2", "1"), "all 900 1000, work 50 150!");
    assert_text(changes("2", "2"), "all 50 50");
}

Test(diff_idle, in_a_service_a_wait_is_work_if_its_threads_rest_elsewhere) {
    SERVICE({MAIN, "main;rest;usleep", 0, 400}, {MAIN, "main;serve", 500}, {MAIN, "main;serve;ask;read", 0, 100});
    SERVICE({MAIN, "main;rest;usleep", 0, 400}, {MAIN, "main;serve", 100}, {MAIN, "main;serve;ask;read", 0, 500});
    assert_text(changes("1", "2"), "all 600 600, read 100 500!, serve 500 100");
    SERVICE({2, "pool;next;pthread_cond_wait", 0, 7000}, {2, "pool;serve;ask;read", 0, 1000});
    SERVICE({2, "pool;next;pthread_cond_wait", 0, 3000}, {2, "pool;serve;ask;read", 0, 5000});
    assert_text(changes("3", "4"), "all 1000 5000!, read 1000 5000!");
    SERVICE({MAIN, "main;serve", 900}, {MAIN, "main;serve;__GI_fsync", 0, 100});
    SERVICE({MAIN, "main;serve", 100}, {MAIN, "main;serve;__GI_fsync", 0, 900});
    assert_text(changes("5", "6"), "all 1000 1000, __GI_fsync 100 900!, serve 900 100");
    SERVICE({MAIN, "main;serve", 300}, {MAIN, "main;epoll_wait", 0, 700});
    SERVICE({MAIN, "main;lock_table", 0, 600}, {MAIN, "main;epoll_wait", 0, 400});
    assert_text(changes("7", "8"), "all 300 600!, lock_table 0 600!, serve 300 0");
}

Test(diff_idle, in_a_service_waiting_that_grows_with_less_load_or_goes_with_more_is_idle) {
    SERVICE({2, "start;timer;sleep", 0, 1000}, {3, "start;pool;serve", 900}, {3, "start;pool;next;futex", 0, 100});
    SERVICE({2, "start;timer;sleep", 0, 1000}, {3, "start;pool;serve", 100}, {3, "start;pool;next;futex", 0, 900});
    assert_text(changes("1", "2"), "all 900 100, serve 900 100");
    SERVICE({2, "start;pthread_cond_wait", 0, 900}, {2, "start;pthread_cond_timedwait", 0, 100});
    SERVICE({2, "start;pthread_cond_wait", 0, 1000});
    assert_text(changes("3", "4"), "all 0 0");
    SERVICE({MAIN, "main;serve", 100}, {MAIN, "main;usleep", 0, 900});
    SERVICE({MAIN, "main;serve", 1000});
    SERVICE({MAIN, "main;serve", 100}, {MAIN, "main;poll", 0, 900});
    assert_text(changes("5", "6"), "all 100 1000!, serve 100 1000!");
    assert_text(changes("6", "7"), "all 1000 100, serve 1000 100");
}

Test(diff_idle, the_stacks_have_the_figures_of_the_rows) {
    static const int64_t parse_ms[] = {100, 160, 500, 172};
    for (size_t i = 0; i < G_N_ELEMENTS(parse_ms); i++)
        COMMAND({MAIN, "main;parse", parse_ms[i] - 50, .preempted_ms = 9}, {MAIN, "main;load;parse;+next_word", 50},
                {MAIN, "main;load", 900}, {2, "start;epoll_wait;+inlined", 10, 800});
    assert_text(changes("1", "2-4"), "all 1010 1076, parse 100 166!");
    assert_text(kept(summary_of_runs(&diff, 1)), "runs 2, 4; run 3 is left out, since it lies far from the others");
    assert_contains(kept(summary_headline(&diff)), "In B, parse is slower: 100 ms to 166 ms (+66.0%); ");
    g_autoptr(JointTree) joint = stack_changes_read(&diff);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 1; i < joint->tree->stacks->len; i++) {
        const TreeStack *stack = joint->tree->stacks->pdata[i];
        const double *own = ((const StackChange *)joint_tree_data(joint, stack))->own;
        if (own[0] + own[1] > 0)
            g_string_append_printf(text, "%s %g %g,", stack->function->name, own[0] / MS, own[1] / MS);
    }
    assert_text(text->str, "parse 50 116,load 900 900,parse 50 50,epoll_wait 10 10,");
}
