/* Snapshots: a run's totals now, and at earlier times since the server's cursor, as rows for ClickHouse. */
#pragma once

#include "client/profctl/verbs/push/outbox.h"

/* From the server's newest snapshot of a run; all 0 if it has none. */
typedef struct {
    int64_t at_ns, named_functions, named_stacks;
} Cursor;

/* Once for a connection, which may be one that only reads. */
void snapshots_prepare(Database *database);
/* Earlier snapshots are about `spacing_ns` apart, or as far as the run's intervals. Adds to `count`. */
bool snapshots_send(Database *database, int64_t run, Cursor cursor, int64_t spacing_ns, Outbox *outbox, int64_t *count,
                    GError **error);
