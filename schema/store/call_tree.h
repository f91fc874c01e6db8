/* Turns a kept call's parts into the tree of what ran inside it, whose self times add up to the call's duration. */
#pragma once

#include "schema/store/calls.h"

/* Both are JSON as the views call_parts and call_waits read it, and the caller's to free. `waits` may stay NULL. */
void call_tree_describe(const KeptCall *call, char **parts, char **waits);
