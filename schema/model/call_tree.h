/* Turns a kept call's parts into the tree of what ran inside it, whose self times add up to the call's duration.
 * The timed callees give the tree its exact times. Samples only divide the self time of each, scaled to fit. */
#pragma once

#include "schema/model/calls.h"

/* Both are JSON as the views call_parts and call_waits read it, and the caller's to free. `waits` may stay NULL.
 * False if the parts do not fit into the call, as when some are missing from a recursion, and so were left out. */
bool call_tree_describe(const KeptCall *call, char **parts, char **waits);
