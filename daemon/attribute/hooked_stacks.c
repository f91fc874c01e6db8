#include "daemon/attribute/hooked_stacks.h"

#include "schema/store/stacks.h"

struct HookedStacks {
    Frames *frames;
    /* Stacks go by names, since a static function in a header has a row for each file that includes it. */
    GHashTable *children; /* a set of the RunStacks that have hooks, by parent and name */
    GHashTable *by_line;  /* the same by parent and definition, as DWARF has no full name for some inlined functions */
    GHashTable *by_name;  /* a function's name to one of its stacks, for when the way there is not known */
};

static const RunStack *plain_parent(const RunStack *stack) { return hooked_stacks_plain(stack->parent); }

static guint hash_child(const void *key) {
    const RunStack *stack = key;
    return g_direct_hash(plain_parent(stack)) * 31 + g_direct_hash(stack->function->name);
}

static gboolean same_child(const void *one, const void *other) {
    const RunStack *a = one, *b = other;
    return plain_parent(a) == plain_parent(b) && a->function->name == b->function->name;
}

static guint hash_definition(const void *key) {
    const RunStack *stack = key;
    return g_direct_hash(plain_parent(stack)) * 31 + (guint)stack->function->defined_at.line;
}

static gboolean same_definition(const void *one, const void *other) {
    const RunStack *a = one, *b = other;
    SourceLine at = a->function->defined_at, other_at = b->function->defined_at;
    return plain_parent(a) == plain_parent(b) && at.file == other_at.file && at.line == other_at.line;
}

HookedStacks *hooked_stacks_new(Frames *frames) {
    HookedStacks *stacks = g_new(HookedStacks, 1);
    *stacks = (HookedStacks){.frames = frames,
                             .children = g_hash_table_new(hash_child, same_child),
                             .by_line = g_hash_table_new(hash_definition, same_definition),
                             .by_name = g_hash_table_new(NULL, NULL)};
    return stacks;
}

void hooked_stacks_free(HookedStacks *stacks) {
    g_hash_table_unref(stacks->children);
    g_hash_table_unref(stacks->by_line);
    g_hash_table_unref(stacks->by_name);
    g_free(stacks);
}

RunStack *hooked_stacks_plain(RunStack *stack) {
    while (stack && stack->function && stack->function->is_region)
        stack = stack->parent;
    return stack && stack->plain ? stack->plain : stack;
}

void hooked_stacks_meet(HookedStacks *stacks, RunStack *stack) {
    if (!stack->function || stack->function->is_region)
        return;
    if (stack->plain || (stack->plain = g_hash_table_lookup(stacks->children, stack)))
        return;
    g_hash_table_add(stacks->children, stack->plain = stack);
    if (stack->function->defined_at.file)
        g_hash_table_add(stacks->by_line, stack);
    if (!g_hash_table_contains(stacks->by_name, stack->function->name))
        g_hash_table_insert(stacks->by_name, (void *)stack->function->name, stack);
    frames_adopt(stacks->frames, stack->function);
}

/* The compiler may have put hooks in after inlining, and another module may use the same name. */
static bool has_hooks(const HookedStacks *stacks, const Frame *frame) {
    return frame->may_have_hooks && g_hash_table_contains(stacks->by_name, frame->function->name);
}

size_t hooked_stacks_depth(const HookedStacks *stacks, FrameList list) {
    size_t depth = list.count;
    while (depth && !has_hooks(stacks, &list.frames[depth - 1]))
        depth--;
    return depth;
}

/* An inlined frame may have had no hooks of its own. Any other that fits nowhere shows that callers are missing. */
static RunStack *step_into(const HookedStacks *stacks, RunStack *stack, const Frame *frame) {
    RunStack *child = g_hash_table_lookup(stacks->children, &(RunStack){.parent = stack, .function = frame->function});
    if (child)
        return child;
    RunStack *place = stack;
    while (place && !(place->function && place->function->name == frame->function->name))
        place = place->parent;
    if (place && run_stack_goes_back(stack, place))
        return hooked_stacks_plain(place);
    return frame->is_inlined && stack ? stack : g_hash_table_lookup(stacks->by_name, frame->function->name);
}

static RunStack *step_by_line(const HookedStacks *stacks, RunStack *stack, const Frame *frame) {
    RunStack wanted = {.parent = stack, .function = frame->function};
    RunStack *child = stack && frame->is_inlined ? g_hash_table_lookup(stacks->by_line, &wanted) : NULL;
    return child ? child : stack;
}

HookedPlace hooked_stacks_place(const HookedStacks *stacks, FrameList list) {
    size_t depth = frame_list_next_call(list, hooked_stacks_depth(stacks, list));
    RunStack *stack = NULL;
    for (const Frame *frame = list.frames; frame < list.frames + depth; frame++)
        stack = (has_hooks(stacks, frame) ? step_into : step_by_line)(stacks, stack, frame);
    /* A program's calls of the hooks go through its linkage table too, and outnumber all others there. */
    bool is_in_table =
        stack && depth < list.count && g_str_equal(list.frames[depth].function->name, LINKAGE_TABLE_NAME);
    return (HookedPlace){stack && stack->plain ? stack->plain : stack, depth,
                         is_in_table || frame_list_enters_shim(list, depth)};
}
