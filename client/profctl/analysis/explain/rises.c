#include "client/profctl/analysis/explain/rises.h"

#include "client/profctl/analysis/diff/match.h"
#include "client/profctl/analysis/diff/noise.h"

static const double LEAST_SHARE = 0.05; /* of all time that was not idle */
/* A rise is put down to a function's callees if at most so many of them make up this share of it. */
enum { MOST_CALLEES = 3 };
static const double CALLEES_SHARE = 0.6;

typedef struct {
    double own[2], total[2];
    bool is_inside; /* the function that was asked about */
    bool is_told;   /* it is part of a rise */
} Amount;

typedef struct {
    const JointTree *rates;
    const double *sample_weights;
    RiseKind kind;
    Amount *amounts; /* one for each stack */
    double least_rise, quantile;
    GArray *rises;
} Search;

static double own_time(const StackRate *rate, RiseKind kind, int side) {
    return (kind == RISE_RUNNING ? rate->running : kind == RISE_PREEMPTED ? rate->preempted : rate->blocked)[side];
}

static Amount *add_up(const JointTree *rates, RiseKind kind, const char *function) {
    Amount *amounts = g_new0(Amount, rates->tree->stacks->len);
    for (guint i = 1; i < rates->tree->stacks->len; i++) {
        const TreeStack *stack = rates->tree->stacks->pdata[i];
        amounts[i].is_inside =
            !function || stack->function->name == function || amounts[stack->parent->index].is_inside;
        for (int side = 0; amounts[i].is_inside && side < 2; side++)
            amounts[i].total[side] = amounts[i].own[side] = own_time(joint_tree_data(rates, stack), kind, side);
    }
    for (guint i = rates->tree->stacks->len; i-- > 1;)
        for (int side = 0; side < 2; side++)
            amounts[((const TreeStack *)rates->tree->stacks->pdata[i])->parent->index].total[side] +=
                amounts[i].total[side];
    return amounts;
}

static bool stands_out(const Search *search, const double times[2]) {
    if (times[1] - times[0] <= search->least_rise)
        return false;
    Summary sides[2];
    for (int side = 0; side < 2; side++) {
        double weight = search->sample_weights[side];
        sides[side] = (Summary){
            .runs = 1,
            .mean = {.value = times[side], .variance = weight * (times[side] + weight), .sample_weight = weight}};
    }
    return times[1] - times[0] >
           noise_of_change(&sides[0], &sides[1], (Caution){search->quantile, WHOLE_SPEED_SHARE, 1});
}

static void add_rise(Search *search, const TreeStack *stack, const double times[2], bool has_many_callers) {
    Rise rise = {search->kind, stack, has_many_callers, times[0], times[1]};
    g_array_append_val(search->rises, rise);
}

/* Whether the stack says more of its rise than any few of its callees do. */
static bool is_the_place(const Search *search, const TreeStack *stack) {
    const double *total = search->amounts[stack->index].total;
    if (!stands_out(search, total))
        return false;
    double in_callees = 0;
    unsigned callees = 0;
    for (const TreeStack *child = stack->first_child; child; child = child->next_sibling) {
        const double *times = search->amounts[child->index].total;
        if (stands_out(search, times)) {
            in_callees += times[1] - times[0];
            callees++;
        }
    }
    return callees > MOST_CALLEES || in_callees < CALLEES_SHARE * (total[1] - total[0]);
}

static void find_stacks(Search *search) {
    for (guint i = 1; i < search->rates->tree->stacks->len; i++) {
        const TreeStack *stack = search->rates->tree->stacks->pdata[i];
        Amount *amount = &search->amounts[i];
        amount->is_told = search->amounts[stack->parent->index].is_told;
        if (!amount->is_told && amount->is_inside && is_the_place(search, stack)) {
            add_rise(search, stack, amount->total, false);
            amount->is_told = true;
        }
    }
}

typedef struct {
    double times[2], most;
    const TreeStack *stack; /* where it rose most */
} Own;

/* What is left: a function's own time beside a callee that rose, or over callers none of which stands out. */
static void find_functions(Search *search) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 1; i < search->rates->tree->stacks->len; i++) {
        const TreeStack *stack = search->rates->tree->stacks->pdata[i];
        const Amount *amount = &search->amounts[i];
        if (amount->is_told)
            continue;
        Own *own = g_hash_table_lookup(by_name, stack->function);
        if (!own) {
            g_ptr_array_add(all, own = g_new0(Own, 1));
            g_hash_table_insert(by_name, stack->function, own);
        }
        for (int side = 0; side < 2; side++)
            own->times[side] += amount->own[side];
        if (amount->own[1] - amount->own[0] > own->most) {
            own->most = amount->own[1] - amount->own[0];
            own->stack = stack;
        }
    }
    for (guint i = 0; i < all->len; i++) {
        const Own *own = all->pdata[i];
        if (stands_out(search, own->times))
            add_rise(search, own->stack, own->times, true);
    }
}

static int largest_first(const void *one, const void *other) {
    const Rise *a = one, *b = other;
    double difference = (b->now - b->before) - (a->now - a->before);
    return (difference > 0) - (difference < 0);
}

GArray *rises_find(const JointTree *rates, const double sample_weights[2], const char *function) {
    function = function ? match_plain_name(g_intern_string(function)) : NULL;
    g_autofree Amount *running = add_up(rates, RISE_RUNNING, function);
    g_autofree Amount *blocked = add_up(rates, RISE_BLOCKED, function);
    g_autofree Amount *preempted = add_up(rates, RISE_PREEMPTED, function);
    Search search = {.rates = rates,
                     .sample_weights = sample_weights,
                     .least_rise = LEAST_SHARE * (running->total[1] + blocked->total[1]),
                     .rises = g_array_new(FALSE, FALSE, sizeof(Rise))};
    size_t contenders = 0;
    for (guint i = 1; i < rates->tree->stacks->len; i++)
        contenders += fmax(running[i].total[1], blocked[i].total[1]) > search.least_rise;
    search.quantile = noise_quantile(contenders);
    for (search.kind = RISE_RUNNING; search.kind <= RISE_BLOCKED; search.kind++) {
        search.amounts = search.kind == RISE_RUNNING ? running : blocked;
        find_stacks(&search);
        find_functions(&search);
    }
    search.kind = RISE_PREEMPTED;
    if (stands_out(&search, preempted->total))
        add_rise(&search, rates->tree->stacks->pdata[0], preempted->total, false);
    g_array_sort(search.rises, largest_first);
    return search.rises;
}
