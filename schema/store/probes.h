/* What became of the functions that a run was to trace. */
#pragma once

#include "schema/store/database.h"

typedef struct {
    const char *module;
    uint64_t address;
    const char *function; /* NULL for all of the module */
    const char *outcome, *reason;
} StoredProbe;

void probes_store(Database *database, int64_t run, StoredProbe probe);
void probes_store_gap(Database *database, int64_t run, const char *cause); /* some processes went without probes */
