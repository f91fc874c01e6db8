#include "client/profctl/verbs/record/session.h"

#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/analysis/window.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/record/advice.h"
#include "client/profctl/verbs/record/heap.h"
#include "client/profctl/verbs/record/session.sql.h"
#include "schema/arch/ticks.h"
#include "schema/common/units.h"
#include "schema/wire/environment.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SUMMARY_FUNCTIONS = 10,
    RETRY_US = 10000,
    SUCCESSOR_US = 300000, /* for which the socket is left to the daemon that has sent a stand-in away */
    RESUMING_US = 5000000,
};

/* Returns whether the daemon stores in our database. One that follows it must not prune what it would have kept. */
static bool learn_about_daemon(Session *session, GKeyFile *status) {
    g_autofree char *database = control_status_database(status);
    if (!settings_same_file(database, session->settings->database_path))
        return false;
    session->settings->size_cap = g_key_file_get_int64(status, STATUS_GROUP, "size_cap", NULL);
    session->daemon_stands_in = control_status_stands_in(status);
    return true;
}

static bool start_daemon(Session *session, PrivateRole role, const char *socket_path, GError **error) {
    if (!(session->private = private_daemon_start(session->settings, role, socket_path, error)))
        return false;
    if (session->private->child)
        g_hash_table_add(session->child_daemons, GINT_TO_POINTER(session->private->child));
    session->daemon_stands_in = role == PRIVATE_STAND_IN;
    session->control = control_connect(session->private->socket_path, error);
    return session->control;
}

static bool reach_first_daemon(Session *session, GError **error) {
    session->control = storage_find_daemon(session->settings);
    session->settings->database_is_named = true; /* whatever daemon comes next */
    if (session->settings->uses_host_daemon &&
        session->control) { /* which only watches, so only its database is shared */
        g_autoptr(GKeyFile) status = control_status(session->control, NULL);
        if (status)
            learn_about_daemon(session, status);
        g_clear_pointer(&session->control, control_free);
    }
    if (!session->control && !start_daemon(session, PRIVATE_FIRST, NULL, error))
        return false;
    /* Ours is asked too: it would close a connection that stayed silent while the tracer reads a large program. */
    g_autoptr(GKeyFile) status = control_status(session->control, NULL);
    if (status && !session->private)
        learn_about_daemon(session, status);
    session->socket_is_private = session->private;
    session->socket_path = g_strdup(session->private ? session->private->socket_path : session->settings->socket_path);
    return true;
}

/* At the same socket if at all possible, since only there do the programs' counts arrive. */
static bool reach_next_daemon(Session *session, bool may_start_one, GError **error) {
    g_autoptr(Control) control = control_connect(session->socket_path, NULL);
    g_autoptr(GKeyFile) status = control ? control_status(control, NULL) : NULL;
    if (status && learn_about_daemon(session, status))
        return (session->control = g_steal_pointer(&control));
    if (status)
        return start_daemon(session, PRIVATE_RESUMING, NULL, error);
    return may_start_one && start_daemon(session, session->socket_is_private ? PRIVATE_RESUMING : PRIVATE_STAND_IN,
                                         session->socket_path, error);
}

static void leave_daemon(Session *session, bool wait) {
    g_clear_pointer(&session->control, control_free);
    private_daemon_release(g_steal_pointer(&session->private), wait);
}

bool session_open(Session *session, Settings *settings, Tracing *tracing, const WireRun *wanted, GError **error) {
    *session = (Session){.settings = settings,
                         .tracing = tracing,
                         .run = *wanted,
                         .child_daemons = g_hash_table_new(NULL, NULL),
                         .opened_at_ns = unix_now_ns()};
    if (getentropy(&session->run.recorder.run, sizeof session->run.recorder.run) != 0)
        return fail(error, "cannot make up the run's id: %s", g_strerror(errno));
    return reach_first_daemon(session, error);
}

void session_close(Session *session) {
    leave_daemon(session, false);
    g_clear_pointer(&session->child_daemons, g_hash_table_unref);
    g_free(session->socket_path);
}

static void describe_recorder(WireIdentity *recorder, char **command) {
    recorder->clock = WIRE_CLOCK_MONOTONIC_RAW;
    recorder->lineage[0].pid = (uint64_t)getpid();
    control_identify_process(&recorder->lineage[0]);
    for (size_t i = 0; i < WIRE_RANK_VARIABLES && !recorder->rank_plus_one; i++)
        recorder->rank_plus_one = wire_parse_rank(g_getenv(wire_rank_variables[i]));
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) == 0)
        recorder->pid_namespace = namespace.st_ino;
    for (size_t size = 0; *command && size < sizeof recorder->command; command++) {
        size += g_strlcpy(recorder->command + size, *command, sizeof recorder->command - size) + 1;
        recorder->command_size = (uint32_t)MIN(size, sizeof recorder->command);
    }
    recorder->start_ticks = wire_ticks(recorder->clock);
    recorder->started_at_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME);
}

