/* Which waits are idle, in runs that are written down and stored. */
#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/run_choice.h"
#include "tests/support/written_runs.h"

static void set_up(void) {
    sandbox_enter();
    sandbox_skip_audit();
}

TestSuite(idle, .init = set_up, .fini = sandbox_leave, .timeout = 240);

static StackTree *marked(RunChoice choice) {
    g_autoptr(Database) database = database_open_for_reading(g_getenv("PROFD_DB"), NULL);
    int64_t run = run_choice_open(&choice, database, NULL);
    StackTree *tree = stack_tree_read_blocked(database, run);
    idle_mark(tree, database, run);
    cr_assert(run && database_check(database, NULL));
    return tree;
}

/* The callers of the waits that hold work up. */
static const char *working_in(RunChoice choice) {
    g_autoptr(StackTree) tree = marked(choice);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 1; i < tree->stacks->len; i++) {
        const TreeStack *stack = tree->stacks->pdata[i];
        if (tree_blocked(stack->self) > stack->self.idle)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", stack->parent->function->name);
    }
    return g_intern_string(text->str);
}

static const char *working(void) { return working_in((RunChoice){0}); }

Test(idle, a_pool_a_timer_and_a_join_are_idle_but_a_lock_and_a_disk_are_not) {
    COMMAND({MAIN, "main;__pthread_clockjoin_ex", 0, 1000},
            {2, "start;pool;next;pthread_cond_wait@@GLIBC_2.3.2", 0, 400}, {2, "start;pool;serve", 400, 0},
            {2, "start;pool;serve;save;__GI_fsync", 0, 100}, {2, "start;pool;serve;take;pthread_mutex_lock", 0, 100},
            {3, "start;timer;sleep", 0, 1000});
    assert_text(working(), "save take");
}

Test(idle, a_wait_inside_the_work_is_told_from_the_rest_in_the_same_call) {
    COMMAND({2, "worker;rest;usleep", 300, 1500}, {2, "worker;serve", 50, 0}, {2, "worker;serve;flush;usleep", 0, 60});
    assert_text(working(), "flush");
    SERVICE({MAIN, "loop;next;epoll_wait", 0, 300}, {MAIN, "loop;query", 200, 0},
            {MAIN, "loop;query;row_lock;epoll_wait", 0, 500});
    assert_text(working(), "row_lock");
}

Test(idle, a_window_and_a_sum_are_judged_by_the_threads_of_their_runs) {
    for (int i = 0; i < 2; i++)
        SERVICE({3, "start;timer;sleep", 0, 1000}, {2, "start;pool;next;pthread_cond_wait", 0, 300},
                {2, "start;pool;serve", 200, 0}, {2, "start;pool;serve;ask;recv", 0, 500});
    assert_text(working_in((RunChoice){.run = "1,2"}), "ask");
    assert_text(working_in((RunChoice){.run = "2", .since = "0s"}), "ask");
}

Test(idle, a_wait_for_a_page_of_a_file_is_work) {
    SERVICE({MAIN, "main;load;inflate", 5, 900});
    assert_text(working(), "load");
}

Test(idle, a_busy_worker_that_sleeps_between_its_jobs_is_idle_but_not_inside_one) {
    COMMAND({2, "worker;next;usleep", 30, 500}, {2, "worker;serve", 470, 0});
    assert_text(working(), "");
    COMMAND({2, "tidy;sweep", 300, 0}, {2, "tidy;usleep", 0, 700}, {MAIN, "main;epoll_wait", 0, 1000},
            {3, "serve;parse", 300, 0}, {3, "serve;recv", 0, 700});
    assert_text(working(), "serve");
    COMMAND({2, "worker;serve;throttle;usleep", 30, 500}, {2, "worker;serve", 470, 0});
    assert_text(working(), "throttle");
}

Test(idle, a_sleep_inside_a_job_is_work_where_the_rest_was_too_short_to_be_seen) {
    COMMAND({2, RUN_UNKNOWN_WAIT, 0, 800}, {2, "worker;next;usleep", 0, 30}, {2, "worker;serve", 50, 0},
            {2, "worker;serve;flush;usleep", 0, 60});
    assert_text(working(), "flush");
}

Test(idle, a_sleep_before_the_main_loop_does_not_make_that_loop_work) {
    SERVICE({MAIN, "main;start;sleep", 0, 1000}, {MAIN, "main;loop;serve", 500, 0}, {MAIN, "main;loop;poll", 0, 2000});
    assert_text(working(), "");
}

Test(idle, a_sleep_holds_up_a_command_that_works_but_not_a_service) {
    COMMAND({MAIN, "main;compute", 500, 0}, {MAIN, "main;retry;usleep", 0, 500});
    assert_text(working(), "retry");
    COMMAND({MAIN, "main;compute", 140, 0, 900}, {MAIN, "main;retry;usleep", 0, 770});
    assert_text(working(), "retry");
    SERVICE({MAIN, "main;compute", 500, 0}, {MAIN, "main;retry;usleep", 0, 500});
    assert_text(working(), "");
    COMMAND({MAIN, "main;compute", 50, 0}, {MAIN, "main;pace;usleep", 0, 950});
    assert_text(working(), "");
}

Test(idle, a_read_holds_up_a_command_unless_the_rest_of_it_is_busy_meanwhile) {
    COMMAND({MAIN, "main;parse", 20, 0}, {MAIN, "main;fetch;read", 0, 980});
    assert_text(working(), "fetch");
    COMMAND({MAIN, "main;parse", 20, 0}, {MAIN, "main;fetch;read", 0, 980}, {2, "producer", 1000, 0});
    assert_text(working(), "");
}

Test(idle, functions_count_a_recursion_once_and_inlined_code_as_its_host) {
    COMMAND({MAIN, "main;loop;run;loop;next;epoll_wait;+inlined", 100, 800});
    g_autoptr(StackTree) tree = marked((RunChoice){0});
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 1; i < tree->functions->len; i++) {
        const TreeFunction *function = tree->functions->pdata[i];
        g_string_append_printf(text, "%s %ld %ld,", function->name, function->total.idle / MS,
                               function->self.idle / MS);
    }
    assert_text(text->str, "main 800 0,loop 800 0,run 800 0,next 800 0,epoll_wait 800 800,inlined 800 0,");
}

Test(idle, its_line_names_the_longest_places_and_keeps_unknown_waiting_apart) {
    COMMAND({MAIN, "main;waitpid", 0, 1000},
            {2, "Pool<int>::next(int);std::condition_variable::wait();syscall", 0, 2900}, {3, "timer;sleep", 0, 100},
            {4, "work", 500, 0}, {4, RUN_UNKNOWN_WAIT, 0, 500});
    g_autoptr(StackTree) tree = marked((RunChoice){0});
    g_autofree char *line = idle_describe(tree);
    assert_text(line, "~4.00 s idle, in Pool::next (73%) and main (25%), and ~500 ms of waiting with no known stack");
}
