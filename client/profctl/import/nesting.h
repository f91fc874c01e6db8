/* Nesting: turns entries and exits into the totals of functions, stacks and edges. Recursion is folded, as when
 * recording. Times are amounts from import_amount(), and never fall while a call is open. */
#pragma once

#include "client/profctl/import/import.h"

typedef struct Nesting Nesting;

/* Without `counts_calls`, an entry is only a frame of a sampled stack. */
Nesting *nesting_new(Import *import, bool counts_calls);
void nesting_free(Nesting *nesting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nesting, nesting_free)

bool nesting_enter(Nesting *nesting, RunFunction *function, int64_t time, GError **error);
void nesting_leave(Nesting *nesting, int64_t time);
guint nesting_depth(const Nesting *nesting);
void nesting_finish(Nesting *nesting); /* once all calls have ended */
