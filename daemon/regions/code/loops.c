#include "daemon/regions/code/loops.h"

/* When a depth-first search came to a block, and when it left it; 0 until then. */
typedef struct {
    Block *block;
    guint entered, left, next_way;
} Visit;

static Visit *visit_of(GHashTable *visits, Block *block) {
    Visit *visit = g_hash_table_lookup(visits, block);
    if (!visit)
        g_hash_table_insert(visits, block, visit = g_memdup2(&(Visit){.block = block}, sizeof *visit));
    return visit;
}

static void mark_ways_back(GHashTable *visits, Block *root, guint *clock) {
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    if (!visit_of(visits, root)->entered)
        g_ptr_array_add(path, visit_of(visits, root));
    while (path->len) {
        Visit *visit = path->pdata[path->len - 1];
        visit->entered = visit->entered ? visit->entered : ++*clock;
        if (visit->next_way == visit->block->out->len) {
            visit->left = ++*clock;
            g_ptr_array_set_size(path, (gint)path->len - 1);
            continue;
        }
        Way *way = visit->block->out->pdata[visit->next_way++];
        Visit *next = visit_of(visits, way->to);
        way->goes_back = next->entered && !next->left;
        if (!next->entered)
            g_ptr_array_add(path, next);
    }
}

static void add_members(GHashTable *visits, Loop *loop, Block *last) {
    const Visit *header = visit_of(visits, loop->header);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (g_ptr_array_add(waiting, last); waiting->len;) {
        Block *block = g_ptr_array_steal_index_fast(waiting, waiting->len - 1);
        const Visit *visit = visit_of(visits, block);
        if (visit->entered > header->entered && visit->left < header->left && g_hash_table_add(loop->members, block))
            for (guint i = 0; i < block->in->len; i++)
                g_ptr_array_add(waiting, ((Way *)block->in->pdata[i])->from);
    }
}

static bool has_exit(const Loop *loop, const Block *block) {
    for (guint i = 0; i < block->out->len; i++)
        if (!g_hash_table_contains(loop->members, ((Way *)block->out->pdata[i])->to))
            return true;
    return false;
}

static int64_t distance_after(Position from, Position to) {
    int64_t distance = ((int64_t)to.at.line - from.at.line) * 65536 + to.column - from.column;
    return to.at.file == from.at.file && distance > 0 ? distance : INT64_MAX;
}

/* Without optimisation, gcc puts the condition of a `for` or `while` after the body. clang puts it first, and gives its
 * branch the position of the keyword, as it does the jump back. Those of a do-while come after the body's. */
static void find_tests(Loop *loop, const Way *back) {
    uint64_t start = loop->header->address, last_test = 0;
    bool is_tested_last =
        loop->header->function->compiler == BY_GCC || distance_after(loop->header->position, back->jump) != INT64_MAX;
    GHashTableIter all;
    g_hash_table_iter_init(&all, loop->members);
    for (const Block *block; g_hash_table_iter_next(&all, (void **)&block, NULL);)
        if (block->address < start && back->from->address < start && back->kind == WAY_PLAIN)
            last_test = UINT64_MAX;
        else if (back->kind == WAY_PLAIN && !is_tested_last && block != back->from && back->jump.at.line &&
                 same_position(block->end, back->jump) && has_exit(loop, block))
            last_test = MAX(last_test, block->address);
    g_hash_table_iter_init(&all, loop->members);
    for (Block *block; g_hash_table_iter_next(&all, (void **)&block, NULL);) {
        if (block->address >= start && block->address <= last_test)
            g_hash_table_add(loop->tests, block);
        for (guint i = 0; i < block->lines->len; i++)
            loop->is_on_one_line &= same_line(g_array_index(block->lines, BlockLine, i).at, loop->header->position.at);
    }
    if (last_test != UINT64_MAX && back->jump.at.line && back->jump.at.line < loop->position.at.line)
        loop->position = back->jump;
}

