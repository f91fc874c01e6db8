/* The lines about a function that is being traced. */
#include "client/profctl/verbs/top/cells.h"
#include "client/profctl/verbs/top/screens.h"
#include "client/profctl/verbs/top/text.h"
#include "schema/common/units.h"

enum { LEAST_NAME_WIDTH = 24 };

static char *format_trace(const Trace *trace) {
    g_autofree char *name =
        text_fit_name(NULL, trace->function ? trace->function : "it", MAX(COLS / 3, LEAST_NAME_WIDTH));
    if (trace->stage == TRACE_STARTING)
        return g_strdup_printf("Putting probes into %s...", name);
    if (trace->stage == TRACE_ENDING)
        return g_strdup_printf("Taking the probes out of %s...", name);
    if (trace->stage == TRACE_RUNNING)
        return g_strdup_printf("Tracing %s in %u process%s (T ends it)", name, trace->process_count,
                               trace->process_count == 1 ? "" : "es");
    if (trace->calls || (trace->run_id && !trace->problem))
        return g_strdup_printf("Traced %s; 'profctl explain --run %ld' has more", name, trace->run_id);
    return trace->problem ? g_strdup_printf("Cannot trace %s: %s", name, trace->problem)
                          : g_strdup_printf("The trace of %s ended before it began", name);
}

static char *format_traced_calls(const Trace *trace) {
    if (!trace->calls)
        return g_strdup_printf("No calls%s; those that were inlined or had begun before are not counted",
                               trace_is_active(trace) ? " yet" : "");
    bool is_partial = trace->timed_share < 0.99; /* a call that is still open has no duration yet */
    g_autofree char *calls = format_count((double)trace->calls, false, false);
    g_autofree char *rate = format_count(trace->calls_per_s, true, false);
    g_autofree char *p50 = format_time(trace->p50_ns, false), *p99 = format_time(trace->p99_ns, false);
    g_autofree char *max = format_time(trace->max_ns, false);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s call%s  ", calls, plural(trace->calls));
    if (trace->stage == TRACE_RUNNING && !isnan(trace->calls_per_s))
        g_string_append_printf(line, "%s/s  ", rate);
    g_string_append_printf(line, "p50 %s  p99 %s  max %s", p50, p99, max);
    if (is_partial)
        g_string_append_printf(line, "  (%.0f%% were timed)", floor(100 * trace->timed_share));
    return g_string_free(line, FALSE);
}

void draw_trace(const Trace *trace, Area *area) {
    if (trace->stage == TRACE_NONE || height_of(area) < 2)
        return;
    g_autofree char *headline = format_trace(trace);
    bool has_failed = trace->stage == TRACE_ENDED && trace->problem && !trace->calls;
    put_paragraph(area, has_failed ? WARNING : ACCENT | A_BOLD, headline);
    if (has_failed || trace->stage == TRACE_STARTING)
        return;
    g_autofree char *calls = format_traced_calls(trace);
    if (trace->run_id)
        put_paragraph(area, ACCENT, calls);
    if (trace->problem)
        put_paragraph(area, WARNING, trace->problem);
}
