#include "client/profctl/verbs/top/trace.h"

#include "client/profctl/analysis/live/function.h"
#include "client/profctl/analysis/live/processes.h"
#include "client/profctl/analysis/live/runs.h"
#include "schema/common/prefix.h"
#include "schema/common/shorten.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHORTEST_SPAN_NS = 500000000, MESSAGE_BYTES = 8192, LEAVING_US = 15000000, RETRY_US = 10000 };

#define PROBES_ARE_IN "profctl record: recording "

Trace *trace_new(const Settings *settings) {
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){.settings = settings, .messages = -1};
    return trace;
}

bool trace_is_active(const Trace *trace) { return trace->stage != TRACE_NONE && trace->stage != TRACE_ENDED; }

void trace_dismiss(Trace *trace) {
    if (trace_is_active(trace))
        return;
    g_free(trace->pids);
    g_free(trace->problem);
    if (trace->messages >= 0)
        close(trace->messages);
    *trace = (Trace){.settings = trace->settings, .messages = -1};
}

static void set_problem(Trace *trace, const char *cause) {
    g_free(trace->problem);
    trace->problem = g_strdup(cause);
}

/* In a session of its own the terminal's signals pass it by, and it ends only on the one that it cleans up for. */
static void tie_to_top(void *top) {
    setsid();
    signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != GPOINTER_TO_INT(top))
        _exit(1);
}

/* The * of a C++ parameter would be taken for a wildcard, and only a plain name stays timed. */
static char *format_option(const Trace *trace) {
    g_autoptr(GString) name = g_string_new(trace->function);
    if (strpbrk(trace->function, "*?["))
        name_shorten(trace->function, 0, name);
    return g_strdup_printf("--trace=%s:%s", trace->module, name->str);
}

static bool start_recorder(Trace *trace, GError **error) {
    /* Unlike a pipe, a file neither fills up nor kills its writer when top has gone. */
    if ((trace->messages = memfd_create("messages", MFD_CLOEXEC)) < 0)
        return fail(error, "cannot make a file for the recorder's messages: %s", g_strerror(errno));
    g_autofree char *profctl = installed_path("bin/profctl"), *option = format_option(trace);
    const char *argv[] = {
        profctl,     "record", "--db", trace->settings->database_path, "--socket", trace->settings->socket_path, "-p",
        trace->pids, option,   NULL};
    return g_spawn_async_with_pipes_and_fds(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                            tie_to_top, GINT_TO_POINTER(getpid()), -1, -1, trace->messages, NULL, NULL,
                                            0, &trace->recorder, NULL, NULL, NULL, error);
}

static bool begin(Trace *trace, Database *database, int64_t function_id, GError **error) {
    LiveFunction function = live_function_read(database, function_id);
    int64_t run = function.run_id;
    bool has_ended = live_run_has_ended(database, run);
    trace->function = function.name;
    trace->module = function.module;
    trace->earlier_run_id = live_run_latest(database);
    if (!database_check(database, error))
        return false;
    if (!run || has_ended)
        return fail(error, "its run has ended; Tab goes to one that is running");
    if (!isnan(function.calls))
        return fail(error, "it has probes already, and its row shows their calls");
    if (!g_strcmp0(trace->module, "[kernel]"))
        return fail(error, "it is in the kernel; Enter shows its callers");
    if (!trace->module || *trace->module == '[' || *trace->function == '[')
        return fail(error, "it is no function of an executable or library; Enter shows its callers");
    trace->pids = processes_list_living(database, run, trace->module, &trace->process_count);
    if (!database_check(database, error))
        return false;
    return *trace->pids ? start_recorder(trace, error)
                        : fail(error, "no process of run %ld that has %s is alive on this host", run, trace->module);
}

void trace_start(Trace *trace, Database *database, int64_t function_id) {
    trace_dismiss(trace);
    trace->calls_per_s = trace->p50_ns = trace->p99_ns = trace->max_ns = trace->timed_share = NAN;
    g_autoptr(GError) error = NULL;
    trace->stage = begin(trace, database, function_id, &error) ? TRACE_STARTING : TRACE_ENDED;
    if (error)
        set_problem(trace, error->message);
}

void trace_stop(Trace *trace) {
    if (!trace_is_active(trace))
        return;
    kill(trace->recorder, SIGTERM);
    trace->stage = TRACE_ENDING;
}

