#include "daemon/regions/code/model.h"

#include "daemon/regions/code/loops.h"
#include "daemon/regions/code/misplaced_lines.h"
#include "daemon/regions/code/revisits.h"

#include <string.h>

/* The second bounds the code without callbacks that is searched from one block. */
enum { MOST_GUESSED_GOTOS = 4096, MOST_STEPS_BETWEEN = 1 << 16 };

typedef struct {
    Run *run;
    GArray *steps;
    Position *positions; /* these five by step */
    bool *starts_row;
    Block **blocks;
    guint *visits, *came_from;
} Builder;

static const char *const endless_calls[] = {"exit",
                                            "_exit",
                                            "_Exit",
                                            "quick_exit",
                                            "abort",
                                            "longjmp",
                                            "_longjmp",
                                            "siglongjmp",
                                            "__longjmp_chk",
                                            "pthread_exit",
                                            "__assert_fail",
                                            "__stack_chk_fail",
                                            "__cxa_throw",
                                            "__cxa_rethrow",
                                            "_Unwind_Resume",
                                            "_ZSt9terminatev",
                                            NULL};

static const char *const fatal_calls[] = {"kill",   "raise", "pthread_kill", "pause",  "execl",   "execle",
                                          "execlp", "execv", "execve",       "execvp", "execvpe", NULL};
static const char *const forking_calls[] = {"fork", "vfork", "_Fork", NULL};

static bool is_among(const char *const *symbols, const Step *call) {
    return call->symbol && g_strv_contains(symbols, call->symbol);
}

static void free_way(void *way) {
    g_clear_pointer(&((Way *)way)->lines, g_array_unref);
    g_free(way);
}

static void free_block(void *data) {
    Block *block = data;
    g_array_unref(block->lines);
    g_array_unref(block->calls);
    g_ptr_array_unref(block->out);
    g_ptr_array_unref(block->in);
    loops_free(block->loop);
    g_free(block);
}

void model_free(CodeFunction *function) {
    g_ptr_array_unref(function->blocks);
    g_clear_pointer(&function->prologue, g_array_unref);
    g_free(function);
}

Block *model_add_block(CodeFunction *function, uint64_t address, Position position) {
    Block *block = g_new(Block, 1);
    *block = (Block){.address = address,
                     .function = function,
                     .position = position,
                     .end = position,
                     .may_return = true,
                     .lines = g_array_new(FALSE, FALSE, sizeof(BlockLine)),
                     .calls = g_array_new(FALSE, FALSE, sizeof(BlockCall)),
                     .out = g_ptr_array_new_with_free_func(free_way),
                     .in = g_ptr_array_new()};
    g_ptr_array_add(function->blocks, block);
    return block;
}

Way *model_add_way(Block *from, Block *to, WayKind kind) {
    Way *way = g_new(Way, 1);
    *way = (Way){.from = from, .to = to, .kind = kind, .position = to->position, .jump = from->end};
    g_ptr_array_add(from->out, way);
    g_ptr_array_add(to->in, way);
    return way;
}

Way *model_find_way(const Block *from, const Block *to) {
    const GPtrArray *ways = from->out->len < to->in->len ? from->out : to->in;
    for (guint i = 0; i < ways->len; i++)
        if (((Way *)ways->pdata[i])->from == from && ((Way *)ways->pdata[i])->to == to)
            return ways->pdata[i];
    return NULL;
}

static const Step *step_at(const Builder *builder, guint index) { return &g_array_index(builder->steps, Step, index); }

static guint index_of(const Builder *builder, uint64_t address) {
    const Step *step = machine_find_step(builder->steps, address);
    return step ? (guint)(step - step_at(builder, 0)) : G_MAXUINT;
}

static guint next_of(const Builder *builder, guint index) {
    return index_of(builder, step_at(builder, index)->address + step_at(builder, index)->size);
}

