/* Filters: the rules and modes that `record` is given, in options and in files. */
#pragma once

#include "schema/common/error.h"
#include "schema/wire/message.h"

typedef struct {
    char **patterns[WIRE_RULE_ACTIONS], **files;
    gboolean counts_only, starts_paused, traces_blocks;
} Filters;

/* For the options of `record`. The caller frees them. */
GOptionEntry *filters_options(Filters *filters);
/* Fills in the run's rules and modes. */
bool filters_apply(const Filters *filters, WireRun *run, GError **error);

void filters_clear(Filters *filters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filters, filters_clear)
