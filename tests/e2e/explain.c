#include "tests/support/query_steps.h"

SANDBOXED(explain);

static void record_server(const char *options, int requests) {
    build("gcc", "workloads/server.c", "-pthread");
    must("profctl record %s -- ./server %d", options, requests);
}

static void record_scene(const char *scene) {
    build("gcc", "slow/scenes.c", "-pthread -I" TEST_PREFIX "/include " LINKED);
    must("profctl record -- ./scenes %s", scene);
}

/* Asks SQL of the findings, as the table `found`. */
static const char *findings(const char *function, const char *query) {
    return must("profctl explain %s --limit 0 --format csv >found.csv && "
                "sqlite3 :memory: '.import --csv found.csv found' \"%s\"",
                function, query);
}

static const char *first_cause(const char *function) {
    return findings(function, "SELECT state, manner, path FROM found WHERE kind = 'cause' LIMIT 1");
}

static void assert_both_causes(const char *function, const char *flushes) {
    assert_text(findings(function, "SELECT function, lock, waits FROM found WHERE place = 'flush_to_disk'"
                                   " AND state = 'sleeping'"),
                flushes);
    assert_text(findings(function, "SELECT function, place, lock, holder_state FROM found"
                                   " WHERE holder_function = 'flush_to_disk' AND holder_state = 'sleeping'"),
                "handle_request|cache_lookup|cache_lock|sleeping");
}

Test(explain, the_servers_stall_has_two_causes_each_told_once) {
    record_server("", 3000);
    assert_both_causes("handle_request", "handle_request|cache_lock|3");
    assert_both_causes("", "handle_request|cache_lock|3");
    const char *text = must("profctl explain handle_request");
    assert_contains(text, "handle_request: 3,000 calls");
    assert_contains(text, "handle_request > cache_lookup > cache_evict > flush_to_disk");
    assert_contains(text, "It held cache_lock meanwhile");
    assert_contains(text, "queued in cache_lookup, waiting for cache_lock");
    assert_contains(must("profctl explain handle_request --limit 1"), "not shown. To see more, raise --limit.");
    assert_text(must("profctl explain --format json >j && sqlite3 :memory: \"SELECT json_type(readfile('j') || '')\""),
                "array");
}

Test(explain, a_cause_is_counted_over_the_run_and_not_the_kept_calls) {
    record_server("--no-sample", 20000);
    assert_both_causes("handle_request", "handle_request|cache_lock|20");
}

Test(explain, keeping_every_call_changes_no_finding) {
    record_server("--keep-all=handle_request", 1000);
    assert_both_causes("handle_request", "handle_request|cache_lock|1");
}

Test(explain, show_prints_a_calls_tree_with_its_waits) {
    record_server("", 1000);
    int64_t id = sql_integer("SELECT call_id FROM call_waits JOIN call_log AS c ON c.id = call_id WHERE c.function ="
                             " 'handle_request' AND holder_function = 'flush_to_disk' AND holder_state = 'sleeping'");
    const char *text = must("profctl show %ld", id);
    assert_contains(text, "Stack     worker > handle_request\n");
    assert_contains(text, " of 1,000 calls\n");
    assert_contains(text, "waiting for cache_lock; its holder was asleep in flush_to_disk]");
    assert_text(must("profctl show %ld --format csv | sed 1d | grep ,part, | cut -d, -f6,7 | sort", id),
                "cache_lookup,1\nhandle_request,1\nparse,1\nrender,1");
    assert_contains(must("profctl show %ld --format json", id), "\"holder_function\": \"flush_to_disk\"");

    edit_database("DELETE FROM kept_calls WHERE id = 1");
    assert_refused("show 1", 1, "call 1 is no longer kept");
    assert_refused("show 999999", 1, "there is no call 999999");
    assert_refused("show render", 2, "'render' is not a call's id");
    assert_refused("show", 2, "give one call's id");
    assert_refused("explain handle_requets", 1, "did you mean 'handle_request'");
    assert_refused("explain --limit many", 2, "--limit cannot be 'many'");
    assert_refused("explain parse render", 2, "one function at most");
}

Test(explain, an_outlier_is_followed_to_the_deepest_callee) {
    record_scene("outlier");
    assert_text(first_cause("outlier"), "running|slower|outlier > encode > compress");
    assert_text(findings("", "SELECT function FROM found WHERE kind = 'cause' AND place = 'compress'"), "outlier");
}

Test(explain, more_calls_are_told_from_slower_calls) {
    record_scene("many");
    assert_contains(must("profctl explain many"), "more calls of fetch_row, 500 where a typical call makes 5");
}

Test(explain, slowness_in_several_callees_names_each) {
    record_scene("spread");
    assert_text(first_cause("spread"), "running|spread|spread");
    const char *text = must("profctl explain spread >text && grep -m1 'Extra time' text");
    assert_contains(text, " in first");
    assert_contains(text, " in second");
    assert_contains(text, " in third");
}

Test(explain, a_tiny_function_that_blocks_once_is_caught) {
    record_scene("blocks_once");
    assert_text(first_cause("tiny"), "sleeping|slower|tiny");
    const char *id = findings("tiny", "SELECT call_id FROM found WHERE kind = 'cause' LIMIT 1");
    assert_contains(must("profctl show %s", id), "Duration  ~");
}

/* The call spans many rounds. */
Test(explain, a_tiny_function_s_sleep_is_known_as_one_although_a_commit_follows_it_at_once) {
    build("gcc", "slow/scenes.c", "-pthread -I" TEST_PREFIX "/include " LINKED);
    must("profd start && { while [ ! -e ended ]; do profctl sync; done & ./scenes dozes_once; touch ended; wait; }");
    must("profctl sync");
    assert_text(sql("SELECT state FROM call_log WHERE function = 'dozes' AND duration_ns > 300e6"), "sleeping");
}