static void place_steps(Builder *builder, Symbols *symbols) {
    g_autoptr(GArray) rows = NULL;
    Position position = {0};
    for (guint i = 0, row = 0; i < builder->steps->len; i++) {
        uint64_t address = step_at(builder, i)->address;
        if (i == 0 || next_of(builder, i - 1) != i) {
            guint last = i;
            while (next_of(builder, last) != G_MAXUINT)
                last++;
            g_clear_pointer(&rows, g_array_unref);
            rows = symbols_line_rows(symbols, address, step_at(builder, last)->address + 1);
            row = 0;
        }
        for (; row < rows->len && g_array_index(rows, LineRow, row).address <= address; row++) {
            const LineRow *one = &g_array_index(rows, LineRow, row);
            position = (Position){{run_text(builder->run, one->at.file), one->at.line}, one->column};
            builder->starts_row[i] = true;
        }
        builder->positions[i] = position;
    }
}

/* Code without a row of its own only seems to belong to the line before it. */
static void add_line(const Builder *builder, GArray *lines, guint index, guint calls_before) {
    BlockLine line = {builder->positions[index].at, calls_before};
    if (builder->starts_row[index] && line.at.line &&
        !(lines->len && same_line(g_array_index(lines, BlockLine, lines->len - 1).at, line.at)))
        g_array_append_val(lines, line);
}

/* Returns whether it returns. */
static bool add_call(const Builder *builder, Block *block, guint index) {
    const Step *step = step_at(builder, index);
    g_autofree char *name = step->symbol ? symbols_demangle(step->symbol) : NULL;
    BlockCall call = {step->address + step->size,
                      run_text(builder->run, name),
                      builder->positions[index],
                      is_among(fatal_calls, step),
                      is_among(forking_calls, step),
                      block,
                      0};
    g_array_append_val(block->calls, call);
    return !is_among(endless_calls, step);
}

/* Follows the block as far as it has one way to go, and returns the step at which that ends, if any. */
static guint follow_block(Builder *builder, Block *block, guint index, guint visit) {
    for (bool is_first = true; index != G_MAXUINT && builder->visits[index] != visit; is_first = false) {
        const Step *step = step_at(builder, index);
        if (step->kind == STEP_CALLBACK && !is_first)
            return index;
        builder->visits[index] = is_first ? 0 : visit;
        block->is_empty = is_first || (block->is_empty && step->kind == STEP_JUMP);
        guint known_lines = block->lines->len;
        add_line(builder, block->lines, index, block->calls->len);
        block->last_line_only_jumps =
            (block->last_line_only_jumps || block->lines->len > known_lines) && (is_first || step->kind == STEP_JUMP);
        block->moves_stack |= step->moves_stack;
        block->has_own_row |= is_first && builder->starts_row[index];
        if (!block->lead.at.line && builder->starts_row[index] &&
            !same_position(builder->positions[index], block->position))
            block->lead = builder->positions[index];
        block->end = builder->positions[index];
        if (step->kind == STEP_PROFILING_CALL && g_str_has_suffix(step->symbol, "_switch"))
            block->kind = WAY_SWITCH;
        if (step->kind >= STEP_BRANCH)
            return index;
        if (step->kind == STEP_CALL && !add_call(builder, block, index))
            return G_MAXUINT;
        block->may_return = step->kind == STEP_JUMP && index_of(builder, step->target) == G_MAXUINT;
        index = step->kind == STEP_JUMP ? index_of(builder, step->target) : next_of(builder, index);
    }
    return G_MAXUINT;
}

static void add_found_way(const Builder *builder, Block *block, guint end, guint arrival) {
    Way *way = model_add_way(block, builder->blocks[arrival], WAY_PLAIN);
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint index = arrival; index != end && (index = builder->came_from[index]) != end;)
        g_array_append_val(path, index);
    bool is_placed = false;
    for (guint i = path->len; i-- > 0;) {
        guint index = g_array_index(path, guint, i);
        if (!way->lines)
            way->lines = g_array_new(FALSE, FALSE, sizeof(BlockLine));
        add_line(builder, way->lines, index, 0);
        Position here = builder->positions[index];
        if (!is_placed && builder->starts_row[index] && here.at.line &&
            (!same_line(here.at, block->end.at) || here.column > block->end.column)) {
            way->position = here;
            is_placed = true;
        }
        if (step_at(builder, index)->kind == STEP_JUMP)
            way->jump = builder->positions[index];
    }
}

