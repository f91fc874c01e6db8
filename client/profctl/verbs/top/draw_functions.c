/* The table of functions, and the details of the selected one. */
#include "client/profctl/verbs/top/cells.h"
#include "client/profctl/verbs/top/screens.h"
#include "client/profctl/verbs/top/text.h"

#include <string.h>

enum {
    CELL_WIDTH = 10,
    NAME_WIDTH = 24, /* columns of figures give way until names have this much */
    KIND_WIDTH = 8,
    DETAIL_LINES = 4,
};

/* The figures are columns too. */
enum { COLUMN_PER_CALL = FIGURE_COUNT, COLUMN_GROWTH, COLUMN_TOTAL_SHARE, COLUMN_SELF_SHARE, COLUMN_COUNT };

static const int column_order[COLUMN_COUNT] = {FIGURE_TOTAL,      COLUMN_TOTAL_SHARE, FIGURE_SELF,
                                               COLUMN_SELF_SHARE, FIGURE_BLOCKED,     FIGURE_PREEMPTED,
                                               FIGURE_CALLS,      COLUMN_PER_CALL,    COLUMN_GROWTH};

typedef struct {
    bool shows[COLUMN_COUNT];
    bool shows_kinds;
    int name_width;
    double whole; /* that shares are of; 0 if there are none */
} Columns;

static Figure figure_in(const State *state, int column) {
    switch (column) {
    case COLUMN_PER_CALL:
    case COLUMN_TOTAL_SHARE:
        return FIGURE_TOTAL;
    case COLUMN_SELF_SHARE:
        return FIGURE_SELF;
    case COLUMN_GROWTH:
        return state_sort(state);
    default:
        return column;
    }
}

static bool is_share(int column) { return column == COLUMN_TOTAL_SHARE || column == COLUMN_SELF_SHARE; }

static char *format_metric_cell(const State *state, const Columns *columns, const LiveRow *row, int column) {
    const LiveProfile *profile = state->live->profile;
    Figure figure = figure_in(state, column);
    bool is_rate = column == COLUMN_GROWTH || (!state_shows_totals(state) && !state_shows_level(state));
    bool is_estimated = figure == FIGURE_SELF ? row->self_is_estimated : row->is_estimated;
    double amount = is_rate && profile->span_ns <= 0 ? NAN : live_figure(row, figure, (LiveView){.of_rates = is_rate});
    if (is_share(column))
        return format_share(amount, columns->whole, is_estimated);
    return format_amount(&profile->metric, amount, is_rate, is_estimated, column == COLUMN_GROWTH ? "+" : "");
}

static char *format_cell(const State *state, const Columns *columns, const LiveRow *row, int column) {
    Figure figure = figure_in(state, column);
    bool is_wait = figure == FIGURE_BLOCKED || figure == FIGURE_PREEMPTED;
    if (row->kind != ROW_FUNCTION && (figure == FIGURE_SELF || is_wait))
        return g_strdup("");
    if (state->live->profile->metric.name)
        return format_metric_cell(state, columns, row, column);
    LiveView view = state_view(state);
    if (view.of_rates && state->live->profile->span_ns <= 0)
        return g_strdup("-");
    bool is_rough = view.of_rates && row->rates_are_estimated;
    double amount = live_figure(row, figure, view), calls = live_figure(row, FIGURE_CALLS, view);
    if (column == FIGURE_CALLS)
        return format_count(calls, view.of_rates, is_rough);
    bool is_estimated = is_rough || is_wait || live_leaves_out_idle(row, figure, view) ||
                        (figure == FIGURE_SELF ? row->self_is_estimated : row->is_estimated);
    if (column == COLUMN_PER_CALL)
        return format_time(calls > 0 ? amount / calls : NAN, is_estimated);
    return view.of_rates || is_share(column) ? format_share(amount, columns->whole, is_estimated)
                                             : format_time(amount, is_estimated);
}

