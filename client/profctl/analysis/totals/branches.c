#include "client/profctl/analysis/totals/branches.h"

enum { TRIFLES_IN_THE_WHOLE = 200 };

static void *as_key(int64_t id) { return (void *)(intptr_t)id; }

/* A sum of which one part is unknown is unknown too. */
static void add_figure(int64_t *sum, bool is_first, int64_t figure) {
    if (is_first || figure == TREE_UNKNOWN)
        *sum = figure;
    else if (*sum != TREE_UNKNOWN)
        *sum += figure;
}

/* `merged` maps a parent and a function to their branch. It is NULL where each pair comes only once. */
static guint find_or_add(Branches *branches, GHashTable *merged, guint parent, const TreeFunction *function) {
    int64_t key = (int64_t)parent << 32 ^ function->id;
    guint index = merged ? GPOINTER_TO_UINT(g_hash_table_lookup(merged, as_key(key))) : 0;
    if (index)
        return index;
    Branch branch = {.name = function->name,
                     .function_id = function->id,
                     .calls = TREE_UNKNOWN,
                     .total = TREE_UNKNOWN,
                     .self = TREE_UNKNOWN,
                     .parent = parent,
                     .depth = branch_at(branches, parent)->depth + 1};
    index = branches->all->len;
    g_array_append_val(branches->all, branch);
    if (merged)
        g_hash_table_insert(merged, as_key(key), GUINT_TO_POINTER(index));
    return index;
}

static guint hash_both_halves(const void *key) { return (guint)((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32); }

/* The peaks of two stacks may be of two processes, and then their sum never existed. */
static void add_metric(Branch *branch, const ChosenMetric *metric, const TreeStack *stack) {
    double total_error = (double)stack->total_amount.error, self_error = (double)stack->self_amount.error;
    bool is_known = !branch->has_figures || metric->adds_up;
    add_figure(&branch->total, !branch->has_figures, is_known ? stack->total_amount.amount : TREE_UNKNOWN);
    add_figure(&branch->self, !branch->has_figures, is_known ? stack->self_amount.amount : TREE_UNKNOWN);
    branch->total_variance += total_error * total_error;
    branch->self_variance += self_error * self_error;
    branch->growth += stack->total_amount.growth;
}

static TreeTime sum_of(TreeTime one, TreeTime other) {
    return (TreeTime){one.wall + other.wall, one.wait + other.wait, one.preempted + other.preempted,
                      one.idle + other.idle};
}

static void add_time(Branch *branch, TimeKind kind, const TreeStack *stack) {
    add_figure(&branch->total, !branch->has_figures, stack->has_time ? time_of(stack->total, kind) : TREE_UNKNOWN);
    add_figure(&branch->self, !branch->has_figures, stack->has_time ? time_of(stack->self, kind) : TREE_UNKNOWN);
    branch->total_time = sum_of(branch->total_time, stack->total);
    branch->self_time = sum_of(branch->self_time, stack->self);
}

/* As totals.c decides for the rows of a list, but without the stacks that have neither time nor calls. Samples inside a
 * kept call leave such stacks. */
static bool has_chosen_time(const Question *question, const TreeStack *stack) {
    if (!question->metric.name && stack->calls <= 0 && stack->total.wall == 0)
        return false;
    return totals_lists_all(question) || time_of(stack->total, question->time) > 0 ||
           (question->time == TIME_WORK && !stack->total.idle);
}

static void add_stack(Branch *branch, const Question *question, const TreeStack *stack) {
    add_figure(&branch->calls, !branch->has_figures, stack->calls);
    if (question->metric.name)
        add_metric(branch, &question->metric, stack);
    else
        add_time(branch, question->time, stack);
    branch->has_figures = true;
    branch->estimated |= stack->is_estimated || time_needs_samples(question->time);
    branch->self_estimated |= stack->is_self_estimated || time_needs_samples(question->time);
}

static GHashTable *set_of(const GArray *ids) {
    GHashTable *set = ids ? g_hash_table_new(NULL, NULL) : NULL;
    for (guint i = 0; ids && i < ids->len; i++)
        g_hash_table_add(set, as_key(g_array_index(ids, int64_t, i)));
    return set;
}

/* A stack that the window or the chosen threads never entered may still have a child that they did. */
static void add_stacks(Branches *branches, const Question *question, const StackTree *tree) {
    g_autofree guint *of_stack = g_new0(guint, tree->stacks->len);
    g_autoptr(GArray) filtered = filter_function_ids(&question->filter, question->database);
    g_autoptr(GHashTable) roots = set_of(question->functions), wanted = set_of(filtered);
    g_autoptr(GHashTable) merged = roots ? g_hash_table_new(hash_both_halves, NULL) : NULL;
    bool is_of_part = !question->metric.name && (question->has_window || question->filter.thread_ids);
    for (guint i = 1; i < tree->stacks->len; i++) {
        const TreeStack *stack = tree->stacks->pdata[i];
        guint parent = of_stack[stack->parent->index];
        if (!parent && roots && !g_hash_table_contains(roots, as_key(stack->function->id)))
            continue;
        of_stack[i] = find_or_add(branches, merged, parent, stack->function);
        if (is_of_part && stack->calls <= 0 && stack->total.wall <= 0)
            continue;
        Branch *branch = branch_at(branches, of_stack[i]);
        add_stack(branch, question, stack);
        branches->has_calls |= stack->calls > 0;
        branch->is_wanted |=
            has_chosen_time(question, stack) && (!wanted || g_hash_table_contains(wanted, as_key(stack->function->id)));
    }
}

/* A branch that leads to a wanted one is wanted too. By calls, it weighs as much as all the calls beneath it. */
static void weigh(Branches *branches, bool by_calls) {
    for (guint index = branches->all->len - 1; index > 0; index--) {
        Branch *branch = branch_at(branches, index), *parent = branch_at(branches, branch->parent);
        if (by_calls)
            branch->weight += MAX(branch->calls, 0);
        else if (branch->total > 0)
            branch->weight = branch->total;
        parent->weight += branch->weight;
        parent->is_wanted |= branch->is_wanted;
        parent->hidden_children += branch->is_wanted;
        branches->wanted += branch->is_wanted;
    }
}

typedef struct {
    int64_t reach, weight;
    guint index;
} Claim;

static int by_weight(const void *left, const void *right) {
    const Claim *a = left, *b = right;
    return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1) : (a->index > b->index) - (a->index < b->index);
}

