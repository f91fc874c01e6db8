#include "client/profctl/verbs/push/outbox.h"

#include "client/profctl/analysis/clickhouse/rows.h"

enum { BATCH_BYTES = 8 << 20 };

static const char *const tables[] = {[TO_FUNCTIONS] = "profd_functions",
                                     [TO_STACKS] = "profd_stacks",
                                     [TO_FUNCTION_TOTALS] = "profd_function_totals",
                                     [TO_STACK_TOTALS] = "profd_stack_totals",
                                     [TO_METRIC_TOTALS] = "profd_metric_totals",
                                     [TO_SNAPSHOTS] = "profd_snapshots"};

typedef struct {
    char *heading; /* TABLE (COLUMNS) */
    GString *text;
    int64_t rows;
} Batch;

struct Outbox {
    Server *server;
    Batch batches[DESTINATIONS];
    int64_t rows_sent;
    bool is_overdue; /* totals were sent without their snapshots */
};

Outbox *outbox_new(Server *server) {
    Outbox *outbox = g_new0(Outbox, 1);
    outbox->server = server;
    for (int i = 0; i < DESTINATIONS; i++)
        outbox->batches[i].text = g_string_new(NULL);
    return outbox;
}

void outbox_free(Outbox *outbox) {
    for (int i = 0; outbox && i < DESTINATIONS; i++) {
        g_free(outbox->batches[i].heading);
        g_string_free(outbox->batches[i].text, TRUE);
    }
    g_free(outbox);
}

static char *heading_of(const char *table, sqlite3_stmt *query) {
    GString *heading = g_string_new(table);
    for (int i = 0; i < sqlite3_column_count(query); i++)
        g_string_append_printf(heading, "%s%s", i ? ", " : " (", sqlite3_column_name(query, i));
    return g_string_free(g_string_append_c(heading, ')'), FALSE);
}

int64_t outbox_add(Outbox *outbox, Destination destination, Database *database, sqlite3_stmt *query) {
    Batch *batch = &outbox->batches[destination];
    int64_t before = batch->rows;
    for (; database_next_row(database, query); batch->rows++) {
        if (!batch->heading)
            batch->heading = heading_of(tables[destination], query);
        rows_append(batch->text, query);
    }
    return batch->rows - before;
}

bool outbox_send(Outbox *outbox, SendMoment moment, GError **error) {
    size_t bytes = 0;
    for (int i = 0; i < DESTINATIONS; i++)
        bytes += outbox->batches[i].text->len;
    if (bytes < BATCH_BYTES && moment != SEND_AT_END && !(moment == SEND_BETWEEN_RUNS && outbox->is_overdue))
        return true;
    outbox->is_overdue = moment == SEND_WITHIN_RUN;
    for (int i = 0; i < (outbox->is_overdue ? TO_SNAPSHOTS : DESTINATIONS); i++) {
        Batch *batch = &outbox->batches[i];
        if (batch->rows && !server_insert(outbox->server, batch->heading, batch->text, error))
            return false;
        outbox->rows_sent += batch->rows;
        batch->rows = 0;
        g_string_truncate(batch->text, 0);
    }
    return true;
}

int64_t outbox_rows_sent(const Outbox *outbox) { return outbox->rows_sent; }
