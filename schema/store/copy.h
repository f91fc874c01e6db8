/* Copy: takes a run, with its rows in every table, from one database to another. It is the same run there, by its uuid.
 */
#pragma once

#include "schema/store/database.h"

typedef enum { COPY_ADDED, COPY_UPDATED, COPY_NOT_NEEDED } CopyOutcome;

/* In one transaction of `target`. The caller holds one on `source`. The run replaces an earlier state of itself, and
 * keeps that one's id. Call sharing_choose() on `source` first. */
bool copy_run(Database *source, int64_t run, Database *target, CopyOutcome *outcome, GError **error);
