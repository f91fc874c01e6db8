#include "client/profctl/output/export/speedscope.h"

struct Speedscope {
    FILE *output;
    GHashTable *indexes; /* of the frames, by id */
    int64_t written;     /* stacks, and later weights */
    int64_t sum;
};

Speedscope *speedscope_begin(FILE *output) {
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"profd@" PROFD_VERSION
          "\",\"shared\":{\"frames\":[",
          output);
    Speedscope *speedscope = g_new(Speedscope, 1);
    *speedscope = (Speedscope){.output = output, .indexes = g_hash_table_new(NULL, NULL)};
    return speedscope;
}

void speedscope_add_frame(Speedscope *speedscope, sqlite3_stmt *row) {
    guint index = g_hash_table_size(speedscope->indexes);
    g_hash_table_insert(speedscope->indexes, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)), GUINT_TO_POINTER(index));
    fprintf(speedscope->output, "%s%s%s", index ? "," : "", index > 1 ? "\n" : "", sqlite3_column_text(row, 4));
}

void speedscope_begin_stacks(Speedscope *speedscope, const char *unit, const char *title_json) {
    fprintf(speedscope->output, "]},\"profiles\":[{\"type\":\"sampled\",\"unit\":\"%s\",\"name\":%s,\"samples\":[",
            unit, title_json);
}

void speedscope_add_stack(Speedscope *speedscope, const int64_t *frames, size_t depth, int64_t weight) {
    if (!weight)
        return;
    fputs(speedscope->written++ ? ",\n" : "", speedscope->output);
    for (size_t i = 0; i < depth; i++)
        fprintf(speedscope->output, "%c%u", i ? ',' : '[',
                GPOINTER_TO_UINT(g_hash_table_lookup(speedscope->indexes, GSIZE_TO_POINTER(frames[i]))));
    fputc(']', speedscope->output);
}

void speedscope_begin_weights(Speedscope *speedscope) {
    fputs("],\n\"weights\":[", speedscope->output);
    speedscope->written = 0;
}

void speedscope_add_weight(Speedscope *speedscope, int64_t weight) {
    if (weight)
        fprintf(speedscope->output, "%s%ld", speedscope->written++ ? "," : "", weight);
    speedscope->sum += weight;
}

void speedscope_end(Speedscope *speedscope) {
    fprintf(speedscope->output, "],\"startValue\":0,\"endValue\":%ld}]}\n", speedscope->sum);
    g_hash_table_unref(speedscope->indexes);
    g_free(speedscope);
}
