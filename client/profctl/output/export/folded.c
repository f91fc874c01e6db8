#include "client/profctl/output/export/folded.h"

#include "schema/common/error.h"

struct Folded {
    FILE *output;
    GHashTable *names; /* by id */
};

Folded *folded_begin(FILE *output) {
    Folded *folded = g_new(Folded, 1);
    *folded = (Folded){output, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return folded;
}

void folded_add_frame(Folded *folded, sqlite3_stmt *row) {
    char *name = text_for_terminal((const char *)sqlite3_column_text(row, 1));
    g_hash_table_insert(folded->names, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)), g_strdelimit(name, ";", ':'));
}

void folded_add_stack(Folded *folded, const int64_t *frames, size_t depth, int64_t weight) {
    if (!weight)
        return;
    for (size_t i = 0; i < depth; i++) {
        fputs(g_hash_table_lookup(folded->names, GSIZE_TO_POINTER(frames[i])), folded->output);
        fputc(i + 1 < depth ? ';' : ' ', folded->output);
    }
    fprintf(folded->output, "%ld\n", weight);
}

void folded_end(Folded *folded) {
    g_hash_table_unref(folded->names);
    g_free(folded);
}
