#include "client/profctl/verbs/import/blocks.h"

#include "client/profctl/verbs/import/blocks.sql.h"
#include "schema/store/pending.h"

static guint hash_block(const void *key) {
    const ImportedBlock *block = key;
    return run_hash((uintptr_t)block->function, block->address);
}

static gboolean same_block(const void *one, const void *other) {
    const ImportedBlock *a = one, *b = other;
    return a->function == b->function && a->address == b->address;
}

GHashTable *blocks_new(void) { return g_hash_table_new_full(hash_block, same_block, g_free, NULL); }

ImportedBlock *blocks_add(Import *import, GHashTable *blocks, ImportedBlock block) {
    int64_t count = block.count;
    block.count = 0;
    guint known = g_hash_table_size(blocks);
    ImportedBlock *sum = run_find_or_copy(blocks, &block, sizeof block);
    sum->count += count;
    import->other_rows += g_hash_table_size(blocks) - known;
    return sum;
}

void blocks_store(Run *run, GHashTable *blocks) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, blocks);
    for (const ImportedBlock *block; g_hash_table_iter_next(&all, (void **)&block, NULL);) {
        pending_add(run, block->function, sql_add_block, sql_named(":address", SQL_INT(block->address)),
                    sql_named(":file", SQL_TEXT(block->at.file)), sql_named(":line", SQL_KNOWN(block->at.line)),
                    sql_named(":column", SQL_KNOWN(block->column)), sql_named(":count", SQL_INT(block->count)));
    }
    pending_add(run, NULL, sql_add_lines);
}
