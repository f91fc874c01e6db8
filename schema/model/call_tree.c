#include "schema/model/call_tree.h"

enum {
    MOST_BRANCHES = 256,
    FARTHEST_ANCESTOR = 1024,
    FEWEST_SAMPLES = 3,     /* that can divide running time */
    SMALLEST_DIVISOR = 100, /* a sampled branch with less than this part of the call stays in its caller's self time */
};

/* One stack beneath the call. Parents precede their children, and the call itself is first. */
typedef struct {
    const RunStack *stack;
    unsigned parent, place;
    unsigned owner; /* the nearest branch, itself included, whose time is known without samples */
    int64_t calls, self_ns, total_ns, waited_ns;
    bool has_calls, is_partial, is_estimated, is_left_out;
    bool is_needed; /* it or a callee has calls or waits */
} Branch;

/* Waits or samples, with their branch. */
typedef struct {
    unsigned branch;
    const RunWait *wait; /* NULL for samples */
    WireState state;
    int64_t count, ns, end_ns;
} Placed;

typedef struct {
    Branch branches[MOST_BRANCHES];
    unsigned count, placed;
    const GArray *parts;     /* of CallPart, in the order in which they ended; may be NULL */
    GArray *waits, *samples; /* of Placed */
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
    for (guint i = tree->parts ? tree->parts->len : 0; i-- > 0;) {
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

static unsigned index_for(CallTree *tree, const RunStack *stack) {
    return (unsigned)(branch_for(tree, stack) - tree->branches);
}

static void add_wait(CallTree *tree, Placed wait) {
    tree->branches[wait.branch].waited_ns += wait.ns;
    g_array_append_val(tree->waits, wait);
}

static void add_part(CallTree *tree, const CallPart *part) {
    unsigned index = index_for(tree, part->stack);
    if (part->wait) {
        add_wait(tree, (Placed){index, part->wait, part->wait->state, part->count, part->ns, part->end_ns});
        return;
    }
    Branch *branch = &tree->branches[index];
    branch->calls += part->count;
    branch->has_calls = true;
    branch->is_partial |= part->is_partial;
    branch->self_ns += part->ns;
    branch_for(tree, part->caller)->self_ns -= part->ns;
}

static void total_up(CallTree *tree) {
    for (unsigned i = 0; i < tree->count; i++)
        tree->branches[i].total_ns = tree->branches[i].self_ns;
    for (unsigned i = tree->count; i-- > 1;)
        tree->branches[tree->branches[i].parent].total_ns += tree->branches[i].total_ns;
}

/* A function that was not timed, or was left out, lasted at least as long as its callees and its waits. Its caller has
 * that time. False if the call is too short for all that. */
static bool cover_children(CallTree *tree) {
    for (unsigned i = tree->count; i-- > 1;) {
        Branch *branch = &tree->branches[i];
        int64_t missing_ns = MAX(0, branch->waited_ns - branch->self_ns);
        branch->self_ns += missing_ns;
        tree->branches[branch->parent].self_ns -= missing_ns;
    }
    return tree->branches[0].self_ns >= tree->branches[0].waited_ns;
}

typedef enum { WITH_ALL_PARTS, WITH_WAITS_ALONE, WITH_NO_PARTS } Detail;

static bool add_parts(CallTree *tree, const KeptCall *call, Detail detail) {
    tree->branches[0] = (Branch){.stack = call->stack,
                                 .calls = 1,
                                 .self_ns = call->duration_ns,
                                 .has_calls = true,
                                 .is_estimated = call->estimated};
    tree->count = 1;
    g_array_set_size(tree->waits, 0);
    for (guint i = 0; call->parts && i < call->parts->len && detail != WITH_NO_PARTS; i++)
        if (detail == WITH_ALL_PARTS || g_array_index(call->parts, CallPart, i).wait)
            add_part(tree, &g_array_index(call->parts, CallPart, i));
    return cover_children(tree) || detail == WITH_NO_PARTS;
}

static int longest_sample_first(const void *one, const void *other) {
    const CallSample *a = one, *b = other;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

/* The longest come first, in case the tree has no room for all. */
static void place_samples(CallTree *tree, GArray *samples) {
    g_array_sort(samples, longest_sample_first);
    for (guint i = 0; i < samples->len; i++) {
        const CallSample *sample = &g_array_index(samples, CallSample, i);
        Placed placed = {
            index_for(tree, sample->stack), NULL, sample->state, sample->count, sample->ns, sample->end_ns};
        g_array_append_val(tree->samples, placed);
    }
}

static bool is_wholly_timed(const Branch *branch) { return branch->has_calls && !branch->is_partial; }

static void find_owners(CallTree *tree) {
    for (unsigned i = 1; i < tree->count; i++) {
        Branch *branch = &tree->branches[i];
        branch->owner = is_wholly_timed(branch) ? i : tree->branches[branch->parent].owner;
        branch->is_estimated = !is_wholly_timed(branch);
    }
}

static bool belongs(const CallTree *tree, const Placed *placed, unsigned owner, WireState state) {
    return placed->state == state && tree->branches[placed->branch].owner == owner;
}

static Placed sum_of(const CallTree *tree, const GArray *all, unsigned owner, WireState state) {
    Placed sum = {0};
    for (guint i = 0; i < all->len; i++) {
        const Placed *placed = &g_array_index(all, Placed, i);
        if (belongs(tree, placed, owner, state))
            sum = (Placed){.wait = placed->wait, .count = sum.count + placed->count, .ns = sum.ns + placed->ns};
    }
    return sum;
}

/* Samples that have missed most of some time say little about it. */
static bool covers(Placed sampled, int64_t ns) { return ns > 0 && sampled.ns >= ns / 2; }

static int64_t share_of(int64_t ns, const Placed *sample, Placed sampled) {
    return (int64_t)((__int128)ns * sample->ns / sampled.ns);
}

static void move_self(CallTree *tree, unsigned from, unsigned to, int64_t ns) {
    tree->branches[from].self_ns -= ns;
    tree->branches[to].self_ns += ns;
}

static void divide_running(CallTree *tree, unsigned owner) {
    int64_t ns = 0;
    for (unsigned i = owner; i < tree->count; i++)
        ns += tree->branches[i].owner == owner ? tree->branches[i].self_ns - tree->branches[i].waited_ns : 0;
    Placed sampled = sum_of(tree, tree->samples, owner, WIRE_RUNNING);
    if (sampled.count < FEWEST_SAMPLES || !covers(sampled, ns))
        return;
    for (unsigned i = owner + 1; i < tree->count; i++)
        if (tree->branches[i].owner == owner)
            move_self(tree, i, owner, tree->branches[i].self_ns - tree->branches[i].waited_ns);
    for (guint i = 0; i < tree->samples->len; i++) {
        const Placed *sample = &g_array_index(tree->samples, Placed, i);
        if (belongs(tree, sample, owner, WIRE_RUNNING))
            move_self(tree, owner, sample->branch, share_of(ns, sample, sampled));
    }
}

/* The shim knows a sleep only by the timed call around it. It knows a lock's place, and preemption has none. */
static void divide_sleep(CallTree *tree, unsigned owner) {
    Placed slept = sum_of(tree, tree->waits, owner, WIRE_SLEEPING);
    Placed sampled = sum_of(tree, tree->samples, owner, WIRE_SLEEPING);
    if (!sampled.ns || !covers(sampled, slept.ns))
        return;
    for (guint i = tree->waits->len; i-- > 0;) {
        Placed wait = g_array_index(tree->waits, Placed, i);
        if (!belongs(tree, &wait, owner, WIRE_SLEEPING))
            continue;
        tree->branches[wait.branch].waited_ns -= wait.ns;
        move_self(tree, wait.branch, owner, wait.ns);
        g_array_remove_index(tree->waits, i);
    }
    for (guint i = 0; i < tree->samples->len; i++) {
        Placed wait = g_array_index(tree->samples, Placed, i);
        if (!belongs(tree, &wait, owner, WIRE_SLEEPING))
            continue;
        wait.wait = slept.wait;
        wait.count = wait.ns == sampled.ns ? slept.count : MAX(wait.count, 1);
        wait.ns = share_of(slept.ns, &wait, sampled);
        move_self(tree, owner, wait.branch, wait.ns);
        add_wait(tree, wait);
    }
}

/* Samples cannot tell a function's own time from that of its regions. */
static bool has_region(const CallTree *tree, unsigned owner) {
    for (const Branch *branch = tree->branches + owner + 1; branch < tree->branches + tree->count; branch++)
        if (tree->branches[branch->parent].owner == owner && branch->stack->function &&
            branch->stack->function->is_region)
            return true;
    return false;
}

static void leave_out_smallest(CallTree *tree) {
    for (unsigned i = tree->count; i-- > 1;) {
        Branch *branch = &tree->branches[i];
        branch->is_needed |= branch->has_calls || branch->waited_ns;
        tree->branches[branch->parent].is_needed |= branch->is_needed;
        branch->is_left_out = !branch->is_needed && branch->total_ns <= tree->branches[0].total_ns / SMALLEST_DIVISOR;
        if (branch->is_left_out)
            move_self(tree, i, branch->parent, branch->self_ns);
    }
}

static Branch *longest_unplaced_child(CallTree *tree, unsigned parent) {
    Branch *longest = NULL;
    for (Branch *child = tree->branches + parent + 1; child < tree->branches + tree->count; child++)
        if (child->parent == parent && !child->place && !child->is_left_out &&
            (!longest || child->total_ns > longest->total_ns))
            longest = child;
    return longest;
}

static void print_branch(CallTree *tree, Branch *branch, GString *text) {
    branch->place = tree->placed++;
    if (branch->place)
        g_string_append_printf(text, ",[%u,", tree->branches[branch->parent].place);
    else
        g_string_append(text, "[[null,");
    if (is_wholly_timed(branch))
        g_string_append_printf(text, "%ld,%ld,%ld,%ld,%d]", branch->stack->row.id, branch->calls, branch->total_ns,
                               branch->self_ns, branch->is_estimated);
    else
        g_string_append_printf(text, "%ld,null,%ld,%ld,1]", branch->stack->row.id, branch->total_ns, branch->self_ns);
}

static char *print_parts(CallTree *tree) {
    GString *text = g_string_new(NULL);
    print_branch(tree, tree->branches, text);
    for (unsigned at = 0; at || longest_unplaced_child(tree, 0);) {
        Branch *child = longest_unplaced_child(tree, at);
        if (child)
            print_branch(tree, child, text);
        at = child ? (unsigned)(child - tree->branches) : tree->branches[at].parent;
    }
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static char *print_waits(const CallTree *tree) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < tree->waits->len; i++) {
        const Placed *wait = &g_array_index(tree->waits, Placed, i);
        const Branch *branch = &tree->branches[wait->branch];
        if (!branch->is_left_out)
            g_string_append_printf(text, "%c[%u,%ld,%ld,%ld,%ld,%ld]", text->len ? ',' : '[', branch->place,
                                   wait->wait->id, wait->count, wait->ns, wait->end_ns, branch->stack->row.id);
    }
    return text->len ? g_string_free(g_string_append_c(text, ']'), FALSE) : g_string_free(text, TRUE);
}

bool call_tree_describe(const KeptCall *call, char **parts, char **waits) {
    CallTree tree;
    g_autoptr(GArray) placed_waits = g_array_new(FALSE, FALSE, sizeof(Placed));
    g_autoptr(GArray) placed_samples = g_array_new(FALSE, FALSE, sizeof(Placed));
    tree.waits = placed_waits;
    tree.samples = placed_samples;
    tree.parts = call->parts;
    tree.placed = 0;
    Detail detail = WITH_ALL_PARTS;
    while (!add_parts(&tree, call, detail))
        detail++;
    if (call->samples)
        place_samples(&tree, call->samples);
    find_owners(&tree);
    for (unsigned i = 0; call->samples && i < tree.count; i++)
        if (tree.branches[i].owner == i && !has_region(&tree, i)) {
            divide_running(&tree, i);
            divide_sleep(&tree, i);
        }
    total_up(&tree);
    leave_out_smallest(&tree);
    *parts = print_parts(&tree);
    *waits = print_waits(&tree);
    return detail == WITH_ALL_PARTS;
}
