#include "schema/store/call_tree.h"

enum { MOST_BRANCHES = 256, FARTHEST_ANCESTOR = 1024 };

/* One stack beneath the call. Parents precede their children, and the call itself is first. */
typedef struct {
    const RunStack *stack;
    unsigned parent, place;
    int64_t calls, self_ns, total_ns, waited_ns;
    int64_t scaled_ns; /* what a sample says its total is */
    int64_t still_ns;  /* how long the sampler saw it stand still */
    bool has_calls, is_estimated;
} Branch;

typedef struct {
    Branch branches[MOST_BRANCHES];
    unsigned count, placed;
    const GArray *parts; /* of CallPart, in the order in which they ended */
} CallTree;

static bool is_above(const RunStack *stack, const RunStack *root) {
    for (int steps = 0; root && steps < FARTHEST_ANCESTOR; steps++, root = root->parent)
        if (root == stack)
            return true;
    return false;
}

static unsigned find(const CallTree *tree, const RunStack *stack) {
    unsigned index = 0;
    while (index < tree->count && tree->branches[index].stack != stack)
        index++;
    return index;
}

static bool is_among(const RunStack *const *stacks, unsigned count, const RunStack *stack) {
    while (count && stacks[count - 1] != stack)
        count--;
    return count;
}

/* Recursion can lead back into one of the call's own callers. That hangs beneath the stack that called it last, since
 * the outermost of nested calls ends last; or beneath the call itself if none is known. */
static const RunStack *caller_of(const CallTree *tree, const RunStack *stack) {
    if (!is_above(stack, tree->branches[0].stack))
        return stack->parent;
    for (guint i = tree->parts->len; i-- > 0;) {
        const CallPart *part = &g_array_index(tree->parts, CallPart, i);
        if (part->stack == stack && part->caller && part->caller != stack)
            return part->caller;
    }
    return NULL;
}

static Branch *branch_for(CallTree *tree, const RunStack *stack) {
    const RunStack *missing[MOST_BRANCHES];
    unsigned count = 0, parent = 0;
    for (; stack && count < MOST_BRANCHES && !is_among(missing, count, stack); stack = caller_of(tree, stack)) {
        unsigned index = find(tree, stack);
        if (index < tree->count) {
            parent = index;
            break;
        }
        missing[count++] = stack;
        if (tree->count == MOST_BRANCHES && is_above(stack, tree->branches[0].stack))
            break;
    }
    while (count && tree->count < MOST_BRANCHES) {
        tree->branches[tree->count] = (Branch){.stack = missing[--count], .parent = parent};
        parent = tree->count++;
    }
    return &tree->branches[parent];
}

static void add_part(CallTree *tree, const CallPart *part) {
    Branch *branch = branch_for(tree, part->stack);
    if (part->wait) {
        branch->waited_ns += part->ns;
        return;
    }
    branch->is_estimated |= part->basis != PART_EXACT;
    if (part->basis == PART_STANDSTILL) {
        branch->still_ns += part->ns;
        return;
    }
    if (part->basis != PART_UNCOUNTED) {
        branch->calls += part->count;
        branch->has_calls = true;
    }
    if (part->basis != PART_SCALED) {
        branch->self_ns += part->ns;
        branch_for(tree, part->caller)->self_ns -= part->ns;
    } else if (part->caller == part->stack->parent) {
        branch->scaled_ns += part->ns;
    }
}

static void total_up(CallTree *tree) {
    for (unsigned i = 0; i < tree->count; i++)
        tree->branches[i].total_ns = tree->branches[i].self_ns;
    for (unsigned i = tree->count; i-- > 1;)
        tree->branches[tree->branches[i].parent].total_ns += tree->branches[i].total_ns;
}

/* A function that was not timed, or was left out, lasted at least as long as its callees and its waits. */
static void cover_children(CallTree *tree) {
    for (unsigned i = tree->count; i-- > 0;) {
        Branch *branch = &tree->branches[i];
        int64_t missing_ns = MAX(0, branch->waited_ns - branch->self_ns);
        branch->self_ns += missing_ns;
        branch->is_estimated |= !branch->has_calls;
        if (i)
            tree->branches[branch->parent].self_ns -= missing_ns;
    }
}

