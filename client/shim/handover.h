/* Hands descriptors to profd. Nothing here waits, and failure is silent: a daemon may find the region later.
 * Quiet sections only. */
#pragma once

#include "client/shim/region.h"

/* Replaces the region's connection by a new one; false, and no change, if no daemon of this user listens. */
bool handover_connect(Region *region);
bool handover_is_connected(const Region *region);
/* Whether the process has lost its way to the daemon's folder, as opposed to finding no daemon there. */
bool handover_is_cut_off(const Region *region);
void handover_take_key(const char *text); /* accepts NULL */
/* Sends `fd`, which is this region or the copy of an earlier one. */
bool handover_region(const Region *region, int fd);
void handover_module_file(const Region *region, WireBlock module, int fd);
void handover_refusal(const WireHeader *header);
bool handover_timers(const WireIdentity *identity, int fd); /* `fd` is a WireTimerBuffer */
