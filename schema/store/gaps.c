#include "schema/model/gaps.h"
#include "schema/store/parts.h"

void gaps_write(Database *database, const Run *run) {
    for (guint i = 0; i < run->unstored_gaps->len; i++) {
        const RunGap *gap = &g_array_index(run->unstored_gaps, RunGap, i);
        database_run(database,
                     "INSERT OR REPLACE INTO run_gaps (run_id, missing, cause, start_ns, end_ns)"
                     " VALUES (?, ?, ?, ?, nullif(?, -1))",
                     SQL_INT(run->id), SQL_TEXT(gap->missing), SQL_TEXT(gap->cause), SQL_INT(gap->start_ns),
                     SQL_INT(gap->end_ns));
    }
}
