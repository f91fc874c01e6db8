/* Prune: keeps the database under its size cap. Detail goes before totals, and old runs before new.
 * A run that the user labelled, imported or merged is never deleted, and is the last to lose its detail. */
#pragma once

#include "schema/store/database.h"

typedef struct {
    int64_t runs_thinned, runs_deleted;
    bool is_over_cap; /* all that is left is the totals of runs that must stay */
} PruneReport;

#define PRUNE_OVER_CAP                                                                                 \
    "the totals of the newest, running, labelled, imported and merged runs alone exceed the size cap;" \
    " raise it, or remove some with 'profctl delete'"

/* Rolls old intervals up, and then removes what it must. Works in short transactions of its own, and notes
 * each removal under `now_ns`; see removals.h. */
bool prune_database(Database *database, int64_t size_cap, int64_t now_ns, PruneReport *report, GError **error);
/* Rises when a run begins or ends, after which more may be removed. */
int64_t prune_milestone(Database *database);
bool prune_delete_run(Database *database, int64_t run_id, GError **error);
/* Shrinks the files on disk, unless a reader is in the way. */
void prune_return_space(Database *database);
