/* Turns the names of events into counters for the daemon to sample, through libpfm4. */
#pragma once

#include "schema/common/error.h"
#include "schema/wire/sampling.h"

bool counter_encode(const char *name, WireCounter *counter, GError **error);
int counter_try(const WireCounter *counter); /* 0 if it can be sampled here, else an errno */

/* The counter for time, those in `names`, which may be NULL, and the usual ones that this machine has. */
bool counters_choose(char **names, WireSampling *sampling, GError **error);
