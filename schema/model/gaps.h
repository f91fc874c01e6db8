/* What is missing from a run, and why. */
#pragma once

#include "schema/model/run.h"

enum { GAP_UNTIL_UNKNOWN = -1 };

/* `cause` is a sentence for users. Noting a gap again only moves its end. */
void gaps_note(Run *run, const char *missing, const char *cause, int64_t start_ns, int64_t end_ns);
