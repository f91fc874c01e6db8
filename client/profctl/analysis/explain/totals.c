#include "client/profctl/analysis/explain/totals.h"

#include "client/profctl/analysis/explain/thresholds.h"
#include "client/profctl/analysis/explain/totals.sql.h"
#include "client/profctl/analysis/explain/words.h"
#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/idle/wait_kind.h"
#include "schema/model/run.h"

enum { MOST_LINES = 5, MOST_MODULES = 4, MOST_KINDS_OF_WAIT = 256 };

static int longest_wait_first(const void *one, const void *other) {
    const Wait *a = one, *b = other;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

GArray *totals_of_waits(const Program *program, const TreeFunction *function) {
    GArray *totals = g_array_new(FALSE, FALSE, sizeof(Wait));
    for (guint i = 0; i < program->waits->len; i++) {
        const Wait *wait = program->waits->pdata[i];
        if (function && !stack_has(wait->stack, function))
            continue;
        guint at = 0;
        while (at < totals->len && !waits_agree(&g_array_index(totals, Wait, at), wait))
            at++;
        if (at < totals->len) {
            Wait *total = &g_array_index(totals, Wait, at);
            total->count += wait->count;
            total->ns += wait->ns;
            total->max_ns = MAX(total->max_ns, wait->max_ns);
        } else if (totals->len < MOST_KINDS_OF_WAIT) {
            g_array_append_vals(totals, wait, 1);
        }
    }
    g_array_sort(totals, longest_wait_first);
    return totals;
}

typedef enum { RUNNING, BLOCKED, IDLE } Activity;

/* The time of one activity in one place. */
typedef struct {
    Activity activity;
    const TreeFunction *place; /* the program's own function, or for unnamed ones any of that module */
    const TreeFunction *call;  /* into the system, from there; may be NULL */
    double ns;
} Spent;

typedef struct {
    GHashTable *shares;  /* a set of Spent */
    GHashTable *modules; /* from the tree's one copy of a name to nanoseconds on a core */
    double whole_ns, running_ns, preempted_ns, hooks_ns;
    Spent open; /* see set_open_call_aside() */
} Tally;

static const void *key_of(const TreeFunction *function) {
    return function && function_is_unnamed(function) ? (const void *)function->module : function;
}

static guint share_hash(const void *data) {
    const Spent *share = data;
    return g_direct_hash(key_of(share->place)) * 31 + g_direct_hash(key_of(share->call)) + share->activity;
}

static gboolean shares_are_equal(const void *one, const void *other) {
    const Spent *a = one, *b = other;
    return a->activity == b->activity && key_of(a->place) == key_of(b->place) && key_of(a->call) == key_of(b->call);
}

static bool is_withheld(const TreeFunction *function) { return function && g_str_equal(function->name, RUN_WITHHELD); }

/* A reader knows malloc and its caller, but not what malloc calls. The kernel and the C++ library count as their
 * caller. Kernel time that no sample saw stays apart, since it may lie any number of calls beneath its stack. */
static Spent locate(const TreeStack *leaf, const TreeFunction *studied) {
    const TreeFunction *call = is_withheld(leaf->function) && leaf->function != studied ? leaf->function : NULL;
    const TreeStack *stack = leaf;
    for (; stack->function && stack->function != studied && function_is_system(stack->function); stack = stack->parent)
        if (!function_is_kernel(stack->function) && !function_is_library(stack->function) &&
            !function_is_unnamed(stack->function))
            call = stack->function;
    while (call && stack->function && stack->function != studied && function_is_unnamed(stack->function))
        stack = stack->parent;
    if (stack->function && (stack->function == studied || !function_is_system(stack->function)))
        return (Spent){.place = stack->function, .call = call};
    if (stack->function)
        return (Spent){.place = call};
    while (leaf->parent->function && function_is_kernel(leaf->function))
        leaf = leaf->parent;
    return (Spent){.place = leaf->function};
}

static void add_share(Tally *totals, Spent share, Activity activity, int64_t ns) {
    if (ns <= 0)
        return;
    share.activity = activity;
    Spent *sum = g_hash_table_lookup(totals->shares, &share);
    if (!sum)
        g_hash_table_add(totals->shares, sum = g_memdup2(&share, sizeof share));
    sum->ns += (double)ns;
    totals->whole_ns += (double)ns;
}

/* One wrapper, such as Mutex::Lock, may take all of a program's locks, so the wait is its user's. */
static Spent outside_wrappers(const Program *program, const TreeStack *stack, Spent share) {
    while (stack->function && stack->function != share.place)
        stack = stack->parent;
    for (guint i = 0; i < program->waits->len; i++) {
        const Wait *wait = program->waits->pdata[i];
        const TreeStack *at = wait->state == STATE_LOCK && wait->place ? wait->stack : NULL;
        while (at && at->depth > stack->depth && function_is_library(at->function))
            at = at->parent;
        if (at == stack)
            return (Spent){.place = wait->place, .call = share.call};
    }
    return share;
}

static void add_stack(const Program *program, Tally *totals, const TreeStack *stack, const TreeFunction *function) {
    Spent share = locate(stack, function);
    int64_t cpu_ns = tree_cpu(stack->self);
    add_share(totals, share, RUNNING, cpu_ns);
    if (tree_blocked(stack->self) > 0)
        share = outside_wrappers(program, stack, share);
    add_share(totals, share, BLOCKED, tree_blocked(stack->self) - stack->self.idle);
    add_share(totals, share, IDLE, function ? stack->self.idle : 0);
    totals->preempted_ns += (double)stack->self.preempted;
    totals->hooks_ns += (double)tree_cpu(stack_tree_hooks_time(program->tree, stack));
    void *module = (void *)stack->function->module;
    if (module && cpu_ns > 0)
        g_hash_table_insert(
            totals->modules, module,
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(totals->modules, module)) + (gsize)cpu_ns));
    totals->running_ns += (double)cpu_ns;
}

