#include "client/profctl/verbs/verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv, GError **error);
} verbs[] = {
    {"record", "Profile a command, or a running process", verb_record},
    {"watch", "Have the daemon sample a service from now on, or list what it watches", verb_watch},
    {"unwatch", "End a watch", verb_unwatch},
    {"query", "Ask where a run's time went: top functions, stacks, lines, runs and more", verb_query},
    {"explain", "Say why a function's slow calls were slow", verb_explain},
    {"show", "Print one kept call, with all that ran inside it", verb_show},
    {"diff", "Compare runs, and fail on a regression", verb_diff},
    {"top", "Watch running programs", verb_top},
    {"report", "Write a page with a flame graph, findings and the slow calls", verb_report},
    {"annotate", "Print source with its counts and times", verb_annotate},
    {"export", "Write a run in another tool's format", verb_export},
    {"import", "Make runs of other profilers' files", verb_import},
    {"merge", "Copy the runs of other databases into this one", verb_merge},
    {"push", "Send runs to ClickHouse, to ask about many machines at once", verb_push},
    {"sql", "Run a query on the database", verb_sql},
    {"pause", "Stop counting a running program's calls", verb_pause},
    {"resume", "Count them again", verb_resume},
    {"events", "List the events that can be sampled here", verb_events},
    {"flags", "Print the flags to build a program with", verb_flags},
    {"sync", "Wait until the daemon has stored everything so far", verb_sync},
    {"prune", "Shrink the database to its size cap", verb_prune},
    {"delete", "Remove runs from the database", verb_delete},
};

static void print_help(void) {
    puts("Usage:\n  profctl VERB [OPTION...]\n\nRecords programs with profd, and answers questions about "
         "them.\n\nVerbs:");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        printf("  %-10s%s\n", verbs[i].name, verbs[i].summary);
    puts("\nTo begin:\n  profctl record --trace -- ./a.out   # without --trace, it is only sampled\n"
         "  profctl explain\n  profctl query top functions\n\n"
         "'profctl VERB --help' tells more, and 'profctl --version' prints the version.");
}

/* --db and --socket may stand before the verb too. */
static void move_verb_to_front(int argc, char **argv) {
    int at = 0;
    while (at < argc && (g_str_has_prefix(argv[at], "--db") || g_str_has_prefix(argv[at], "--socket")))
        at += strchr(argv[at], '=') ? 1 : 2;
    if (at >= argc)
        return;
    char *verb = argv[at];
    memmove(argv + 1, argv, (size_t)at * sizeof *argv);
    argv[0] = verb;
}

static int dispatch(int argc, char **argv, GError **error) {
    if (argc == 0)
        return fail_usage(error, "give a verb, such as 'record' or 'query'; see 'profctl --help'");
    move_verb_to_front(argc, argv);
    if (argc == 2 && g_str_equal(argv[0], "help")) {
        argv[0] = argv[1];
        argv[1] = "--help";
    }
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(argv[0], verbs[i].name))
            return verbs[i].run(argc, argv, error);
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[0]))
        print_help();
    else if (g_str_equal(argv[0], "--version"))
        puts("profctl " PROFD_VERSION);
    else
        return fail_usage(error, "unknown verb '%s'; see 'profctl --help'", argv[0]);
    return 0;
}

/* Or a pipe, a socket or the database would take the number of one that is closed. Writing to it still fails, and a
 * recorded command still finds it closed. */
static void reserve_standard_descriptors(void) {
    int fd;
    do
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **argv) {
    reserve_standard_descriptors();
    setlocale(LC_CTYPE, "C.UTF-8"); /* all names are stored as UTF-8 */
    g_set_prgname("profctl");
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for each allocation */
    g_autoptr(GError) error = NULL;
    int status = dispatch(argc - 1, argv + 1, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        (void)fail(&error, "cannot write the output: %s", g_strerror(errno));
    return error ? error_report(error) : status;
}
