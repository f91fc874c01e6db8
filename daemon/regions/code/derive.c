#include "daemon/regions/code/derive.h"

#include "schema/store/pending.h"

#define ADD_COUNT " ON CONFLICT DO UPDATE SET count = count + excluded.count"
#define SQL_KNOWN(number) ((number) ? SQL_INT(number) : SQL_NULL)
#define SQL_LINE(position) SQL_TEXT((position).at.file), SQL_KNOWN((position).at.line)
#define SQL_POSITION(position) SQL_LINE(position), SQL_KNOWN((position).column)

typedef struct {
    SourceLine at;
    int64_t count;
    const void *counted_for; /* the block or way that last added to it */
} Line;

static guint hash_line(const void *key) { return (guint)((const Line *)key)->at.line; }
static gboolean is_same_line(const void *one, const void *other) {
    return same_line(((const Line *)one)->at, ((const Line *)other)->at);
}

/* A statement of several lines goes back and forth between them, which is one visit to each. */
static void visit_line(GHashTable *lines, SourceLine at, const void *visitor, int64_t count) {
    Line *line = run_find_or_copy(lines, &(Line){.at = at}, sizeof *line);
    if (!visitor || line->counted_for != visitor)
        line->count += count;
    line->counted_for = visitor;
}

static BlockCall *call_at(const Block *block, guint index) { return &g_array_index(block->calls, BlockCall, index); }

/* What went into the block and has not come out is put down to its likeliest call, unless the hooks know better. */
static void blame_a_call(Block *block) {
    int64_t missing = block->count;
    BlockCall *likeliest = NULL;
    for (guint i = 0; i < block->out->len; i++)
        missing -= ((Way *)block->out->pdata[i])->kind == WAY_UNWIND ? 0 : ((Way *)block->out->pdata[i])->count;
    for (guint i = 0; i < block->calls->len; i++) {
        missing -= call_at(block, i)->unreturned;
        likeliest = likeliest && (likeliest->may_end_process || likeliest->may_fork) ? likeliest : call_at(block, i);
    }
    if (!likeliest || block->may_return)
        return;
    likeliest->unreturned += missing;
}

static void derive_block(Run *run, Block *block, GHashTable *lines) {
    const CodeFunction *function = block->function;
    if (block->count || !function->is_stored)
        pending_add(run, function->stored,
                    "INSERT INTO blocks (run_id, function_id, address, file, line, col, count)"
                    " VALUES (?1, ?2, ?, ?, ?, ?, ?)" ADD_COUNT,
                    SQL_INT(block->address), SQL_POSITION(block->position), SQL_INT(block->count));
    blame_a_call(block);
    int64_t count = block->count;
    for (guint call = 0, line = 0; call <= block->calls->len; call++) {
        for (; line < block->lines->len && g_array_index(block->lines, BlockLine, line).calls_before <= call; line++)
            visit_line(lines, g_array_index(block->lines, BlockLine, line).at, block, count);
        if (call == block->calls->len)
            break;
        BlockCall *made = call_at(block, call);
        if (count || made->unreturned || !function->is_stored)
            pending_add(run, function->stored,
                        "INSERT INTO call_sites (run_id, function_id, address, file, line, col, callee, entered,"
                        " returned) VALUES (?1, ?2, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                        " entered = entered + excluded.entered, returned = returned + excluded.returned",
                        SQL_INT(made->returns_to), SQL_POSITION(made->position), SQL_TEXT(made->callee), SQL_INT(count),
                        SQL_INT(count - made->unreturned));
        count -= made->unreturned;
        made->unreturned = 0;
    }
}

static SourceLine last_of(const GArray *lines) { return g_array_index(lines, BlockLine, lines->len - 1).at; }

/* A block without lines is still on the line that led to it. */
static SourceLine last_line(const Block *block) {
    enum { FARTHEST = 8 };
    for (int i = 0; i < FARTHEST && !block->lines->len && block->in->len; i++)
        block = ((Way *)block->in->pdata[0])->from;
    return block->lines->len ? last_of(block->lines) : (SourceLine){0};
}

/* Such a block is the whole body of a loop, and begins and ends on the loop's line, where only its start counts. */
static bool returns_to_its_line(const Block *block) {
    SourceLine first = block->lines->len > 2 ? g_array_index(block->lines, BlockLine, 0).at : (SourceLine){0};
    return first.line && block->in->len && same_line(first, last_of(block->lines)) &&
           same_line(first, last_line(((Way *)block->in->pdata[0])->from));
}

/* To go on within a line is no new visit, unless it is round a loop that has no other. */
static void derive_way(Run *run, const Way *way, GHashTable *lines) {
    static const char *const kinds[] = {"plain", "branch", "switch", "goto", "unwind"};
    const CodeFunction *function = way->from->function;
    SourceLine last = last_line(way->from);
    Position from = way->from->end.at.line ? way->from->end : (Position){.at = last};
    if (way->count || !function->is_stored)
        pending_add(run, function->stored,
                    "INSERT INTO jumps (run_id, function_id, from_address, to_address, kind, is_taken, file, line, col,"
                    " to_file, to_line, count) VALUES (?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)" ADD_COUNT,
                    SQL_INT(way->from->address), SQL_INT(way->to->address), SQL_TEXT(kinds[way->kind]),
                    way->kind == WAY_BRANCH ? SQL_INT(way->is_taken) : SQL_NULL, SQL_POSITION(from),
                    SQL_LINE(way->position), SQL_INT(way->count));
    for (guint i = 0; way->lines && i < way->lines->len; i++) {
        SourceLine at = g_array_index(way->lines, BlockLine, i).at;
        if (!same_line(at, last))
            visit_line(lines, last = at, way, way->count);
    }
    bool starts_over = way->goes_back && (way->to->loop->is_on_one_line || returns_to_its_line(way->from));
    if (way->to->lines->len && same_line(g_array_index(way->to->lines, BlockLine, 0).at, last) && !starts_over)
        visit_line(lines, last, NULL, -way->count);
}

