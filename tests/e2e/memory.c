/* The answers about memory in every verb: on written-down runs, and on a server that leaks. */
#include "tests/support/metric_steps.h"

SANDBOXED(memory);

/* In each of ten steps of 10 s, open_session keeps `leaked` bytes more. A cache fills in the first two, and parse frees
 * what it takes. Only open_session's amounts, and load's peak, are estimates. */
static void write_service(uint8_t number, int64_t leaked) {
    g_autoptr(Run) run = new_run(number);
    run->is_recorded = true;
    for (int step = 0; step < 10; step++) {
        spend(run, "main", 1000);
        allocate(run, "main:1;serve:3;open_session:9", leaked, 1000.0 * (double)leaked);
        if (step < 2)
            allocate(run, "main:2;load:4", 20000000, 0);
        for (int i = 0; i < 5; i++) {
            allocate(run, i ? "main:1;serve:5;parse:7" : "main:2;parse:8", 100, 0);
            release(run, i ? "main:1;serve:5;parse:7" : "main:2;parse:8", 100, 0);
        }
        metrics_add(run, metrics_declare(run, "live_allocations", "count", METRIC_LEVEL),
                    at(run, "main:1;serve:3;open_session:9", 1, 0));
        set_peak(run, 1, 40000000, 45000000, step == 9);
        store_after(run, 10);
    }
}

Test(memory, functions_stacks_and_lines_are_ranked_by_each_measure) {
    write_service(1, 1000000);
    assert_text(must("profctl query memory 2>remarks | tail -4"),
                "Allocations  Allocated   At peak      Live  Error  Function\n"
                "          2    40.0 MB  ~40.0 MB   40.0 MB      -  load\n"
                "         10   ~10.0 MB       0 B  ~10.0 MB   1.0%  open_session\n"
                "         50    5.00 kB   45.0 MB       0 B      -  parse");
    assert_text(csv("memory --sort allocations", "3"), "parse\nopen_session\nload");
    assert_text(csv("memory --sort peak", "3"), "parse\nload\nopen_session");
    assert_text(csv("memory --sort live --limit 2", "3"), "load\nopen_session");
    assert_text(csv("memory stacks serve --sort allocations", "2,5"),
                "\"main;serve;parse\",40\n\"main;serve;open_session\",10");
    assert_text(csv("memory lines parse", "3,6,7"), "7,40,4000\n8,10,1000");
    assert_text(must("profctl query memory --since 50s --sort growth --format json 2>remarks |"
                     " jq -c '.[] | [.function, .allocations, .peak_bytes, .live_bytes, .growth_bytes]'"),
                "[\"open_session\",5,null,10000000,5000000]\n[\"parse\",25,null,0,0]\n[\"load\",0,null,40000000,0]");
    assert_text(csv("memory growth --limit 2", "6-8"), "45000000,32,45002500\n50000000,30,5002500");
    assert_refused("query memory --sort peak --since 50s", 2, "a time window has none");
    assert_refused("query memory lines --since 50s", 2, "drop --since");
}

Test(memory, a_list_of_lines_says_how_much_has_no_line) {
    g_autoptr(Run) run = new_run(1);
    allocate(run, "main:1;own:2", 1000, 0);
    allocate(run, "main:3;stripped", 9000, 0);
    store_after(run, 1);
    assert_contains(remarks("memory lines"), "9.00 kB of allocated_bytes is in code without lines");
    assert_text(sorted_csv("lines --metric allocations", "3-5,9"), ",stripped,1,[no line]\n2,own,1,");
}

Test(memory, explain_names_the_stack_that_keeps_growing_and_not_the_cache) {
    write_service(1, 1000000);
    assert_text(must("profctl explain | head -4"),
                "1. Memory allocated in open_session (app.c:9) keeps growing, by about 100 kB a second.\n"
                "   It went from 0 B to ~10.0 MB in 100 s, and has not levelled off.\n"
                "   Stack: main > serve > open_session");
    write_service(2, 0);
    assert_contains(must("profctl explain"), "No stack's live bytes keep growing.");
}

