#include "client/profctl/analysis/live/processes.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/analysis/window.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/top/draw.h"
#include "client/profctl/verbs/top/keys.h"
#include "client/profctl/verbs/top/terminal.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/common/option.h"

enum { REST_PER_WORK = 9 }; /* so that refreshing takes at most a tenth of a core */

static const double SHORTEST_INTERVAL_NS = 1e8, LONGEST_INTERVAL_NS = 3600e9;

typedef struct {
    char *run, *metric, *time, *pid_text, *interval_text;
    int64_t pid;
    double interval_ns;
    bool wants_idle;
} Options;

static void options_clear(Options *options) {
    g_free(options->run);
    g_free(options->metric);
    g_free(options->time);
    g_free(options->pid_text);
    g_free(options->interval_text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse(Options *options, int argc, char **argv, Settings *settings, GError **error) {
    GOptionEntry entries[] = {
        {"run", 0, 0, G_OPTION_ARG_STRING, &options->run, "Which run (default: the latest that is running)",
         "ID|LABEL"},
        {"pid", 'p', 0, G_OPTION_ARG_STRING, &options->pid_text, "The run that this process is part of", "PID"},
        {"time", 0, 0, G_OPTION_ARG_STRING, &options->time,
         "Work leaves out idle time, and wall includes it (default: work)", "work|wall"},
        METRIC_OPTION(&options->metric),
        {"interval", 0, 0, G_OPTION_ARG_STRING, &options->interval_text, "Time between refreshes (default: 1s)",
         "TIME"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {
        .summary =
            "Shows where running programs spend their time now, or who holds their memory. Press ? there for the keys.",
        .options = entries};
    if (!command_parse(&usage, &argc, &argv, settings, error))
        return false;
    if (argc > 1)
        return fail_usage(error, "unexpected '%s'; choose a run with --run or -p", argv[1]);
    if (options->run && options->pid_text)
        return fail_usage(error, "--run and -p both choose the run; give one of them");
    int time;
    if (!option_pid(options->pid_text, &options->pid, error) ||
        !option_choice("--time", options->time, (const char *const[]){"work", "wall", NULL}, &time, error))
        return false;
    options->wants_idle = time;
    if (options->interval_text &&
        !(window_parse_duration(options->interval_text, &options->interval_ns) &&
          options->interval_ns >= SHORTEST_INTERVAL_NS && options->interval_ns <= LONGEST_INTERVAL_NS))
        return fail_usage(error, "--interval cannot be '%s'; give a time from 100ms to 1h, such as 2s",
                          options->interval_text);
    return true;
}

/* A database that is not there yet is waited for, unless a run in it was asked for. */
static Live *open_live(const Options *options, Settings *settings, int64_t *run, GError **error) {
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Database) database = storage_open(settings, false, &refusal);
    if (!database && (refusal->domain != DATABASE_IS_UNMADE || options->run || options->pid)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    if (options->run && !(*run = run_find(database, options->run, error)))
        return NULL;
    if (options->pid && !(*run = processes_find_run(database, (int)options->pid, error)))
        return NULL;
    /* A run that goes on may yet get the metric. */
    if (*run && live_run_has_ended(database, *run) &&
        !metric_choose(database, *run, options->metric, &(ChosenMetric){0}, error))
        return NULL;
    Live *live = live_new(settings->database_path, g_steal_pointer(&database));
    live->wanted_metric = g_strcmp0(options->metric, "time") ? g_intern_string(options->metric) : NULL;
    return live;
}

static void watch(State *state, gint64 interval_us) {
    state_refresh(state);
    state_choose_first_screen(state);
    gint64 due_us = g_get_monotonic_time() + interval_us, last_work_us = 0;
    do {
        gint64 now_us = g_get_monotonic_time();
        if (now_us >= due_us) {
            if (!state->is_frozen)
                state_refresh(state);
            else
                trace_check_recorder(state->trace);
            gint64 work_us = g_get_monotonic_time() - now_us;
            gint64 usual_work_us = MIN(work_us, last_work_us); /* a run's first reading is slow only once */
            due_us = now_us + MAX(interval_us, usual_work_us * (1 + REST_PER_WORK));
            last_work_us = work_us;
        }
        for (gunichar key; !state->is_done && terminal_next_key(&key);)
            keys_press(state, key);
        draw(state);
    } while (!state->is_done && terminal_wait(due_us));
}

int verb_top(int argc, char **argv, GError **error) {
    g_auto(Options) options = {.interval_ns = 1e9};
    g_auto(Settings) settings = {0};
    if (!parse(&options, argc, argv, &settings, error) || !terminal_check(error))
        return 1;
    int64_t run = 0;
    g_autoptr(Live) live = open_live(&options, &settings, &run, error);
    if (!live || !terminal_open(error))
        return 1;
    g_autoptr(Trace) trace = trace_new(&settings);
    g_autoptr(State) state = state_new(live, trace, run);
    state->wants_idle = options.wants_idle;
    watch(state, (gint64)(options.interval_ns / 1000));
    terminal_close();
    return terminal_exit_status();
}
