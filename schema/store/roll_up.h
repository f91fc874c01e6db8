/* Roll-up: makes what is kept by time coarser as it ages. Call within a transaction. Each call does a little, and
 * returns whether there may be more. */
#pragma once

#include "schema/store/database.h"

#define ROLL_UP_WEEK_NS (7 * INT64_C(86400) * 1000000000) /* for which intervals of a minute are kept */

/* For the size cap, which has intervals merged before their time, and notes that in removals.h. */
typedef struct {
    int halvings;        /* of every age */
    int64_t youngest_ns; /* no age is halved below this */
    const char *spared;  /* SQL for the ids of runs to leave alone */
} Haste;

/* Merges intervals into longer ones that lie on the clock's round times. `haste` may be NULL. */
bool roll_up_intervals(Database *database, int64_t now_ns, const Haste *haste);
bool roll_up_logs(Database *database, int64_t now_ns); /* thins kept calls and waits */
