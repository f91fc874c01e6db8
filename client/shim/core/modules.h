/* Modules: turns an address into one that still means something when the program is gone, and publishes each module
 * that it meets. Any thread, in a quiet section. */
#pragma once

#include "client/shim/core/region.h"

/* False if there was no room to publish the module. An address in no module has module 0.
 * With `needs_names`, profd is also sent the file, in case it is deleted or lies in another mount namespace. */
bool modules_locate(Region *region, uintptr_t address, bool needs_names, WireAddress *located);
bool modules_has_published(Region *region, uintptr_t address);
void modules_free(Region *region);
