/* Groups: the locks that were first waited for from one stack. Waits are counted by group, so that a lock for each
 * request does not fill the tables. A lock that no thread has waited for is in none. Any thread, without its lane. */
#pragma once

#include "client/shim/probes/lane.h"

/* These three return NULL if there is no such group, or no room for it. */
LockGroup *groups_find(Region *region, uint32_t id);
LockGroup *groups_find_or_add(Region *region, uint32_t id);
LockGroup *groups_of_lock(Region *region, const void *lock, bool is_waited_for);

/* Returns the lock's group, which is another one if another thread was quicker. */
LockGroup *groups_add_lock(Region *region, const void *lock, LockGroup *group);
void groups_remove_lock(Region *region, const void *lock);
