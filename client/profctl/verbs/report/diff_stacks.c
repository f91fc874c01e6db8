#include "client/profctl/verbs/report/diff_stacks.h"

#include "client/profctl/analysis/diff/match.h"
#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/verbs/report/stacks.h"

enum { MOST_RUNS = 5 /* of a side */, MOST_STACKS = 30000, NO_CHANGE = -1 };

/* Every stack weighs this much more, so that a function whose stacks all weigh nothing is divided evenly. */
static const double LEAST_WEIGHT = 1e-6;

typedef struct {
    double of_side[2];
} Weights;

typedef struct {
    const GArray *changes;
    Metric metric;
    StackTree *tree;       /* of all the runs. A function's id is its place in `functions`, and so is a stack's. */
    GArray *change_of;     /* an int for each function: the index of its Change */
    GArray *own;           /* Weights for each stack */
    GHashTable *by_name;   /* of a function, to a GPtrArray of the TreeFunctions that have it */
    GHashTable *by_parent; /* of a stack's parent and function, to the TreeStack */
} Union;

static double value_of(const Union *all, const TreeFunction *function, int side) {
    int index = g_array_index(all->change_of, int, function->id);
    const Change *change = index == NO_CHANGE ? NULL : &g_array_index(all->changes, Change, index);
    double value = !change ? 0 : side ? change->b : change->a;
    return isfinite(value) ? value : 0;
}

static TreeFunction *add_function(Union *all, TreeFunction function, int change) {
    function.id = all->tree->functions->len;
    TreeFunction *added = stack_tree_add_function(all->tree, function);
    g_array_append_val(all->change_of, change);
    if (!g_hash_table_contains(all->by_name, added->name))
        g_hash_table_insert(all->by_name, (void *)added->name, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(all->by_name, added->name), added);
    return added;
}

static TreeFunction *find_function(Union *all, const TreeFunction *function) {
    const char *name = match_plain_name(function->name);
    const GPtrArray *namesakes = g_hash_table_lookup(all->by_name, name);
    if (!namesakes)
        return add_function(all, (TreeFunction){.name = name, .module = function->module}, NO_CHANGE);
    TreeFunction *likest = NULL;
    int most = -1;
    for (guint i = 0; i < namesakes->len; i++) {
        TreeFunction *other = namesakes->pdata[i];
        int likeness = match_likeness(other->file, other->module, function->file, function->module);
        if (likeness > most) {
            most = likeness;
            likest = other;
        }
    }
    return likest;
}

/* g_int64_hash() looks at only the lower half in older GLibs. */
static guint hash_pair(const void *key) { return (guint)(*(const guint64 *)key * 0x9E3779B97F4A7C15 >> 32); }

static TreeStack *find_stack(Union *all, TreeStack *parent, TreeFunction *function) {
    gint64 key = parent->id << 32 | function->id;
    TreeStack *stack = g_hash_table_lookup(all->by_parent, &key);
    if (stack)
        return stack;
    stack = stack_tree_add_stack(all->tree, parent, (TreeStack){.id = all->tree->stacks->len, .function = function});
    g_array_set_size(all->own, all->tree->stacks->len);
    g_hash_table_insert(all->by_parent, g_memdup2(&key, sizeof key), stack);
    return stack;
}

static Weights *weights_of(const Union *all, const TreeStack *stack) {
    return &g_array_index(all->own, Weights, stack->index);
}

static void add_run(Union *all, Database *database, const SideRun *run, int side) {
    bool is_of_amounts = all->metric != METRIC_CALLS && run->metric.name;
    g_autoptr(StackTree) tree =
        is_of_amounts ? stack_tree_read_metric(database, run->id, &run->metric) : stack_tree_read(database, run->id);
    if (!is_of_amounts)
        idle_mark(tree, database, run->id);
    g_autofree TreeStack **same = g_new(TreeStack *, tree->stacks->len);
    same[0] = stack_tree_root(all->tree);
    for (guint i = 1; i < tree->stacks->len; i++) {
        const TreeStack *stack = tree->stacks->pdata[i];
        same[i] = find_stack(all, same[stack->parent->index], find_function(all, stack->function));
        int64_t own = is_of_amounts                 ? stack->self_amount.amount
                      : all->metric == METRIC_CALLS ? (stack->calls == TREE_UNKNOWN ? 0 : stack->calls)
                                                    : tree_work(stack->self) - stack->self.preempted;
        weights_of(all, same[i])->of_side[side] += (double)own + LEAST_WEIGHT;
    }
}

