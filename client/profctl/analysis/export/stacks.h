/* ExportStacks: each stack's own figures, callers first, with the time that hooks took in it as a last callee.
 * Only the stacks on the way to the current one, and their siblings, are in memory. */
#pragma once

#include "client/profctl/analysis/export/subject.h"

/* What is unknown is 0. */
typedef struct {
    const int64_t *frames; /* ids of export_stacks_frames(), outermost first */
    size_t depth;
    int64_t calls, amount, heap[EXPORT_HEAP_METRICS];
    int64_t ns[TIME_KINDS]; /* work only if it is the chosen time */
    int64_t weight;         /* for a format with one number to a stack: the chosen metric or time, or else the calls */
} ExportStack;

typedef struct ExportStacks ExportStacks;
ExportStacks *export_stacks_read(const ExportSubject *subject); /* which it borrows */
const ExportStack *export_stacks_next(ExportStacks *stacks);    /* lasts until the next call; NULL at the end */
void export_stacks_free(ExportStacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExportStacks, export_stacks_free)

/* Rows of id, name, file, line, and a JSON object with those of the last three that are known.
 * [truncated] and [hooks] come first. */
sqlite3_stmt *export_stacks_frames(const ExportSubject *subject);
