#include "client/profctl/analysis/export/feedback.h"

#include "client/profctl/analysis/export/feedback.sql.h"

/* False if the run has no rows in that view. */
static bool add_bodies(const ExportSubject *subject, const char *view, const char *column) {
    if (!export_subject_integer(subject, sql_fill(sql_has_rows, "lines", view)))
        return false;
    export_subject_integer(subject, sql_fill(sql_add_bodies, "lines", view, "count", column));
    return true;
}

bool feedback_gather(const ExportSubject *subject, GError **error) {
    database_run_script(subject->database, sql_make_tables);
    if (add_bodies(subject, "function_line_counts", "count")) {
        export_subject_integer(subject, sql_add_counted_heads);
        export_subject_integer(subject, sql_add_targets);
        int64_t percent_lost = export_subject_integer(subject, sql_percent_lost);
        if (percent_lost > 0)
            remark("%ld%% of the line counts are of inlined code, and left out; a build with -O0 has the least",
                   percent_lost);
    } else if (add_bodies(subject, "line_samples", "samples")) {
        export_subject_integer(subject, sql_add_sampled_heads);
        remark("made from %ld samples, since %s has no line counts", export_subject_integer(subject, sql_sum_of_counts),
               run_name(subject->database, subject->run));
    }
    return export_subject_integer(subject, sql_has_bodies) ||
           export_subject_lacks(subject, "counts or samples by line",
                                "build the program with 'profctl flags --blocks', or with -g and"
                                " run it under 'profctl record'",
                                error);
}

sqlite3_stmt *feedback_symbols(const ExportSubject *subject) { return export_subject_query(subject, sql_symbols); }

sqlite3_stmt *feedback_lines(const ExportSubject *subject, const char *symbol) {
    return database_query(subject->database, sql_lines, sql_named(":symbol", SQL_TEXT(symbol)));
}
