#include "tests/support/daemon_steps.h"

#include <sys/syscall.h>

SANDBOXED(top);

#define TMUX "tmux -u -S tmux.sock "

static int tmux_server;

/* The shell around it notes how it ended and what it left of the terminal's modes. */
static void open_top(const char *environment, const char *options) {
    if (!tmux_server) {
        g_setenv("LC_ALL", "C.UTF-8", TRUE);
        g_setenv("SHELL", "/bin/sh", TRUE);
        g_unsetenv("NO_COLOR");
        tmux_server = start(TMUX "-f /dev/null -D </dev/null");
        wait_until(shell(TMUX "-N set -g status off").status == 0);
    }
    g_autofree char *script =
        g_strdup_printf("trap : INT; trap '' HUP; echo earlier text; stty -g >modes.before\n"
                        "%s sh -c 'echo $$ >top.pid; exec profctl top --interval 100ms %s'\n"
                        "status=$?; stty -g >modes.after; echo $status >status.new; mv status.new status; read line\n",
                        environment, options);
    shell(TMUX "kill-session; rm -f status top.pid");
    cr_assert(g_file_set_contents("top.sh", script, -1, NULL));
    must(TMUX "new-session -d -x 100 -y 24 'exec sh top.sh'");
}

static const char *screen(void) { return must(TMUX "capture-pane -p"); }
static void press(const char *keys) { must(TMUX "send-keys %s", keys); }
static int top_pid(void) { return (int)g_ascii_strtoll(must("cat top.pid"), NULL, 10); }

static bool matches(const char *text, const char *pattern) {
    return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0);
}

/* As wait_until(), but a failure shows the screen. */
static void await_screen(const char *pattern) {
    gint64 deadline = g_get_monotonic_time() + 60L * G_USEC_PER_SEC;
    for (const char *text; !matches(text = screen(), pattern); g_usleep(10000))
        cr_assert(g_get_monotonic_time() < deadline, "waited in vain for /%s/ in:\n%s", pattern, text);
}

static const char *exit_status(void) {
    await_file("status");
    return must("cat status");
}

