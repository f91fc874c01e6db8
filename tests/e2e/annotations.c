#include "tests/support/daemon_steps.h"

SANDBOXED(annotations);

#define INCLUDED "-I" TEST_PREFIX "/include "
#define REGION_STACKS                                                                       \
    "SELECT s.stack, s.calls FROM stack_stats AS s JOIN function_stats USING (function_id)" \
    " WHERE module = '[region]' AND s.run_id = (SELECT max(id) FROM runs) ORDER BY 1"

Test(annotations, regions_nest_among_calls_and_survive_helpers_jumps_and_forks) {
    static const char *const compilers[] = {"gcc", "clang -O0", "g++ -x c++"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        build(compilers[i], "annotated/regions.c", "-Wall -Wextra -Werror -lm " INCLUDED LINKED);
        must("profctl record --no-sample ./regions");
        assert_text(must("sqlite3 profd.db \"" REGION_STACKS "\" | sed 's/([a-z]*)//g'"),
                    "main;forked|1\nmain;forked;child|1\nmain;outer|1\n"
                    "main;outer;jump_out;abandoned|1\nmain;phase 0|2\nmain;phase 1|2\nmain;serve;request|10\n"
                    "main;serve;request;chunk|30\nmain;serve;request;stall|1");
    }
    assert_text(sql("SELECT caller, sum(calls) FROM call_edges WHERE run_id = 1 AND callee = 'step' GROUP BY 1"),
                "child|1\nchunk|30\nphase 0|2\nphase 1|2");
}

Test(annotations, regions_need_no_hooks_and_work_from_the_archive) {
    static const char *const links[] = {LINKED, "-static " TEST_PREFIX "/lib/libprofshim.a -w"};
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        must("gcc -O2 -g $PROGRAMS/annotated/regions.c " INCLUDED " %s -lm -o regions", links[i]);
        must("profctl record ./regions");
        assert_text(sql(REGION_STACKS), "forked|1\nforked;child|1\nouter|1\nouter;abandoned|1\nphase 0|2\nphase 1|2\n"
                                        "request|10\nrequest;chunk|30\nrequest;stall|1");
    }
    assert_text(sql("SELECT DISTINCT total_ns >= 30e6, wait_total_ns >= 29e6 OR wait_total_ns IS NULL"
                    " FROM function_stats WHERE function = 'stall'"),
                "1|1");
}

Test(annotations, a_kept_call_has_its_own_tags_and_its_callers_and_values_add_up) {
    build("gcc", "annotated/regions.c", "-lm " INCLUDED LINKED);
    must("profctl record --no-sample ./regions");
    assert_text(sql("SELECT tags FROM call_log WHERE function = 'stall'"),
                "{\"third\":0.2,\"path\":\"/item/7\\n\\\"café\\\"\",\"id\":7,\"size\":7.5}");
    assert_text(sql("SELECT DISTINCT tags FROM call_log WHERE function = 'serve'"), "{\"third\":0.2}");
    assert_text(sql("SELECT name, count, round(mean, 2), min, max, last FROM value_stats ORDER BY 1"),
                "size|10|5.0|0.5|9.5|9.5\nthird|2|0.15|0.1|0.2|0.2");
}

Test(annotations, when_disabled_the_header_needs_no_library_and_warns_of_nothing) {
    static const char *const compilers[] = {"gcc -std=gnu99", "clang", "g++ -x c++", "clang++ -x c++"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        must("%s -O0 -Wall -Wextra -pedantic -Werror -DPROFSHIM_DISABLE $PROGRAMS/annotated/regions.c " INCLUDED
             "-lm -o regions && ./regions",
             compilers[i]);
        cr_assert_null(strstr(must("nm -u regions"), "profshim"));
    }
}

Test(annotations, a_pause_leaves_out_the_calls_and_the_time_of_all_threads) {
    build("gcc", "annotated/pauses.c", INCLUDED LINKED);
    must("profctl record --no-sample ./pauses");
    assert_text(sql("SELECT stack, calls FROM stack_stats ORDER BY 1"),
                "main|1\nmain;afterwards|1\nmain;ends_paused|1\nmain;many|2\nmain;many;tiny|100007\n"
                "other|1\nother;many|2\nother;many;tiny|200000");
    assert_text(
        sql("SELECT was_paused, duration_ns - total_ns > 1e9 FROM runs, function_stats WHERE function = 'main'"),
        "1|1");
}

static void pause_between_steps(const char *recorder, const char *whom) {
    int program =
        start("%s ./scripted work=200000 mark=one await=two work=1000 mark=three await=four work=7 2>log", recorder);
    await_file("one");
    assert_text(must("profctl pause %s", whom), "paused 1 process");
    must("touch two");
    await_file("three");
    assert_text(must("profctl resume %s && touch four", whom), "resumed 1 process");
    assert_number(finish(program), 0);
    must("profctl query runs");
    assert_number(calls_of("work"), 200007);
}

Test(annotations, profctl_pauses_a_linked_program_exactly) {
    build("gcc", "daemon/scripted.c", LINKED);
    start_daemon("");
    pause_between_steps("", "");
    assert_contains(shell("profctl pause").err, "no daemon counts calls");
    assert_number(shell("profctl resume -p x").status, 2);
}

Test(annotations, profctl_pauses_a_program_under_a_private_daemon) {
    build("gcc", "daemon/scripted.c", "");
    pause_between_steps("profctl record", "");
}

Test(annotations, a_recording_can_begin_paused) {
    build("gcc", "annotated/pauses.c", INCLUDED LINKED);
    must("profctl record --no-sample --paused ./pauses");
    assert_number(calls_of("tiny"), 100007);
}

Test(annotations, a_sleep_beneath_a_region_is_waiting_by_whichever_path_and_a_region_ends_in_a_pause) {
    build("gcc", "annotated/paths.c", INCLUDED LINKED);
    must("profctl record ./paths");
    assert_text(sql("SELECT cpu_total_ns < total_ns / 4 FROM function_stats WHERE function = 'fetch'"), "1");
    assert_text(sql("SELECT stack, tags FROM call_log JOIN stack_stats USING (stack_id) WHERE function = 'later'"),
                "main;later|");
}
