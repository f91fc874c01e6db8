#include "schema/store/gaps.h"

void gaps_note(Run *run, const char *missing, const char *cause, int64_t start_ns, int64_t end_ns) {
    RunGap gap = {run_text(run, missing), run_text(run, cause), start_ns, end_ns};
    for (guint i = 0; i < run->unstored_gaps->len; i++) {
        RunGap *known = &g_array_index(run->unstored_gaps, RunGap, i);
        if (known->start_ns == start_ns && g_str_equal(known->cause, gap.cause)) {
            *known = gap;
            return;
        }
    }
    g_array_append_val(run->unstored_gaps, gap);
}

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
