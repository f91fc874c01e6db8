/* Time windows in every verb, on a written-down night of two watched services. */
#include "schema/model/stacks.h"
#include "schema/model/threads.h"
#include "schema/store/writer.h"
#include "tests/support/query_steps.h"

#define MS INT64_C(1000000)
#define MINUTE (60000 * MS)
#define DAY "2024-10-04 "
#define BETWEEN(since, until) " --since '" DAY since "' --until " until
#define WEB(since, until) " 'web@" DAY since ".." until "'"

static const int64_t THREE_O_CLOCK = (20000 * 24 * INT64_C(60) + 60) * MINUTE; /* on DAY, two hours east */

/* The amounts are milliseconds a second, for a minute. */
static void spend(Run *run, const char *chain, int64_t running, int64_t blocked) {
    if (!running && !blocked)
        return;
    RunThread *thread = threads_choose(run, 7, 7);
    int64_t wait_ns = 60 * blocked * MS, ns = 60 * running * MS + wait_ns;
    Totals total = {.total_ns = ns, .wait_total_ns = wait_ns, .sampled = true};
    Totals self = {.self_ns = ns, .wait_self_ns = wait_ns, .sampled = true};
    RunStack *stack = NULL;
    RunFunction *caller = NULL;
    g_auto(GStrv) names = g_strsplit(chain, ";", 0);
    for (char **name = names; *name; name++) {
        RunFunction *function =
            run_function(run, run_module(run, "id", "service"), g_str_hash(*name), *name, (SourceLine){0});
        run_add_to_function(run, thread, function, total, 0);
        run_add_to_edge(run, thread, run_edge(run, caller, function, (SourceLine){"a.c", 1}), total);
        stack = run_stack(run, stack, caller = function);
    }
    run_move_total(run, thread, NULL, stack, total);
    run_add_to_stack(run, thread, stack, self);
    run_add_to_function(run, thread, caller, self, 0);
}

/* Its pool is busy at 03:10 and 03:11, has no rest at 03:28, waits for a backend at 03:14 and 03:15, and has little to
 * do at 03:17. */
static void spend_as_web(Run *run, int minute) {
    int64_t compress = minute == 10 || minute == 11 ? 450
                       : minute == 28               ? 780
                                                    : 50,
            backend = minute == 14 || minute == 15 ? 520 : 20;
    int64_t parse = minute == 17 ? 10 : 200;
    spend(run, "main;serve;parse", parse, 0);
    spend(run, "main;serve;compress", compress, 0);
    spend(run, "main;serve;ask_backend;read", 0, backend);
    spend(run, "main;next_job;pthread_cond_wait", 0, 1000 - parse - compress - backend);
}

/* The minutes count from 03:00. */
static void write_run(Database *database, char *label, int first_minute, int end_minute) {
    static uint8_t number;
    g_autoptr(Run) run = run_new(&(WireUuid){{++number}}, THREE_O_CLOCK + first_minute * MINUTE);
    run->sampling.event = "cpu-clock";
    run->sampling.rate_hz = 19;
    run->label = label;
    run->is_watched = true;
    for (int minute = first_minute; minute < end_minute; minute++) {
        if (g_str_equal(label, "db@home"))
            spend(run, "main;vacuum", 100, 0);
        else if (minute == 44) /* it is stuck */
            spend(run, "main;serve;retry;usleep", 0, 1000);
        else
            spend_as_web(run, minute);
        run->duration_ns += MINUTE;
        run->has_ended = minute + 1 == end_minute;
        Writer writer = writer_begin(database);
        writer_add_run(&writer, run);
        cr_assert(writer_commit(&writer, NULL));
    }
}