static double find_whole(const State *state, const RunSummary *run) {
    const LiveProfile *profile = state->live->profile;
    if (profile->metric.name)
        return profile->metric.adds_up ? (double)profile->metric.amount : 0;
    return run->is_timed ? live_profile_whole(profile, state_view(state)) : 0;
}

static bool is_wanted(const State *state, const RunSummary *run, const Columns *columns, int column) {
    const ChosenMetric *metric = &state->live->profile->metric;
    if (is_share(column))
        return columns->whole > 0 && state_shows_totals(state);
    if (column == COLUMN_GROWTH)
        return metric->rule == METRIC_LEVEL && !state_shows_totals(state);
    if (metric->name)
        return column == FIGURE_SELF || column == FIGURE_TOTAL;
    if (column == FIGURE_PREEMPTED)
        return column == (int)state_sort(state) || live_profile_has_notable_preemption(state->live->profile);
    return column != FIGURE_BLOCKED || run->is_sampled;
}

static Columns choose_columns(const State *state, const RunSummary *run) {
    bool is_of_total = state_sort(state) == FIGURE_TOTAL || state_level(state)->focus_id;
    const int by_worth[] = {state_sort(state), is_of_total ? COLUMN_TOTAL_SHARE : COLUMN_SELF_SHARE,
                            FIGURE_SELF,       FIGURE_TOTAL,
                            FIGURE_CALLS,      FIGURE_BLOCKED,
                            FIGURE_PREEMPTED,  COLUMN_PER_CALL,
                            COLUMN_GROWTH};
    Columns columns = {.shows_kinds = state_level(state)->focus_id, .whole = find_whole(state, run)};
    columns.name_width = COLS - 2 - (columns.shows_kinds ? KIND_WIDTH : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(by_worth); i++) {
        int column = by_worth[i];
        bool fits = columns.name_width - CELL_WIDTH >= (i == 0 ? 4 : NAME_WIDTH);
        if (fits && !columns.shows[column] && is_wanted(state, run, &columns, column)) {
            columns.shows[column] = true;
            columns.name_width -= CELL_WIDTH;
        }
    }
    return columns;
}

static void draw_headings(const State *state, const Columns *columns, int y) {
    const LiveProfile *profile = state->live->profile;
    bool are_rates = profile->metric.name && !state_shows_totals(state) && !state_shows_level(state);
    int sorted = state_sorts_by_growth(state) ? COLUMN_GROWTH : (int)state_sort(state);
    const char *headings[COLUMN_COUNT] = {[FIGURE_TOTAL] = are_rates ? "Total/s" : "Total",
                                          [FIGURE_SELF] = are_rates ? "Self/s" : "Self",
                                          [FIGURE_BLOCKED] = profile->is_split ? "Blocked" : "Waiting",
                                          [FIGURE_PREEMPTED] = "Preempted",
                                          [FIGURE_CALLS] = state_shows_totals(state) ? "Calls" : "Calls/s",
                                          [COLUMN_PER_CALL] = "Per call",
                                          [COLUMN_GROWTH] = "Growth/s",
                                          [COLUMN_TOTAL_SHARE] = "Total%",
                                          [COLUMN_SELF_SHARE] = "Self%"};
    const char *mark = state->is_reversed ? "^" : "*";
    g_autoptr(GString) line = g_string_new(NULL);
    for (const int *column = column_order; column < column_order + COLUMN_COUNT; column++) {
        bool is_sorted = !state->sorts_by_name && *column == sorted;
        g_autofree char *heading = g_strconcat(is_sorted ? mark : "", headings[*column], NULL);
        if (columns->shows[*column])
            g_string_append_printf(line, "%*s", CELL_WIDTH, heading);
    }
    put_line(y, ACCENT | A_REVERSE, "%s  %*s%sFunction", line->str, columns->shows_kinds ? KIND_WIDTH : 0, "",
             state->sorts_by_name ? mark : "");
}