static void edit_database(const char *script) {
    sandbox_skip_audit();
    sqlite3 *database = lock_database();
    cr_assert_eq(sqlite3_exec(database, script, NULL, NULL, NULL), SQLITE_OK, "%s", sqlite3_errmsg(database));
    assert_number(sqlite3_exec(database, "COMMIT", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

static void record_one_round(void) {
    build("gcc", "top/shifting.c", "");
    assert_number(shell("profctl record --no-sample --label once -- ./shifting").status, 7);
}

#define FIRST_ROW "Function\\n.* "

Test(top, rates_follow_the_program_while_totals_and_the_selection_stay) {
    build("gcc", "top/shifting.c", LINKED);
    start_daemon("--rate 0");
    int program = start("./shifting stop");
    wait_until(shell("profctl query top functions | grep early").status == 0);
    open_top("", "");
    await_screen("^Run 1  running for .*  pid \\d+  ./shifting stop\\nNow: the last [\\d.]+ s; 5 functions");
    await_screen(FIRST_ROW "early$");
    await_screen("^ +100.0% +[\\d.]+% +[\\d.]+ .* main$");
    press("Down Up");
    must("touch later");
    await_screen(FIRST_ROW "late$");
    await_screen("^> +0.0% +0.0% +0 +-  early$");

    /* It sleeps 10 ms a call, so a count in place of a rate would pass 100. */
    await_screen("% +(\\d\\.\\d|\\d\\d) +[\\d.]+ ms  late$");
    press("a");
    g_autofree char *total = g_strdup_printf("^> .* m?s +[\\d.]+%% +%ld +[\\d.]+ ms  early$", calls_of("early"));
    await_screen(total);
    press("a c / leaf Enter Enter");
    await_screen("caller  right\\n.*caller  left\\n>.*======  leaf$");
    must("touch stop");
    assert_number(finish(program), 7);
    await_screen("^Run 1  exited 7 after .*\\nTotals since the start");
    int64_t rounds = calls_of("left");
    g_autofree char *callers = g_strdup_printf(" %ld .*caller  right\\n.* %ld .*caller  left$", 3 * rounds, rounds);
    await_screen(callers);
}

Test(top, keys_sort_search_and_drill_into_callers_and_callees) {
    record_one_round();
    open_top("", "");
    await_screen("^Nothing is running.(?s).*Enter shows the latest, run 1: \\[once\\] ./shifting$");
    press("Enter");
    await_screen("\\*Self .*Function\\n>.* early$");
    press("t");
    await_screen("\\*Total .*Function\\n>.* main$");
    press("c");
    await_screen("\\*Calls .*Function\\n>.* 4 .* leaf$");
    press("n");
    await_screen("\\*Function\\n>.* early\\n.* leaf\\n.* left\\n.* main\\n.* right$");
    press("i");
    await_screen("\\^Function\\n>.* right\\n.* main$");
    press("n / LEq");
    await_screen("^No function matches");
    press("BSpace");
    await_screen("2 of 5 functions with 'LE'.*\\n.*\\n>.* leaf\\n.* left\\n\\n(?s).*^/LE$");
    press("Enter Enter");
    await_screen(" 1 .*caller  left\\n.* 3 .*caller  right\\n>.* 4 .*======  leaf\\n\\n");
    press("Up Enter");
    await_screen(" 1 .*caller  main\\n>.*======  right\\n.* 3 .*callee  leaf\\n\\n(?s).*shifting.c:\\d+$");
    press("Left");
    await_screen("^>.*caller  right$");
    press("Left Escape");
    await_screen("; 5 functions.*\\n.*\\n.* early\\n>.* leaf$");
    press("?");
    await_screen("^Keys\\n(?s).*An estimate; unknown");
    press("Space r");
    await_screen("^> +1  exited 7 .* \\[once\\] ./shifting$");
}

Test(top, programs_and_daemons_come_and_go_while_it_is_open) {
    build("gcc", "top/shifting.c", LINKED);
    open_top("", "");
    await_screen("^Nothing is running.");
    int daemon = start_daemon("");
    int first = start("./shifting first");
    await_screen("^Run 1  running .* ./shifting first$");
    int second = start("./shifting second");
    await_screen("^Run 1  running .*1 more running.* first$");
    kill_now(daemon);
    must("touch later");
    start_daemon("");
    await_screen(" late$");
    /* A reader in a transaction would keep the log from being emptied. */
    sqlite3 *database = NULL;
    sqlite3_open(g_getenv("PROFD_DB"), &database);
    sqlite3_exec(database, "SELECT 1 FROM runs", NULL, NULL, NULL);
    wait_until(sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) == SQLITE_OK);
    sqlite3_close(database);
    must("touch first");
    assert_number(finish(first), 7);
    await_screen("^Run 2  running .* second$");
    press("r");
    await_screen("^> +2  running .* second\\n +1  exited 7 .* first$");
    press("Down Enter");
    await_screen("^Run 1  exited 7 .*1 more running");
    press("Tab");
    await_screen("^Run 2  running");
    must("rm profd.db && profctl sync");
    await_screen("^Run 1  running .* second$");
    must("touch second");
    assert_number(finish(second), 7);
    await_screen("^Run 1  exited 7 .* second$");
}

Test(top, a_process_without_hooks_is_found_by_pid_under_a_private_daemon) {
    record_one_round();
    must("gcc -O2 -g \"$PROGRAMS/top/shifting.c\" -o plain");
    int recorder = start("profctl record -- sh -c 'echo $$ >pid; exec ./plain stop' 2>record.log");
    wait_until(sql_integer("SELECT count(*) FROM runs") == 2 && shell("test -s pid").status == 0);
    open_top("", "--time wall -p $(cat pid)");
    await_screen("^Run 2  running");
    await_screen("Blocked(?s).*^ +~[\\d.]+%( +~?[\\d.]+%){2,3} +-( +-)?  \\w*sleep$");
    must("touch stop");
    assert_number(finish(recorder), 7);
    await_screen("^Run 2  exited 7");
    open_top("", "--run once");
    await_screen("^Run 1  exited 7");
}

Test(top, a_gap_is_said_with_its_cause) {
    record_one_round();
    edit_database("INSERT INTO run_gaps VALUES (1, 'calls', 'a limit was too low', 0, NULL)");
    open_top("", "--run 1");
    await_screen("^Run 1; incomplete, calls are missing: a limit was too low");
    assert_contains(must("profctl show %ld 2>&1", sql_integer("SELECT max(id) FROM call_log")), "a limit was too low");
}

Test(top, a_metric_is_shown_as_it_grows_and_a_key_leads_to_the_next) {
    must("gcc -O2 -g \"$PROGRAMS/memory/leaky_server.c\" -o leaky_server");
    must("sqlite3 \"$PROFD_DB\" 'PRAGMA journal_mode = WAL'"); /* as a recorder leaves it for a moment */
    open_top("", "--metric live_bytes");
    await_screen("is empty");
    int recorder = start("profctl record --heap=all ./leaky_server 60 2>log");
    await_screen("^live_bytes: .*; RSS [0-9]");
    await_screen(" 16.8 MB +16.8 MB +0 B.*  cache_store$");
    press("d");
    await_screen("\\*Growth/s  Function\\n.*  session_open$");
    press("m");
    await_screen("^live_allocations: (?s).* 512 +512 [^\\n]*cache_store$");
    kill(recorder, SIGTERM);
    finish(recorder);
}

Test(top, percentiles_and_unknown_times_are_shown_as_stored) {
    record_one_round();
    edit_database("UPDATE functions SET max_ns = 9000000, estimated = 1 WHERE name = 'early';"
                  "DELETE FROM histograms WHERE function_id != (SELECT id FROM functions WHERE name = 'early');"
                  "UPDATE histograms SET p50_ns = 1050, p99_ns = 5100");
    open_top("", "--run 1");
    await_screen("^early\\n\\np50 ~1.05 us  p99 ~5.10 us  max ~9.00 ms  shifting ");
    press("Down");
    await_screen("^p50 -  p99 -  max \\d");
    edit_database("UPDATE run_records SET is_timed = 0;"
                  "UPDATE functions SET total_ns = NULL, self_ns = NULL, max_ns = NULL");
    open_top("", "--run 1");
    await_screen("only counted.*\\n.*\\*Calls.*\\n> +- +- +4 +-  leaf$");
}

Test(top, old_figures_are_flagged_and_frozen_ones_stand_still) {
    record_one_round();
    edit_database("UPDATE run_records SET has_ended = 0, started_at_ns = started_at_ns - 600000000000");
    open_top("", "");
    await_screen("\\ANothing new was stored for 6\\d\\d s; see 'profd status'\\nRun 1  running");
    press("f");
    await_screen("^Frozen");
    edit_database("UPDATE run_records SET has_ended = 1");
    g_usleep(300000); /* three refreshes */
    press("n");
    await_screen("^Run 1  running.*\\nFrozen.*\\n.*\\*Function");
    press("f");
    await_screen("\\ARun 1  exited 7");
}

Test(top, odd_names_fit_any_terminal_and_never_control_it) {
    record_one_round();
    edit_database("UPDATE functions SET name = 'bell' || char(7, 27) || ']2;taken' || char(7, 155, 8238) "
                  "WHERE name = 'left';"
                  "UPDATE functions SET name = replace(hex(zeroblob(30)), '00', '計算') WHERE name = 'right';"
                  "UPDATE functions SET name = 'std::map<' || hex(zeroblob(200)) || '>::operator<<(int)' "
                  "WHERE name = 'leaf'; UPDATE run_records SET command = char(27) || '[2J'");
    open_top("", "--run 1");
    await_screen("  bell\\\\x07\\\\x1b]2;taken\\\\x07\\\\x9b\\\\u202e$");
    await_screen("\\\\x1b\\[2J$");
    await_screen("  std::map::operator<<\\(int\\)$");
    await_screen("s  [計算]+\\.\\.\\.[計算]+$");
    cr_assert(matches(must(TMUX "capture-pane -p -e"), "\\[36m"));
    must(TMUX "resize-window -x 30 -y 4");
    await_screen("\\ARun 1.*\\n +\\*Self  Function\\n>.* early\\n.+\\z");
    must(TMUX "resize-window -x 8 -y 1");
    await_screen("\\A> early\\z");
    must(TMUX "resize-window -x 1 -y 1");
    press("? Down Space r Down r / x BSpace Enter Enter Left");
    must(TMUX "resize-window -x 120 -y 40");
    await_screen("\\ARun 1(.*\\n){39}q quit");

    open_top("NO_COLOR=1", "--run 1");
    await_screen("^q quit");
    cr_assert_not(matches(must(TMUX "capture-pane -p -e"), "\\[[34][0-7]m"));
}

Test(top, the_last_of_a_hundred_thousand_functions_is_in_reach) {
    record_one_round();
    edit_database(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) "
        "INSERT INTO functions (run_id, module_id, address, name, calls, total_ns, self_ns, estimated,"
        " self_estimated, sampled, inline_shift_ns) SELECT 1, 0, i, 'f' || i, 10 + i, i, i, 0, 0, 0, 0 FROM n");
    open_top("", "--run 1");
    await_screen("; 100005 functions;");
    press("c NPage");
    await_screen("^>.* 99994 .* f99984$");
    press("i End");
    await_screen("^>.* 100010 .* f100000$");
    press("/ f77777");
    await_screen("1 of 100005 functions.*\\n.*\\n>.* 77787 .* f77777$");
}

/* Returns once top shows its function `handle`. */
static int show_waiter(const char *launcher) {
    must("gcc -O2 -g \"$PROGRAMS/top/waiter.c\" -o waiter && mkfifo orders");
    start_daemon("");
    int waiter = start("./waiter");
    must("echo 1 >orders");
    start("profctl record -p %d", waiter);
    wait_until(shell("echo 20 >orders; profctl query top functions --limit 0 | grep -q 'handle$'").status == 0);
    open_top(launcher, "");
    await_screen("^Run 1  running");
    press("/ handle Enter");
    await_screen("^>.* handle$");
    return waiter;
}

static bool has_probes(int pid) {
    const char *address = must("echo $((0x$(nm waiter | grep ' handle$' | cut -d' ' -f1)))");
    const char *base = must("echo $((0x$(grep -m1 /waiter /proc/%d/maps | cut -d- -f1)))", pid);
    return shell("dd if=/proc/%d/mem bs=1 skip=$((%s + %s)) count=5 status=none | cmp -s -n 5 - waiter 0 %s", pid, base,
                 address, address)
               .status != 0;
}

Test(top, a_key_traces_the_selected_function_until_it_is_pressed_again_or_top_ends) {
    int waiter = show_waiter("");
    wait_until(shell("grep -q '^%d ' /proc/%d/syscall", SYS_read, waiter).status == 0);
    press("T");
    await_screen("^Tracing handle in 1 process \\(T ends it\\)\\nNo calls yet");
    cr_assert(has_probes(waiter));
    must("echo 123 >orders");
    await_screen("^123 calls .*p50 [\\d.]+ ms  p99 [\\d.]+ ms  max [\\d.]+ m?s\\nRun 1  running");
    press("T");
    await_screen("^Traced handle; 'profctl explain --run 2' has more\\n123 calls  p50");
    cr_assert_not(has_probes(waiter));

    press("T");
    await_screen("^Tracing handle");
    press("q");
    assert_text(exit_status(), "0");
    cr_assert_not(has_probes(waiter));
    await_screen("the probes are out of handle; 'profctl explain --run 3'");

    open_top("", "--run 1");
    await_screen("^Run 1  running");
    press("/ handle Enter T");
    await_screen("^Tracing handle");
    kill(top_pid(), SIGKILL);
    wait_until(sql_integer("SELECT count(ended_at) FROM runs") == 3);
    cr_assert_not(has_probes(waiter));
}

Test(top, what_cannot_be_traced_gets_a_line_with_the_reason) {
    must("gcc \"$PROGRAMS/harm/refuse.c\" -o refuse");
    g_autofree char *without_ptrace = g_strdup_printf("./refuse %d", SYS_ptrace);
    int waiter = show_waiter(without_ptrace);
    press("T");
    await_screen("^Cannot trace handle: .*ptrace");
    cr_assert_not(has_probes(waiter));
    press("Escape");
    await_screen("\\ARun 1");

    open_top("", "");
    await_screen("^Run 1  running");
    press("/ wait_for_order Enter");
    await_screen("^>.* wait_for_order$");
    press("T");
    await_screen("^Cannot trace wait_for_order: it was inlined or has no symbol; Enter shows its callers$");
}

#define WATCHED_RUN(id, label)                                                                                        \
    "INSERT INTO run_records (id, uuid, label, command, started_at_ns, duration_ns, is_watched, sample_event)"        \
    " VALUES (" #id ", randomblob(16), '" label "', '" label "', strftime('%s') * 1000000000, 1000000000, 1, 'cpu');" \
    "INSERT INTO processes (region, run_id, boot_id, pid_namespace, pid, visible_pid, start_time, is_root, state)"    \
    " SELECT uuid, id, '', 0, 0, 0, 0, 0, 'running' FROM run_records WHERE id = " #id ";"                             \
    "INSERT INTO modules (id, run_id, build_id, name) VALUES (" #id ", " #id ", 'k', '[kernel]');"                    \
    "INSERT INTO functions (run_id, module_id, address, name, total_ns, self_ns, estimated, self_estimated, sampled," \
    " inline_shift_ns) SELECT " #id ", " #id ", key, '" label "_' || value, 9 - key, 9 - key, 1, 1, 1, 0"             \
    " FROM json_each('[\"read\", \"write\"]');"

Test(top, it_lists_the_watched_services_and_follows_one_into_its_next_run) {
    must("profctl record --no-sample -- true");
    edit_database(WATCHED_RUN(2, "web") WATCHED_RUN(3, "db"));
    open_top("", "");
    await_screen("Watched service\\n>.* db  \\(part of all\\)\\n .* web  ");
    press("Down Enter");
    await_screen("^Run 2  watched for .*web$");
    press("Down");
    await_screen("^>.* web_write$");
    edit_database("UPDATE run_records SET has_ended = 1 WHERE id = 2;"
                  "UPDATE processes SET state = 'ended' WHERE run_id = 2;" WATCHED_RUN(4, "web"));
    await_screen("^Run 4  watched for (?s).*^>[^\\n]* web_write$");
    press("T");
    await_screen("^Cannot trace web_write: it is in the kernel; Enter shows its callers$");
    press("W");
    await_screen("^>.* web  ");
    press("Up Enter");
    await_screen("^Run 3  watched");
    press("r End Up Enter");
    await_screen("^Run 2  ended");
}

/* A service in which main calls epoll_wait, fsync and serve. Their self times are given in ms, and the first two are
 * blocked. Pruning makes top read every function, since there are no intervals. */
static void store_service(int duration_ms, int epoll_ms, int fsync_ms, int serve_ms) {
    g_autofree char *script = g_strdup_printf(
        "CREATE TEMP TABLE t AS WITH ms(id, name, total, self, wait_total, wait_self) AS (VALUES"
        " (101, 'main', %1$d + %2$d + %3$d, 0, %1$d + %2$d, 0), (102, 'epoll_wait', %1$d, %1$d, %1$d, %1$d),"
        " (103, 'fsync', %2$d, %2$d, %2$d, %2$d), (104, 'serve', %3$d, %3$d, 0, 0))"
        " SELECT id, name, total * 1000000 AS total, self * 1000000 AS self, wait_total * 1000000, wait_self * 1000000"
        " FROM ms;"
        "REPLACE INTO functions (id, name, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns,"
        " preempted_self_ns, run_id, module_id, address, calls, estimated, self_estimated, sampled, inline_shift_ns)"
        " SELECT *, 0, 0, 2, 0, id, 0, 1, 1, 1, 0 FROM t;"
        "REPLACE INTO stacks (id, function_id, parent_id, total_ns, self_ns, wait_total_ns, wait_self_ns,"
        " preempted_total_ns, preempted_self_ns, run_id, calls, estimated, self_estimated, sampled)"
        " SELECT id, id, iif(id = 101, 0, 101), total_ns, self_ns, wait_total_ns, wait_self_ns, 0, 0, 2, 0, 1, 1, 1"
        " FROM functions WHERE id > 100;"
        "REPLACE INTO edges (id, run_id, caller_id, callee_id, file, line, calls, total_ns, estimated, sampled)"
        " SELECT id, 2, iif(id = 101, 0, 101), id, '', 0, 0, total, 1, 1 FROM t;"
        "UPDATE run_records SET duration_ns = %4$d * 1000000, pruned_until_ns = %4$d WHERE id = 2",
        epoll_ms, fsync_ms, serve_ms, duration_ms);
    edit_database(script);
}

Test(top, work_leads_while_idle_time_gets_a_line_and_a_key) {
    must("profctl record --no-sample -- true");
    edit_database(WATCHED_RUN(2, "web") "DELETE FROM functions");
    store_service(10000, 9000, 400, 600);
    open_top("", "--run 2");
    await_screen("^Now: measuring");
    store_service(12000, 10600, 700, 700);
    await_screen("^~400 ms of work; not shown: ~1.60 s idle, in main\\n.*\\n"
                 "> +~75.0% +~75.0% +~75.0% .* fsync\\n +~25.0% +~25.0% +0.0% .* serve\\n +~100.0% +0.0% .* main\\n"
                 " +0.0% +0.0% +0.0% .* epoll_wait$");
    press("I");
    await_screen("^~2.00 s of wall time, with ~1.60 s idle, in main\\n.*\\n> +~80.0% +~80.0% +~80.0% .* epoll_wait$");
    press("a");
    await_screen("^> +~10.6 s +~10.6 s +~88.3% +~10.6 s .* epoll_wait$");
    press("I");
    await_screen("^~1.40 s of work; not shown: ~10.6 s idle(?s).*^ +~700 ms +~700 ms +~50.0% +0 ns [^\\n]* serve$");
    press("t Enter");
    await_screen(
        "~1.40 s +~100.0% .*======  main\\n.*~700 ms +~50.0% .*callee  fsync\\n.*\\n +0 ns +0.0% .*epoll_wait$");
    press("a");
    store_service(13000, 11400, 750, 850);
    await_screen("======  main\\n +~75.0% .*callee  serve\\n +~25.0% .*callee  fsync\\n +0.0% .*callee  epoll_wait$");
}

Test(top, every_way_out_restores_the_terminal) {
    static const struct { const char *key, *status; } ways[] = {{"q", "0"}, {"C-c", "0"}, {NULL, "143"}};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        open_top("", "");
        await_screen("^q quit");
        if (ways[i].key)
            press(ways[i].key);
        else
            kill(top_pid(), SIGTERM);
        assert_text(exit_status(), ways[i].status);
        assert_text(must("cat modes.after"), must("cat modes.before"));
        await_screen("\\Aearlier text\\z");
        assert_text(must(TMUX "display -p '#{alternate_on} #{cursor_flag} #{keypad_flag}'"), "0 1 0");
    }
}

