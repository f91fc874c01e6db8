/* Nesting: turns entries and exits into the totals of functions, stacks and edges.
 * Times come from import_amount(), and go to the run's metric if it has one. They never fall while a call is open. */
#pragma once

#include "client/profctl/verbs/import/import.h"

typedef struct Nesting Nesting;

Nesting *nesting_new(Import *import);
void nesting_free(Nesting *nesting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nesting, nesting_free)

bool nesting_enter(Nesting *nesting, RunFunction *function, int64_t time, GError **error);
void nesting_leave(Nesting *nesting, int64_t time);
/* A whole stack, innermost first, whose calls are not counted. Only while no call is open. */
bool nesting_add_sample(Nesting *nesting, RunFunction *const *stack, guint depth, int64_t amount, double variance,
                        GError **error);
guint nesting_depth(const Nesting *nesting);
void nesting_finish(Nesting *nesting); /* once all calls have ended */
