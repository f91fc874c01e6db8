/* profctl watch and unwatch. */
#include "client/profctl/analysis/storage.h"
#include "client/profctl/output/render.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/common/print_rows.h"
#include "client/profctl/verbs/verbs.h"
#include "client/profctl/verbs/watch.sql.h"
#include "schema/common/option.h"

#include <unistd.h>

typedef struct {
    char *pid, *unit, *cgroup, *label, *format;
    gboolean all;
} Options;

static void clear_options(Options *options) {
    g_free(options->pid);
    g_free(options->unit);
    g_free(options->cgroup);
    g_free(options->label);
    g_free(options->format);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static bool parse(Usage usage, int *argc, char ***argv, Options *options, Settings *settings, GError **error) {
    const GOptionEntry targets[] = {
        {"pid", 'p', 0, G_OPTION_ARG_STRING, &options->pid, "This process", "PID"},
        {"unit", 0, 0, G_OPTION_ARG_STRING, &options->unit, "The processes of a systemd unit", "UNIT"},
        {"cgroup", 0, 0, G_OPTION_ARG_STRING, &options->cgroup, "The processes in and beneath a cgroup", "PATH"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &options->all, "All that the daemon may sample, each service by itself", NULL},
        G_OPTION_ENTRY_NULL,
    };
    usage.options = targets;
    return command_parse(&usage, argc, argv, settings, error);
}

static int count_targets(const Options *options, int argc) {
    return argc - 1 + !!options->pid + !!options->unit + !!options->cgroup + !!options->all;
}

static bool make_watch(const Options *options, int argc, char **argv, WireWatch *watch, GError **error) {
    int64_t pid = 0;
    if (count_targets(options, argc) != 1)
        return fail_usage(error, "give one of NAME, -p, --unit, --cgroup or --all; 'profctl watch' lists the watches");
    if (!option_pid(options->pid, &pid, error))
        return false;
    g_autofree char *pid_text = g_strdup_printf("%ld", pid);
    const char *targets[] = {[WIRE_WATCH_PID] = options->pid ? pid_text : NULL,
                             [WIRE_WATCH_NAME] = argc > 1 ? argv[1] : NULL,
                             [WIRE_WATCH_UNIT] = options->unit,
                             [WIRE_WATCH_CGROUP] = options->cgroup,
                             [WIRE_WATCH_ALL] = ""};
    WireWatchKind kind = 0;
    while (!targets[kind])
        kind++;
    return watch_make(watch, kind, targets[kind], options->label, error);
}

static Control *connect_daemon(Settings *settings, GError **error) {
    Control *daemon = storage_find_daemon(settings);
    if (daemon)
        return daemon;
    g_autoptr(Control) other = control_connect(settings->socket_path, error);
    if (other)
        (void)fail(error, "the daemon at %s stores in another database than %s; leave out --db and PROFD_DB",
                   settings->socket_path, settings->database_path);
    if (other || (*error)->code != PROFD_ERROR_NO_DAEMON)
        return NULL;
    g_autoptr(GError) absence = g_steal_pointer(error);
    (void)fail(error, "%s, or for good with 'systemctl %senable --now profd.service'", absence->message,
               geteuid() == 0 ? "" : "--user ");
    return NULL;
}

static int give_order(WireMessageKind kind, const WireWatch *watch, Settings *settings, GError **error) {
    g_autoptr(Control) daemon = connect_daemon(settings, error);
    g_autofree char *answer = daemon ? control_watch(daemon, kind, watch, error) : NULL;
    if (!answer)
        return 1;
    g_auto(GStrv) lines = g_strsplit(answer, "\n", 2);
    g_autofree char *result = text_for_terminal(lines[0] ? lines[0] : "");
    puts(result);
    if (lines[0] && lines[1])
        remark("warning: %s", lines[1]);
    return 0;
}

static void tell_problems(Database *database) {
    sqlite3_stmt *row = database_query(database, sql_problems);
    while (database_next_row(database, row))
        remark("warning: %s lacks processes: %s", sqlite3_column_text(row, 0), sqlite3_column_text(row, 1));
}

static int list_watches(const Options *options, Settings *settings, GError **error) {
    static const TableColumn columns[] = {
        {"profd's CPU", "cost", CELL_TEXT, NULL},  {"Processes", "processes", CELL_NUMBER, NULL},
        {"Threads", "threads", CELL_NUMBER, NULL}, {"Name", "name", CELL_TEXT, NULL},
        {"Watches", "watches", CELL_TEXT, NULL},   {0}};
    Format format;
    if (!format_parse(options->format, &format, error))
        return 1;
    g_autoptr(Control) daemon = storage_find_daemon(settings);
    bool has_database = g_file_test(settings->database_path, G_FILE_TEST_EXISTS);
    g_autoptr(Database) database = has_database ? storage_open(settings, false, error) : NULL;
    if (has_database && !database)
        return 1;
    bool is_empty = !database || !database_integer(database, sql_count);
    if (database && (!is_empty || format != FORMAT_TABLE))
        print_rows(stdout, format, columns, database,
                   database_query(database, format == FORMAT_TABLE ? sql_table : sql_all_columns));
    if (is_empty)
        remark("nothing is watched; begin with %s'profctl watch NAME'", daemon ? "" : "'profd start' and ");
    else if (!daemon)
        remark("no daemon is running, so nothing is sampled now; 'profd start' takes these watches up again");
    else
        tell_problems(database);
    return !database || database_check(database, error) ? 0 : 1;
}

int verb_watch(int argc, char **argv, GError **error) {
    g_auto(Options) options = {0};
    const GOptionEntry more[] = {
        {"label", 0, 0, G_OPTION_ARG_STRING, &options.label, "The label of its runs (default: its name)", "LABEL"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &options.format, "Of the list: table, csv or json", "FORMAT"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {.synopsis = "[NAME]",
                   .summary = "Has the daemon sample programs of this name from now on, at a low rate, with their "
                              "children.\nWith no argument, lists the watches and what each costs.",
                   .more_options = more};
    g_auto(Settings) settings = {0};
    if (!parse(usage, &argc, &argv, &options, &settings, error))
        return 1;
    if (!count_targets(&options, argc) && !options.label)
        return list_watches(&options, &settings, error);
    WireWatch watch;
    return make_watch(&options, argc, argv, &watch, error) ? give_order(WIRE_ORDER_WATCH, &watch, &settings, error) : 1;
}

int verb_unwatch(int argc, char **argv, GError **error) {
    g_auto(Options) options = {0};
    Usage usage = {.synopsis = "[NAME]",
                   .summary = "Ends a watch, named as it was begun or as it is listed. Its runs stay."};
    g_auto(Settings) settings = {0};
    WireWatch watch;
    if (!parse(usage, &argc, &argv, &options, &settings, error) || !make_watch(&options, argc, argv, &watch, error))
        return 1;
    return give_order(WIRE_ORDER_UNWATCH, &watch, &settings, error);
}
