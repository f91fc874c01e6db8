/* Scaling: divides the kernel's account of each thread among the stacks that it was seen in. It depends on nothing but
 * the batches that it is given.
 *
 * A thread that ends before its first sample is due is unseen, and one that ends soon after is seen at one moment of
 * its life only. So short threads of one name are taken together, and their time is divided as all their samples are.
 */
#pragma once

#include "daemon/sampling/batch.h"

typedef struct Scaling Scaling;

Scaling *scaling_new(int64_t period_ns);
void scaling_free(Scaling *scaling);

/* Gives each entry its `times`, and adds SEEN_NOWHERE entries for the rest. A little of a living thread's time may
 * wait for its next sample; after the last batch none does. Short threads that `stays_apart` are not taken together. */
void scaling_apply(Scaling *scaling, Batch *batch, bool is_last, BatchFilter *stays_apart, void *data);