/* What has no value of its own, such as inlined code, is part of its caller's. */
static void divide_values(const Union *all, int side) {
    g_autofree double *sums = g_new0(double, all->tree->functions->len);
    for (guint i = all->tree->stacks->len; i-- > 1;) {
        const TreeStack *stack = all->tree->stacks->pdata[i];
        double weight = weights_of(all, stack)->of_side[side];
        if (value_of(all, stack->function, side) == 0)
            weights_of(all, stack->parent)->of_side[side] += weight;
        sums[stack->function->id] += weight;
    }
    for (guint i = 1; i < all->tree->stacks->len; i++) {
        const TreeStack *stack = all->tree->stacks->pdata[i];
        double *weight = &weights_of(all, stack)->of_side[side];
        *weight = *weight > 0 ? value_of(all, stack->function, side) * *weight / sums[stack->function->id] : 0;
    }
}

static void add_row(json_t *table, int64_t id, const TreeStack *parent, int64_t function, Weights own) {
    rows_add(table, json_pack("[ooooo]", rows_id(id), rows_id(parent->id), rows_id(function),
                              rows_number(own.of_side[0]), rows_number(own.of_side[1])));
}

static void list_stacks(json_t *data, const Union *all) {
    guint count = all->tree->stacks->len;
    g_autofree Weights *totals = g_memdup2(all->own->data, count * sizeof(Weights));
    g_autofree double *heaviness = g_new0(double, count);
    for (guint i = count; i-- > 1;) {
        const TreeStack *stack = all->tree->stacks->pdata[i];
        for (int side = 0; side < 2; side++)
            totals[stack->parent->index].of_side[side] += totals[i].of_side[side];
        heaviness[i] = totals[i].of_side[0] + totals[i].of_side[1];
    }
    g_autofree bool *is_shown = stacks_pick(all->tree, heaviness, MOST_STACKS);
    g_autofree bool *is_named = g_new0(bool, all->tree->functions->len);
    json_t *stacks = rows_new("id parent function_id a b"), *frames = rows_new("id name module change");
    size_t left_out = 0;
    for (guint i = 1; i < count; i++) {
        const TreeStack *stack = all->tree->stacks->pdata[i];
        const TreeFunction *function = stack->function;
        if (heaviness[i] == 0)
            continue;
        left_out += !is_shown[i];
        if (is_shown[i])
            add_row(stacks, stack->id, stack->parent, function->id, *weights_of(all, stack));
        else if (is_shown[stack->parent->index])
            add_row(stacks, 0, stack->parent, 0, totals[i]);
        if (is_shown[i] && !is_named[function->id])
            rows_add(frames, json_pack("[Iooi]", (json_int_t)function->id, rows_name(function->name),
                                       page_text(function->module), g_array_index(all->change_of, int, function->id)));
        is_named[function->id] |= is_shown[i];
    }
    json_object_update_new(
        data, json_pack("{so so so}", "stacks", stacks, "frames", frames, "pruning", stacks_pruning_note(left_out)));
}

void diff_stacks_add(json_t *data, const Side sides[2], const GArray *changes, Metric metric) {
    g_autoptr(StackTree) tree = stack_tree_new();
    g_autoptr(GArray) change_of = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) own = g_array_new(FALSE, TRUE, sizeof(Weights));
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_parent = g_hash_table_new_full(hash_pair, g_int64_equal, g_free, NULL);
    Union all = {changes, metric, tree, change_of, g_array_set_size(own, 1), by_name, by_parent};
    g_array_append_vals(change_of, &(int){NO_CHANGE}, 1); /* for the function that every tree starts with */
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        if (!change->is_whole_run)
            add_function(&all, (TreeFunction){.name = change->name, .module = change->module, .file = change->file},
                         (int)i);
    }
    for (int side = 0; side < 2; side++) {
        const GArray *runs = sides[side].runs;
        for (guint i = runs->len - MIN(runs->len, MOST_RUNS); i < runs->len; i++)
            add_run(&all, sides[side].database, &g_array_index(runs, SideRun, i), side);
    }
    divide_values(&all, 0);
    divide_values(&all, 1);
    list_stacks(data, &all);
}
