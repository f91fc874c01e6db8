/* speedscope's own format: one profile of weighted samples, each of which is a stack. */
#include "client/profctl/verbs/export/walk.h"
#include "schema/store/sharing.h"

typedef struct {
    GHashTable *frames; /* a function's id to its index */
    int64_t written, sum;
} Progress;

static void write_frames(const Export *export, GHashTable *frames) {
    fputs("\"shared\":{\"frames\":[{\"name\":\"[truncated]\"},{\"name\":\"" WALK_HOOKS_NAME "\"}", export->output);
    g_hash_table_insert(frames, GSIZE_TO_POINTER(WALK_HOOKS_ID), GUINT_TO_POINTER(1));
    sqlite3_stmt *row =
        export_query(export, "SELECT id, json_patch('{}', json_object('name', name, 'file', file, 'line', line))"
                             " FROM functions WHERE run_id = ?1");
    while (database_next_row(export->database, row)) {
        g_hash_table_insert(frames, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)),
                            GUINT_TO_POINTER(g_hash_table_size(frames) + 1));
        fprintf(export->output, ",\n%s", sqlite3_column_text(row, 1));
    }
    fputs("]}", export->output);
}

static void write_sample(const Export *export, const WalkedStack *stack, void *data) {
    Progress *progress = data;
    if (!walk_weight(export, stack))
        return;
    fputs(progress->written++ ? ",\n" : "", export->output);
    for (size_t i = 0; i < stack->depth; i++)
        fprintf(export->output, "%c%u", i ? ',' : '[',
                GPOINTER_TO_UINT(g_hash_table_lookup(progress->frames, GSIZE_TO_POINTER(stack->steps[i].function_id))));
    fputc(']', export->output);
}

static void write_weight(const Export *export, const WalkedStack *stack, void *data) {
    Progress *progress = data;
    if (walk_weight(export, stack))
        fprintf(export->output, "%s%ld", progress->written++ ? "," : "", walk_weight(export, stack));
    progress->sum += walk_weight(export, stack);
}

bool export_speedscope(const Export *export, GError **error) {
    g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
    FILE *output = export->output;
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"profd@" PROFD_VERSION
          "\",",
          output);
    write_frames(export, frames);
    fprintf(output, ",\"profiles\":[{\"type\":\"sampled\",\"unit\":\"%s\",\"name\":",
            export->is_timed                   ? "nanoseconds"
            : metric_is_bytes(&export->metric) ? "bytes"
                                               : "none");
    for (sqlite3_stmt *row =
             export_query(export, "SELECT json_quote(coalesce(" SHARED_COMMAND ", label, '')) FROM runs WHERE id = ?1");
         database_next_row(export->database, row);)
        fputs((const char *)sqlite3_column_text(row, 0), output);
    fputs(",\"samples\":[", output);
    walk_stacks(export, write_sample, &(Progress){.frames = frames});
    fputs("],\n\"weights\":[", output);
    Progress weights = {0};
    walk_stacks(export, write_weight, &weights);
    fprintf(output, "],\"startValue\":0,\"endValue\":%ld}]}\n", weights.sum);
    return database_check(export->database, error);
}