static void find_loop(GHashTable *visits, Block *header) {
    const Way *back = NULL;
    for (guint i = 0; i < header->in->len; i++) {
        const Way *way = header->in->pdata[i];
        if (!way->goes_back)
            continue;
        if (!header->loop) {
            header->loop = g_new(Loop, 1);
            *header->loop = (Loop){.header = header,
                                   .position = header->position,
                                   .is_on_one_line = true,
                                   .members = g_hash_table_new(NULL, NULL),
                                   .tests = g_hash_table_new(NULL, NULL)};
            g_hash_table_add(header->loop->members, header);
        }
        add_members(visits, header->loop, way->from);
        back =
            !back || (way->kind == WAY_PLAIN && (back->kind != WAY_PLAIN || way->from->address > back->from->address))
                ? way
                : back;
    }
    if (back)
        find_tests(header->loop, back);
}

static bool only_goes_back(const Way *way) {
    const Block *next = way->to;
    return way->goes_back || (next->out->len == 1 && ((Way *)next->out->pdata[0])->goes_back && !next->calls->len &&
                              same_position(next->position, way->from->end));
}

/* All of a macro's code has one position, which is as near as can be. What clang adds for `||` ends without one. */
static int64_t distance_of(const Way *way) {
    return same_position(way->position, way->from->end) && way->to->end.at.line
               ? 0
               : distance_after(way->from->end, way->position);
}

/* The first way is the one that the code falls into, which settles a tie, unless it only leads elsewhere. */
static void choose_taken(Block *block) {
    Way *first = block->out->pdata[0], *second = block->out->pdata[1];
    bool takes_second = distance_of(second) == distance_of(first) ? first->to->is_empty && !second->to->is_empty
                                                                  : distance_of(second) < distance_of(first);
    const Way *back = only_goes_back(first) ? first : only_goes_back(second) ? second : NULL;
    const Loop *loop = !back ? NULL : back->goes_back ? back->to->loop : ((Way *)back->to->out->pdata[0])->to->loop;
    if (loop && has_exit(loop, block) && !g_hash_table_size(loop->tests))
        takes_second = back == second; /* the end of a do-while */
    first->is_taken = !takes_second;
    second->is_taken = takes_second;
}

static int depth_in(const Loop *loop, const Way *way) {
    return g_hash_table_contains(loop->members, way->to) + g_hash_table_contains(loop->tests, way->to);
}

/* A loop's condition goes on to its next operand, or else the body. Positions can mislead here: the body of a
 * `for (x : range)` starts to the left of its test. */
static void take_ways_into_body(const Loop *loop) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, loop->tests);
    for (const Block *test; g_hash_table_iter_next(&all, (void **)&test, NULL);) {
        if (test->kind != WAY_BRANCH)
            continue;
        Way *first = test->out->pdata[0], *second = test->out->pdata[1];
        if (depth_in(loop, first) != depth_in(loop, second)) {
            first->is_taken = depth_in(loop, first) > depth_in(loop, second);
            second->is_taken = !first->is_taken;
        }
    }
}

void loops_find(CodeFunction *function) {
    g_autoptr(GHashTable) visits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    guint clock = 0;
    if (function->entry)
        mark_ways_back(visits, function->entry, &clock);
    for (guint i = 0; i < function->blocks->len; i++)
        mark_ways_back(visits, function->blocks->pdata[i], &clock);
    for (guint i = 0; i < function->blocks->len; i++)
        find_loop(visits, function->blocks->pdata[i]);
    for (guint i = 0; i < function->blocks->len; i++)
        if (((Block *)function->blocks->pdata[i])->kind == WAY_BRANCH)
            choose_taken(function->blocks->pdata[i]);
    for (guint i = 0; i < function->blocks->len; i++)
        if (((Block *)function->blocks->pdata[i])->loop)
            take_ways_into_body(((Block *)function->blocks->pdata[i])->loop);
}

void loops_free(Loop *loop) {
    if (!loop)
        return;
    g_hash_table_unref(loop->members);
    g_hash_table_unref(loop->tests);
    g_free(loop);
}