static void reach(Builder *builder, GArray *queue, guint from, guint index, guint visit) {
    if (index == G_MAXUINT || builder->visits[index] == visit)
        return;
    builder->visits[index] = visit;
    builder->came_from[index] = from;
    g_array_append_val(queue, index);
}

static void find_ways(Builder *builder, Block *block, guint end, guint visit) {
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(queue, end);
    for (guint i = 0; i < MIN(queue->len, MOST_STEPS_BETWEEN); i++) {
        guint index = g_array_index(queue, guint, i);
        const Step *step = step_at(builder, index);
        block->may_return |= step->kind == STEP_RETURN;
        block->moves_stack |= step->moves_stack;
        if (step->kind == STEP_CALLBACK)
            add_found_way(builder, block, end, index);
        else if (step->kind < STEP_JUMP ? !is_among(endless_calls, step) : step->kind == STEP_BRANCH)
            reach(builder, queue, index, next_of(builder, index), visit);
        if (step->kind == STEP_JUMP || step->kind == STEP_BRANCH)
            reach(builder, queue, index, index_of(builder, step->target), visit);
        if (step->kind == STEP_INDIRECT_JUMP && block->kind != WAY_SWITCH)
            block->kind = WAY_GOTO;
        for (guint target = 0; step->targets && target < step->targets->len; target++)
            reach(builder, queue, index, index_of(builder, g_array_index(step->targets, uint64_t, target)), visit);
    }
    if (block->kind == WAY_PLAIN && block->out->len > 1)
        block->kind = block->out->len == 2 ? WAY_BRANCH : WAY_SWITCH;
    for (guint i = 0; i < block->out->len; i++)
        ((Way *)block->out->pdata[i])->kind = block->kind;
}

static bool leads_only_to_empty_blocks(const Block *branch) {
    return ((Way *)branch->out->pdata[0])->to->is_empty && ((Way *)branch->out->pdata[1])->to->is_empty;
}

/* Where the compiler gave a block no position of its own, the code that it leads to says where the way goes. */
static void place_way(Way *way) {
    enum { FARTHEST = 3 };
    const Block *to = way->to;
    if (way->lines && way->lines->len && !same_position(way->position, way->from->end))
        return;
    if (to->is_empty && to->lead.at.line) { /* gcc gives a goto's callback the position of its `if` */
        way->position = to->lead;
        return;
    }
    bool may_skip_body = way->kind == WAY_BRANCH && !leads_only_to_empty_blocks(way->from);
    for (int i = 0; i < FARTHEST; i++) {
        bool is_end_of_if = i > 0 && to->is_empty && may_skip_body; /* clang may give that the condition's line */
        if (!is_end_of_if && to->has_own_row && to->position.at.line && !same_position(to->position, way->from->end))
            return;
        if (to->lead.at.line) {
            way->position = to->lead;
            return;
        }
        if (!to->is_empty || to->out->len != 1)
            return;
        to = ((Way *)to->out->pdata[0])->to;
        way->position = to->position;
    }
}

static void place_ways(const Block *block) {
    for (guint i = 0; block->kind != WAY_PLAIN && i < block->out->len; i++)
        place_way(block->out->pdata[i]);
}

/* A computed goto may lead to any block that nothing else leads to. */
static void guess_goto_targets(CodeFunction *function) {
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    g_autoptr(GPtrArray) gotos = g_ptr_array_new();
    for (guint i = 0; i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        if (!block->in->len && block->out->len && block != function->entry)
            g_ptr_array_add(labels, block);
        if (block->kind == WAY_GOTO && !block->out->len)
            g_ptr_array_add(gotos, block);
    }
    for (guint i = 0; (uint64_t)gotos->len * labels->len <= MOST_GUESSED_GOTOS && i < gotos->len * labels->len; i++)
        model_add_way(gotos->pdata[i / labels->len], labels->pdata[i % labels->len], WAY_GOTO);
}

