#include "client/profctl/analysis/diff/stack_rates.h"

static guint hash_place(const void *key) {
    const StackRate *stack = key;
    return g_direct_hash(stack->parent) * 31 + g_direct_hash(stack->name);
}

static gboolean same_place(const void *one, const void *other) {
    const StackRate *a = one, *b = other;
    return a->parent == b->parent && a->name == b->name;
}

StackRates *stack_rates_new(void) {
    StackRates *rates = g_new(StackRates, 1);
    *rates = (StackRates){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(hash_place, same_place)};
    g_ptr_array_add(rates->all, g_new0(StackRate, 1));
    return rates;
}

void stack_rates_free(StackRates *rates) {
    if (!rates)
        return;
    g_hash_table_unref(rates->by_place);
    g_ptr_array_unref(rates->all);
    g_free(rates);
}

static bool is_libc(const char *module) {
    static const char *const prefixes[] = {"libc.so", "libc-2", "libpthread", "ld-", "[vdso]"};
    for (size_t i = 0; module && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(module, prefixes[i]))
            return true;
    return false;
}

static StackRate *child_of(StackRates *rates, StackRate *parent, const char *name, const char *module) {
    StackRate key = {.name = name, .parent = parent};
    StackRate *child = g_hash_table_lookup(rates->by_place, &key);
    if (child)
        return child;
    child = g_memdup2(&key, sizeof key);
    child->is_libc = is_libc(module);
    child->depth = parent->depth + !child->is_libc;
    child->index = rates->all->len;
    child->next_sibling = parent->first_child;
    parent->first_child = child;
    g_ptr_array_add(rates->all, child);
    g_hash_table_add(rates->by_place, child);
    return child;
}

StackRate **stack_rates_match(StackRates *rates, const RunRows *rows) {
    StackRate **matches = g_new(StackRate *, rows->stacks->len);
    for (guint i = 0; i < rows->stacks->len; i++) {
        const StackRow *row = &g_array_index(rows->stacks, StackRow, i);
        FunctionRow function = row->function >= 0 ? g_array_index(rows->functions, FunctionRow, row->function)
                                                  : (FunctionRow){.name = g_intern_static_string("[truncated]")};
        StackRate *parent = row->parent >= 0 ? matches[row->parent] : rates->all->pdata[0];
        bool is_in_parent = parent->name && g_strcmp0(function.module, "[kernel]") == 0;
        matches[i] = is_in_parent ? parent : child_of(rates, parent, function.name, function.module);
    }
    return matches;
}

void stack_rates_add(StackRates *rates, const RunRows *rows, int side, double seconds) {
    g_autofree StackRate **matches = stack_rates_match(rates, rows);
    for (guint i = 0; i < rows->stacks->len; i++) {
        const StackRow *row = &g_array_index(rows->stacks, StackRow, i);
        matches[i]->running[side] += (row->self - row->blocked - row->preempted) / seconds;
        matches[i]->blocked[side] += row->blocked / seconds;
        matches[i]->preempted[side] += row->preempted / seconds;
    }
}
