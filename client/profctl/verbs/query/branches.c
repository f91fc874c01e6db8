#include "client/profctl/verbs/query/branches.h"

#include "client/profctl/verbs/common/share.h"

enum { TRIFLES_IN_THE_WHOLE = 200 };
enum {
    STACK,
    PARENT,
    FUNCTION,
    IS_ROOT,
    IS_WANTED,
    HAS_FIGURES,
    CALLS,
    TOTAL,
    SELF,
    ESTIMATED,
    SELF_ESTIMATED,
    GROWTH
};

static void *as_key(int64_t id) { return (void *)(intptr_t)id; }

static GHashTable *read_names(const Question *question) {
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    sqlite3_stmt *row =
        question_ask(question, "SELECT id, name FROM functions WHERE run_id = :run UNION ALL SELECT 0, '[truncated]'");
    while (database_next_row(question->database, row))
        g_hash_table_insert(names, as_key(sqlite3_column_int64(row, 0)),
                            g_strdup((const char *)sqlite3_column_text(row, 1)));
    return names;
}

/* In the order of their ids, which puts parents first. A stack without a share may still have a child with one. */
static sqlite3_stmt *ask_stacks(const Question *question) {
    const ChosenMetric *metric = &question->metric;
    const char *is_root = question->functions ? question_functions(question, "k.function_id") : "k.parent_id IS NULL";
    const char *is_wanted = filter_functions(&question->filter, "k.function_id");
    if (metric->name) /* whose errors say what is estimated */
        return question_ask(question,
                            sql_format("SELECT stack_id, parent_id, function_id, %s, %s, 1, calls, total_amount,"
                                       " self_amount, total_error, self_error, %s FROM %s AS k ORDER BY stack_id",
                                       is_root, is_wanted, metric->growth_id ? "total_growth" : "0",
                                       metric_rows(metric, METRIC_OF_STACKS)));
    bool is_whole = share_is_whole(question);
    const char *s = is_whole ? "k" : "s";
    const char *has_figures = question->has_window ? "(k.calls > 0 OR k.total_ns > 0)" : is_whole ? "1" : "s.id";
    return question_ask(
        question,
        sql_format("SELECT k.stack_id, k.parent_id, k.function_id, %s, %s AND %s, %s > 0, %s.calls, %s.%s, %s.%s,"
                   " k.estimated, k.self_estimated FROM stack_stats AS k %s"
                   " WHERE k.stack_id IN (SELECT stack_id FROM stack_stats WHERE run_id = :run) ORDER BY k.stack_id",
                   is_root, has_figures, is_wanted, is_whole ? "1" : "s.id", s, s, time_total_column(question->time), s,
                   time_self_column(question->time), is_whole ? "" : "LEFT JOIN share AS s ON s.id = k.stack_id"));
}

/* A sum of which one part is unknown is unknown too. */
static void add_figure(int64_t *sum, bool is_first, sqlite3_stmt *row, int column) {
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        *sum = BRANCH_UNKNOWN;
    else if (is_first || *sum != BRANCH_UNKNOWN)
        *sum = (is_first ? 0 : *sum) + sqlite3_column_int64(row, column);
}

/* `merged` maps a parent and a function to their branch. It is NULL where each pair comes only once. */
static guint find_or_add(Branches *branches, GHashTable *merged, guint parent, int64_t function_id) {
    int64_t key = (int64_t)parent << 32 ^ function_id;
    guint index = merged ? GPOINTER_TO_UINT(g_hash_table_lookup(merged, as_key(key))) : 0;
    if (index)
        return index;
    const char *name = g_hash_table_lookup(branches->names, as_key(function_id));
    Branch branch = {.name = name ? name : "?",
                     .function_id = function_id,
                     .calls = BRANCH_UNKNOWN,
                     .total = BRANCH_UNKNOWN,
                     .self = BRANCH_UNKNOWN,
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
static void add_metric(Branch *branch, const ChosenMetric *metric, sqlite3_stmt *row) {
    double total_error = sqlite3_column_double(row, ESTIMATED), self_error = sqlite3_column_double(row, SELF_ESTIMATED);
    branch->total_variance += total_error * total_error;
    branch->self_variance += self_error * self_error;
    branch->growth += sqlite3_column_int64(row, GROWTH);
    if (branch->has_figures && !metric->adds_up)
        branch->total = branch->self = BRANCH_UNKNOWN;
}

static void read_stacks(Branches *branches, const Question *question) {
    g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) merged = question->functions ? g_hash_table_new(hash_both_halves, NULL) : NULL;
    for (sqlite3_stmt *row = ask_stacks(question); database_next_row(question->database, row);) {
        guint parent = GPOINTER_TO_UINT(g_hash_table_lookup(by_stack, as_key(sqlite3_column_int64(row, PARENT))));
        if (!parent && !sqlite3_column_int(row, IS_ROOT))
            continue;
        guint index = find_or_add(branches, merged, parent, sqlite3_column_int64(row, FUNCTION));
        g_hash_table_insert(by_stack, as_key(sqlite3_column_int64(row, STACK)), GUINT_TO_POINTER(index));
        Branch *branch = branch_at(branches, index);
        if (!sqlite3_column_int(row, HAS_FIGURES))
            continue;
        add_figure(&branch->calls, !branch->has_figures, row, CALLS);
        add_figure(&branch->total, !branch->has_figures, row, TOTAL);
        add_figure(&branch->self, !branch->has_figures, row, SELF);
        if (question->metric.name)
            add_metric(branch, &question->metric, row);
        branch->has_figures = true;
        branch->is_wanted |= sqlite3_column_int(row, IS_WANTED);
        branch->estimated |= sqlite3_column_int64(row, ESTIMATED) || question->time != TIME_WALL;
        branch->self_estimated |= sqlite3_column_int64(row, SELF_ESTIMATED) || question->time != TIME_WALL;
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

Branches branches_grow(const Question *question) {
    Branches branches = {.all = g_array_new(FALSE, TRUE, sizeof(Branch)), .names = read_names(question)};
    g_array_set_size(branches.all, 1);
    read_stacks(&branches, question);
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

void branches_clear(Branches *branches) {
    g_array_unref(branches->all);
    g_hash_table_unref(branches->names);
}
