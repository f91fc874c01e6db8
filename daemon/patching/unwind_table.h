/* Lets the program's own unwinder, and a debugger, climb out of a stub. To them it is a frame of no size that was
 * called from the place in the module that it stands in for, so the module's own tables and handlers do the rest. */
#pragma once

#include "daemon/patching/draft.h"

/* Adds the header's `unwind_index` and `debug_file`, once its `code` and `places` are set. */
void unwind_table_write(Draft *draft, WirePlan *header);