static int largest_share_first(const void *one, const void *other) {
    const Spent *a = one, *b = other;
    int order = (a->ns < b->ns) - (a->ns > b->ns);
    return order ? order : g_strcmp0(a->place->name, b->place->name);
}

/* The hooks' waits that say what a blocked share waited for; NULL unless it was mostly one lock. */
static const Wait *lock_wait_of(const GArray *waits, const Spent *share) {
    const Wait *longest = NULL;
    double ns = 0;
    for (const Wait *wait = (const Wait *)waits->data; wait < (const Wait *)waits->data + waits->len; wait++)
        if (wait->place == share->place && wait->state == STATE_LOCK && wait->is_idle == (share->activity == IDLE)) {
            longest = longest ? longest : wait;
            ns += wait->lock_id == longest->lock_id ? (double)wait->ns : 0;
        }
    bool may_be_lock = !share->call || strstr(share->call->name, "pthread_"); /* hooks know no other locks */
    return is_most(ns, share->ns) && may_be_lock ? longest : NULL;
}

/* Samples see the call of only some of the waits for a lock, and the others would make a second line. */
static void join_lock_waits(GHashTable *shares, const GArray *waits) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, shares);
    for (Spent *share; g_hash_table_iter_next(&all, (void **)&share, NULL);) {
        Spent *unseen = g_hash_table_lookup(shares, &(Spent){.activity = BLOCKED, .place = share->place});
        if (share->activity != BLOCKED || !share->call || !unseen ||
            !lock_wait_of(waits, &(Spent){BLOCKED, share->place, share->call, share->ns + unseen->ns}))
            continue;
        unseen->ns += share->ns;
        g_hash_table_iter_remove(&all);
    }
}

static const char *words_place(const Program *program, const TreeFunction *place) {
    return function_is_unnamed(place) && place->module
               ? words(program, "unnamed functions of %s", words_escaped(program, place->module))
               : words_name(program, place);
}

static const char *words_share(const Program *program, const Spent *share, const GArray *waits) {
    const char *place = words_place(program, share->place);
    const Wait *wait = share->activity == BLOCKED ? lock_wait_of(waits, share) : NULL;
    if (wait) {
        const char *holder = words_holder(program, wait);
        return words(program, "blocked in %s, %s%s%s", place, words_activity(program, wait), holder ? "; " : "",
                     holder ? holder : "");
    }
    if (is_withheld(share->call))
        place = words(program, "the kernel, somewhere beneath %s", place);
    else if (share->call)
        place = words(program, "%s (%s)", place, words_name(program, share->call));
    if (share->activity == IDLE)
        return words(program, "idle in %s", place);
    if (share->activity == BLOCKED)
        return words(program, "%s in %s", program->is_split || !program->is_sampled ? "blocked" : "off the cores",
                     place);
    return words(program, "%s in %s", program->is_sampled && !program->is_imported ? "running" : "spent", place);
}

static void add_line(const Program *program, const Tally *totals, double ns, const char *text, GString *lines) {
    g_string_append_printf(lines, "%s%.0f%% (%s) %s", lines->len ? "\n" : "", 100 * ns / totals->whole_ns,
                           words_time(program, ns), text);
}

static int longest_module_first(const void *one, const void *other, void *modules) {
    gsize a = GPOINTER_TO_SIZE(g_hash_table_lookup(modules, one)),
          b = GPOINTER_TO_SIZE(g_hash_table_lookup(modules, other));
    return a != b ? (a < b) - (a > b) : g_strcmp0(one, other);
}

