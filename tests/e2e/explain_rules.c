/* What is slow, what is idle and which cause comes first, in runs that are written down. */
#include "tests/support/call_steps.h"

SANDBOXED(explain_rules);

static const char *findings(const char *function, const char *query) {
    return must("profctl explain %s --limit 0 --format csv >found.csv && sqlite3 :memory: '.import --csv found.csv "
                "found' \"%s\"",
                function, query);
}

Test(explain_rules, every_verb_and_the_view_call_the_same_calls_slow) {
    begin_run(false);
    spend("main;serve", 100, 100000, 0);
    durations("serve", "[1000,98],[1499,1],[1500,1]");
    spend("main;peek", 100, 139, 0);
    durations("peek", "[1,98],[20,1],[21,1]");
    KEEP("main;serve", .us = 1499);
    KEEP("main;serve", .us = 1500);
    KEEP("main;peek", .us = 20);
    KEEP("main;peek", .us = 21);
    end_run();
    assert_text(sql("SELECT function, slow_ns FROM function_latency ORDER BY 1"), "peek|21000\nserve|1500000");
    assert_text(sql("SELECT id, extra_ns FROM slow_calls ORDER BY id"), "2|500000\n4|20000");
    assert_text(csv("slow", "1"), "2\n4");
    assert_text(csv("slow serve", "1"), "2");
    assert_contains(must("profctl explain serve"), "1 call was slow (1.50 ms or more)");
    assert_text(findings("peek", "SELECT call_id FROM found WHERE call_id != ''"), "4");
    assert_contains(must("profctl show 1"), "1.50 ms, not slow beside the typical 1.00 ms");
    assert_contains(must("profctl show 2"), "1.50 ms, 1.5 times the typical 1.00 ms");
}

Test(explain_rules, no_calls_are_said_to_be_only_counted_if_all_were_timed) {
    begin_run(false);
    spend("main;serve", 100, 100000, 0);
    durations("serve", "[1000,100]");
    end_run();
    edit_database("UPDATE functions SET estimated = 1; UPDATE histograms SET timed_calls = 100");
    assert_contains(must("profctl explain serve"), ".\nNone of its calls was slow");
    edit_database("UPDATE functions SET calls = 400 WHERE name = 'serve'");
    assert_contains(must("profctl explain serve"), "100 of them (25%) were timed, and the rest only counted.");
}

Test(explain_rules, a_call_stands_for_no_others_where_all_of_its_state_were_kept) {
    begin_run(false);
    spend("main;serve", 1000, 1000000, 0);
    durations("serve", "[100,899],[1100,1],[5100,100]");
    for (int i = 0; i < 16; i++) /* the even sample */
        KEEP("main;serve", .us = 100);
    KEEP("main;serve", .us = 1100);
    KEEP("main;serve", .us = 5100);
    KEEP("main;serve", .us = 5100, .wait = waits("main;serve", "preempted", 99, 5000, NULL), .wait_us = 5000);
    end_run();
    assert_text(findings("serve", "SELECT state, excess_ns FROM found WHERE state != ''"),
                "running|6000000\npreempted|495000000");
}

Test(explain_rules, calls_that_are_alike_or_few_get_where_their_time_goes) {
    begin_run(false);
    spend("main", 1, 0, 0);
    spend("main;serve", 100, 104000, 0);
    durations("main", "[104000,1]");
    durations("serve", "[1000,90],[1400,10]");
    KEEP("main;serve", .us = 1400);
    end_run();
    assert_contains(must("profctl explain main"), "too few calls to compare");
    assert_contains(must("profctl explain serve"), "None of its calls was slow: none took 1.50 ms or more.");
    assert_text(findings("serve", "SELECT kind FROM found"), "summary\ntime");
    assert_text(findings("", "SELECT kind FROM found"), "time\nnote");
}

Test(explain_rules, causes_are_ranked_by_their_time_in_all_calls_and_not_by_the_kept_ones) {
    begin_run(false);
    spend("main;serve;parse", 1000, 100000, 900000);
    spend("main;serve", 1000, 0, 0);
    spend("main;serve;compact", 1, 50100, 0);
    spend("main;serve;resize", 100, 210000, 0);
    spend("main;serve;sync", 4, 400, 80000);
    durations("serve", "[100,894],[2100,100],[20100,4],[50100,1],[900100,1]");
    KEEP("main;serve", ";parse", .us = 100);
    KEEP("main;serve", ";compact", .us = 50100);
    KEEP("main;serve", ";resize", .us = 2100);
    KEEP("main;serve", ";resize", .us = 2100);
    KEEP("main;serve", ";sync", .us = 20100, .wait = waits("main;serve;sync", "sleeping", 4, 20000, NULL),
         .wait_us = 20000);
    KEEP("main;serve", ";parse", .us = 900100, .wait = waits("main;serve;parse", "preempted", 1, 900000, NULL),
         .wait_us = 900000);
    end_run();
    const char *query = "SELECT kind, place, excess_ns FROM found WHERE excess_ns != ''";
#define CAUSES "cause|resize|200000000\ncause|sync|80000000\ncause|compact|50000000"
    assert_text(findings("serve", query), CAUSES "\nnoise|serve|900000000");
    assert_text(findings("", query), CAUSES);
    assert_text(csv("slow", "1"), "2\n5\n3\n4\n6");
}

