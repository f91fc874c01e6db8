/* Modules: turns an address into one that still means something when the program is gone, and publishes each module
 * that it meets. Any thread, in a quiet section. */
#pragma once

#include "client/shim/core/region.h"

/* False if there was no room to publish the module. An address in no module has module 0.
 * With `needs_names`, profd is also sent the file, in case it is deleted or lies in another mount namespace. */
bool modules_locate(Region *region, uintptr_t address, bool needs_names, WireAddress *located);
/* Describes the module around the address in zeroed `module`, and returns its file or -1. */
int modules_open(uintptr_t address, WireModule *module);
bool modules_has_published(Region *region, uintptr_t address);
void modules_free(Region *region);