/* The first of the lines, without the name of the program that wrote it. */
static void take_problem(Trace *trace, const char *lines) {
    const char *end = strchrnul(lines, '\n'), *colon = strstr(lines, ": ");
    const char *start = g_str_has_prefix(lines, "prof") && colon && colon < end ? colon + 2 : lines;
    g_autofree char *line = g_strndup(start, (size_t)(end - start));
    if (strstr(line, "matches no function")) /* whose advice is on spelling */
        set_problem(trace, "it was inlined or has no symbol; Enter shows its callers");
    else if (*line)
        set_problem(trace, line);
}

/* The recorder goes on with a static program, say, of which top has samples already. */
static bool are_all_only_sampled(const Trace *trace, const char *messages) {
    g_auto(GStrv) pids = g_strsplit(trace->pids, ",", 0);
    for (char **pid = pids; *pid; pid++) {
        g_autofree char *refusal = g_strdup_printf("process %s is only sampled", *pid);
        if (!strstr(messages, refusal))
            return false;
    }
    return true;
}

void trace_check_recorder(Trace *trace) {
    if (!trace_is_active(trace))
        return;
    int status = 0;
    bool has_ended = waitpid(trace->recorder, &status, WNOHANG) != 0;
    char messages[MESSAGE_BYTES] = {0};
    const char *news =
        pread(trace->messages, messages, sizeof messages - 1, 0) > 0 ? strstr(messages, PROBES_ARE_IN) : NULL;
    if (news && news > messages && !trace->problem)
        take_problem(trace, messages);
    if (news && trace->stage == TRACE_STARTING)
        trace->stage = TRACE_RUNNING;
    if (!has_ended) {
        if (trace->stage == TRACE_RUNNING && are_all_only_sampled(trace, messages))
            trace_stop(trace);
        return;
    }
    if (WIFEXITED(status) && WEXITSTATUS(status))
        take_problem(trace, news && strchr(news, '\n') ? strchr(news, '\n') + 1 : messages);
    else if (WIFSIGNALED(status) && trace->stage != TRACE_ENDING)
        set_problem(trace, "its recorder was killed");
    trace->stage = TRACE_ENDED;
}

static void read_rate(Trace *trace, Database *database) {
    int64_t now_ns = live_run_duration_ns(database, trace->run_id);
    if (trace->stage != TRACE_RUNNING || now_ns - trace->read_at_ns < SHORTEST_SPAN_NS)
        return;
    if (trace->calls_then) /* before its first call, the probes may not have been in */
        trace->calls_per_s = (double)(trace->calls - trace->calls_then) * 1e9 / (double)(now_ns - trace->read_at_ns);
    trace->read_at_ns = now_ns;
    trace->calls_then = trace->calls;
}

void trace_read(Trace *trace, Database *database) {
    if (!trace->recorder || !database)
        return;
    if (!trace->run_id)
        trace->run_id = live_run_of_process(database, trace->recorder, trace->earlier_run_id);
    LiveFunction traced =
        live_function_read(database, live_function_called(database, trace->run_id, trace->module, trace->function));
    if (traced.id) {
        trace->calls = (int64_t)traced.calls;
        trace->p50_ns = traced.p50_ns;
        trace->p99_ns = traced.p99_ns;
        trace->max_ns = traced.max_ns;
        trace->timed_share = traced.timed_share;
    }
    read_rate(trace, database);
    g_autofree char *reason = live_function_why_untimed(database, trace->run_id, trace->function);
    if (reason)
        set_problem(trace, reason);
}

void trace_free(Trace *trace) {
    if (!trace)
        return;
    bool was_active = trace_is_active(trace);
    trace_stop(trace);
    gint64 deadline_us = g_get_monotonic_time() + LEAVING_US;
    for (; trace_is_active(trace) && g_get_monotonic_time() < deadline_us; g_usleep(RETRY_US))
        trace_check_recorder(trace);
    if (trace_is_active(trace))
        remark("process %d is still taking the probes out of %s", trace->recorder, trace->function);
    else if (was_active && trace->problem)
        remark("tracing %s: %s", trace->function, trace->problem);
    else if (was_active && trace->run_id)
        remark("the probes are out of %s; 'profctl explain --run %ld' has its calls", trace->function, trace->run_id);
    trace->stage = TRACE_ENDED;
    trace_dismiss(trace);
    g_free(trace);
}
