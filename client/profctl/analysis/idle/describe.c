/* The one line that idle time gets. */
#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/idle/wait_kind.h"
#include "client/profctl/analysis/own_code.h"
#include "schema/common/shorten.h"
#include "schema/common/units.h"

enum { MOST_PLACES = 2 };

/* The program's own function that waits, or else the call. */
static const TreeFunction *place_of(const TreeStack *waiting) {
    const TreeStack *call = wait_call_of_stack(waiting);
    for (const TreeStack *stack = call; stack->function; stack = stack->parent)
        if (!function_is_system(stack->function) && !function_is_unnamed(stack->function) &&
            !wait_kind_of_call(stack->function->name))
            return stack->function;
    return call->function;
}

static const char *take_longest(GHashTable *times, int64_t *ns) {
    const char *longest = NULL;
    *ns = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, times);
    for (void *name, *value; g_hash_table_iter_next(&all, &name, &value);) {
        int64_t own = (int64_t)GPOINTER_TO_SIZE(value);
        if (own > *ns || (own == *ns && g_strcmp0(name, longest) < 0)) {
            longest = name;
            *ns = own;
        }
    }
    g_hash_table_remove(times, longest);
    return longest;
}

static void add_places(GString *text, GHashTable *times, int64_t whole) {
    g_autofree char *duration = format_duration(whole);
    g_autoptr(GString) shortened = g_string_new(NULL);
    g_string_append_printf(text, "~%s idle", duration);
    for (int i = 0; i < MOST_PLACES; i++) {
        int64_t ns;
        const char *name = take_longest(times, &ns);
        int percent = (int)(100.0 * (double)ns / (double)whole + 0.5);
        if (i && !percent)
            break;
        name_shorten(name, 0, shortened);
        g_string_append_printf(text, "%s %s", i ? " and" : ", in", *name == '[' ? name : shortened->str);
        if (percent < 100)
            g_string_append_printf(text, " (%d%%)", percent);
    }
}

char *idle_describe(const StackTree *marked) {
    g_autoptr(GHashTable) times = g_hash_table_new(NULL, NULL); /* by name, of which the tree has one copy */
    int64_t seen_ns = 0, unseen_ns = 0;
    for (guint i = 1; i < marked->stacks->len; i++) {
        const TreeStack *stack = marked->stacks->pdata[i];
        if (!stack->self.idle)
            continue;
        if (wait_kind_of_stack(stack) == WAIT_UNSEEN) {
            unseen_ns += stack->self.idle;
            continue;
        }
        void *name = (void *)place_of(stack)->name;
        g_hash_table_insert(times, name,
                            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(times, name)) + stack->self.idle));
        seen_ns += stack->self.idle;
    }
    GString *text = g_string_new(NULL);
    if (seen_ns)
        add_places(text, times, seen_ns);
    g_autofree char *unseen = format_duration(unseen_ns);
    if (unseen_ns)
        g_string_append_printf(text, "%s~%s of waiting with no known stack", seen_ns ? ", and " : "", unseen);
    return g_string_free(text, !text->len);
}
