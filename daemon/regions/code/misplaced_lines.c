#include "daemon/regions/code/misplaced_lines.h"

/* gfortran's `select case` has the line of its last case's last statement. */
static void drop_from_select(Block *block) {
    bool is_misplaced = false;
    for (guint i = 0; i < block->out->len; i++)
        is_misplaced |= ((Way *)block->out->pdata[i])->to->position.at.line <= block->end.at.line;
    guint count = block->lines->len;
    if (is_misplaced && count && same_line(g_array_index(block->lines, BlockLine, count - 1).at, block->end.at))
        g_array_set_size(block->lines, count - 1);
}

/* The way out of gfortran's `do` loop has the line of its last statement. */
static void drop_from_exits(const Loop *loop) {
    const GPtrArray *ways = loop->header->out;
    for (guint i = 0; g_hash_table_contains(loop->tests, loop->header) && i < ways->len; i++) {
        Way *way = ways->pdata[i];
        if (!g_hash_table_contains(loop->members, way->to))
            g_clear_pointer(&way->lines, g_array_unref);
    }
}

/* clang gives the jump over an `else` the position of the brace before it. In `} else if (x) {`, that jump would count
 * as a visit to the condition. */
static void drop_jumps_over_else(const CodeFunction *function) {
    g_autoptr(GHashTable) conditions = g_hash_table_new(NULL, NULL); /* a line's last, by its number */
    for (guint i = 0; i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        if (block->kind == WAY_BRANCH)
            g_hash_table_insert(conditions, GINT_TO_POINTER(block->end.at.line), &block->end);
    }
    for (guint i = 0; i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        guint count = block->lines->len;
        if (!block->last_line_only_jumps || !count || block->out->len != 1)
            continue;
        const Position *condition = g_hash_table_lookup(conditions, GINT_TO_POINTER(block->end.at.line));
        if (condition && same_line(condition->at, g_array_index(block->lines, BlockLine, count - 1).at) &&
            condition->column > block->end.column && !((Way *)block->out->pdata[0])->goes_back &&
            ((Way *)block->out->pdata[0])->to->position.at.line != block->end.at.line)
            g_array_set_size(block->lines, count - 1);
    }
}

void misplaced_lines_drop(CodeFunction *function) {
    if (function->compiler == BY_CLANG)
        drop_jumps_over_else(function);
    for (guint i = 0; function->compiler == BY_GFORTRAN && i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        if (block->kind == WAY_SWITCH)
            drop_from_select(block);
        if (block->loop)
            drop_from_exits(block->loop);
    }
}
