#include "client/profctl/verbs/top/state.h"

#include <math.h>
#include <string.h>

enum { CONTROL_U = 'U' - '@' };

Level *state_level(const State *state) { return &g_array_index(state->levels, Level, state->levels->len - 1); }

const RunSummary *state_run(const State *state) { return data_run(state->data, state->run_id); }

const Row *state_selected(const State *state) {
    return state->rows->len ? state->rows->pdata[state_level(state)->cursor.selected] : NULL;
}

bool state_shows_totals(const State *state) {
    const RunSummary *run = state_run(state);
    return state->wants_totals || (run && !run->is_running);
}

bool state_shows_level(const State *state) {
    return state->data->metric.name && state->data->metric.rule != METRIC_SUM;
}

bool state_sorts_by_growth(const State *state) {
    return state->sorts_by_growth && state->data->metric.rule == METRIC_LEVEL && !state_shows_totals(state);
}

Figure state_sort(const State *state) {
    const RunSummary *run = state_run(state);
    if (state->data->metric.name)
        return state_level(state)->focus_id || (state->sort == FIGURE_TOTAL && state->data->metric.has_callers)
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

static void push_level(State *state, int64_t focus_id) {
    Level level = {focus_id, focus_id, ROW_FUNCTION, .search = g_string_new(NULL)};
    g_array_append_val(state->levels, level);
}

State *state_new(Data *data, Trace *trace, int64_t chosen_run_id) {
    State *state = g_new(State, 1);
    *state = (State){.data = data,
                     .trace = trace,
                     .run_id = chosen_run_id,
                     .run_is_chosen = chosen_run_id,
                     .levels = g_array_new(FALSE, FALSE, sizeof(Level)),
                     .rows = g_ptr_array_new(),
                     .sort = FIGURE_SELF};
    g_array_set_clear_func(state->levels, clear_level);
    push_level(state, 0);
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

typedef struct {
    Figure figure;
    bool by_name, by_rates;
    int direction;
} Order;

static int largest_first(double a, double b) {
    a = isnan(a) ? -INFINITY : a;
    b = isnan(b) ? -INFINITY : b;
    return (a < b) - (a > b);
}

static int compare_rows(const void *one, const void *other, void *wanted) {
    const Row *a = *(Row *const *)one, *b = *(Row *const *)other;
    const Order *order = wanted;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    int result = order->by_name ? strcmp(a->name, b->name) : 0;
    if (!result && order->by_rates)
        result = largest_first(a->rates[order->figure], b->rates[order->figure]);
    if (!result)
        result = largest_first(a->totals[order->figure], b->totals[order->figure]);
    if (!result)
        result = (a->function_id > b->function_id) - (a->function_id < b->function_id);
    return result * order->direction;
}

static void select_row(State *state, int index) {
    state_level(state)->cursor.selected = index;
    const Row *row = state_selected(state);
    data_read_details(state->data, row ? row->function_id : 0);
}

static void arrange_rows(State *state) {
    const Level *level = state_level(state);
    GPtrArray *source = level->focus_id ? state->data->relatives : state->data->functions;
    bool by_rates = state_shows_level(state) ? state_sorts_by_growth(state) : !state_shows_totals(state);
    Order order = {state_sort(state), state->sorts_by_name, by_rates, state->is_reversed ? -1 : 1};
    g_ptr_array_sort_with_data(source, compare_rows, &order); /* in place, so that the next sort has little to do */
    Row *focus = data_function(state->data, level->focus_id);
    g_ptr_array_set_size(state->rows, 0);
    for (guint i = 0; i < source->len; i++) {
        Row *row = source->pdata[i];
        if (focus && row->kind == ROW_CALLEE)
            g_ptr_array_add(state->rows, g_steal_pointer(&focus));
        if (!level->search->len || strcasestr(row->name, level->search->str))
            g_ptr_array_add(state->rows, row);
    }
    if (focus)
        g_ptr_array_add(state->rows, focus);
    int selected = 0;
    for (guint i = 0; level->selected_id && i < state->rows->len; i++) {
        const Row *row = state->rows->pdata[i];
        if (row->function_id == level->selected_id && row->kind == level->selected_kind)
            selected = (int)i;
    }
    select_row(state, selected);
}

static const RunSummary *run_at(const State *state, guint index) {
    return &g_array_index(state->data->runs, RunSummary, index);
}

static int index_of_run(const State *state, int64_t run_id) {
    const RunSummary *run = data_run(state->data, run_id);
    return run ? (int)(run - run_at(state, 0)) : -1;
}

static void watch_run(State *state, int64_t run_id, bool is_chosen) {
    state->run_is_chosen = is_chosen;
    if (run_id == state->run_id)
        return;
    state->run_id = run_id;
    g_clear_pointer(&state->service, g_free);
    g_array_set_size(state->levels, 1);
    state_level(state)->selected_id = 0;
}

/* Keeps the user's place, as far as the new run has the same functions. */
static void carry_over(State *state, int64_t run_id) {
    state->run_id = run_id;
    for (guint i = 0; i < state->levels->len; i++) {
        Level *level = &g_array_index(state->levels, Level, i);
        level->selected_id = data_same_function(state->data, level->selected_id, run_id);
        if (i && !(level->focus_id = data_same_function(state->data, level->focus_id, run_id)))
            g_array_set_size(state->levels, i);
    }
}

/* A watch's runs follow one another. An older one that the user has chosen stays. */
static void follow_service(State *state) {
    const RunSummary *run = state_run(state);
    if (!state->service && run && run->is_watched && data_watched_run(state->data, run->label) == run)
        state->service = g_strdup(run->label);
    const RunSummary *next = state->service ? data_watched_run(state->data, state->service) : NULL;
    if (next && next != run && (!run || (!run->is_running && data_has_functions(state->data, next->id))))
        carry_over(state, next->id);
}

/* An ended run gives way to a running one, unless the user has chosen it or is looking into it. */
static void follow_runs(State *state) {
    const RunSummary *run = state_run(state);
    bool is_continued = state->service && data_watched_run(state->data, state->service) != run;
    bool stays = run && (run->is_running || state->run_is_chosen || state->levels->len > 1 || is_continued);
    if (!stays && state->data->running_count)
        watch_run(state, run_at(state, 0)->id, false);
    else if (!run)
        watch_run(state, 0, false);
}

static const Service *service_at(const State *state, int index) {
    return &g_array_index(state->data->services, Service, index);
}

static void select_service(State *state, const char *name) {
    state->listed_service = name;
    state->service_cursor.selected = 0;
    for (int i = 0; i < (int)state->data->services->len; i++)
        if (!g_strcmp0(service_at(state, i)->name, name))
            state->service_cursor.selected = i;
}

static void show_services(State *state) {
    const RunSummary *run = state_run(state);
    state->screen = SCREEN_SERVICES;
    state->is_frozen = false;
    select_service(state, run && run->is_watched ? g_intern_string(run->label) : NULL);
}

/* Among several services, the one whose run began last means nothing to the user. */
void state_choose_first_screen(State *state) {
    const RunSummary *run = state_run(state);
    guint count = state->data->services->len;
    if (!state->run_is_chosen && (run ? run->is_watched && count > 1 : count > 0))
        state->screen = SCREEN_SERVICES;
}

void state_refresh(State *state) {
    trace_check_recorder(state->trace);
    if (!data_begin(state->data, state->run_id))
        watch_run(state, 0, false);
    follow_runs(state);
    follow_service(state);
    trace_read(state->trace, state->data->database);
    data_read_run(state->data, state->run_id, state_level(state)->focus_id);
    data_end(state->data);
    arrange_rows(state);
    state->run_cursor.selected = MAX(index_of_run(state, state->listed_run_id), 0);
    select_service(state, state->listed_service);
    state->is_typing &= state->run_id != 0;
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
    select_row(state, index);
    const Row *row = state->rows->pdata[index];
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
    arrange_rows(state);
}

static bool opens(gunichar key) { return key == PRESS_ENTER || key == PRESS_RIGHT; }
static bool goes_back(gunichar key) { return key == PRESS_ESCAPE || key == PRESS_LEFT || key == PRESS_BACKSPACE; }

static void choose_run(State *state, guint index) {
    if (index >= state->data->runs->len)
        return;
    watch_run(state, run_at(state, index)->id, true);
    show_other_rows(state);
}

static void press_in_runs(State *state, gunichar key) {
    int count = (int)state->data->runs->len;
    if (goes_back(key) || key == 'r')
        state->screen = SCREEN_FUNCTIONS;
    else if (opens(key))
        choose_run(state, (guint)state->run_cursor.selected);
    else if (count && move_index(state, key, count, &state->run_cursor.selected))
        state->listed_run_id = run_at(state, (guint)state->run_cursor.selected)->id;
}

static void press_in_services(State *state, gunichar key) {
    int count = (int)state->data->services->len, *selected = &state->service_cursor.selected;
    if (goes_back(key) || key == 'W') {
        state->screen = SCREEN_FUNCTIONS;
    } else if (count && opens(key) && service_at(state, *selected)->run_id) {
        watch_run(state, service_at(state, *selected)->run_id, true);
        show_other_rows(state);
    } else if (count && move_index(state, key, count, selected)) {
        state->listed_service = service_at(state, *selected)->name;
    }
}

static void drill_down(State *state) {
    const Row *row = state_selected(state);
    Level *level = state_level(state);
    if (!row || row->function_id == level->focus_id)
        return;
    level->selected_id = row->function_id;
    level->selected_kind = row->kind;
    push_level(state, row->function_id);
    show_other_rows(state);
}

/* The selection stays on the function, so that it is in sight while it is traced. */
static void toggle_trace(State *state) {
    const Row *row = state_selected(state);
    if (trace_is_active(state->trace)) {
        trace_stop(state->trace);
    } else if (row && state->screen == SCREEN_FUNCTIONS) {
        state_level(state)->selected_id = row->function_id;
        state_level(state)->selected_kind = row->kind;
        trace_start(state->trace, state->data->database, row->function_id);
        show_other_rows(state);
    }
}

static void go_back(State *state) {
    if (state->trace->stage == TRACE_ENDED) {
        trace_dismiss(state->trace);
    } else if (state_level(state)->search->len) {
        g_string_truncate(state_level(state)->search, 0);
        arrange_rows(state);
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
        state->run_cursor.selected = MAX(index_of_run(state, state->run_id), 0);
    } else if (key == 'W') {
        show_services(state);
    } else if (!state->run_id) {
        if (opens(key))
            choose_run(state, 0);
    } else if (opens(key)) {
        drill_down(state);
    } else if (goes_back(key)) {
        go_back(state);
    } else if (key == '\t' && state->data->running_count) {
        guint next = (guint)(index_of_run(state, state->run_id) + 1);
        choose_run(state, next < state->data->running_count ? next : 0);
    } else if (key == '/') {
        state->is_typing = true;
    } else if (key == 'm') {
        data_choose_next_metric(state->data);
        show_other_rows(state);
    } else if (key == 'f') {
        state->is_frozen = !state->is_frozen;
    } else if (key == 'a' || key == 'i' || choose_sort(state, key)) {
        state->wants_totals ^= key == 'a';
        state->is_reversed ^= key == 'i';
        arrange_rows(state);
    } else {
        move_selection(state, key);
    }
}

void state_press(State *state, gunichar key) {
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
