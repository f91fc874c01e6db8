/* Finds processes that samples show to have hooks, but from which no region ever came, and notes the gap. */
#pragma once

#include "daemon/attribute/frames.h"

typedef struct MissingCounts MissingCounts;

MissingCounts *missing_counts_new(void);
void missing_counts_free(MissingCounts *missing);

void missing_counts_note_region(MissingCounts *missing, uint32_t pid);
void missing_counts_note_sample(MissingCounts *missing, uint32_t pid, FrameList list);
/* Only for a run that was followed from its start to its end. */
void missing_counts_conclude(const MissingCounts *missing, Run *run);
