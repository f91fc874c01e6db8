/* Links: guesses which edge and function a stack's time goes to, from what is unstored. A wrong guess costs room in the
 * intervals but changes no number; see figures.h. Both return an id, or 0 for none. */
#pragma once

#include "schema/model/run.h"

typedef struct {
    const Run *run;    /* whose functions and edges have their ids */
    GHashTable *edges; /* NULL at first */
} Links;

void links_clear(Links *links);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Links, links_clear)

int64_t links_choose_edge(Links *links, const RunStack *stack);
int64_t links_choose_host(const RunStack *stack); /* 0 while it has no self time */
