#include "schema/store/links.h"

static guint hash_ends(const void *key) {
    return run_hash((uintptr_t)((const RunEdge *)key)->caller, (uintptr_t)((const RunEdge *)key)->callee);
}

static gboolean same_ends(const void *one, const void *other) {
    const RunEdge *a = one, *b = other;
    return a->caller == b->caller && a->callee == b->callee;
}

static GHashTable *heaviest_edges(const GPtrArray *changed) {
    GHashTable *edges = g_hash_table_new(hash_ends, same_ends);
    for (guint i = 0; i < changed->len; i++) {
        RunEdge *edge = changed->pdata[i], *rival = g_hash_table_lookup(edges, edge);
        if (!rival || rival->row.unstored.total_ns < edge->row.unstored.total_ns)
            g_hash_table_add(edges, edge);
    }
    return edges;
}

void links_clear(Links *links) { g_clear_pointer(&links->edges, g_hash_table_unref); }

/* A function's total is that of its first place in a stack. */
int64_t links_choose_edge(Links *links, const RunStack *stack) {
    if (stack->is_repeat)
        return 0;
    if (!links->edges)
        links->edges = heaviest_edges(links->run->changed.edges);
    RunEdge wanted = {.caller = stack->parent ? stack->parent->function : NULL, .callee = stack->function};
    const RunEdge *edge = g_hash_table_lookup(links->edges, &wanted);
    return edge ? edge->row.id : 0;
}

/* An inlined function gets no self time; the one that it was inlined into does. */
int64_t links_choose_host(const RunStack *stack) {
    const Totals *added = &stack->row.unstored;
    if (!stack->function || (!added->self_ns && !added->wait_self_ns && !added->preempted_self_ns))
        return 0;
    for (const RunStack *step = stack; step && step->function; step = step->parent)
        if (step->function->row.unstored.self_ns)
            return step->function->row.id;
    return stack->function->row.id;
}
