/* Takes the calls of counted functions' exit hooks out of the program's code, and puts them back. Other threads may be
 * running that code. Where writing code is forbidden the calls stay, and cost a little more. Quiet sections only. */
#pragma once

#include "client/shim/core/region.h"
#include "client/shim/probes/probe.h"

/* Early, while a process mostly has one thread: with more, the kernel takes milliseconds over it. */
void patches_prepare(void);

/* Nobody waits for this lock, but tries again later. */
bool patches_lock(void);
void patches_unlock(void);

typedef enum { PATCH_DONE, PATCH_NOT_NOW, PATCH_NEVER } PatchOutcome;

/* `hook` is where the exit hook returns to. `own_lane`, which may be NULL, has no open call that needs the exit. */
PatchOutcome patches_remove_exit(Probe *probe, uintptr_t hook, const Region *region, const struct Lane *own_lane);
bool patches_restore_exits(Probe *probe); /* with the lock */