/* Its threads rest in next_request, and one sleep in flush keeps two others waiting. */
static void write_server(bool has_samples) {
    begin_run(has_samples);
    spend("worker", 3, 0, 0);
    spend("worker;next_request", 1000, 1000, has_samples ? 0 : 5000000);
    spend("worker;serve", 1000, 100000, 0);
    spend("worker;serve;lookup", 1000, 0, has_samples ? 0 : 38000);
    spend("worker;serve;lookup;flush", 1, 0, has_samples ? 0 : 20000);
    if (has_samples) {
        spend("worker;next_request;@usleep", 0, 0, 5000000);
        spend("worker;serve;lookup;@pthread_mutex_lock", 0, 0, 38000);
        spend("worker;serve;lookup;flush;@usleep", 0, 0, 20000);
    }
    durations("next_request", "[4000,999],[1004000,1]");
    durations("serve", "[100,997],[19100,2],[20100,1]");
    int64_t rest = waits("worker;next_request", "sleeping", 1000, 5000, NULL);
    int64_t flush = waits("worker;serve;lookup;flush", "sleeping", 1, 20000, NULL);
    int64_t queue = waits("worker;serve;lookup", "lock", 2, 19000, "worker;serve;lookup;flush");
    KEEP("worker;serve", ";lookup;flush", .us = 20100, .start_us = 1000, .wait = flush, .wait_us = 20000);
    for (int tid = 1; tid <= 2; tid++) {
        KEEP("worker;serve", ";lookup", .us = 19100, .tid = tid, .start_us = 2100, .wait = queue, .wait_us = 19000);
        WRITE("INSERT INTO kept_waits (run_id, lock_id, wait_id, pid, tid, holder_tid, start_ns, duration_ns) VALUES "
              "(1, 1, %ld, 7, %d, 7, 2200000, 19000000)",
              queue, 7 + tid);
    }
    KEEP("worker;serve", .us = 100, .start_us = 21100); /* while the others wake up */
    KEEP("worker;next_request", .us = 4000, .wait = rest, .wait_us = 4000);
    KEEP("worker;next_request", .us = 1004000, .wait = rest, .wait_us = 1004000);
    end_run();
}

static void assert_the_holder_leads_and_idling_is_no_stall(void) {
    assert_text(findings("", "SELECT kind, place, excess_ns FROM found"),
                "cause|flush|58000000\ncause|lookup|38000000\ntime|serve|\nidle||");
    assert_contains(must("profctl explain"), "\nNot counted as work: ~5.00 s idle, in next_request.");
    assert_text(csv("slow", "1"), "1\n2\n3");
    assert_contains(remarks("slow"), "not listed: 1 call that took long only because the thread was idle");
    assert_text(csv("slow next_request", "1,16,18"), "6,1004000000,1");
    assert_text(findings("next_request", "SELECT kind FROM found WHERE call_id = '6'"), "idle");
    assert_text(csv("latency", "3"), "serve\nnext_request");
    assert_contains(must("profctl show 6"), "1.00 s of that counts as idle");
}

Test(explain_rules, samples_tell_the_rest_from_a_sleep_inside_the_work) {
    write_server(true);
    assert_the_holder_leads_and_idling_is_no_stall();
    assert_contains(must("profctl explain"),
                    "Where the work went (159 ms running or blocked):\n"
                    "   63% (100 ms) running in serve\n"
                    "   24% (38.0 ms) blocked in lookup, waiting for cache_lock; its holder was asleep in flush\n"
                    "   13% (20.0 ms) blocked in flush (usleep)\n");
}

Test(explain_rules, the_waits_of_the_hooks_alone_tell_them_apart_too) {
    write_server(false);
    assert_the_holder_leads_and_idling_is_no_stall();
}

/* As --keep-all keeps most. */
Test(explain_rules, a_call_that_has_only_its_state_is_not_called_running) {
    write_server(true);
    edit_database("UPDATE kept_calls SET abridged = 1, waits = NULL WHERE id IN (3, 6)");
    assert_text(findings("", "SELECT state FROM found WHERE kind = 'cause'"), "sleeping\nlock");
    assert_text(csv("slow", "1"), "1\n2\n3");
    assert_contains(must("profctl show 6"), "Spent     mostly asleep; its single waits were not kept\n");
}

