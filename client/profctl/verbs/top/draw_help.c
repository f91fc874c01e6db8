/* What top says about its keys and columns. */
#include "client/profctl/verbs/top/screens.h"

void draw_help(State *state, Area area) {
    static const char *const help[] = {
        "Keys",
        "  Up Down j k   Select a row; PgUp, PgDn, End go further; Home stays on top",
        "  Enter Right   Show the selected function's callers and callees",
        "  Esc Left      Clear the search, or go back",
        "  /             Search names; Enter keeps the search",
        "  s t w p c n i Sort by self, total, blocked, preempted, calls, name; invert",
        "  a             Switch between now and all the time since the start",
        "  I             Switch between work and wall time, which includes idle time",
        "  m d           Show the next metric, such as live_bytes; sort by its growth",
        "  f             Freeze the figures, or let them go on",
        "  r W Tab       List the runs; list the watched services; go to the next run",
        "  T             Count and time the selected function's calls, or end that",
        "  q Ctrl-C      Quit",
        "",
        "Columns",
        "  Total         Time with callees; for now, as a share of all threads' time",
        "  Self          Time without callees and hooks",
        "  Blocked       The part of Self that was asleep or in I/O, in a sampled run",
        "  Preempted     The part of Self that was waiting for a core",
        "  work, idle    Waiting with nothing to do is idle time; the rest is work",
        "  p50 p99 max   Durations of the selected function's calls since the start",
        "  caller callee Rows with only the calls between it and the ====== function",
        "  ~ - * ^       An estimate; unknown; the sorted column; the same inverted",
    };
    int count = G_N_ELEMENTS(help), *first = &state->help_cursor.first_shown;
    state->page_rows = MAX(height_of(&area), 1);
    *first = MAX(MIN(*first, count - height_of(&area)), 0);
    for (int i = *first; i < count && height_of(&area) > 0; i++)
        put_line(area.top++, help[i][0] == ' ' ? A_NORMAL : A_BOLD, "%s", help[i]);
}

/* The most needed come first, since a narrow terminal cuts the line. */
char *format_keys(const State *state, const RunSummary *run) {
    if (state->screen == SCREEN_HELP)
        return g_strdup("q quit  Esc back  Up Down scroll");
    if (state->screen == SCREEN_RUNS || state->screen == SCREEN_SERVICES)
        return g_strdup("q quit  ? help  Enter show  Esc back");
    const char *services = state->live->services->len ? "W services  " : "";
    if (!run)
        return g_strconcat("q quit  ? help  ", services, "r runs", NULL);
    const Level *level = state_level(state);
    const char *idle = !state->live->profile->idle_text ? "" : state->wants_idle ? "I work  " : "I wall time  ";
    return g_strconcat("q quit  ? help  ", level->focus_id || level->search->len ? "Esc back  " : "", "Enter open  ",
                       idle, run->is_running && run->is_sampled ? "T trace  " : "", services,
                       "/ search  s t c sort  m metric  ",
                       !run->is_running      ? ""
                       : state->wants_totals ? "a now  "
                                             : "a totals  ",
                       "r runs", NULL);
}
