#include "daemon/attribute/hooked_stacks.h"

#include "daemon/symbols/hooked_code.h"
#include "schema/model/stacks.h"

struct HookedStacks {
    Run *run;
    Frames *frames;
    GArray *callees; /* of Frame */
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

HookedStacks *hooked_stacks_new(Run *run, Frames *frames) {
    HookedStacks *stacks = g_new(HookedStacks, 1);
    *stacks = (HookedStacks){.run = run,
                             .frames = frames,
                             .callees = g_array_new(FALSE, FALSE, sizeof(Frame)),
                             .children = g_hash_table_new(hash_child, same_child),
                             .by_line = g_hash_table_new(hash_definition, same_definition),
                             .by_name = g_hash_table_new(NULL, NULL)};
    return stacks;
}

void hooked_stacks_free(HookedStacks *stacks) {
    g_hash_table_unref(stacks->children);
    g_hash_table_unref(stacks->by_line);
    g_hash_table_unref(stacks->by_name);
    g_array_unref(stacks->callees);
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
    return frame_may_have_probes(frame) && g_hash_table_contains(stacks->by_name, frame->function->name);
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

/* The function that the frame's code is known to have hooks for, or NULL. */
static RunFunction *hooked_function(const HookedStacks *stacks, const Frame *frame) {
    if (!frame_may_have_probes(frame))
        return NULL;
    CodeIdentity code = {frame->function->module, frame->address, frame->origin, !frame->address && frame->origin};
    RunFunction *function = hooked_code_find(stacks->run, code);
    return function || frame->is_inlined || !(has_hooks(stacks, frame) || frame->function->is_counted)
               ? function
               : frame->function;
}

FrameList hooked_stacks_code_of(const HookedStacks *stacks, FrameList list, const RunFunction *owner) {
    FrameList code = frame_list_from_host(list);
    for (size_t i = code.count; i-- > 0;) {
        const RunFunction *function = hooked_function(stacks, &code.frames[i]) ?: code.frames[i].function;
        SourceLine at = function->defined_at;
        if (function->name == owner->name ||
            (at.file && at.file == owner->defined_at.file && at.line == owner->defined_at.line))
            return (FrameList){code.frames + i, code.count - i, true};
    }
    return (FrameList){code.frames, 0, true};
}

static bool was_counted(const RunFunction *function, GHashTable *timed) {
    return function->is_counted && !(timed && g_hash_table_contains(timed, function->name));
}

static RunStack *follow(const HookedStacks *stacks, const Frame *frames, size_t count) {
    RunStack *stack = NULL;
    for (size_t i = 0; i < count; i++) {
        Frame frame = frames[i];
        RunFunction *function = hooked_function(stacks, &frame);
        if (!function && frame.function->is_counted) /* inlined without its hooks */
            continue;
        frame.function = function ? function : frame.function;
        stack = (has_hooks(stacks, &frame) ? step_into : step_by_line)(stacks, stack, &frame);
    }
    return stack && stack->plain ? stack->plain : stack;
}

/* A program's calls of the hooks go through its linkage table too, and outnumber all others there. */
static bool enters_hooks(FrameList list, size_t depth) {
    return frame_list_enters_shim(list, depth) ||
           (depth && depth < list.count && list.frames[depth - 1].may_have_hooks &&
            g_str_equal(list.frames[depth].function->name, LINKAGE_TABLE_NAME));
}

static HookedPlace place_timed(const HookedStacks *stacks, FrameList list) {
    size_t depth = frame_list_next_call(list, hooked_stacks_depth(stacks, list));
    RunStack *stack = follow(stacks, list.frames, depth);
    if (!stack)
        return (HookedPlace){.callees = list, .is_shim = frame_list_enters_shim(list, depth)};
    return (HookedPlace){.stack = stack,
                         .site = list.frames[depth - 1].line,
                         .callees = {list.frames + depth, list.count - depth, true},
                         .is_shim = enters_hooks(list, depth)};
}

/* As on an edge, a call's line is that of the code that makes it, unless that is in a module without hooks. */
static SourceLine line_of_call(FrameList list, size_t callee) {
    return callee && frame_may_have_probes(&list.frames[callee - 1]) ? list.frames[callee - 1].line : (SourceLine){0};
}

/* Adds those from `first` on to the callees, and returns the index after the last. */
static size_t add_counted(HookedStacks *stacks, FrameList list, size_t first) {
    GArray *callees = g_array_set_size(stacks->callees, 0);
    size_t end = first;
    for (size_t i = first; i < list.count; i++) {
        RunFunction *function = hooked_function(stacks, &list.frames[i]);
        Frame *caller = callees->len ? &g_array_index(callees, Frame, callees->len - 1) : NULL;
        if (function && caller)
            caller->line = line_of_call(list, i);
        if (function && !(caller && caller->function == function)) /* it may be a piece of its caller */
            g_array_append_vals(callees, &(Frame){.function = function}, 1);
        end = function ? i + 1 : end;
    }
    return end;
}

/* For a sample that was cut short before any timed call: takes the callers that its first function is known to have. */
static RunStack *add_known_callers(HookedStacks *stacks, GHashTable *timed) {
    const RunStack *known =
        g_hash_table_lookup(stacks->by_name, g_array_index(stacks->callees, Frame, 0).function->name);
    RunStack *stack = known ? hooked_stacks_plain(known->parent) : NULL;
    for (; stack && stack->function && was_counted(stack->function, timed); stack = hooked_stacks_plain(stack->parent))
        g_array_prepend_vals(stacks->callees, &(Frame){.function = stack->function}, 1);
    return stack && stack->function ? stack : NULL;
}

HookedPlace hooked_stacks_place(HookedStacks *stacks, FrameList list, GHashTable *timed) {
    size_t first_counted = list.count, timed_depth = list.count;
    for (; timed_depth; timed_depth--) {
        const RunFunction *function = hooked_function(stacks, &list.frames[timed_depth - 1]);
        if (function && !was_counted(function, timed))
            break;
        first_counted = function ? timed_depth - 1 : first_counted;
    }
    if (first_counted == list.count)
        return place_timed(stacks, list);
    size_t depth = frame_list_next_call(list, add_counted(stacks, list, first_counted));
    HookedPlace place = {.stack = follow(stacks, list.frames, timed_depth),
                         .site = line_of_call(list, first_counted),
                         .has_counted = true,
                         .is_shim = enters_hooks(list, depth)};
    GArray *callees = stacks->callees;
    g_array_index(callees, Frame, callees->len - 1).line = list.frames[depth - 1].line;
    if (!place.is_shim)
        g_array_append_vals(callees, list.frames + depth, (guint)(list.count - depth));
    if (!place.stack && !list.is_whole) {
        place.stack = add_known_callers(stacks, timed);
        place.site = (SourceLine){0};
    }
    place.callees = (FrameList){(const Frame *)callees->data, callees->len, place.stack || list.is_whole};
    return place;
}
