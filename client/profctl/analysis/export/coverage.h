/* Coverage: how often each function, line and branch of each source file ran. */
#pragma once

#include "client/profctl/analysis/export/subject.h"

bool coverage_check(const ExportSubject *subject, GError **error); /* that it has line counts */

/* Rows in the order of their first three columns, which are the file, the line and the kind. The others are:
 *   0, a function: its calls, the last line of its code, and its symbol
 *   1, a line:     its count
 *   2, a branch:   how often it was taken, and how often not */
sqlite3_stmt *coverage_records(const ExportSubject *subject);