bool session_begin(Session *session, char **command, const char *label, GError **error) {
    describe_recorder(&session->run.recorder, command);
    g_strlcpy(session->run.label, label ? label : "", sizeof session->run.label);
    return control_order(session->control, WIRE_ORDER_BEGIN_RUN, &session->run, error);
}

int session_fd(const Session *session) { return session->control ? control_fd(session->control) : -1; }

static bool resume(Session *session, GError **error) {
    WireSampling *sampling = &session->run.sampling;
    sampling->is_resumed = true;
    if (!sampling->is_attached) /* the command's orphans are this process's children */
        sampling->targets[0] = session->run.recorder.lineage[0];
    gint64 began_us = g_get_monotonic_time(), start_at_us = began_us + (session->daemon_stands_in ? SUCCESSOR_US : 0);
    for (;; g_usleep(RETRY_US)) {
        leave_daemon(session, false);
        gint64 now_us = g_get_monotonic_time();
        GError **last_error = now_us > began_us + RESUMING_US ? error : NULL;
        if (reach_next_daemon(session, now_us >= start_at_us, last_error) &&
            control_order(session->control, WIRE_ORDER_BEGIN_RUN, &session->run, last_error))
            return true;
        if (last_error)
            break;
    }
    leave_daemon(session, false);
    return false;
}

void session_resume(Session *session) {
    g_autoptr(GError) error = NULL;
    if (!resume(session, &error))
        remark("profctl record: the daemon has gone, and no other takes the run for now: %s", error->message);
}

static bool store(Session *session, GError **error) {
    if (session->control && control_order(session->control, WIRE_ORDER_END_RUN, &session->run, error))
        return true;
    if (session->control && control_is_connected(session->control))
        return false;
    g_clear_error(error);
    return resume(session, error) && control_order(session->control, WIRE_ORDER_END_RUN, &session->run, error);
}

static bool summarise_memory(Question question, GError **error) {
    if (!memory_has_heap(question.database, question.run)) {
        g_autoptr(GArray) lines = memory_summarize(question.database, question.run);
        for (guint i = 0; i < lines->len; i++)
            remark("%s: %s", g_array_index(lines, MemoryLine, i).label, g_array_index(lines, MemoryLine, i).text);
        return database_check(question.database, error);
    }
    fputc('\n', stderr);
    if (!answer_memory(&question, error))
        return false;
    remark("'profctl query memory stacks' shows the callers, and takes --sort peak or live; 'profctl explain' looks "
           "for leaks.");
    return true;
}

static bool summarise(const Session *session, GError **error) {
    const WireRun *run = &session->run;
    g_autoptr(Database) database = database_open_for_reading(session->settings->database_path, error);
    if (!database)
        return false;
    Question question = {
        .database = database, .time = TIME_WORK, .limit = SUMMARY_FUNCTIONS, .output = stderr, .is_summary = true};
    question.run =
        database_integer(database, sql_run_of_uuid, sql_named(":uuid", SQL_BLOB(&run->recorder.run, sizeof(WireUuid))));
    tracing_store(session->tracing, session->settings->database_path, question.run);
    heap_note_if_missing(database, session->settings->database_path, question.run);
    g_autofree char *duration = format_duration(run->duration_ns);
    g_autofree char *ending =
        run->exit_status < 0 ? g_strdup("") : g_strdup_printf(", exited with %d,", run->exit_status);
    remark("profctl record: run %ld took %s%s and is in %s", question.run, duration, ending,
           session->settings->database_path);
    storage_tell_removals(database, session->opened_at_ns);
    question.least_sampled_ns = advice_least_sampled_ns(&question);
    if (!answer_top_functions(&question, error))
        return false;
    advise_on_few_samples(&question);
    advise_on_preemption(&question);
    advise_on_commands(&question);
    advise_on_jit_code(&question);
    if (tracing_is_wanted(session->tracing))
        tracing_summarise(&question);
    if (!*run->rules && !tracing_is_wanted(session->tracing) && !(run->recorder.modes & WIRE_MODE_PAUSED) &&
        !memory_has_heap(database, question.run))
        advise_on_missing_hooks(&question);
    advise_on_overhead(&question, tracing_is_wanted(session->tracing));
    return summarise_memory(
        (Question){.database = database, .output = stderr, .run = question.run, .limit = SUMMARY_FUNCTIONS}, error);
}

bool session_end(Session *session, int exit_status) {
    WireRun *run = &session->run;
    run->exit_status = exit_status;
    run->duration_ns = (int64_t)(wire_ticks(run->recorder.clock) - run->recorder.start_ticks);
    g_autoptr(GError) trouble = NULL;
    bool is_stored = store(session, &trouble);
    leave_daemon(session, is_stored);
    if (is_stored)
        summarise(session, &trouble);
    if (trouble)
        error_report(trouble);
    return is_stored;
}
