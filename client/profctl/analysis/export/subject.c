#include "client/profctl/analysis/export/subject.h"

#include "client/profctl/analysis/export/subject.sql.h"
#include "schema/store/sharing.h"

sqlite3_stmt *export_subject_query(const ExportSubject *subject, const char *sql) {
    return database_query(subject->database, sql, sql_named(":run", SQL_INT(subject->run)));
}

int64_t export_subject_integer(const ExportSubject *subject, const char *sql) {
    return database_integer(subject->database, sql, sql_named(":run", SQL_INT(subject->run)));
}

bool export_subject_open(ExportSubject *subject, Database *database, const RunChoice *choice, GError **error) {
    database_run_script(database, sql_begin);
    *subject =
        (ExportSubject){.database = database, .run = run_choice_open(choice, database, error), .time = TIME_WALL};
    if (!subject->run)
        return false;
    sqlite3_stmt *row = export_subject_query(subject, sql_fill(sql_run, "shared_command", SHARED_COMMAND));
    while (database_next_row(database, row)) {
        subject->is_timed = sqlite3_column_int(row, 0);
        subject->is_sampled = subject->is_timed && sqlite3_column_int(row, 1);
        subject->started_at_ns = sqlite3_column_int64(row, 2);
        subject->duration_ns = sqlite3_column_int64(row, 3);
        subject->title_json = sql_lasting_text(row, 4);
    }
    subject->is_split = subject->is_sampled && times_are_split(database, subject->run);
    subject->has_calls = export_subject_integer(subject, sql_has_calls);
    return database_check(database, error);
}

static void choose_heap(ExportSubject *subject, bool is_metric_named) {
    static const char *const names[] = {"allocations", "allocated_bytes", "live_allocations", "live_bytes", NULL};
    ChosenMetric heap[EXPORT_HEAP_METRICS];
    if (is_metric_named && !g_strv_contains(names, subject->metric.name))
        return;
    for (size_t i = 0; i < EXPORT_HEAP_METRICS; i++)
        if (!(heap[i] = metric_find(subject->database, subject->run, names[i])).name)
            return;
    memcpy(subject->heap, heap, sizeof heap);
}

bool export_subject_choose_metric(ExportSubject *subject, const char *name, bool with_heap, GError **error) {
    ChosenMetric *metric = &subject->metric;
    if (!metric_choose(subject->database, subject->run, name, metric, error) ||
        (metric->name && !metric->has_stacks && !metric_check_stacks(subject->database, metric, error)))
        return false;
    bool is_named = name && metric->name;
    if (is_named)
        subject->is_timed = subject->is_sampled = subject->is_split = subject->has_calls = false;
    if (with_heap && (is_named || !name))
        choose_heap(subject, is_named);
    return true;
}

bool export_subject_choose_time(ExportSubject *subject, TimeKind time, GError **error) {
    Database *database = subject->database;
    subject->time = time;
    if (!subject->is_timed)
        return fail(error, "%s has counts but no times; drop --time", run_name(database, subject->run));
    if (time_needs_samples(time) && !subject->is_sampled)
        return fail(error, "%s has no CPU and waiting times, so drop --time; %s", run_name(database, subject->run),
                    run_advice(database, subject->run, "they come from samples, and it was not sampled"));
    return times_check_split(database, subject->run, time, error);
}

bool export_subject_has_stacks(const ExportSubject *subject) { return export_subject_integer(subject, sql_has_stacks); }

bool export_subject_has_estimated_times(const ExportSubject *subject) {
    return subject->is_timed && export_subject_integer(subject, sql_has_estimated_times);
}

bool export_subject_has_counted_functions(const ExportSubject *subject) {
    return export_subject_integer(subject, sql_has_counted_functions);
}

bool export_subject_lacks(const ExportSubject *subject, const char *what, const char *advice, GError **error) {
    return database_check(subject->database, error) &&
           fail(error, "%s has no %s; %s", run_name(subject->database, subject->run), what,
                run_advice(subject->database, subject->run, advice));
}