Test(explain_rules, only_the_call_that_held_the_lock_says_so) {
    write_server(true);
    assert_text(sql("SELECT call_id, lock, waits, threads, wait_ns FROM call_holds"), "1|cache_lock|2|2|37800000");
    assert_contains(must("profctl show 1"), "\nHeld      cache_lock, while 2 other threads waited 37.8 ms for it\n");
    assert_contains(must("profctl show 1 --format json"), "\"held_lock\": \"cache_lock\"");
}

Test(explain_rules, a_timer_that_sleeps_while_others_queue_for_its_lock_is_not_idle) {
    for (int has_samples = 0; has_samples < 2; has_samples++) {
        begin_run(has_samples);
        spend("auditor;report", 3, 0, has_samples ? 0 : 90000);
        spend("auditor;report;@usleep", 0, 0, has_samples ? 90000 : 0);
        spend("teller", 1, 10000, 0);
        waits("auditor;report", "sleeping", 3, 30000, NULL);
        waits("teller", "lock", 3, 29000, "auditor;report");
        end_run();
        assert_text(findings("", "SELECT kind, place FROM found"), "contention|teller\ntime|report");
        must("rm \"$PROFD_DB\"*");
    }
}

Test(explain_rules, a_slow_call_inside_another_of_its_function_adds_no_time) {
    begin_run(false);
    spend("main;eval;sort", 100, 60000, 0);
    spend("main;eval", 100, 0, 0);
    durations("eval", "[100,98],[40100,1],[50100,1]");
    KEEP("main;eval", ";sort", .us = 50100, .start_us = 1000);
    KEEP("main;eval", ";sort", .us = 40100, .start_us = 2000);
    end_run();
    assert_text(findings("eval", "SELECT kept_calls, excess_ns FROM found WHERE kind = 'cause'"), "2|50000000");
}

static void write_sleeper(bool has_samples, int sleeps) {
    begin_run(has_samples);
    spend("main", 1, 0, 0);
    spend("main;step", 1000, 10000, has_samples ? 0 : 500000);
    if (has_samples)
        spend("main;step;@usleep", 0, 0, 500000);
    durations("step", "[10,999],[400010,1]");
    KEEP("main;step", .us = 400010, .wait = waits("main;step", "sleeping", sleeps, 500000 / sleeps, NULL),
         .wait_us = 400000);
    end_run();
}

Test(explain_rules, a_sleep_that_few_calls_make_is_a_stall_even_if_the_thread_hardly_runs) {
    for (int has_samples = 0; has_samples < 2; has_samples++) {
        write_sleeper(has_samples, 2);
        assert_text(findings("", "SELECT kind FROM found"), "cause\ntime");
        must("rm \"$PROFD_DB\"*");
    }
    write_sleeper(true, 1000);
    assert_text(findings("", "SELECT kind FROM found"), "time\nidle\nnote");
    assert_contains(must("profctl explain"),
                    "Calls of step slept up to 400 ms longer than usual, but their thread seemed idle");
}

Test(explain_rules, a_lock_has_one_line_of_the_work_and_a_disk_beside_it_has_its_own) {
    begin_run(true);
    spend("main;store", 10, 10000, 20000);
    spend("main;store;@pthread_mutex_lock", 0, 0, 40000);
    spend("main;store;@fsync", 0, 0, 30000);
    waits("main;store", "lock", 6, 10000, "main;store");
    end_run();
    assert_contains(must("profctl explain"),
                    "   60% (60.0 ms) blocked in store, waiting for cache_lock; its holder was asleep in store\n"
                    "   30% (30.0 ms) blocked in store (fsync)\n");
}

Test(explain_rules, a_wait_for_a_lock_is_work_although_no_sample_saw_its_call) {
    begin_run(true);
    spend("main;store", 10, 1000, 99000);
    waits("main;store", "lock", 9, 11000, "main;store");
    end_run();
    assert_contains(must("profctl explain"), "99% (99.0 ms) blocked in store, waiting for cache_lock");
}

Test(explain_rules, a_thread_that_has_not_returned_is_not_the_busiest_when_only_hooks_saw_it) {
    begin_run(false);
    spend("idle_worker", 3, 3000000, 0);
    spend("main;work", 50, 50000, 0);
    durations("work", "[1000,50]");
    end_run();
    assert_contains(must("profctl explain"),
                    "Where the work went (50.0 ms over all threads):\n   100% (50.0 ms) spent in work\n"
                    "   Another 3.00 s is in idle_worker, which has not returned;");
}