static void write_night(void) {
    sandbox_enter();
    sandbox_skip_audit();
    g_setenv("TZ", "EET-2", true);
    g_autoptr(Database) database = database_open_for_writing(g_getenv("PROFD_DB"), NULL);
    database_run_script(database, "PRAGMA synchronous = OFF");
    write_run(database, "web", -90, -88);
    write_run(database, "web", -10, 5);
    write_run(database, "db@home", 0, 20);
    write_run(database, "web", 5, 20);
    write_run(database, "web", 22, 25);
    write_run(database, "web", 26, 30);
    /* As the daemon marks its absence: by a run that has nothing else. */
    database_run(
        database,
        "INSERT INTO run_records (uuid, label, started_at_ns, duration_ns, has_ended, is_watched, sample_event,"
        " sample_rate_hz) VALUES (x'00', 'web', ?, ?, 1, 1, 'cpu-clock', 19)",
        SQL_INT(THREE_O_CLOCK + 25 * MINUTE), SQL_INT(MINUTE));
    database_run(database,
                 "INSERT INTO run_gaps (run_id, missing, cause, start_ns, end_ns)"
                 " VALUES (7, 'samples', 'profd was not running', 0, ?)",
                 SQL_INT(MINUTE));
}

TestSuite(time_windows, .init = write_night, .fini = sandbox_leave, .timeout = 240);

#define PARSE "top functions --match parse"
#define SELF "3,9"

Test(time_windows, a_window_reaches_across_a_labels_runs_and_says_what_it_covers) {
    assert_text(csv(PARSE " --run web" BETWEEN("03:00", "03:10"), SELF), "parse,120000000000");
    assert_contains(remarks(PARSE " --run web" BETWEEN("03:00", "03:10")),
                    "web (runs 2,4) from " DAY "03:00:00 to 03:10:00 EET: 1 of 1 functions shown");
    assert_text(csv(PARSE " --run 4" BETWEEN("03:00", "03:10"), SELF), "parse,60000000000");
    assert_text(csv(PARSE " --run web --since -12m", SELF), "parse,108000000000");
    const char *late = remarks(PARSE " --run web" BETWEEN("03:18:10", "03:28"));
    assert_contains(late, "03:18:00 to 03:28:00 EET: ");
    assert_contains(late,
                    "note: nothing was recorded from " DAY "03:20:00 to 03:22:00 EET; rounded to stored intervals");
    assert_contains(late, "samples are missing from " DAY "03:25:00 to 03:26:00 EET: profd was not running");
    assert_text(csv(PARSE " --run web" BETWEEN("05:00", "06:00"), SELF), "");
    assert_contains(remarks(PARSE " --run web" BETWEEN("05:00", "06:00")),
                    "nothing is stored for that time window; it was recorded from " DAY "01:30:00 to 03:30:00 EET");
}

Test(time_windows, what_is_left_open_is_chosen_and_said) {
    const char *chosen = remarks("stacks" BETWEEN("03:00", "03:03"));
    assert_contains(chosen, "also recorded in that time: web; choose one with --run, or all with --sum");
    assert_contains(chosen, "db@home (run 3) from");
    assert_text(sorted_csv("top functions --sum --time wall --limit 2" BETWEEN("03:00", "03:03"), "3"),
                "parse\npthread_cond_wait");
    assert_text(csv("runs" BETWEEN("03:06", "03:21"), "1"), "3\n4");
    assert_text(csv("runs --run web", "1"), "1\n2\n4\n5\n6\n7");
    assert_contains(remarks(PARSE " --run web"), "the watch web from " DAY "02:50:00 to 03:30:00 EET; choose another");
    assert_text(csv(PARSE " --run web", SELF), "parse,432600000000");
    assert_text(csv(PARSE " --run 5", SELF), "parse,36000000000");
}

Test(time_windows, exports_and_reports_take_a_window_and_what_has_no_intervals_refuses_one) {
    assert_text(must("profctl export --format folded --time cpu --run web" BETWEEN("03:04", "03:11") " | sort"),
                "main;serve;compress 45000000000\nmain;serve;parse 84000000000");
    must("profctl export --format db -o part.db --run web" BETWEEN("03:04", "03:11"));
    assert_text(must("sqlite3 part.db 'SELECT count(*) FROM runs'"), "2");
    assert_contains(must("profctl report -o - --run web" BETWEEN("03:10", "03:12")), "compress ran ~400 ms a second");
    assert_contains(must("profctl report -o - --diff" WEB("03:00", "03:10") WEB("03:10", "03:12")),
                    "self time per second");
    assert_refused("query lines --since 03:00", 2, "stored for a whole run, and not by time");
    assert_refused("annotate --since 03:00", 2, "stored for a whole run, and not by time");
    assert_refused("query stacks --since teatime", 2, "write 03:12, 'yesterday 23:00'");
}