static int64_t exits_by_test(const Loop *loop) {
    int64_t exits = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, loop->tests);
    for (const Block *test; g_hash_table_iter_next(&all, (void **)&test, NULL);)
        for (guint i = 0; i < test->out->len; i++)
            exits += g_hash_table_contains(loop->members, ((Way *)test->out->pdata[i])->to)
                         ? 0
                         : ((Way *)test->out->pdata[i])->count;
    return exits;
}

static void derive_loop(Run *run, Loop *loop) {
    const Block *header = loop->header;
    int64_t jumps_back = 0, exits = exits_by_test(loop);
    for (guint i = 0; i < header->in->len; i++)
        jumps_back += ((Way *)header->in->pdata[i])->goes_back ? ((Way *)header->in->pdata[i])->count : 0;
    int64_t entries = header->count - jumps_back, zero_trips = exits - loop->stays_ended_by_test;
    pending_add(
        run, header->function->stored,
        "INSERT INTO loops (run_id, function_id, address, file, line, entries, iterations, zero_trips, single_trips,"
        " min_trips, max_trips, unseen_jumps) VALUES (?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET entries = entries + excluded.entries,"
        " iterations = iterations + excluded.iterations, zero_trips = zero_trips + excluded.zero_trips,"
        " single_trips = single_trips + excluded.single_trips, unseen_jumps = unseen_jumps + excluded.unseen_jumps,"
        " min_trips = coalesce(min(min_trips, excluded.min_trips), min_trips, excluded.min_trips),"
        " max_trips = coalesce(max(max_trips, excluded.max_trips), max_trips, excluded.max_trips)",
        SQL_INT(header->address), SQL_LINE(loop->position), SQL_INT(entries), SQL_INT(header->count - exits),
        SQL_INT(zero_trips), SQL_INT(entries - loop->stays - zero_trips), SQL_KNOWN(loop->min_trips),
        SQL_KNOWN(loop->max_trips), SQL_INT(jumps_back - loop->jumps_back));
    loop->stays = loop->stays_ended_by_test = loop->jumps_back = loop->min_trips = loop->max_trips = 0;
}

/* The shim takes every arrival at a function's first block for a call. So a jump back to it is what else left a block.
 */
static void infer_way_to_entry(Way *way) {
    const Block *from = way->from;
    int64_t elsewhere = 0, unwound = 0, unreturned = 0;
    for (guint i = 0; i < from->out->len; i++) {
        const Way *other = from->out->pdata[i];
        *(other->kind == WAY_UNWIND ? &unwound : &elsewhere) += other == way ? 0 : other->count;
    }
    for (guint i = 0; i < from->calls->len; i++)
        unreturned += call_at(from, i)->unreturned;
    way->count = from->count - elsewhere - MAX(unwound, unreturned);
}

/* Without hooks, gcc lets a function begin with a loop's header. */
static void derive_prologue(const CodeFunction *function, GHashTable *lines) {
    const Block *entry = function->entry;
    int64_t calls = entry->count;
    for (guint i = 0; i < entry->in->len; i++) {
        infer_way_to_entry(entry->in->pdata[i]);
        calls -= ((Way *)entry->in->pdata[i])->count;
    }
    for (guint i = 0; i < function->prologue->len; i++) {
        SourceLine at = g_array_index(function->prologue, BlockLine, i).at;
        if (!same_line(at, entry->position.at))
            visit_line(lines, at, function, calls);
    }
}

void derive_and_store(Run *run, CodeFunction *function) {
    g_autoptr(GHashTable) lines = g_hash_table_new_full(hash_line, is_same_line, g_free, NULL);
    if (function->prologue)
        derive_prologue(function, lines);
    for (guint i = 0; i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        derive_block(run, block, lines);
        for (guint way = 0; way < block->out->len; way++)
            derive_way(run, block->out->pdata[way], lines);
        if (block->loop)
            derive_loop(run, block->loop);
    }
    for (guint i = 0; i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        block->count = 0;
        for (guint way = 0; way < block->out->len; way++)
            ((Way *)block->out->pdata[way])->count = 0;
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, lines);
    for (const Line *line; g_hash_table_iter_next(&all, (void **)&line, NULL);)
        if (line->count || !function->is_stored)
            pending_add(run, function->stored,
                        "INSERT INTO counted_lines (run_id, function_id, line, file, count)"
                        " VALUES (?1, ?2, ?, ?, ?)" ADD_COUNT,
                        SQL_INT(line->at.line), SQL_TEXT(line->at.file), SQL_INT(line->count));
    function->is_stored = true;
}
