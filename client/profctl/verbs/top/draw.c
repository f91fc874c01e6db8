#include "client/profctl/verbs/top/draw.h"

#include "client/profctl/verbs/top/screens.h"
#include "client/profctl/verbs/top/text.h"

enum {
    STALE_S = 8,        /* a sleeping program is stored only every 5 s */
    WATCH_STALE_S = 25, /* and a watched one every 10 s */
};

static void draw_search(const State *state, int y) {
    g_autofree char *search = text_printable(state_level(state)->search->str);
    const char *end = search;
    while (*end && text_width(end) > COLS - 2)
        end = g_utf8_next_char(end);
    put_line(y, A_NORMAL, "/%s", end);
    move(y, 1 + text_width(end));
}

static char *format_warning(const State *state, const RunSummary *run) {
    if (state->live->problem)
        return g_strdup(state->live->problem);
    gint64 silent_s = state->live->profile->silent_us / G_USEC_PER_SEC;
    if (run && run->is_running && silent_s >= (run->is_watched ? WATCH_STALE_S : STALE_S))
        return g_strdup_printf("Nothing new was stored for %ld s; see 'profd status'", silent_s);
    const GString *gaps = state->live->profile->gaps;
    return run && gaps->len && state->screen == SCREEN_FUNCTIONS ? g_strdup_printf("Run %ld%s", run->id, gaps->str)
                                                                 : NULL;
}

void draw(State *state) {
    attrset(A_NORMAL);
    erase();
    const RunSummary *run = state_run(state);
    Area area = {0, LINES};
    bool has_key_line = LINES >= 5 || state->is_typing;
    area.bottom -= has_key_line;
    g_autofree char *warning = format_warning(state, run);
    if (warning && height_of(&area) >= 2)
        put_paragraph(&area, WARNING, warning);
    draw_trace(state->trace, &area);
    if (state->screen == SCREEN_HELP)
        draw_help(state, area);
    else if (state->screen == SCREEN_RUNS)
        draw_runs(state, area);
    else if (state->screen == SCREEN_SERVICES)
        draw_services(state, area);
    else if (run)
        draw_functions(state, run, area);
    else
        draw_nothing_running(state, area);
    g_autofree char *keys = format_keys(state, run);
    if (state->is_typing)
        draw_search(state, LINES - 1);
    else if (has_key_line)
        put_line(LINES - 1, ACCENT | A_REVERSE, "%s", keys);
    curs_set(state->is_typing);
    refresh();
}