/* The prologue's lines are the first block's. */
static void settle_first_lines(const Builder *builder, CodeFunction *function, guint start, SourceLine defined_at) {
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(BlockLine));
    if (defined_at.line)
        g_array_append_val(lines, (BlockLine){.at = defined_at});
    for (guint left = builder->steps->len; left && start < builder->steps->len && !builder->blocks[start]; left--) {
        add_line(builder, lines, start, 0);
        const Step *step = step_at(builder, start);
        start = step->kind == STEP_JUMP ? index_of(builder, step->target) : start + 1;
    }
    function->entry = start < builder->steps->len ? builder->blocks[start] : NULL;
    if (function->entry && function->entry->in->len)
        function->prologue = g_steal_pointer(&lines);
    else if (function->entry)
        g_array_prepend_vals(function->entry->lines, lines->data, lines->len);
}

static bool is_hook(const Step *step, const char *suffix) {
    return step->kind == STEP_PROFILING_CALL && g_str_has_suffix(step->symbol, suffix);
}

static bool is_among_lines(const GArray *lines, SourceLine line) {
    for (guint i = lines->len; i-- > 0;)
        if (same_line(g_array_index(lines, SourceLine, i), line))
            return true;
    return false;
}

/* gcc gives an exit hook the line on which its function begins, inlined or not, and that is no second visit. */
static void drop_exit_hook_lines(Builder *builder, guint start) {
    g_autoptr(GArray) beginnings = g_array_new(FALSE, FALSE, sizeof(SourceLine));
    for (guint i = 0; i < builder->steps->len; i++)
        if (i == start || is_hook(step_at(builder, i), "_enter"))
            g_array_append_val(beginnings, builder->positions[i].at);
    for (guint i = 0; i < builder->steps->len; i++) {
        if (!is_hook(step_at(builder, i), "_exit"))
            continue;
        guint first = i;
        while (first > 0 && !builder->starts_row[first] && !builder->blocks[first] &&
               !is_hook(step_at(builder, first), "_enter"))
            first--;
        if (is_among_lines(beginnings, builder->positions[first].at))
            builder->starts_row[first] = false;
    }
}

static bool is_fortran(const char *file) {
    const char *suffix = file ? strrchr(file, '.') : NULL;
    return suffix && g_ascii_tolower(suffix[1]) == 'f';
}

static void build_blocks(Builder *builder, CodeFunction *function, Symbols *symbols, uint64_t address) {
    guint count = builder->steps->len, start = index_of(builder, address);
    place_steps(builder, symbols);
    for (guint i = 0; i < count; i++)
        if (step_at(builder, i)->kind == STEP_CALLBACK)
            builder->blocks[i] = model_add_block(function, step_at(builder, i)->address + step_at(builder, i)->size,
                                                 builder->positions[i]);
    drop_exit_hook_lines(builder, start);
    for (guint i = 0; i < count; i++) {
        guint end = builder->blocks[i] ? follow_block(builder, builder->blocks[i], i, i + 1) : G_MAXUINT;
        if (end != G_MAXUINT)
            find_ways(builder, builder->blocks[i], end, i + 1);
    }
    SourceLine defined_at = {0};
    g_free(symbols_function_at(symbols, address, &defined_at));
    settle_first_lines(builder, function, start,
                       (SourceLine){run_text(builder->run, defined_at.file), defined_at.line});
    function->compiler = symbols_built_by_clang(symbols, address) ? BY_CLANG
                         : is_fortran(defined_at.file)            ? BY_GFORTRAN
                                                                  : BY_GCC;
    guess_goto_targets(function);
    for (guint i = 0; i < function->blocks->len; i++)
        place_ways(function->blocks->pdata[i]);
    loops_find(function);
    revisits_drop(function);
    misplaced_lines_drop(function);
}

CodeFunction *model_build(Run *run, Symbols *symbols, uint64_t address, GArray *steps) {
    CodeFunction *function = g_new0(CodeFunction, 1);
    function->blocks = g_ptr_array_new_with_free_func(free_block);
    guint count = steps ? steps->len : 0;
    if (!count)
        return function;
    g_autofree Position *positions = g_new0(Position, count);
    g_autofree bool *starts_row = g_new0(bool, count);
    g_autofree Block **blocks = g_new0(Block *, count);
    g_autofree guint *visits = g_new0(guint, 2 * (size_t)count);
    build_blocks(&(Builder){run, steps, positions, starts_row, blocks, visits, visits + count}, function, symbols,
                 address);
    return function;
}
