#include "client/profctl/command.h"
#include "client/profctl/flags.h"
#include "client/profctl/query/subjects.h"
#include "client/profctl/record/launch.h"
#include "client/profctl/record/private_daemon.h"
#include "client/profctl/verbs.h"
#include "schema/wire/ticks.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SUMMARY_FUNCTIONS = 10 };

typedef struct {
    Control *control;
    PrivateDaemon *private; /* NULL if the user's own daemon serves the database */
} Daemon;

static bool reach_daemon(Daemon *daemon, Settings *settings, GError **error) {
    daemon->control = command_find_daemon(settings);
    if (!daemon->control && (daemon->private = private_daemon_start(settings, error)))
        daemon->control = control_connect(daemon->private->socket_path, error);
    return daemon->control;
}

static void leave_daemon(Daemon *daemon, bool wait) {
    control_free(daemon->control);
    private_daemon_release(daemon->private, wait);
    *daemon = (Daemon){0};
}

static WireRun describe_run(char **command, const char *label) {
    WireRun run = {.recorder = {.clock = WIRE_CLOCK_MONOTONIC_RAW, .lineage = {{.pid = (uint64_t)getpid()}}}};
    WireIdentity *recorder = &run.recorder;
    arc4random_buf(&recorder->run, sizeof recorder->run);
    control_identify_process(&recorder->lineage[0]);
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) == 0)
        recorder->pid_namespace = namespace.st_ino;
    for (size_t size = 0; *command && size < sizeof recorder->command; command++) {
        size += g_strlcpy(recorder->command + size, *command, sizeof recorder->command - size) + 1;
        recorder->command_size = (uint32_t)MIN(size, sizeof recorder->command);
    }
    g_strlcpy(run.label, label ? label : "", sizeof run.label);
    recorder->start_ticks = wire_ticks(recorder->clock);
    recorder->started_at_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME);
    return run;
}

/* If the daemon has died meanwhile, its successor or a new private one takes the news. */
static bool end_run(Daemon *daemon, Settings *settings, const WireRun *run, GError **error) {
    if (control_order(daemon->control, WIRE_ORDER_END_RUN, run, error))
        return true;
    if (control_is_connected(daemon->control))
        return false;
    g_clear_error(error);
    leave_daemon(daemon, false);
    return reach_daemon(daemon, settings, error) && control_order(daemon->control, WIRE_ORDER_END_RUN, run, error);
}

static bool summarise(const Settings *settings, const WireRun *run, GError **error) {
    g_autoptr(Database) database = database_open_for_reading(settings->database_path, error);
    if (!database)
        return false;
    Question question = {.database = database, .output = stderr, .sort = "self", .limit = SUMMARY_FUNCTIONS};
    question.run = database_integer(database, "SELECT id FROM run_records WHERE uuid = ?",
                                    SQL_BLOB(&run->recorder.run, sizeof(WireUuid)));
    g_autofree char *duration = format_duration(run->duration_ns);
    remark("profctl record: run %ld took %s, exited with %d, and is in %s", question.run, duration, run->exit_status,
           settings->database_path);
    if (database_integer(database, "SELECT count(*) FROM function_stats WHERE run_id = ?", SQL_INT(question.run)))
        return answer_top_functions(&question, error);
    g_autofree char *flags = flags_for(NULL, NULL);
    remark("No calls were recorded: nothing that ran was instrumented. Build with the flags from 'profctl flags':");
    remark("  %s", flags);
    return database_check(database, error);
}

static int record(Settings *settings, char **command, const char *label, GError **error) {
    Daemon daemon = {0};
    bool is_reached = reach_daemon(&daemon, settings, error);
    settings->database_is_named = true; /* whatever daemon comes next */
    WireRun run = describe_run(command, label);
    run.exit_status = -1;
    if (is_reached && control_order(daemon.control, WIRE_ORDER_BEGIN_RUN, &run, error))
        run.exit_status = launch_and_wait(command, daemon.private ? daemon.private->socket_path : settings->socket_path,
                                          &run.recorder.run, error);
    run.duration_ns = (int64_t)(wire_ticks(run.recorder.clock) - run.recorder.start_ticks);
    /* Once the command has run, its status is ours, whatever else goes wrong. */
    g_autoptr(GError) trouble = NULL;
    bool is_stored = run.exit_status >= 0 && end_run(&daemon, settings, &run, &trouble);
    leave_daemon(&daemon, is_stored);
    if (is_stored)
        summarise(settings, &run, &trouble);
    if (trouble)
        error_report(trouble);
    return run.exit_status;
}

int verb_record(int argc, char **argv, GError **error) {
    g_autofree char *label = NULL;
    GOptionEntry options[] = {
        {"label", 0, 0, G_OPTION_ARG_STRING, &label, "Name the run, for --run; labels may repeat", "LABEL"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {.synopsis = "-- COMMAND [ARGUMENT...]",
                   .summary =
                       "Runs a command with the shim preloaded, waits for all that it starts, and exits as it did.\n"
                       "It needs no running daemon. Build the program with the flags from 'profctl flags'.",
                   .options = options,
                   .takes_command = true};
    g_auto(Settings) settings = {0};
    if (!command_parse(&usage, &argc, &argv, &settings, error))
        return 1;
    if (argc < 2)
        return fail_usage(error, "give a command, as in 'profctl record -- ./a.out'");
    if (label && strlen(label) >= WIRE_LABEL_SIZE)
        return fail_usage(error, "the label is too long; it may have %d bytes", WIRE_LABEL_SIZE - 1);
    argv[argc] = NULL;
    int refusal = launch_check(argv[1]);
    return refusal ? refusal : record(&settings, argv + 1, label, error);
}
