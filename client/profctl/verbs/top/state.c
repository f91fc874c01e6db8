#include "client/profctl/verbs/top/state.h"

Level *state_level(const State *state) { return &g_array_index(state->levels, Level, state->levels->len - 1); }

const RunSummary *state_run(const State *state) { return live_runs_find(state->live->runs, state->run_id); }

const LiveRow *state_selected(const State *state) {
    return state->rows->len ? state->rows->pdata[state_level(state)->cursor.selected] : NULL;
}

const RunSummary *state_run_at(const State *state, guint index) {
    return &g_array_index(state->live->runs, RunSummary, index);
}

int state_index_of_run(const State *state, int64_t run_id) {
    const RunSummary *run = live_runs_find(state->live->runs, run_id);
    return run ? (int)(run - state_run_at(state, 0)) : -1;
}

const Service *state_service_at(const State *state, int index) {
    return &g_array_index(state->live->services, Service, index);
}

bool state_shows_totals(const State *state) {
    const RunSummary *run = state_run(state);
    return state->wants_totals || (run && !run->is_running);
}

LiveView state_view(const State *state) {
    return (LiveView){.of_rates = !state_shows_totals(state), .with_idle = state->wants_idle};
}

bool state_shows_level(const State *state) {
    return state->live->profile->metric.name && state->live->profile->metric.rule != METRIC_SUM;
}

bool state_sorts_by_growth(const State *state) {
    return state->sorts_by_growth && state->live->profile->metric.rule == METRIC_LEVEL && !state_shows_totals(state);
}

Figure state_sort(const State *state) {
    const RunSummary *run = state_run(state);
    if (state->live->profile->metric.name)
        return state_level(state)->focus_id || (state->sort == FIGURE_TOTAL && state->live->profile->metric.has_callers)
                   ? FIGURE_TOTAL
                   : FIGURE_SELF;
    if (run && !run->is_timed)
        return FIGURE_CALLS;
    if (state_level(state)->focus_id && state->sort != FIGURE_CALLS)
        return FIGURE_TOTAL; /* an edge has no other time */
    if (run && !run->is_sampled && (state->sort == FIGURE_BLOCKED || state->sort == FIGURE_PREEMPTED))
        return FIGURE_SELF;
    return state->sort;
}

static void clear_level(void *level) { g_string_free(((Level *)level)->search, TRUE); }

void state_push_level(State *state, int64_t focus_id) {
    Level level = {focus_id, focus_id, ROW_FUNCTION, .search = g_string_new(NULL)};
    g_array_append_val(state->levels, level);
}

State *state_new(Live *live, Trace *trace, int64_t chosen_run_id) {
    State *state = g_new(State, 1);
    *state = (State){.live = live,
                     .trace = trace,
                     .run_id = chosen_run_id,
                     .run_is_chosen = chosen_run_id,
                     .levels = g_array_new(FALSE, FALSE, sizeof(Level)),
                     .rows = g_ptr_array_new(),
                     .sort = FIGURE_SELF};
    g_array_set_clear_func(state->levels, clear_level);
    state_push_level(state, 0);
    return state;
}

void state_free(State *state) {
    if (!state)
        return;
    g_array_unref(state->levels);
    g_ptr_array_unref(state->rows);
    g_free(state->service);
    g_free(state);
}

void state_show_run(State *state, int64_t run_id, bool is_chosen) {
    state->run_is_chosen = is_chosen;
    if (run_id == state->run_id)
        return;
    state->run_id = run_id;
    g_clear_pointer(&state->service, g_free);
    g_array_set_size(state->levels, 1);
    state_level(state)->selected_id = 0;
}

void state_select_row(State *state, int index) {
    state_level(state)->cursor.selected = index;
    const LiveRow *row = state_selected(state);
    live_read_details(state->live, row ? row->function_id : 0);
}

void state_select_service(State *state, const char *name) {
    state->listed_service = name;
    state->service_cursor.selected = 0;
    for (int i = 0; i < (int)state->live->services->len; i++)
        if (!g_strcmp0(state_service_at(state, i)->name, name))
            state->service_cursor.selected = i;
}

void state_scroll(State *state, Cursor *cursor, int count, int height) {
    state->page_rows = height = MAX(height, 1);
    cursor->first_shown = CLAMP(cursor->first_shown, cursor->selected - height + 1, cursor->selected);
    cursor->first_shown = MAX(MIN(cursor->first_shown, count - height), 0);
}
