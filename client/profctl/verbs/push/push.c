#include "client/profctl/analysis/storage.h"
#include "client/profctl/analysis/window.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/push/round.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/common/units.h"
#include "schema/store/sharing.h"

#include <math.h>

enum { USUAL_RETRIES = 5, LONGEST_PAUSE_S = 300 };

typedef struct {
    Settings *settings;
    Server *server;
    RoundPlan plan;
    bool follows;
    int retries;
} Push;

static void pause_for(double seconds) { g_usleep((gulong)(seconds * G_USEC_PER_SEC)); }

static void tell(const RoundReport *report) {
    if (report->runs)
        remark("pushed %ld run%s: %ld snapshot%s in %ld rows", report->runs, plural(report->runs), report->snapshots,
               plural(report->snapshots), report->rows);
    else
        remark("nothing new to push");
    if (report->runs && report->has_window)
        remark("each run that reaches into that time was sent whole, since a snapshot counts from its run's start");
    if (report->has_old_tables)
        remark(
            "the server's tables have no place for preempted time, gaps or metrics; to add it, see \"Older tables\" in "
            "clickhouse.md");
    if (report->imported_runs)
        remark("left out, as imported from other profilers: %ld run%s", report->imported_runs,
               plural(report->imported_runs));
}

/* The database is opened anew each time, since the file may be replaced, or not be there yet. */
static bool push_with_retries(const Push *push, bool tells, GError **error) {
    for (int failures = 0;; failures++) {
        g_autoptr(Database) database = storage_open(push->settings, false, error);
        RoundReport report;
        if (database && round_push(database, push->server, push->plan, &report, error)) {
            if (tells || failures)
                tell(&report);
            return true;
        }
        bool may_pass = database && server_last_trouble(push->server) == TROUBLE_PASSING;
        if (!push->follows && (!may_pass || failures >= push->retries))
            return false;
        g_clear_pointer(&database, database_close);
        /* At random, so that a fleet does not come back all at once. */
        double seconds = fmin(exp2(failures), LONGEST_PAUSE_S) * g_random_double_range(0.5, 1);
        remark("%s (trying again in %.1f s)", (*error)->message, seconds);
        g_clear_error(error);
        pause_for(seconds);
    }
}

static bool parse_spacing(const char *text, int64_t *spacing_ns, GError **error) {
    double ns = 60e9;
    if (text && !(window_parse_duration(text, &ns) && ns >= 1e9 && ns <= 86400e9))
        return fail_usage(error, "--every cannot be '%s'; give a duration from 1s to 1d", text);
    *spacing_ns = (int64_t)ns;
    return true;
}

int verb_push(int argc, char **argv, GError **error) {
    g_auto(ServerAccess) access = {0};
    g_auto(Settings) settings = {0};
    g_auto(RunChoice) choice = {0};
    g_autofree char *every = NULL;
    gboolean follows = false, again = false, with_arguments = false;
    Push push = {.settings = &settings, .retries = USUAL_RETRIES};
    GOptionEntry entries[] = {
        {"run", 0, 0, G_OPTION_ARG_STRING, &choice.run, "Only these runs, or those with this label (default: all)",
         "ID|LABEL"},
        {"since", 0, 0, G_OPTION_ARG_STRING, &choice.since,
         "Only runs that went on after 03:12, 'yesterday 23:00' or '10m ago'", "TIME"},
        {"until", 0, 0, G_OPTION_ARG_STRING, &choice.until, "Only runs that began before this time", "TIME"},
        {"follow", 0, 0, G_OPTION_ARG_NONE, &follows, "Keep pushing, and never give up", NULL},
        {"every", 0, 0, G_OPTION_ARG_STRING, &every, "The time between a run's snapshots (default: 1m)", "DURATION"},
        {"retries", 0, 0, G_OPTION_ARG_INT, &push.retries, "How often to try again without --follow (default: 5)", "N"},
        {"again", 0, 0, G_OPTION_ARG_NONE, &again, "Send also what the server seems to have", NULL},
        SHARING_OPTION(&with_arguments),
        SERVER_ACCESS_OPTIONS(&access),
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {.synopsis = "URL",
                   .summary = "Sends ClickHouse what it lacks of the runs' functions, stacks and latencies.\n"
                              "URL is like http://HOST:8123 or https://HOST:8443/?database=NAME.",
                   .options = entries};
    if (!command_parse(&usage, &argc, &argv, &settings, error) || !parse_spacing(every, &push.plan.spacing_ns, error))
        return 1;
    if (argc != 2)
        return fail_usage(error, "give one URL, as in 'profctl push http://HOST:8123'");
    if (push.retries < 0)
        return fail_usage(error, "--retries cannot be %d; give 0 or more", push.retries);
    if (follows && run_choice_has_window(&choice))
        return fail_usage(error, "--follow pushes whatever comes; drop either it, or --since and --until");
    push.plan.choice = choice.run || run_choice_has_window(&choice) ? &choice : NULL;
    choice.sum = true;
    g_autoptr(Server) server = push.server = server_open(argv[1], &access, error);
    push.follows = follows;
    push.plan.with_arguments = with_arguments;
    push.plan.ignores_cursors = again;
    if (!server || !push_with_retries(&push, true, error))
        return 1;
    push.plan.ignores_cursors = false;
    while (follows) {
        pause_for((double)push.plan.spacing_ns / 1e9);
        push_with_retries(&push, false, error);
    }
    return 0;
}
