/* Reads a verb's command line. */
#pragma once

#include "schema/common/settings.h"

typedef struct {
    const char *synopsis, *summary;
    const GOptionEntry *options, *more_options; /* each may be NULL */
    bool takes_size_cap;
    bool takes_command; /* options end at the first other word */
} Usage;

/* Leaves the other words in argv, from 1. `settings` may be NULL for a verb that needs none. */
bool command_parse(const Usage *usage, int *argc, char ***argv, Settings *settings, GError **error);
