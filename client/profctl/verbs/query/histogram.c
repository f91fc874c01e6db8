#include "client/profctl/verbs/query/histogram.h"

#include "client/profctl/verbs/query/histogram.sql.h"
#include "schema/common/units.h"
#include "schema/model/latency.h"
#include "schema/store/parts.h"

enum { MOST_ROWS = 22, BAR_CELLS = 36, EIGHTHS = 8, THINNEST_BAR = 2 };

/* Joins the buckets by 2 to the power of `shift`. A gap takes one row however wide it is, so that a stall far from
 * the other calls does not blur them. */
static GArray *merge(const GArray *buckets, int shift) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Bucket));
    for (guint i = 0; i < buckets->len; i++) {
        Bucket bucket = g_array_index(buckets, Bucket, i);
        bucket.number >>= shift;
        Bucket *last = rows->len ? &g_array_index(rows, Bucket, rows->len - 1) : NULL;
        /* Buckets below the hooks' own cost all stand for 0 ns. */
        if (last && (last->number == bucket.number || last->high_ns == last->low_ns)) {
            last->number = bucket.number;
            last->high_ns = MAX(last->high_ns, bucket.high_ns);
            last->calls += bucket.calls;
            continue;
        }
        if (last && bucket.number > last->number + 1) {
            Bucket gap = {.low_ns = last->high_ns, .high_ns = bucket.low_ns};
            g_array_append_val(rows, gap);
        }
        g_array_append_val(rows, bucket);
    }
    return rows;
}

static GArray *fit_to_screen(const GArray *buckets) {
    for (int shift = 0;; shift++) {
        g_autoptr(GArray) rows = merge(buckets, shift);
        if (rows->len <= MOST_ROWS || shift == 62)
            return g_steal_pointer(&rows);
    }
}

/* Even one call in a billion leaves a mark. */
static GString *bar_of(int64_t calls, int64_t most_calls) {
    static const char *const ends[EIGHTHS] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int eighths = calls ? MAX((int)((double)calls / (double)most_calls * BAR_CELLS * EIGHTHS), THINNEST_BAR) : 0;
    GString *bar = g_string_new(NULL);
    for (int i = 0; i < eighths / EIGHTHS; i++)
        g_string_append(bar, "█");
    return g_string_append(bar, ends[eighths % EIGHTHS]);
}

static void add_percentiles(GString *bar, int64_t before, int64_t so_far, int64_t all) {
    static const struct {
        const char *name;
        int64_t per_mille;
    } percentiles[] = {{"p50", 500}, {"p90", 900}, {"p99", 990}, {"p99.9", 999}};
    for (size_t i = 0; i < G_N_ELEMENTS(percentiles); i++)
        if (before * 1000 < all * percentiles[i].per_mille && so_far * 1000 >= all * percentiles[i].per_mille)
            g_string_append_printf(bar, " %s", percentiles[i].name);
}

/* They are no fair sample, so they get no bars. */
static void tell_long_calls(const Question *question, int64_t function_id) {
    sqlite3_stmt *row =
        database_query(question->database, sql_long_calls, sql_named(":function", SQL_INT(function_id)));
    while (database_next_row(question->database, row)) {
        g_autofree char *shortest = format_duration(sqlite3_column_int64(row, 1));
        fprintf(question->output, "Among the calls that were only counted, samples found %lld of ~%s or more.\n",
                sqlite3_column_int64(row, 0), shortest);
    }
}

void histogram_draw(const Question *question, int64_t function_id) {
    static const TableColumn columns[] = {
        {"From", "low_ns", CELL_DURATION, NULL},
        {"To", "high_ns", CELL_DURATION, NULL},
        {"Calls", "calls", CELL_NUMBER, "estimated"},
        {"", "bar", CELL_TEXT, NULL},
        {0},
    };
    Database *database = question->database;
    g_autoptr(GArray) buckets = latency_read(database, function_id);
    g_autoptr(GArray) rows = fit_to_screen(buckets);
    int64_t all = 0, most = 0, so_far = 0;
    for (guint i = 0; i < rows->len; i++) {
        all += g_array_index(rows, Bucket, i).calls;
        most = MAX(most, g_array_index(rows, Bucket, i).calls);
    }
    Renderer *renderer = renderer_new(question->output, FORMAT_TABLE, columns, database_query(database, sql_row));
    for (guint i = 0; i < rows->len; i++) {
        const Bucket *bucket = &g_array_index(rows, Bucket, i);
        g_autoptr(GString) bar = bar_of(bucket->calls, most);
        add_percentiles(bar, so_far, so_far + bucket->calls, all);
        so_far += bucket->calls;
        sqlite3_stmt *row =
            database_query(database, sql_row, sql_named(":low", SQL_INT(bucket->low_ns)),
                           sql_named(":high", SQL_INT(bucket->high_ns)), sql_named(":calls", SQL_INT(bucket->calls)),
                           sql_named(":bar", SQL_TEXT(bar->str)), sql_named(":function", SQL_INT(function_id)));
        while (database_next_row(database, row))
            renderer_add(renderer, row);
    }
    renderer_finish(renderer);
    tell_long_calls(question, function_id);
}
