/* gcc calls its bare exit hook just before each return, and a return after a call has no room for a patch. A function
 * that is patched has no need of the hook, so that call may be overwritten and left out of the stub. */
#pragma once

#include "daemon/patching/listing.h"

/* Makes each such call a plain instruction with the trait IS_EXIT_HOOK. Call it before targets are marked. */
void exit_hooks_find(Listing *listing, Decoder *decoder);
