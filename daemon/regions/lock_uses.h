/* Lock uses: reads which code takes a process's locks, and so finds their rows. The storer's thread only. */
#pragma once

#include "daemon/regions/collect.h"

LockUses *lock_uses_new(void);
void lock_uses_free(LockUses *uses);

/* Takes in what is new in all the CollectedLanes. Call it before their waits are read. */
void lock_uses_collect(LockUses *uses, Run *run, Names *names, const GPtrArray *lanes);
RunLock *lock_uses_row(const Collection *collection, const WireWaitKey *key); /* NULL if its group is not known yet */
