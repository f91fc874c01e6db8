#include "client/profctl/verbs/top/keys.h"

enum { CONTROL_U = 'U' - '@' };

static void show_services(State *state) {
    const RunSummary *run = state_run(state);
    state->screen = SCREEN_SERVICES;
    state->is_frozen = false;
    state_select_service(state, run && run->is_watched ? g_intern_string(run->label) : NULL);
}

/* Frozen rows can be sorted and searched, but other rows must be read, and would be of another moment. */
static void show_other_rows(State *state) {
    state->screen = SCREEN_FUNCTIONS;
    state->is_frozen = false;
    state_refresh(state);
}

/* False if the key is not one that moves. */
static bool move_index(const State *state, gunichar key, int count, int *index) {
    const struct {
        gunichar key, letter;
        int step;
    } moves[] = {{PRESS_UP, 'k', -1},
                 {PRESS_DOWN, 'j', 1},
                 {PRESS_PAGE_UP, PRESS_PAGE_UP, -state->page_rows},
                 {PRESS_PAGE_DOWN, PRESS_PAGE_DOWN, state->page_rows},
                 {PRESS_HOME, 'g', -count},
                 {PRESS_END, 'G', count}};
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
        if (key == moves[i].key || key == moves[i].letter) {
            *index = MAX(MIN(*index + moves[i].step, count - 1), 0);
            return true;
        }
    return false;
}

static bool move_selection(State *state, gunichar key) {
    Level *level = state_level(state);
    int index = level->cursor.selected;
    if (!state->rows->len || !move_index(state, key, (int)state->rows->len, &index))
        return false;
    state_select_row(state, index);
    const LiveRow *row = state->rows->pdata[index];
    level->selected_id = key == PRESS_HOME || key == 'g' ? 0 : row->function_id;
    level->selected_kind = row->kind;
    return true;
}

static void press_in_search(State *state, gunichar key) {
    GString *search = state_level(state)->search;
    if (key == PRESS_ENTER || key == PRESS_ESCAPE)
        state->is_typing = false;
    if (key == PRESS_ESCAPE || key == CONTROL_U)
        g_string_truncate(search, 0);
    else if (key == PRESS_BACKSPACE && search->len)
        g_string_truncate(search, (gsize)(g_utf8_prev_char(search->str + search->len) - search->str));
    else if (key < PRESS_UP && g_unichar_isprint(key))
        g_string_append_unichar(search, key);
    else if (move_selection(state, key))
        return;
    state_arrange_rows(state);
}

static bool opens(gunichar key) { return key == PRESS_ENTER || key == PRESS_RIGHT; }
static bool goes_back(gunichar key) { return key == PRESS_ESCAPE || key == PRESS_LEFT || key == PRESS_BACKSPACE; }

static void choose_run(State *state, guint index) {
    if (index >= state->live->runs->len)
        return;
    state_show_run(state, state_run_at(state, index)->id, true);
    show_other_rows(state);
}

static void press_in_runs(State *state, gunichar key) {
    int count = (int)state->live->runs->len;
    if (goes_back(key) || key == 'r')
        state->screen = SCREEN_FUNCTIONS;
    else if (opens(key))
        choose_run(state, (guint)state->run_cursor.selected);
    else if (count && move_index(state, key, count, &state->run_cursor.selected))
        state->listed_run_id = state_run_at(state, (guint)state->run_cursor.selected)->id;
}

static void press_in_services(State *state, gunichar key) {
    int count = (int)state->live->services->len, *selected = &state->service_cursor.selected;
    if (goes_back(key) || key == 'W') {
        state->screen = SCREEN_FUNCTIONS;
    } else if (count && opens(key) && state_service_at(state, *selected)->run_id) {
        state_show_run(state, state_service_at(state, *selected)->run_id, true);
        show_other_rows(state);
    } else if (count && move_index(state, key, count, selected)) {
        state->listed_service = state_service_at(state, *selected)->name;
    }
}

