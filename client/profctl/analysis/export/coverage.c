#include "client/profctl/analysis/export/coverage.h"

#include "client/profctl/analysis/export/coverage.sql.h"

bool coverage_check(const ExportSubject *subject, GError **error) {
    return export_subject_integer(subject, sql_has_counts) ||
           export_subject_lacks(subject, "line counts", "build the program with 'profctl flags --blocks'", error);
}

sqlite3_stmt *coverage_records(const ExportSubject *subject) { return export_subject_query(subject, sql_records); }