static void draw_row(const State *state, const Columns *columns, const NameSet *names, const LiveRow *row, int y) {
    static const char *const kinds[] = {[ROW_CALLER] = "caller", [ROW_FUNCTION] = "======", [ROW_CALLEE] = "callee"};
    g_autoptr(GString) line = g_string_new(NULL);
    for (const int *column = column_order; column < column_order + COLUMN_COUNT; column++)
        if (columns->shows[*column]) {
            g_autofree char *cell = format_cell(state, columns, row, *column);
            g_string_append_printf(line, "%*s", CELL_WIDTH, cell);
        }
    g_string_append(line, "  ");
    if (columns->shows_kinds)
        g_string_append_printf(line, "%-*s", KIND_WIDTH, kinds[row->kind]);
    bool is_selected = row == state_selected(state);
    if (is_selected)
        line->str[0] = '>';
    g_autofree char *name = text_fit_name(names, row->name, columns->name_width);
    attr_t style = (is_selected ? A_REVERSE : 0) | (columns->shows_kinds && row->kind == ROW_FUNCTION ? A_BOLD : 0);
    put_line(y, style, "%s%s", line->str, name);
}

static char *format_place(const LiveFunction *function) {
    GString *place = g_string_new(function->module);
    if (function->file)
        g_string_append_printf(place, "%s%s", place->len ? "  " : "", function->file);
    if (function->file && function->line)
        g_string_append_printf(place, ":%d", function->line);
    return g_string_free(place, FALSE);
}

static void draw_details(const State *state, const LiveRow *row, Area area) {
    const LiveFunction *details = &state->live->details;
    attrset(ACCENT);
    mvhline(area.top++, 0, '-', COLS);
    g_autofree char *p50 = format_time(details->p50_ns, details->is_estimated);
    g_autofree char *p99 = format_time(details->p99_ns, details->is_estimated);
    g_autofree char *max = format_time(details->max_ns, details->is_estimated);
    g_autofree char *times = g_strdup_printf("p50 %s  p99 %s  max %s  ", p50, p99, max);
    g_autofree char *whole_place = format_place(details);
    g_autofree char *place = text_fit(whole_place, COLS - (int)strlen(times));
    put_line(--area.bottom, A_NORMAL, "%s%s", times, place);
    g_autofree char *name = text_fit_name(NULL, row->name, (COLS - 1) * height_of(&area));
    for (const char *at = name; *at && height_of(&area) > 0; at += text_bytes_within(at, COLS))
        put_line(area.top++, A_BOLD, "%s", at);
}

void draw_functions(State *state, const RunSummary *run, Area area) {
    Level *level = state_level(state);
    Columns columns = choose_columns(state, run);
    draw_summary(state, run, &area);
    if (height_of(&area) >= 2)
        draw_headings(state, &columns, area.top++);
    const LiveRow *selected = state_selected(state);
    if (!selected) {
        put_paragraph(&area, A_NORMAL,
                      state->live->profile->functions->all->len ? "No function matches. Esc clears the search."
                      : run->is_running                         ? "No calls or samples yet."
                                                                : "This run has no calls or samples.");
        return;
    }
    if (height_of(&area) >= 2 * DETAIL_LINES) {
        draw_details(state, selected, (Area){area.bottom - DETAIL_LINES, area.bottom});
        area.bottom -= DETAIL_LINES;
    }
    state_scroll(state, &level->cursor, (int)state->rows->len, height_of(&area));
    guint first = (guint)level->cursor.first_shown, end = MIN(state->rows->len, first + (guint)height_of(&area));
    g_autoptr(NameSet) names = name_set_new();
    for (guint i = first; i < end; i++)
        name_set_add(names, ((const LiveRow *)state->rows->pdata[i])->name);
    for (guint i = first; i < end; i++)
        draw_row(state, &columns, names, state->rows->pdata[i], area.top++);
}