static void drill_down(State *state) {
    const LiveRow *row = state_selected(state);
    Level *level = state_level(state);
    if (!row || row->function_id == level->focus_id)
        return;
    level->selected_id = row->function_id;
    level->selected_kind = row->kind;
    state_push_level(state, row->function_id);
    show_other_rows(state);
}

/* The selection stays on the function, so that it is in sight while it is traced. */
static void toggle_trace(State *state) {
    const LiveRow *row = state_selected(state);
    if (trace_is_active(state->trace)) {
        trace_stop(state->trace);
    } else if (row && state->screen == SCREEN_FUNCTIONS) {
        state_level(state)->selected_id = row->function_id;
        state_level(state)->selected_kind = row->kind;
        trace_start(state->trace, state->live->database, row->function_id);
        show_other_rows(state);
    }
}

static void go_back(State *state) {
    if (state->trace->stage == TRACE_ENDED) {
        trace_dismiss(state->trace);
    } else if (state_level(state)->search->len) {
        g_string_truncate(state_level(state)->search, 0);
        state_arrange_rows(state);
    } else if (state->levels->len > 1) {
        g_array_set_size(state->levels, state->levels->len - 1);
        show_other_rows(state);
    }
}

static bool choose_sort(State *state, gunichar key) {
    static const gunichar keys[] = {[FIGURE_TOTAL] = 't',     [FIGURE_SELF] = 's',  [FIGURE_BLOCKED] = 'w',
                                    [FIGURE_PREEMPTED] = 'p', [FIGURE_CALLS] = 'c', [FIGURE_COUNT] = 'n'};
    for (Figure figure = 0; figure <= FIGURE_COUNT; figure++)
        if (key == keys[figure] || (key == 'd' && figure == FIGURE_SELF)) {
            state->sorts_by_growth = key == 'd';
            state->sorts_by_name = figure == FIGURE_COUNT;
            state->sort = state->sorts_by_name ? state->sort : figure;
            state->is_reversed = false;
            return true;
        }
    return false;
}

static void press_in_functions(State *state, gunichar key) {
    if (key == 'r') {
        state->screen = SCREEN_RUNS;
        state->listed_run_id = state->run_id;
        state->run_cursor.selected = MAX(state_index_of_run(state, state->run_id), 0);
    } else if (key == 'W') {
        show_services(state);
    } else if (!state->run_id) {
        if (opens(key))
            choose_run(state, 0);
    } else if (opens(key)) {
        drill_down(state);
    } else if (goes_back(key)) {
        go_back(state);
    } else if (key == '\t' && state->live->running_count) {
        guint next = (guint)(state_index_of_run(state, state->run_id) + 1);
        choose_run(state, next < state->live->running_count ? next : 0);
    } else if (key == '/') {
        state->is_typing = true;
    } else if (key == 'm') {
        live_choose_next_metric(state->live);
        show_other_rows(state);
    } else if (key == 'f') {
        state->is_frozen = !state->is_frozen;
    } else if (key == 'a' || key == 'I' || key == 'i' || choose_sort(state, key)) {
        state->wants_totals ^= key == 'a';
        state->wants_idle ^= key == 'I';
        state->is_reversed ^= key == 'i';
        state_arrange_rows(state);
    } else {
        move_selection(state, key);
    }
}

void keys_press(State *state, gunichar key) {
    if (state->is_typing) {
        press_in_search(state, key);
    } else if (key == 'q') {
        state->is_done = true;
    } else if (key == 'T') {
        toggle_trace(state);
    } else if (state->screen == SCREEN_HELP) {
        if (!move_index(state, key, G_MAXINT16, &state->help_cursor.first_shown)) /* drawing knows where it ends */
            state->screen = SCREEN_FUNCTIONS;
    } else if (key == '?' || key == 'h' || key == PRESS_HELP) {
        state->screen = SCREEN_HELP;
        state->help_cursor.first_shown = 0;
    } else if (state->screen == SCREEN_RUNS) {
        press_in_runs(state, key);
    } else if (state->screen == SCREEN_SERVICES) {
        press_in_services(state, key);
    } else {
        press_in_functions(state, key);
    }
}
