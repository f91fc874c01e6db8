/* Hands descriptors to profd. Nothing here waits, and failure is silent: a daemon may find the region later.
 * Quiet sections only. */
#pragma once

#include "client/shim/core/region.h"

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

/* Leaves a connection open across exec, for descendants that will have no other way to profd. */
void handover_pass_on(const WireIdentity *identity);
/* Whether a program that is started now with this environment finds profd by itself, or has been sent to another. */
bool handover_is_found_from(const WireIdentity *identity, char **environment);

/* What a connection that was passed on says of its run, since the environment may be gone. */
typedef struct {
    WireUuid run;
    uint32_t run_is_given, modes;
} InheritedRun;

bool handover_find_inherited(InheritedRun *run); /* false if there is no such connection */

bool handover_peer_is_trusted(int fd);
