/* HookedTime: the samples of processes whose hooks measure time. The hooks give each stack's self time, which includes
 * its callees that are counted or have no hooks. Samples only divide that among those callees and the three states, so
 * no time is counted twice and no measured total changes. The storer's thread only. */
#pragma once

#include "daemon/attribute/hooked_stacks.h"
#include "daemon/attribute/measured.h"

typedef struct HookedTime HookedTime;

/* Borrows both. */
HookedTime *hooked_time_new(Run *run, HookedStacks *stacks);
void hooked_time_free(HookedTime *hooked);

/* A round has what the hooks measured, and then the samples of about the same stretch of time. */
void hooked_time_add_measured(HookedTime *hooked, const MeasuredStack *measured);
void hooked_time_add_sampled(HookedTime *hooked, RunThread *row, const BatchEntry *entry, FrameList list);
void hooked_time_finish_round(HookedTime *hooked);
