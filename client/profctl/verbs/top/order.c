/* Which rows are shown, and in what order. */
#include "client/profctl/verbs/top/state.h"

#include <string.h>

typedef struct {
    Figure figure;
    bool by_name, by_rates, with_idle;
    int direction;
} Order;

static int largest_first(const LiveRow *one, const LiveRow *other, Figure figure, LiveView view) {
    double a = live_figure(one, figure, view), b = live_figure(other, figure, view);
    a = isnan(a) ? -INFINITY : a;
    b = isnan(b) ? -INFINITY : b;
    return (a < b) - (a > b);
}

static int compare_rows(const void *one, const void *other, void *wanted) {
    const LiveRow *a = *(LiveRow *const *)one, *b = *(LiveRow *const *)other;
    const Order *order = wanted;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    int result = order->by_name ? strcmp(a->name, b->name) : 0;
    if (!result && order->by_rates)
        result = largest_first(a, b, order->figure, (LiveView){true, order->with_idle});
    if (!result)
        result = largest_first(a, b, order->figure, (LiveView){false, order->with_idle});
    if (!result)
        result = (a->function_id > b->function_id) - (a->function_id < b->function_id);
    return result * order->direction;
}

void state_arrange_rows(State *state) {
    const Level *level = state_level(state);
    GPtrArray *source = level->focus_id ? state->live->profile->relatives->all : state->live->profile->functions->all;
    bool by_rates = state_shows_level(state) ? state_sorts_by_growth(state) : !state_shows_totals(state);
    Order order = {state_sort(state), state->sorts_by_name, by_rates, state->wants_idle, state->is_reversed ? -1 : 1};
    g_ptr_array_sort_with_data(source, compare_rows, &order); /* in place, so that the next sort has little to do */
    LiveRow *focus = live_rows_find(state->live->profile->functions, level->focus_id, ROW_FUNCTION);
    g_ptr_array_set_size(state->rows, 0);
    for (guint i = 0; i < source->len; i++) {
        LiveRow *row = source->pdata[i];
        if (focus && row->kind == ROW_CALLEE)
            g_ptr_array_add(state->rows, g_steal_pointer(&focus));
        if (!level->search->len || strcasestr(row->name, level->search->str))
            g_ptr_array_add(state->rows, row);
    }
    if (focus)
        g_ptr_array_add(state->rows, focus);
    int selected = 0;
    for (guint i = 0; level->selected_id && i < state->rows->len; i++) {
        const LiveRow *row = state->rows->pdata[i];
        if (row->function_id == level->selected_id && row->kind == level->selected_kind)
            selected = (int)i;
    }
    state_select_row(state, selected);
}
