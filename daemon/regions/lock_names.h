/* Names a lock by its variable, or else by where the program's own code made it or first took it. */
#pragma once

#include "daemon/regions/names.h"
#include "schema/model/measures.h"

/* `origin` is the stack of the key's origin_node, and may be NULL. */
RunLock *lock_names_find(Names *names, Run *run, const WireWaitKey *key, const RunStack *origin);
