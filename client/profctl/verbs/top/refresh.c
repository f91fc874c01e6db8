/* How fresh data changes the state: which run it follows. */
#include "client/profctl/verbs/top/state.h"

/* Keeps the user's place, as far as the new run has the same functions. */
static void carry_over(State *state, int64_t run_id) {
    state->run_id = run_id;
    for (guint i = 0; i < state->levels->len; i++) {
        Level *level = &g_array_index(state->levels, Level, i);
        level->selected_id = live_function_in_run(state->live->database, level->selected_id, run_id);
        if (i && !(level->focus_id = live_function_in_run(state->live->database, level->focus_id, run_id)))
            g_array_set_size(state->levels, i);
    }
}

/* A watch's runs follow one another. An older one that the user has chosen stays. */
static void follow_service(State *state) {
    const RunSummary *run = state_run(state);
    if (!state->service && run && run->is_watched && live_runs_of_watch(state->live->runs, run->label) == run)
        state->service = g_strdup(run->label);
    const RunSummary *next = state->service ? live_runs_of_watch(state->live->runs, state->service) : NULL;
    if (next && next != run && (!run || (!run->is_running && live_run_has_functions(state->live->database, next->id))))
        carry_over(state, next->id);
}

/* An ended run gives way to a running one, unless the user has chosen it or is looking into it. */
static void follow_runs(State *state) {
    const RunSummary *run = state_run(state);
    bool is_continued = state->service && live_runs_of_watch(state->live->runs, state->service) != run;
    bool stays = run && (run->is_running || state->run_is_chosen || state->levels->len > 1 || is_continued);
    if (!stays && state->live->running_count)
        state_show_run(state, state_run_at(state, 0)->id, false);
    else if (!run)
        state_show_run(state, 0, false);
}

/* Among several services, the one whose run began last means nothing to the user. */
void state_choose_first_screen(State *state) {
    const RunSummary *run = state_run(state);
    guint count = state->live->services->len;
    if (!state->run_is_chosen && (run ? run->is_watched && count > 1 : count > 0))
        state->screen = SCREEN_SERVICES;
}

void state_refresh(State *state) {
    trace_check_recorder(state->trace);
    if (!live_begin(state->live, state->run_id))
        state_show_run(state, 0, false);
    follow_runs(state);
    follow_service(state);
    trace_read(state->trace, state->live->database);
    live_read_run(state->live, state->run_id, state_level(state)->focus_id);
    live_end(state->live);
    state_arrange_rows(state);
    state->run_cursor.selected = MAX(state_index_of_run(state, state->listed_run_id), 0);
    state_select_service(state, state->listed_service);
    state->is_typing &= state->run_id != 0;
}