/* A standstill may be one of several waits that stayed with the timed caller, so it gets only what that has left. */
static void pay_standstills(CallTree *tree) {
    for (Branch *branch = tree->branches + 1; branch < tree->branches + tree->count; branch++) {
        int64_t owed_ns = branch->still_ns - branch->waited_ns;
        for (Branch *caller = branch; owed_ns > 0 && caller != tree->branches && caller->is_estimated;) {
            caller = &tree->branches[caller->parent];
            int64_t ns = MIN(owed_ns, caller->self_ns - caller->waited_ns);
            caller->self_ns -= ns;
            branch->self_ns += ns;
            owed_ns -= ns;
        }
    }
}

/* The time of calls that were only counted is taken from what their caller has left, so it cannot exceed that. */
static void pay_scaled_children(CallTree *tree, unsigned index) {
    Branch *parent = &tree->branches[index], *end = tree->branches + tree->count;
    double wanted = 0;
    for (Branch *child = parent + 1; child < end; child++)
        wanted += child->parent == index ? (double)MAX(0, child->scaled_ns - child->total_ns) : 0;
    double share = wanted > 0 ? MIN(1, (double)(parent->self_ns - parent->waited_ns) / wanted) : 0;
    for (Branch *child = parent + 1; child < end && share > 0; child++) {
        int64_t ns = child->parent == index ? (int64_t)((double)MAX(0, child->scaled_ns - child->total_ns) * share) : 0;
        child->self_ns += ns;
        parent->self_ns -= ns;
    }
}

static Branch *longest_unplaced_child(CallTree *tree, unsigned parent) {
    Branch *longest = NULL;
    for (Branch *child = tree->branches + parent + 1; child < tree->branches + tree->count; child++)
        if (child->parent == parent && !child->place && (!longest || child->total_ns > longest->total_ns))
            longest = child;
    return longest;
}

static void print_branch(CallTree *tree, Branch *branch, GString *text) {
    branch->place = tree->placed++;
    if (branch->place)
        g_string_append_printf(text, ",[%u,", tree->branches[branch->parent].place);
    else
        g_string_append(text, "[[null,");
    if (branch->has_calls)
        g_string_append_printf(text, "%ld,%ld,%ld,%ld,%d]", branch->stack->row.id, branch->calls, branch->total_ns,
                               branch->self_ns, branch->is_estimated);
    else
        g_string_append_printf(text, "%ld,null,%ld,%ld,1]", branch->stack->row.id, branch->total_ns, branch->self_ns);
}

static char *print_parts(CallTree *tree) {
    GString *text = g_string_new(NULL);
    print_branch(tree, tree->branches, text);
    for (unsigned at = 0; tree->placed < tree->count;) {
        Branch *child = longest_unplaced_child(tree, at);
        if (child)
            print_branch(tree, child, text);
        at = child ? (unsigned)(child - tree->branches) : tree->branches[at].parent;
    }
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static char *print_waits(CallTree *tree, const GArray *parts) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++) {
        const CallPart *part = &g_array_index(parts, CallPart, i);
        const Branch *branch = part->wait ? branch_for(tree, part->stack) : NULL;
        if (branch)
            g_string_append_printf(text, "%c[%u,%ld,%ld,%ld,%ld,%ld]", text->len ? ',' : '[', branch->place,
                                   part->wait->id, part->count, part->ns, part->end_ns, branch->stack->row.id);
    }
    return text->len ? g_string_free(g_string_append_c(text, ']'), FALSE) : g_string_free(text, TRUE);
}

void call_tree_describe(const KeptCall *call, char **parts, char **waits) {
    CallTree tree;
    tree.branches[0] = (Branch){.stack = call->stack,
                                .calls = 1,
                                .self_ns = call->duration_ns,
                                .has_calls = true,
                                .is_estimated = call->estimated};
    tree.parts = call->parts;
    tree.count = 1;
    tree.placed = 0;
    for (guint i = 0; i < call->parts->len; i++)
        add_part(&tree, &g_array_index(call->parts, CallPart, i));
    cover_children(&tree);
    pay_standstills(&tree);
    total_up(&tree);
    for (unsigned i = 0; i < tree.count; i++)
        pay_scaled_children(&tree, i);
    total_up(&tree);
    *parts = print_parts(&tree);
    *waits = print_waits(&tree, call->parts);
}
