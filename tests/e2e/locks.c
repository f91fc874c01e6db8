#include "tests/support/sandbox.h"

SANDBOXED(locks);

/* Under load, a holder that computes may mostly be waiting for a core. */
#define BLAME                                                                                                \
    "SELECT replace(lock, substr(lock, instr(lock || ' (', ' (')), ''), lock_kind, holder_function,"         \
    " replace(holder_state, 'preempted', 'running') FROM wait_stats WHERE state = 'lock' AND wait_ns > 50e6" \
    " AND run_id = (SELECT max(id) FROM runs) ORDER BY 1"

Test(locks, each_kind_is_named_and_its_holder_is_caught_in_the_act) {
    static const char *const builds[][2] = {{"g++", "-O2"}, {"g++", "-O0"}, {"clang++", "-O2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        must("%s %s $PROGRAMS/annotated/locks.cpp $(profctl flags --cc %s) -o locks", builds[i][0], builds[i][1],
             builds[i][0]);
        must("profctl record ./locks");
        assert_text(sql(BLAME), "mutex used in hold_all|mutex|hold_all|sleeping\n"
                                "mutex used in want_made|mutex|grind|running\n"
                                "ready|condition|doze|sleeping\n"
                                "store::index_lock|rwlock|doze|sleeping");
    }
    assert_text(sql("SELECT function, state FROM call_log WHERE run_id = 1 AND function GLOB 'want_*[^t]' ORDER BY 1"),
                "want_made|lock\nwant_news|lock\nwant_standard|lock\nwant_to_write|lock");
    assert_text(sql("SELECT DISTINCT tid = pid, holder_tid != tid FROM lock_wait_log WHERE duration_ns > 50e6"), "1|1");
    assert_text(sql("SELECT count(*) FROM function_stats WHERE function GLOB 'interposed_*'"), "0");
}

Test(locks, those_behind_wrappers_go_by_the_code_that_uses_them) {
    static const char *const builds[][3] = {
        {"g++ -O2 $(profctl flags --cc g++)", ""},
        {"clang++ -O0 $(profctl flags --cc clang++)", "--overhead 0.001%"},
        {"g++ -O2", "--trace"},
    };
    start_daemon("");
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        must("cp $PROGRAMS/annotated/wrapped_locks.cpp . && set -- %s && cxx=$1 && shift &&"
             " $cxx wrapped_locks.cpp \"$@\" -g -pthread -o wrapped_locks",
             builds[i][0]);
        must("profctl record --no-sample %s ./wrapped_locks", builds[i][1]);
        assert_text(sql("SELECT substr(lock, 1, instr(lock, ' (wrapped_locks.cpp:') - 1), waiter_function, sum(waits)"
                        " FROM wait_stats WHERE lock_id AND run_id = (SELECT max(id) FROM runs)"
                        " GROUP BY lock_id, 2 ORDER BY 1, 2"),
                    "condition used in await_job|await_job|1\n"
                    "condition used in await_reply|await_reply|1\n"
                    "mutex shards[] used in find_in_shard|find_in_shard|40\n"
                    "mutex used in serve|serve|300\n"
                    "mutex used in use_cache|flush_cache|1\n"
                    "mutex used in use_cache|use_cache|2\n"
                    "mutex used in use_db|use_db|1\n"
                    "rwlock used in read_index|read_index|1\n"
                    "rwlock used in read_routes|read_routes|1");
    }
    assert_text(
        sql("SELECT count(*) FROM wait_stats WHERE holder_function GLOB 'Mutex::*' OR holder_function = 'rw_do'"), "0");
    assert_text(must("profctl query locks --run 1,2,3 --match use_db --format csv | cut -d, -f5,8"),
                "waits,function\n3,use_db");
}

Test(locks, they_return_what_they_do_without_the_shim) {
    build("gcc", "annotated/lock_results.c", "");
    const char *plain = must("./lock_results");
    assert_contains(plain, "\n800000");
    assert_text(must("profctl record ./lock_results"), plain);
    assert_text(sql("SELECT lock, kind FROM lock_stats WHERE lock = 'never'"), "never|condition");
}

Test(locks, a_program_under_thread_sanitizer_is_not_accused_of_races) {
    build("clang", "workloads/server.c", "-fsanitize=thread");
    const char *output = must("setarch -R profctl record ./server 100 2>&1");
    cr_assert_null(strstr(output, "ThreadSanitizer"), "%s", output);
    assert_number(calls_of("handle_request"), 100);
}

Test(locks, a_wait_in_an_inlined_function_without_a_full_name_is_not_time_on_a_core) {
    build("g++", "annotated/locks.cpp", "");
    must("profctl record ./locks");
    assert_text(sql("SELECT cpu_total_ns < total_ns / 2 FROM function_stats WHERE function = 'want_standard'"), "1");
}

Test(locks, the_blame_goes_to_the_thread_that_held_it_longest_and_to_the_right_lock) {
    build("gcc", "annotated/blame.c", "");
    must("profctl record --no-sample ./blame");
    assert_text(sql("SELECT function, lock, holder_function FROM wait_stats"
                    " WHERE state = 'lock' AND wait_ns > 150e6 ORDER BY 1"),
                "await_news|plain|guilty\nwant_nested|nested|guilty\nwant_to_write|shared|guilty");
}

Test(locks, thousands_of_static_ones_all_find_a_row) {
    must("gcc -O0 -g -pthread \"$PROGRAMS/slow/many_locks.c\" $(profctl flags) && profctl record --no-sample ./a.out");
    assert_text(sql("SELECT lock, waits FROM lock_stats"),
                "condition conditions[] used in walk (many_locks.c:12)|2500");
}
