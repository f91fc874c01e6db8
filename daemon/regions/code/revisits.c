#include "daemon/regions/code/revisits.h"

enum { MOST_BLOCKS_IN_STATEMENT = 256 };

static SourceLine line_at(const Block *block, guint index) { return g_array_index(block->lines, BlockLine, index).at; }

/* Sets `*was_past` if a later line came after the line, or instead of it. */
static bool has_line(const Block *block, guint end, SourceLine line, bool *was_past) {
    while (end-- > 0) {
        if (same_line(line_at(block, end), line))
            return true;
        *was_past |= line_at(block, end).file == line.file && line_at(block, end).line > line.line;
    }
    return false;
}

/* Whether every way here has been on the line since the last loop began its trip, and some way has gone past it. */
static bool is_revisit(const Block *block, guint index) {
    SourceLine line = line_at(block, index);
    bool was_past = false;
    if (has_line(block, index, line, &was_past))
        return false; /* within a block, counting takes care of it */
    g_autoptr(GPtrArray) lacking = g_ptr_array_new();
    g_ptr_array_add(lacking, (void *)block);
    for (guint i = 0; i < lacking->len; i++) {
        const Block *next = lacking->pdata[i];
        if (next->loop || !next->in->len || i == MOST_BLOCKS_IN_STATEMENT)
            return false;
        for (guint way = 0; way < next->in->len; way++) {
            Block *from = ((Way *)next->in->pdata[way])->from;
            if (!has_line(from, from->lines->len, line, &was_past) && !g_ptr_array_find(lacking, from, NULL))
                g_ptr_array_add(lacking, from);
            if (lacking->len > MOST_BLOCKS_IN_STATEMENT)
                return false;
        }
    }
    return was_past;
}

/* There, coming back to the loop's line is its next visit. */
static bool ends_trip(const Block *block) { return block->out->len == 1 && ((Way *)block->out->pdata[0])->goes_back; }

void revisits_drop(CodeFunction *function) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); /* line numbers: most stand in one block alone */
    for (guint i = 0; i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        for (guint line = 0; line < block->lines->len;)
            if (!g_hash_table_add(seen, GINT_TO_POINTER(line_at(block, line).line)) && !ends_trip(block) &&
                is_revisit(block, line))
                g_array_remove_index(block->lines, line);
            else
                line++;
    }
}