/* The shell around it ignores SIGHUP and passes none on. */
Test(top, it_ends_when_the_terminal_goes_away) {
    open_top("", "");
    await_screen("^q quit");
    kill_now(tmux_server);
    assert_text(exit_status(), "129");
}

Test(top, refusals_name_the_cause) {
    Outcome piped = shell("profctl top");
    assert_number(piped.status, 1);
    assert_contains(piped.err, "standard output is not a terminal");
    record_one_round();
    must("echo some text >notes");
    static const struct {
        const char *environment, *options, *status, *message;
    } cases[] = {
        {"TERM=dumb", "", "1", "'dumb' cannot move its cursor"},
        {"TERM=nonesuch", "", "1", "'nonesuch' is unknown"},
        {"TERM=", "", "1", "TERM is not set"},
        {"", "</dev/null", "1", "standard input is not a terminal"},
        {"", "--run 9", "1", "no run has the id or label '9'"},
        {"", "-p $$", "1", "is in no run"},
        {"", "--db notes", "1", "not a database"},
        {"", "-p x", "2", "-p cannot be 'x'"},
        {"", "--time cpu", "2", "--time cannot be 'cpu'"},
        {"", "--interval 0", "2", "--interval cannot be '0'"},
        {"", "--run 1 -p 1", "2", "give one of them"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        open_top(cases[i].environment, cases[i].options);
        assert_text(exit_status(), cases[i].status);
        await_screen(cases[i].message);
    }
}
