#include "schema/model/metric_totals.h"

static guint hash_row(const void *key) {
    const MetricRow *row = key;
    return run_hash((uintptr_t)row->caller + (uint64_t)row->place.line, (uintptr_t)row->subject);
}

static gboolean same_row(const void *one, const void *other) {
    const MetricRow *a = one, *b = other;
    return a->subject == b->subject && a->caller == b->caller && a->place.line == b->place.line &&
           a->place.file == b->place.file;
}

static GHashTable *new_rows(void) { return g_hash_table_new_full(hash_row, same_row, g_free, NULL); }

static MetricRow *row_of(GHashTable *rows, MetricRow key) { return run_find_or_copy(rows, &key, sizeof key); }

static void add(MetricAmount *sum, MetricAmount more) {
    sum->amount = add_capped(sum->amount, more.amount);
    sum->samples = add_capped(sum->samples, more.samples);
    sum->variance += more.variance;
}

/* The rows of stacks, or of chains of calls. */
typedef struct {
    GHashTable *rows;
    GPtrArray *in_order; /* parents come before their children */
    const void *(*parent_of)(const void *node);
} Tree;

static const void *parent_of_stack(const void *stack) { return ((const RunStack *)stack)->parent; }

static const void *parent_of_call(const void *call) { return ((const MetricCall *)call)->parent; }

static void add_to_node(Tree *tree, const void *node, MetricAmount amount) {
    guint first = tree->in_order->len;
    for (MetricRow key = {.subject = node}; key.subject && !g_hash_table_contains(tree->rows, &key);
         key.subject = tree->parent_of(key.subject))
        g_ptr_array_add(tree->in_order, row_of(tree->rows, key));
    void **added = tree->in_order->pdata;
    for (guint low = first, high = tree->in_order->len; low + 1 < high; low++, high--) {
        void *row = added[low];
        added[low] = added[high - 1];
        added[high - 1] = row;
    }
    add(&row_of(tree->rows, (MetricRow){.subject = node})->self, amount);
}

static void pass_totals_up(Tree *tree) {
    for (guint i = tree->in_order->len; i-- > 0;) {
        MetricRow *row = tree->in_order->pdata[i];
        add(&row->total, row->self);
        const void *parent = tree->parent_of(row->subject);
        if (parent)
            add(&row_of(tree->rows, (MetricRow){.subject = parent})->total, row->total);
    }
}

static void add_entry(MetricTotals *totals, Tree *stacks, Tree *calls, const MetricEntry *entry) {
    MetricAmount amount = {entry->amount, entry->samples, entry->variance};
    RunFunction *last = entry->stack->function;
    add(&totals->whole, amount);
    totals->is_estimated |= entry->variance != 0;
    add_to_node(stacks, entry->stack, amount);
    if (!last)
        return;
    add_to_node(calls, entry->calls, amount);
    add(&row_of(totals->functions, (MetricRow){.subject = entry->host ? entry->host : last})->self, amount);
    MetricRow leaf = {.subject = last, .place = entry->place};
    MetricRow own = entry->host ? (MetricRow){.subject = entry->host, .place = entry->host_place} : leaf;
    if (own.place.file)
        add(&row_of(totals->lines, own)->self, amount);
    if (leaf.place.file && !same_row(&leaf, &own))
        add(&row_of(totals->lines, leaf)->total, amount);
}

MetricTotals metric_totals_of(const GPtrArray *entries) {
    MetricTotals totals = {.stacks = new_rows(), .functions = new_rows(), .edges = new_rows(), .lines = new_rows()};
    g_autoptr(GHashTable) call_rows = new_rows();
    g_autoptr(GPtrArray) stack_order = g_ptr_array_new();
    g_autoptr(GPtrArray) call_order = g_ptr_array_new();
    Tree stacks = {totals.stacks, stack_order, parent_of_stack}, calls = {call_rows, call_order, parent_of_call};
    for (guint i = 0; i < entries->len; i++)
        add_entry(&totals, &stacks, &calls, entries->pdata[i]);
    pass_totals_up(&stacks);
    pass_totals_up(&calls);
    for (guint i = 0; i < call_order->len; i++) {
        const MetricRow *row = call_order->pdata[i];
        const MetricCall *call = row->subject;
        MetricRow edge = {.subject = call->callee, .caller = call->caller, .place = call->site};
        add(&row_of(totals.functions, (MetricRow){.subject = call->callee})->total, row->total);
        add(&row_of(totals.edges, edge)->total, row->total);
    }
    return totals;
}

void metric_totals_clear(MetricTotals *totals) {
    g_hash_table_unref(totals->stacks);
    g_hash_table_unref(totals->functions);
    g_hash_table_unref(totals->edges);
    g_hash_table_unref(totals->lines);
}