Test(explain_rules, an_interpreter_gets_no_advice_to_trace_it) {
    begin_run(true);
    spend("main;evaluate", 0, 90000, 0);
    spend("main;evaluate;@malloc;@_int_malloc", 0, 10000, 0);
    end_run();
    assert_contains(must("profctl explain"),
                    "90% (90.0 ms) running in evaluate\n   10% (10.0 ms) running in evaluate (malloc)\n");
    assert_contains(must("profctl explain"), "use 'profctl record --trace'");
    edit_database("UPDATE modules SET name = 'python3.11' WHERE name = 'app'");
    assert_text(must("{ profctl explain && profctl explain evaluate; } | grep -o 'not seen.*'"),
                "not seen.\nnot seen.");
}

Test(explain_rules, a_stall_is_told_once_in_short_names_of_the_programs_own_code) {
#define INVOKE "void std::invoke<std::function<void ()> >(int)"
#define WRAPPER "main;" INVOKE
#define SERVE "std::vector<int> app::Store<long>::serve<char>(std::string const&)"
    begin_run(false);
    spend(WRAPPER, 100, 0, 0);
    spend(WRAPPER ";" SERVE, 100, 40000, 0);
    durations(INVOKE, "[100,99],[30101,1]");
    durations(SERVE, "[100,99],[30100,1]");
    KEEP(WRAPPER, ";" SERVE, .us = 30101, .start_us = 1);
    KEEP(WRAPPER ";" SERVE, ";void std::sort<int*>(int*, int*)", .us = 30100, .start_us = 2);
    end_run();
    assert_text(must("profctl explain | grep '^[0-9]'"),
                "1. app::Store::serve (typically 100 us) took 30.0 ms more: running longer in app::Store::serve.");
    assert_text(csv("slow --limit 1", "1"), "2");
}

/* As in a thread of a server that runs a library's event loop, and seldom waits long enough for a sample. */
Test(explain_rules, short_waits_that_no_sample_saw_are_judged_like_the_long_ones) {
    begin_run(true);
    spend("worker", 1, 1000, 800000);
    spend("worker;@loop;@epoll_wait", 0, 0, 100000);
    spend("worker;serve", 1000, 200000, 0);
    spend("worker;serve;ask", 1000, 1000, 50000);
    spend("worker;serve;ask;@recv", 0, 0, 10000);
    end_run();
    const char *text = must("profctl explain");
    assert_contains(text, "Where the work went (262 ms running or blocked)");
    assert_contains(text, "Not counted as work: ~900 ms idle, in worker.");
}

Test(explain_rules, a_call_that_queued_is_not_said_to_have_held_what_other_calls_held) {
    write_server(true);
    edit_database("INSERT INTO waits (run_id, stack_id, state, lock_id, holder_stack_id, holder_state, waits, wait_ns,"
                  " max_ns) SELECT 1, stack_id, state, 1, stack_id, 'preempted', 1, 9e6, 9e6 FROM waits WHERE lock_id");
    assert_text(must("profctl explain serve | grep 'It held'"),
                "   It held cache_lock meanwhile, and kept other threads waiting: 2 waits, 38.0 ms in all.");
}

Test(explain_rules, a_run_without_samples_is_not_called_sampled) {
    must("profctl record --no-sample true");
    assert_contains(must("profctl explain"), "No calls were counted, so single calls and locks were not seen");
}

Test(explain_rules, the_tree_has_no_row_for_a_stack_with_neither_time_nor_calls) {
    begin_run(true);
    spend("main;serve", 1, 1000, 0);
    spend("main;@memset", 0, 0, 0);
    end_run();
    assert_text(csv("tree", "3"), "main\nserve");
}

Test(explain_rules, tables_and_sentences_fit_a_terminal_of_80_columns) {
    write_server(true);
    edit_database(
        "UPDATE locks SET name = 'mutex lru_locks[] used in item_link_q (items.c:435), and in some more places'");
    must("script -qec 'stty cols 80; profctl query locks; profctl query slow; profctl explain; profctl diff 1 1'"
         " /dev/null | tr -d '\\r' >screen");
    assert_text(must("awk 'length > 80' screen"), "");
    assert_contains(must("cat screen"), "a wider terminal, or a pipe, also shows Max, Kind, Waiter\n");
    assert_contains(must("cat screen"), "more places");
    assert_contains(must("profctl query locks"), "Waiter");
}

Test(explain_rules, kernel_time_that_no_sample_saw_is_not_given_to_the_code_above_it) {
    begin_run(true);
    spend("worker", 1, 10000, 0);
    spend("worker;[kernel, not sampled]", 0, 30000, 0);
    WRITE("INSERT INTO modules (id, run_id, build_id, name) VALUES (3, 1, 'c', '[kernel]')");
    WRITE("UPDATE functions SET module_id = 3 WHERE name != 'worker'");
    end_run();
    assert_contains(must("profctl explain"), "75% (30.0 ms) running in the kernel, somewhere beneath worker\n"
                                             "   25% (10.0 ms) running in worker");
}
