#include "client/profctl/verbs/import/jumps.h"

#include "client/profctl/verbs/import/jumps.sql.h"
#include "schema/store/pending.h"

typedef struct {
    uint64_t from, to;
    int64_t counts[JUMP_MODES];
} Jump;

typedef struct {
    const ImportedBlock *block;
    guint ways_out;        /* within its function */
    uint64_t first;        /* the lowest address that those lead to */
    int64_t seeming_calls; /* jumps to it that may be calls */
} Node;

typedef struct {
    Node *start; /* NULL if its blocks have no addresses */
    int64_t explained_calls;
    bool recurses;
} Routine;

struct Jumps {
    Import *import;
    GHashTable *all, *nodes, *routines; /* the last two by address and by function */
};

static guint hash_jump(const void *key) { return run_hash(((const Jump *)key)->from, ((const Jump *)key)->to); }

static gboolean same_jump(const void *one, const void *other) {
    const Jump *a = one, *b = other;
    return a->from == b->from && a->to == b->to;
}

static guint hash_address(const void *key) { return run_hash((uintptr_t)key, 0); }

Jumps *jumps_new(Import *import) {
    Jumps *jumps = g_new(Jumps, 1);
    *jumps = (Jumps){import, g_hash_table_new_full(hash_jump, same_jump, g_free, NULL),
                     g_hash_table_new_full(hash_address, NULL, NULL, g_free),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return jumps;
}

void jumps_free(Jumps *jumps) {
    g_hash_table_unref(jumps->all);
    g_hash_table_unref(jumps->nodes);
    g_hash_table_unref(jumps->routines);
    g_free(jumps);
}

void jumps_add(Jumps *jumps, uint64_t from, uint64_t to, JumpMode mode, int64_t count) {
    Jump wanted = {.from = from, .to = to};
    jumps->import->other_rows += !g_hash_table_contains(jumps->all, &wanted);
    ((Jump *)run_find_or_copy(jumps->all, &wanted, sizeof wanted))->counts[mode] += count;
}

static Node *node_at(const Jumps *jumps, uint64_t address) {
    return g_hash_table_lookup(jumps->nodes, (void *)address);
}

static Routine *routine_of(const Jumps *jumps, RunFunction *function) {
    Routine *routine = g_hash_table_lookup(jumps->routines, function);
    if (!routine)
        g_hash_table_insert(jumps->routines, function, routine = g_new0(Routine, 1));
    return routine;
}

bool jumps_add_block(Jumps *jumps, const ImportedBlock *block, bool starts_function) {
    Node *node = node_at(jumps, block->address);
    if (!node) {
        node = g_memdup2(&(Node){.block = block, .first = UINT64_MAX}, sizeof *node);
        g_hash_table_insert(jumps->nodes, (void *)block->address, node);
    }
    if (starts_function)
        routine_of(jumps, block->function)->start = node;
    return node->block == block;
}

static bool is_start(const Jumps *jumps, const Node *node) {
    return node && routine_of(jumps, node->block->function)->start == node;
}

static bool stays_inside(const Jumps *jumps, const Node *from, const Node *to) {
    return from && to && from->block->function == to->block->function && !is_start(jumps, to);
}

static void survey(const Jumps *jumps, const Jump *jump) {
    Node *from = node_at(jumps, jump->from), *to = node_at(jumps, jump->to);
    if (stays_inside(jumps, from, to)) {
        from->ways_out++;
        from->first = MIN(from->first, jump->to);
    } else if (is_start(jumps, to)) {
        to->seeming_calls += jump->counts[JUMPS_SHOW_CALLS] + jump->counts[JUMPS_SHOW_CALLS_AND_RETURNS];
        routine_of(jumps, to->block->function)->recurses |= from && from->block->function == to->block->function;
    }
}

/* A first block that makes a call is also jumped to by the return. Then more jumps lead to it than it ran. */
static int64_t calls_among(const Jumps *jumps, const Jump *jump, const Node *from, const Node *to) {
    const Node *start = routine_of(jumps, from->block->function)->start;
    bool may_be_return = to->seeming_calls > to->block->count && start &&
                         g_hash_table_contains(jumps->all, &(Jump){.from = jump->to, .to = start->block->address});
    return jump->counts[JUMPS_SHOW_CALLS] + (may_be_return ? 0 : jump->counts[JUMPS_SHOW_CALLS_AND_RETURNS]);
}

static int64_t add_calls(const Jumps *jumps, RunFunction *caller, RunFunction *callee, SourceLine site, int64_t calls) {
    Routine *routine = routine_of(jumps, callee);
    calls = MIN(calls, callee->row.unstored.calls - routine->explained_calls);
    routine->explained_calls += calls;
    if (calls)
        run_add_to_edge(jumps->import->run, NULL, run_edge(jumps->import->run, caller, callee, site),
                        (Totals){.calls = calls});
    return calls;
}

/* Returns whether it names a caller. */
static bool store_jump(const Jumps *jumps, const Jump *jump, const Node *from, const Node *to) {
    static const ImportedBlock outside;
    const ImportedBlock *source = from ? from->block : &outside, *target = to ? to->block : &outside;
    bool is_call = from && is_start(jumps, to) &&
                   add_calls(jumps, source->function, target->function, source->at, calls_among(jumps, jump, from, to));
    bool is_inside = stays_inside(jumps, from, to);
    /* In a function that calls itself, returns look like jumps. */
    bool is_branch = is_inside && from->ways_out == 2 && !routine_of(jumps, source->function)->recurses;
    const char *kind = is_branch ? "branch" : is_inside ? "plain" : is_call || !from ? "call" : "return";
    int64_t count = 0;
    for (int mode = 0; mode < JUMP_MODES; mode++)
        count += jump->counts[mode];
    /* The lower address is a loop's body, or the code that follows. */
    pending_add(jumps->import->run, from ? source->function : target->function, sql_add_jump,
                sql_named(":from", SQL_INT(jump->from)), sql_named(":to", SQL_INT(jump->to)),
                sql_named(":kind", SQL_TEXT(kind)),
                sql_named(":is_taken", is_branch ? SQL_INT(jump->to == from->first) : SQL_NULL),
                sql_named(":file", SQL_TEXT(source->at.file)), sql_named(":line", SQL_KNOWN(source->at.line)),
                sql_named(":to_file", SQL_TEXT(target->at.file)), sql_named(":to_line", SQL_KNOWN(target->at.line)),
                sql_named(":count", SQL_INT(count)));
    return is_call;
}

void jumps_store(Jumps *jumps) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, jumps->all);
    for (const Jump *jump; g_hash_table_iter_next(&all, (void **)&jump, NULL);)
        survey(jumps, jump);
    bool has_callers = false, has_doubtful_callers = false, has_unplaced = false;
    g_hash_table_iter_init(&all, jumps->all);
    for (const Jump *jump; g_hash_table_iter_next(&all, (void **)&jump, NULL);) {
        const Node *from = node_at(jumps, jump->from), *to = node_at(jumps, jump->to);
        has_unplaced |= !from && !to;
        bool is_call = (from || to) && store_jump(jumps, jump, from, to);
        has_callers |= is_call;
        has_doubtful_callers |= is_call && jump->counts[JUMPS_SHOW_CALLS];
    }
    const GPtrArray *functions = jumps->import->run->changed.functions;
    for (guint i = 0; i < functions->len; i++)
        add_calls(jumps, NULL, functions->pdata[i], (SourceLine){0}, INT64_MAX);
    if (!has_callers)
        import_note(jumps->import, "it names no callers");
    if (has_doubtful_callers)
        import_note(jumps->import, "callers are inferred from jumps,"
                                   " so of two calls in one block the second seems to come from the first");
    if (has_unplaced)
        import_note(jumps->import, "jumps between blocks that it does not list are left out");
}