static const char *changes(const char *sides) {
    return must("profctl diff %s --format csv | awk -F, '$17 == 1 { print $1, $4, $5 }'", sides);
}

Test(time_windows, diff_compares_per_second_and_leaves_out_idle_waiting) {
    assert_text(changes(WEB("03:00", "03:10") WEB("03:10", "03:12")),
                "[whole run] 270000000 670000000\ncompress 50000000 450000000");
    assert_text(changes(WEB("03:00", "03:10") WEB("03:14", "03:16")),
                "[whole run] 270000000 770000000\nread 20000000 520000000");
    assert_text(changes(WEB("02:50", "03:09") WEB("03:18", "03:24")), "");
#define GATE "profctl diff --fail-above 20%%" WEB("03:00", "03:10")
    Outcome busy = shell(GATE WEB("03:10", "03:12"));
    assert_number(busy.status, 3);
    assert_contains(busy.err, "regression: compress: 50.0 ms to 450 ms a second");
    assert_number(shell(GATE WEB("03:17", "03:18")).status, 0);
    assert_number(shell(GATE WEB("03:28", "03:29")).status, 3);
    assert_number(shell("profctl diff --fail-above 20%%" WEB("03:28", "03:29") WEB("03:29", "03:30")).status, 0);
    assert_contains(shell(GATE WEB("03:22", "03:28")).err, "undecided");
    assert_text(changes("db@home 'db@home@" DAY "03:05..'"), "");
    assert_refused("diff web web@03:00", 2, "write one as 'web@03:00..03:10'");
    assert_refused("diff web" WEB("05:00", "06:00"), 1, "nothing is stored for that time window");
}

static const char *rises(const char *window) {
    return must(
        "profctl explain --run web %s --format json | python3 -c 'import json, sys\n"
        "for f in json.load(sys.stdin):\n"
        " if f[\"kind\"] == \"rise\": print(f[\"state\"], f[\"path\"], f[\"before_ns_per_s\"], f[\"ns_per_s\"])'",
        window);
}

Test(time_windows, explain_names_what_rose_and_never_the_idle_waiting) {
    assert_text(rises(BETWEEN("03:10", "03:12")), "running main > serve > compress 50000000 450000000");
    assert_text(rises(BETWEEN("03:14", "03:16")), "blocked main > serve > ask_backend > read 20000000 520000000");
    assert_text(rises(BETWEEN("03:17", "03:18")), "");
    assert_text(rises(BETWEEN("03:28", "03:29")), "running main > serve > compress 50000000 780000000");
    assert_text(rises("parse" BETWEEN("03:10", "03:12")), "");
    assert_contains(must("profctl explain --run web" BETWEEN("03:05", "03:07")),
                    "Nothing stands out against the time before (" DAY "02:55:00 to 03:05:00 EET).");
    assert_contains(must("profctl explain --run web" BETWEEN("02:50", "03:00")), "nothing is stored for the time just");
}

Test(time_windows, a_new_wait_that_fills_a_whole_window_is_no_idle_time) {
    g_autoptr(Database) database = database_open_for_writing(g_getenv("PROFD_DB"), NULL);
    write_run(database, "stuck", 40, 45);
    assert_contains(must("profctl explain --run stuck" BETWEEN("03:44", "03:45")),
                    "usleep waited ~1.00 s a second more");
    assert_contains(changes("'stuck@" DAY "03:40..03:44' 'stuck@" DAY "03:44..03:45'"), "usleep 0 1000000000");
}
