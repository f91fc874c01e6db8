#include "client/profctl/analysis/export/spans.h"

#include "client/profctl/analysis/export/spans.sql.h"

bool spans_check(const ExportSubject *subject, GError **error) {
    return export_subject_integer(subject, sql_has_any) ||
           export_subject_lacks(subject, "kept calls", "record it with --trace, and without --count-only", error);
}

sqlite3_stmt *spans_names(const ExportSubject *subject) { return export_subject_query(subject, sql_names); }
sqlite3_stmt *spans_calls(const ExportSubject *subject) { return export_subject_query(subject, sql_calls); }
sqlite3_stmt *spans_lock_waits(const ExportSubject *subject) { return export_subject_query(subject, sql_lock_waits); }

void spans_remark_on_missing_calls(const ExportSubject *subject) {
    int64_t kept = export_subject_integer(subject, sql_kept_calls),
            made = export_subject_integer(subject, sql_made_calls);
    if (kept < made)
        remark("%ld of the run's %ld calls were kept; 'profctl record --keep-all PATTERN' keeps more", kept, made);
}
