#include "schema/model/gaps.h"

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
