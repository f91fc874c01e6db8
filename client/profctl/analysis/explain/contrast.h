/* Contrast: whether one tag's values set slow calls apart from typical ones. */
#pragma once

#include "client/profctl/analysis/explain/program.h"

typedef struct {
    guint count;         /* of the slow calls that it sets apart; 0 if it does not */
    const char *slow;    /* what those have: 4096 to 8192 */
    const char *typical; /* a clause: typical calls have 16 */
} Contrast;

/* Both are of Call. */
Contrast contrast_find(const Program *program, const char *tag, const GPtrArray *slow, const GPtrArray *typical);

/* Whether it is rare for `some` of `all` calls, or more, to have a trait that each has with this chance. */
bool is_beyond_chance(double share, guint some, guint all);
