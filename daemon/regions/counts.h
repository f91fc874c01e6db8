/* Counts: the calls that one lane made of functions while they were counted. They are exact by function and by edge.
 * A call goes to a stack too if the lane's edges leave its caller only one. The storer's thread only. */
#pragma once

#include "daemon/regions/meter.h"
#include "daemon/regions/tree.h"

typedef struct {
    GArray *calls; /* one for each record of the lane's table */
    GHashTable
        *only_stacks; /* by RunFunction: the one stack that it can have in this lane, or NULL if there are more */
    uint32_t placed_calls, placed_nodes; /* that `only_stacks` rests on */
    GHashTable *callers_now;             /* a set of the RunFunctions that have made counted calls in this collection */
} Counts;

void counts_init(Counts *counts);
void counts_clear(Counts *counts);

/* Takes in the meter's new records, once the tree has found their functions. */
void counts_extend(Counts *counts, const Meter *meter, Tree *tree, Names *names, Run *run);
/* Extend the lane between these two, so that every way to a call that was read is known by the time it is placed. */
void counts_read(Counts *counts, Meter *meter);
void counts_add_to_run(Counts *counts, Tree *tree, Run *run, RunThread *thread);
bool counts_have_risen(const Counts *counts); /* between the two */
