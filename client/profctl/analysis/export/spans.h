/* Spans: what a run has that can be put on a timeline. Names are JSON strings. */
#pragma once

#include "client/profctl/analysis/export/subject.h"

bool spans_check(const ExportSubject *subject, GError **error); /* that there are some */

/* Rows of name, pid and tid: each thread's, and then each process's with a NULL tid. */
sqlite3_stmt *spans_names(const ExportSubject *subject);
/* Both give rows of name, pid, tid, category, start_ns, duration_ns, and details as a JSON object. */
sqlite3_stmt *spans_calls(const ExportSubject *subject); /* and regions; callers come first */
sqlite3_stmt *spans_lock_waits(const ExportSubject *subject);

void spans_remark_on_missing_calls(const ExportSubject *subject);
