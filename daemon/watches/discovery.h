/* Discovery: finds the processes that the watches ask for, and gives each to one watch, so that no time is stored
 * twice.
 *
 * A process goes to the most particular watch that it or its parent has. Between equals, one that it matches itself
 * comes first. One thread. */
#pragma once

#include "daemon/watches/watch_list.h"

typedef struct Discovery Discovery;

/* A process that cannot be sampled. */
typedef struct {
    Membership membership;
    int cause; /* an errno */
} Refusal;

Discovery *discovery_new(const GPtrArray *watches, PolledSource *source); /* borrows both */
void discovery_free(Discovery *discovery);

/* `looks_at_all` is for when the watches have changed. */
void discovery_search(Discovery *discovery, bool looks_at_all);
GList *discovery_refusals(Discovery *discovery); /* of those that still run; the caller frees the list alone */
char *discovery_explain(int cause);
