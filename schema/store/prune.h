/* Prune: keeps the database under its size cap. Detail goes before totals, and old runs before new. */
#pragma once

#include "schema/store/database.h"

typedef struct {
    int64_t runs_thinned, runs_deleted;
    bool is_over_cap; /* all that is left is the totals of the newest run and of running ones */
} PruneReport;

/* Rolls old intervals up, and then removes what it must. Works in short transactions of its own. */
bool prune_database(Database *database, int64_t size_cap, int64_t now_ns, PruneReport *report, GError **error);
/* Rises when a run begins or ends, after which more may be removed. */
int64_t prune_milestone(Database *database);
bool prune_delete_run(Database *database, int64_t run_id, GError **error);
/* Shrinks the files on disk, unless a reader is in the way. */
void prune_return_space(Database *database);
