/* The lines above the table of functions. */
#include "client/profctl/verbs/top/cells.h"
#include "client/profctl/verbs/top/screens.h"
#include "schema/common/units.h"

static void draw_title(const State *state, const RunSummary *run, int y) {
    g_autofree char *status = format_status(run);
    g_autofree char *age = format_age(run->duration_ns);
    g_autofree char *command = format_command(run);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "Run %ld  %s %s %s  ", run->id, status, run->is_running ? "for" : "after", age);
    if (run->pid)
        g_string_append_printf(line, "pid %ld  ", run->pid);
    guint others = state->live->running_count - run->is_running;
    if (others)
        g_string_append_printf(line, "(%u more running: Tab)  ", others);
    put_line(y, A_BOLD, "%s%s", line->str, command);
}

static void describe_memory(const RunSummary *run, GString *line) {
    g_autofree char *now = format_bytes(run->rss_bytes), *peak = format_bytes(run->peak_rss_bytes);
    if (run->rss_bytes)
        g_string_append_printf(line, "; RSS %s", now);
    if (run->peak_rss_bytes)
        g_string_append_printf(line, "%s %s%s", run->rss_bytes ? ", peak" : "; peak RSS",
                               run->is_peak_least ? ">=" : "", peak);
}

static void describe_metric(const Live *live, GString *line) {
    const ChosenMetric *metric = &live->profile->metric;
    g_autofree char *amount = format_amount(metric, (double)metric->amount, false, metric->error, "");
    if (metric->name)
        g_string_append_printf(line, "%s: %s%s; ", metric->name, amount, metric->adds_up ? "" : ", rows do not add up");
    else if (live->wanted_metric)
        g_string_append_printf(line, "No %s in this run; ", live->wanted_metric);
}

static void draw_choices(const State *state, const RunSummary *run, int y) {
    const LiveProfile *profile = state->live->profile;
    guint count = profile->functions->all->len;
    double whole = live_profile_whole(profile, state_view(state));
    const Level *level = state_level(state);
    g_autoptr(GString) line = g_string_new(state->is_frozen ? "Frozen (f); " : "");
    describe_metric(state->live, line);
    if (state_shows_totals(state))
        g_string_append(line, "Totals since the start");
    else if (profile->span_ns > 0)
        g_string_append_printf(line, "Now: the last %.1f s", (double)profile->span_ns / 1e9);
    else
        g_string_append(line, "Now: measuring");
    if (level->focus_id)
        g_string_append(line, "; callers and callees");
    else if (level->search->len)
        g_string_append_printf(line, "; %u of %u functions", state->rows->len, count);
    else
        g_string_append_printf(line, "; %u function%s", count, plural(count));
    if (level->search->len)
        g_string_append_printf(line, " with '%s'", level->search->str);
    if (!run->is_timed && !profile->metric.name)
        g_string_append(line, "; calls were only counted");
    else if (!state_shows_totals(state) && profile->overhead_rate > whole / 100)
        g_string_append_printf(line, "; ~%.0f%% in hooks", 100 * profile->overhead_rate / whole);
    if (run->was_paused)
        g_string_append(line, "; pauses left out");
    if (run->is_incomplete)
        g_string_append(line, "; incomplete");
    describe_memory(run, line);
    put_line(y, A_NORMAL, "%s", line->str);
}

/* Shares of little work look like shares of much, so the line also says how much there is. */
static void draw_idle(const State *state, int y) {
    const LiveProfile *profile = state->live->profile;
    LiveView view = state_view(state);
    const char *idle = view.of_rates ? profile->recent_idle_text : profile->idle_text;
    double seconds = view.of_rates ? (double)profile->span_ns / 1e9 : 1;
    g_autofree char *whole = format_time(live_profile_whole(profile, view) * seconds, true);
    if (view.with_idle)
        put_line(y, A_NORMAL, "%s of wall time, with %s", whole, idle ? idle : "no idle time");
    else
        put_line(y, A_NORMAL, "%s of work; %s%s", whole, idle ? "not shown: " : "no idle time", idle ? idle : "");
}

void draw_summary(const State *state, const RunSummary *run, Area *area) {
    if (height_of(area) >= 3)
        draw_title(state, run, area->top++);
    if (height_of(area) >= 4)
        draw_choices(state, run, area->top++);
    if (height_of(area) >= 5 && state->live->profile->idle_text)
        draw_idle(state, area->top++);
}
