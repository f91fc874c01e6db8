/* Outbox: gathers rows into few inserts, and sends a snapshot's own row only after all that belongs to it. */
#pragma once

#include "client/profctl/analysis/clickhouse/server.h"
#include "schema/store/database.h"

typedef enum {
    TO_FUNCTIONS,
    TO_STACKS,
    TO_FUNCTION_TOTALS,
    TO_STACK_TOTALS,
    TO_METRIC_TOTALS,
    TO_SNAPSHOTS,
    DESTINATIONS
} Destination;

typedef struct Outbox Outbox;
Outbox *outbox_new(Server *server); /* which it borrows */
void outbox_free(Outbox *outbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outbox, outbox_free)

/* Takes all of the query's rows, whose columns are named as the table's. Sends nothing. Returns their number. */
int64_t outbox_add(Outbox *outbox, Destination destination, Database *database, sqlite3_stmt *query);

/* The newest snapshot is the cursor, so a run's snapshots wait for each other. */
typedef enum { SEND_WITHIN_RUN, SEND_BETWEEN_RUNS, SEND_AT_END } SendMoment;
/* Before the end, only if there is enough for a large insert. */
bool outbox_send(Outbox *outbox, SendMoment moment, GError **error);
int64_t outbox_rows_sent(const Outbox *outbox);
