#include "daemon/code/strays.h"

/* A `select case` has the line of its last case's last statement. */
static void drop_from_select(Block *block) {
    bool is_stray = false;
    for (guint i = 0; i < block->out->len; i++)
        is_stray |= ((Way *)block->out->pdata[i])->to->position.at.line <= block->end.at.line;
    guint count = block->lines->len;
    if (is_stray && count && same_line(g_array_index(block->lines, BlockLine, count - 1).at, block->end.at))
        g_array_set_size(block->lines, count - 1);
}

/* The way out of a `do` loop has the line of its last statement. */
static void drop_from_exits(const Loop *loop) {
    const GPtrArray *ways = loop->header->out;
    for (guint i = 0; g_hash_table_contains(loop->tests, loop->header) && i < ways->len; i++) {
        Way *way = ways->pdata[i];
        if (!g_hash_table_contains(loop->members, way->to))
            g_clear_pointer(&way->lines, g_array_unref);
    }
}

void strays_drop(CodeFunction *function) {
    for (guint i = 0; i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        if (block->kind == WAY_SWITCH)
            drop_from_select(block);
        if (block->loop)
            drop_from_exits(block->loop);
    }
}
