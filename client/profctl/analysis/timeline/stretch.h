/* Stretch: what is told about an unusual stretch besides its load. Texts last as long as the program. */
#pragma once

#include "client/profctl/analysis/timeline/history.h"

const char *stretch_kind_name(UnusualKind kind);
/* The function whose self time rose most against the minutes before: its CPU time if the service was busy, its waiting
 * for a core if it was preempted, and its blocked time if it was quiet. May be NULL. */
const char *stretch_find_function(Database *database, const History *history, const Unusual *unusual);
const char *stretch_command(Database *database, const History *history, const Unusual *unusual);
const char *stretch_shell_word(const char *text); /* with quotes if it needs them */