static int by_reach(const void *left, const void *right) {
    const Claim *a = left, *b = right;
    return a->reach != b->reach ? (a->reach < b->reach ? 1 : -1) : (a->index > b->index) - (a->index < b->index);
}

/* A branch's reach is the least weight on the way to it, so that none is taken without its parent. */
static GArray *choose(const Branches *branches, const Question *question) {
    GArray *claims = g_array_new(FALSE, FALSE, sizeof(Claim));
    g_autofree int64_t *reaches = g_new(int64_t, branches->all->len);
    reaches[0] = INT64_MAX;
    for (guint index = 1; index < branches->all->len; index++) {
        const Branch *branch = branch_at(branches, index);
        reaches[index] = MIN(reaches[branch->parent], branch->weight);
        Claim claim = {reaches[index], branch->weight, index};
        if (branch->is_wanted && (!question->depth || branch->depth <= question->depth))
            g_array_append_val(claims, claim);
    }
    if (question->limit >= 0 && claims->len > question->limit) {
        g_array_sort(claims, by_reach);
        guint count = (guint)question->limit;
        /* A screen that is half full is not filled up with trifles. */
        int64_t trifle = question->is_limit_given ? 0 : branch_at(branches, 0)->weight / TRIFLES_IN_THE_WHOLE;
        while (count > question->limit / 2 && g_array_index(claims, Claim, count - 1).reach < trifle)
            count--;
        g_array_set_size(claims, count);
    }
    g_array_sort(claims, by_weight);
    return claims;
}

Branches branches_grow(const Question *question, const StackTree *tree) {
    Branches branches = {.all = g_array_new(FALSE, TRUE, sizeof(Branch))};
    g_array_set_size(branches.all, 1);
    add_stacks(&branches, question, tree);
    weigh(&branches, question->sort == SORT_CALLS);
    g_autoptr(GArray) claims = choose(&branches, question);
    for (guint i = claims->len; i-- > 0;) {
        guint index = g_array_index(claims, Claim, i).index;
        Branch *branch = branch_at(&branches, index), *parent = branch_at(&branches, branch->parent);
        branch->next_sibling = parent->first_child;
        parent->first_child = index;
        parent->hidden_children--;
    }
    return branches;
}

void branches_clear(Branches *branches) { g_array_unref(branches->all); }