Test(memory, explain_sees_growth_that_was_freed_as_the_program_exited) {
    g_autoptr(Run) run = new_run(1);
    run->is_recorded = true;
    for (int step = 0; step < 10; step++) {
        allocate(run, "main:1;remember:2", 1000000, 0);
        store_after(run, 1);
    }
    release(run, "main:1;remember:2", 10000000, 0);
    store_after(run, 1);
    assert_contains(must("profctl explain"), "remember keeps growing, by about 1.00 MB a second.\n"
                                             "   It went from 0 B to 10.0 MB in 10.0 s");
}

Test(memory, the_gate_fails_on_more_bytes_but_not_on_a_change_within_the_error) {
    write_service(1, 1000000);
    write_service(2, 1500000);
    write_service(3, 1020000);
    Outcome outcome = shell("profctl diff 1 2 --metric live_bytes --fail-above 20%%");
    assert_number(outcome.status, 3);
    assert_contains(outcome.err, "regression: open_session: 10.0 MB to 15.0 MB (+50.0%");
    assert_contains(outcome.err, "failed: 1 regression");
    assert_contains(must("profctl diff 1 3 --metric live_bytes --fail-above 1%% 2>remarks | grep open_session"),
                    "within noise");
    assert_text(must("profctl diff 1@0s..20s 1@20s..100s --metric allocated_bytes --format json 2>remarks |"
                     " jq -c '.[] | select(.function == \"load\") | [.a_amount, .b_amount]'"),
                "[2000000,0]");
    assert_refused("diff 1 2 --metric peak_rss_bytes", 1, "is not known");
}

static const char *pprof_amounts(const char *type) {
    return must("go tool pprof -top -nodefraction=0 -unit=B -sample_index=%s p.gz |"
                " sed -nE 's/^ *([1-9][0-9]*)B? .*%% +(.*)/\\2|\\1/p'",
                type);
}

Test(memory, pprof_reads_the_four_heap_types_and_an_import_gives_them_back) {
    write_service(1, 1000000);
    must("profctl export --format pprof -o p.gz");
    assert_text(pprof_amounts("alloc_objects"), "parse|50\nopen_session|10\nload|2");
    assert_text(pprof_amounts("alloc_space"), "load|40000000\nopen_session|10000000\nparse|5000");
    assert_text(pprof_amounts("inuse_objects"), "open_session|10");
    assert_text(pprof_amounts("inuse_space"), "load|40000000\nopen_session|10000000");
    assert_text(must("profctl export --format folded --metric peak_bytes | sort"),
                "main;load 40000000\nmain;parse 45000000");
    must("profctl export --format callgrind --metric live_bytes -o callgrind.out");
    assert_contains(must("callgrind_annotate --auto=no --show-percs=no callgrind.out | tr -s ' '"),
                    "50,000,000 PROGRAM TOTALS");
    must("profctl import p.gz");
    assert_text(
        sql("SELECT function, allocations, allocated_bytes, live_bytes FROM heap_stats WHERE run_id = (SELECT "
            "max(run_id) FROM heap_stats) ORDER BY 1"),
        sql("SELECT function, allocations, allocated_bytes, live_bytes FROM heap_stats WHERE run_id = 1 ORDER BY 1"));
}

Test(memory, a_run_without_the_heap_has_its_rss_and_says_how_to_get_more) {
    must("gcc -O2 \"$PROGRAMS/memory/spike.c\" -o spike && profctl record ./spike 30");
    assert_contains(must("profctl query memory 2>remarks"), "RSS     peak 3");
    assert_contains(must("cat remarks"), "profctl record --heap");
    assert_refused("query memory stacks", 1, "profctl record --heap");
}

Test(memory, the_live_bytes_of_ended_processes_are_not_passed_off_as_held) {
    must("gcc -O2 \"$PROGRAMS/memory/spike.c\" -o spike && profctl record --heap sh -c './spike 1; ./spike 1'");
    assert_contains(must("profctl query memory"), "live when the processes ended");
    assert_contains(remarks("memory growth"), "had not freed when it ended stays in the live bytes");
}

Test(memory, a_leak_is_found_while_the_server_runs) {
    must("gcc -O2 -g \"$PROGRAMS/memory/leaky_server.c\" -o leaky_server");
    int recorder = start("profctl record --heap ./leaky_server 60 2>log");
    wait_until(strstr(shell("profctl explain").out, "1. Memory allocated in session_open (leaky_server.c:"));
    assert_contains(must("profctl query memory"), "live now");
    kill(recorder, SIGTERM);
    assert_number(finish(recorder), 128 + SIGTERM);
}