Test(explain, deeper_recursion_is_more_calls) {
    record_scene("recursive");
    assert_contains(must("profctl explain recursive"), "more calls of walk, 1,023 where a typical call makes 7");
}

Test(explain, tags_set_slow_calls_apart_and_stay_text) {
    record_scene("tagged");
    const char *text = must("profctl explain");
    assert_contains(text, " had rows 90");
    cr_assert_null(strstr(text, " had request "), "%s", text);
    assert_contains(text, " had table \"orders\\x1b[31m\\x0ax\"; typical calls have \"users\".");
    const char *id = findings("", "SELECT call_id FROM found WHERE kind = 'cause' LIMIT 1");
    const char *all = must("for format in table csv json; do profctl explain --format $format &&"
                           " profctl show %s --format $format; done 2>&1",
                           id);
    cr_assert_null(strchr(all, '\033'), "%s", all);
    assert_text(findings("", "SELECT function FROM found LIMIT 1"), "'=query\\x1b[2J");
}

Test(explain, a_function_that_is_slow_for_one_caller_names_it) {
    record_scene("one_caller");
    assert_contains(must("profctl explain lookup"), "came from from_export, which makes 2% of the calls");
    assert_text(findings("one_caller", "SELECT kept_calls FROM found WHERE path = 'one_caller > from_export > lookup'"),
                "4");
}

static void assert_readers_wait(void) {
    assert_text(findings("read_table", "SELECT DISTINCT lock, holder_function FROM found WHERE state = 'lock'"
                                       " AND CAST(extra_ns AS INTEGER) > 15e6"),
                "table_lock|rebuild_index");
}

Test(explain, readers_wait_for_a_running_writer) {
    record_scene("readers");
    assert_readers_wait();
}

Test(explain, long_waits_for_a_preempted_holder_are_not_hidden_by_a_small_cause_in_the_program) {
    record_scene("readers");
    edit_database("UPDATE OR IGNORE waits SET holder_state = 'preempted' WHERE state = 'lock'");
    assert_readers_wait();
}

Test(explain, a_consumer_that_waits_for_work_has_no_stall_but_can_name_its_producer) {
    record_scene("consume");
    assert_contains(must("profctl explain consume"), "the thread that signalled it was asleep in download");
    assert_text(findings("", "SELECT function FROM found WHERE lock = 'has_item'"), "");
}

Test(explain, a_std_mutex_on_the_heap_is_told_in_the_programs_own_terms) {
    build("g++", "slow/accounts.cpp", "-pthread");
    must("profctl record -- ./accounts");
    const char *text = must("profctl explain deposit");
    assert_contains(text, "queued in bank::Account::deposit, waiting for the mutex used in bank::Account::");
    assert_contains(text, "its holder was asleep in bank::Account::write_report");
    assert_contains(must("profctl explain audit"), "It held a lock that others wanted: bank::Account::deposit spent");
}

Test(explain, runs_without_single_calls_say_how_to_get_them) {
    record_server("--count-only --label counted", 10);
    assert_contains(must("profctl explain render"), "render: 10 calls.\nIts calls were counted but not timed");
    must("gcc -O2 -g -pthread \"$PROGRAMS/workloads/server.c\" -o plain && profctl record -- ./plain");
    assert_contains(must("profctl explain --run counted"), "record without --count-only");
    if (!sql_integer("SELECT samples FROM runs ORDER BY id DESC LIMIT 1"))
        cr_skip_test("this machine allows no sampling");
    const char *text = must("profctl explain handle_request");
    assert_contains(text, "name it in 'profctl record --trace='");
    assert_contains(text, "running in render");
}

Test(explain, the_time_before_a_callee_was_only_counted_is_not_taken_for_more_calls) {
    build("gcc", "annotated/steady.c", "");
    must("profctl record --no-sample ./steady");
    const char *text = must("profctl explain batch");
    assert_contains(text, "batch: ");
    cr_assert_gt(sql_integer("SELECT count(*) FROM call_log WHERE function = 'batch'"), 0);
    cr_assert(!strstr(text, "more calls of") && !strstr(text, "typical calls skip"), "%s", text);
}

/* As format 1 kept some. */
Test(explain, a_call_in_an_unknown_state_is_not_called_running_and_may_be_preemption) {
    record_server("--no-sample", 300);
    int64_t id = sql_integer("SELECT max(id) FROM call_log WHERE function = 'render'");
    must("sqlite3 $PROFD_DB \"UPDATE kept_calls SET state = NULL, estimated = 1, duration_ns = 5e9, parts = NULL,"
         " waits = NULL WHERE id = %ld; DELETE FROM waits WHERE state = 'preempted';"
         " UPDATE run_records SET duration_ns = 10e9\"",
         id);
    const char *query = "SELECT kind, state FROM found WHERE extra_ns + 0 > 4e9";
    assert_contains(must("profctl show %ld", id), "running or waiting; which is not known");
    assert_contains(must("profctl explain render"), "held up in render, running or waiting");
    assert_text(findings("render", query), "cause|");
    must(
        "sqlite3 $PROFD_DB \"INSERT INTO waits (run_id, stack_id, state, lock_id, holder_stack_id, holder_state, waits,"
        " wait_ns, max_ns) SELECT run_id, stack_id, 'preempted', 0, 0, '', 1, 6e9, 6e9"
        " FROM kept_calls WHERE id = %ld\"",
        id);
    assert_text(findings("render", query), "noise|");
    cr_assert_null(strstr(must("profctl explain"), "held up in render"));
}
