/* Keeps plans as files in the user's cache folder, so that a module is planned once. Programs map those files. */
#pragma once

#include "daemon/symbols/symbols.h"
#include "schema/common/error.h"
#include "schema/wire/plan.h"

/* Finds the plan or makes it. It stays mapped, and `fd` open, for good. `file` is the module's. */
const WirePlan *plan_cache_open(Symbols *symbols, const WireModule *module, WireFileStamp file, int *fd,
                                GError **error);
