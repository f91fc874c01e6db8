#include "client/profctl/verbs/record/tracing.h"

#include "client/profctl/verbs/common/private_daemon.h"
#include "client/profctl/verbs/record/tracing.sql.h"
#include "schema/common/prefix.h"
#include "schema/common/units.h"
#include "schema/store/probes.h"

#include <signal.h>
#include <unistd.h>

enum { MOST_REASONS_TOLD = 3, GONE = -1 };

/* Returns 0, the status of an error that the tracer has told of, or GONE. */
static int read_answer(Tracing *tracing, char *line, int size) {
    if (!fgets(line, size, tracing->answers))
        return GONE;
    return *line == WIRE_TRACER_FAILED ? line[1] - '0' : 0;
}

static void add_options(GStrvBuilder *words, const char *option, char **values) {
    for (; values && *values; values++)
        g_strv_builder_add_many(words, option, *values, NULL);
}

int tracing_start(Tracing *tracing, const char *database_path, const char *command, const GArray *processes) {
    g_unsetenv(WIRE_TRACE_VARIABLE); /* of a recording around this one */
    if (!tracing_is_wanted(tracing))
        return 0;
    g_autofree char *profd = installed_path("bin/profd"), *program = command ? g_find_program_in_path(command) : NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, profd, "trace", "--db", database_path, program ? "--program" : NULL, program, NULL);
    add_options(words, "--trace", tracing->patterns);
    add_options(words, "--capture", tracing->captures);
    for (guint i = 0; processes && i < processes->len; i++) {
        g_autofree char *pid = g_strdup_printf("--pid=%lu", g_array_index(processes, WireProcessId, i).pid);
        g_strv_builder_add(words, pid);
    }
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autoptr(GError) error = NULL;
    int answers;
    if (!g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_CLOEXEC_PIPES, private_daemon_leave_session, NULL, NULL,
                                  &tracing->orders, &answers, NULL, &error))
        return error_report(error);
    tracing->answers = fdopen(answers, "r");
    int status = read_answer(tracing, tracing->key, sizeof tracing->key);
    if (status == GONE)
        remark("profctl record: the tracer died while it read the program; leave out --trace to sample it");
    else if (!status && command)
        g_setenv(WIRE_TRACE_VARIABLE, g_strchomp(tracing->key), TRUE);
    return ABS(status);
}

static int order(Tracing *tracing, char letter, int64_t number) {
    char answer[8];
    if (!tracing->answers)
        return 0;
    signal(SIGPIPE, SIG_IGN);
    dprintf(tracing->orders, "%c%ld\n", letter, number);
    return read_answer(tracing, answer, sizeof answer);
}

bool tracing_patch(Tracing *tracing) {
    int status = order(tracing, WIRE_TRACER_PATCH, 0);
    if (status == GONE)
        remark("profctl record: the tracer has gone");
    return !status;
}

bool tracing_release(Tracing *tracing) {
    int status = order(tracing, WIRE_TRACER_RELEASE, 0);
    if (status == GONE)
        remark("profctl record: the tracer has gone and left its probes in; tracing the same again takes them out");
    return !status;
}

void tracing_store(Tracing *tracing, const char *database_path, int64_t run) {
    if (order(tracing, WIRE_TRACER_STORE, run) != GONE)
        return;
    g_autoptr(Database) database = database_open_for_writing(database_path, NULL);
    if (database)
        probes_store_gap(database, run, "the tracer was killed, so code that was loaded after that has no probes");
}

void tracing_summarise(const Question *question) {
    Database *database = question->database;
    sqlite3_stmt *row = question_ask(question, sql_untraced_modules);
    while (database_next_row(database, row))
        remark("%s was sampled but not traced: %s.", sqlite3_column_text(row, 0), sqlite3_column_text(row, 1));
    if (question_count(question, sql_has_fileless_code))
        remark("Code that is in no file, such as a JIT compiler's, was sampled but not traced.");
    int64_t untimed = 0;
    row = question_ask(question, sql_outcomes);
    while (database_next_row(database, row)) {
        int64_t timed = sqlite3_column_int64(row, 0), counted = sqlite3_column_int64(row, 1),
                left = sqlite3_column_int64(row, 2);
        untimed = counted + left;
        remark("Traced %ld function%s: %ld timed as far as --overhead allows, %ld only counted, %ld left alone%s",
               timed + untimed, plural(timed + untimed), timed, counted, left,
               untimed ? "; 'profctl query probes' says why." : ".");
    }
    if (untimed > MOST_REASONS_TOLD)
        return;
    row = question_ask(question, sql_untimed_functions);
    while (database_next_row(database, row))
        remark("  %s is %s: %s.", sqlite3_column_text(row, 0), sqlite3_column_text(row, 1),
               sqlite3_column_text(row, 2));
}

void tracing_clear(Tracing *tracing) {
    g_strfreev(tracing->patterns);
    g_strfreev(tracing->captures);
    if (!tracing->answers)
        return;
    close(tracing->orders);
    fclose(tracing->answers);
}
