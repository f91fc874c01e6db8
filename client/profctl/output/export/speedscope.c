#include "client/profctl/output/export/speedscope.h"

struct Speedscope {
    FILE *output;
    GHashTable *indexes; /* of the frames, by id */
    GArray *weights;     /* which follow all stacks */
};

Speedscope *speedscope_begin(FILE *output) {
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"profd@" PROFD_VERSION
          "\",\"shared\":{\"frames\":[",
          output);
    Speedscope *speedscope = g_new(Speedscope, 1);
    *speedscope = (Speedscope){output, g_hash_table_new(NULL, NULL), g_array_new(FALSE, FALSE, sizeof(int64_t))};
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
    fputs(speedscope->weights->len ? ",\n" : "", speedscope->output);
    for (size_t i = 0; i < depth; i++)
        fprintf(speedscope->output, "%c%u", i ? ',' : '[',
                GPOINTER_TO_UINT(g_hash_table_lookup(speedscope->indexes, GSIZE_TO_POINTER(frames[i]))));
    fputc(']', speedscope->output);
    g_array_append_val(speedscope->weights, weight);
}

void speedscope_end(Speedscope *speedscope) {
    fputs("],\n\"weights\":[", speedscope->output);
    int64_t sum = 0;
    for (guint i = 0; i < speedscope->weights->len; i++) {
        int64_t weight = g_array_index(speedscope->weights, int64_t, i);
        fprintf(speedscope->output, "%s%ld", i ? "," : "", weight);
        sum += weight;
    }
    fprintf(speedscope->output, "],\"startValue\":0,\"endValue\":%ld}]}\n", sum);
    g_hash_table_unref(speedscope->indexes);
    g_array_unref(speedscope->weights);
    g_free(speedscope);
}