static void add_modules(const Program *program, const Tally *totals, GString *lines) {
    g_autoptr(GList) names =
        g_list_sort_with_data(g_hash_table_get_keys(totals->modules), longest_module_first, totals->modules);
    int told = 0;
    for (const GList *name = names; name && names->next && told < MOST_MODULES; name = name->next) {
        double ns = (double)GPOINTER_TO_SIZE(g_hash_table_lookup(totals->modules, name->data));
        if (!is_minor(ns, totals->running_ns))
            g_string_append_printf(lines, "%s %.0f%% in %s",
                                   told++ ? "," : "\nThe rest is widely spread. Of all CPU time:",
                                   100 * ns / totals->running_ns, words_escaped(program, name->data));
    }
    g_string_append(lines, told ? "." : "");
}

static void describe(const Program *program, const TreeFunction *function, const Tally *totals, GArray *findings) {
    g_autoptr(GArray) waits = totals_of_waits(program, function);
    join_lock_waits(totals->shares, waits);
    g_autoptr(GList) shares = g_list_sort(g_hash_table_get_keys(totals->shares), largest_share_first);
    g_autoptr(GString) lines = g_string_new(NULL);
    const Spent *first = shares->data;
    double told_ns = 0;
    int told = 0;
    for (const GList *at = shares; at && told++ < MOST_LINES && !is_minor(((Spent *)at->data)->ns, first->ns);
         at = at->next) {
        const Spent *share = at->data;
        add_line(program, totals, share->ns, words_share(program, share, waits), lines);
        told_ns += share->ns;
    }
    if (!is_most(told_ns, totals->whole_ns) && program->is_sampled && !program->is_imported)
        add_modules(program, totals, lines);
    /* Where a thread loses its core says nothing of the code. */
    if (!is_minor(totals->preempted_ns, totals->whole_ns))
        g_string_append_printf(lines, "\nAnother %s went to waiting for a core (preempted).",
                               words_time(program, totals->preempted_ns));
    if (!is_minor(totals->hooks_ns, totals->whole_ns))
        g_string_append_printf(lines, "\nAnother %s went to profd's own probes.",
                               words_time(program, totals->hooks_ns));
    if (totals->open.place)
        g_string_append_printf(
            lines,
            "\nAnother %s is in %s, which has not returned; without samples it is unknown whether it ran or waited.",
            words_time(program, totals->open.ns), words_name(program, totals->open.place));
    Finding finding = {.kind = FINDING_TIME,
                       .function = function,
                       .place = first->place,
                       .headline =
                           function ? "Where its time went, over all calls:"
                           : program->is_imported
                               ? "Where the time went:"
                               : words(program, "Where the work went (%s %s):", words_time(program, totals->whole_ns),
                                       program->is_sampled ? "running or blocked" : "over all threads"),
                       .details = words(program, "%s", lines->str)};
    g_array_append_val(findings, finding);
}

/* Hooks learn of a wait only when it ends, so a thread that waits for good would seem the busiest. */
static void set_open_call_aside(const Program *program, Tally *totals) {
    g_autoptr(GList) shares = g_list_sort(g_hash_table_get_keys(totals->shares), largest_share_first);
    const Spent *first = shares && shares->next ? shares->data : NULL;
    if (!first || first->activity != RUNNING || !function_has_hooks(first->place) || first->place->is_estimated ||
        !database_integer(program->database, sql_has_not_returned, sql_named(":run", SQL_INT(program->run)),
                          sql_named(":function", SQL_INT(first->place->id))))
        return;
    totals->open = *first;
    totals->whole_ns -= first->ns;
    g_hash_table_remove(totals->shares, first);
}

void totals_describe(const Program *program, const TreeFunction *function, GArray *findings) {
    g_autoptr(GHashTable) shares = g_hash_table_new_full(share_hash, shares_are_equal, g_free, NULL);
    g_autoptr(GHashTable) modules = g_hash_table_new(NULL, NULL);
    Tally totals = {.shares = shares, .modules = modules};
    for (guint i = 1; i < program->tree->stacks->len; i++) {
        const TreeStack *stack = program->tree->stacks->pdata[i];
        if (stack->total.wall > 0 && (!function || stack_has(stack, function)))
            add_stack(program, &totals, stack, function);
    }
    if (!program->is_sampled && !function)
        set_open_call_aside(program, &totals);
    if (g_hash_table_size(shares))
        describe(program, function, &totals, findings);
    g_autofree char *idle = function ? NULL : idle_describe(program->tree);
    if (!idle)
        return;
    Finding finding = {.kind = FINDING_IDLE,
                       .headline = words(program, "Not counted as work: %s.", words_escaped(program, idle))};
    g_array_append_val(findings, finding);
}
