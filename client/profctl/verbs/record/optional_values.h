/* --trace and --keep-all may stand without a value. */
#pragma once

#include "client/profctl/verbs/common/command.h"

/* Gives each such one its default, and leaves the command's own words alone. */
void optional_values_complete(const Usage *usage, int argc, char **argv);
