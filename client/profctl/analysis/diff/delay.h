/* Delay: the waits of a command's main thread that made one side take longer. One run cannot show them, since a main
 * thread waits in the same calls for its workers as for a timeout. It reads no database. */
#pragma once

#include "client/profctl/analysis/idle/wait_kind.h"

enum { WAIT_KINDS = WAIT_UNSEEN + 1 };

/* One run, in nanoseconds. */
typedef struct {
    double elapsed;
    double main_idle[WAIT_KINDS]; /* by kind, which unlike a stack is the same in two builds */
    double others_work;           /* of all other threads and processes, with their waits for a core */
    double busiest_work;          /* of the busiest of those */
    double preempted_share;       /* as in a Reading */
} CommandTimes;

typedef struct {
    unsigned kinds;  /* a bit for each; 0 if there is no delay */
    double later_ns; /* by which B ended later; negative if it ended sooner */
} Delay;

/* A kind of wait delays the command if it changed beyond the noise, by more than the other threads' work explains, and
 * the command's end moved with it. Both arrays are of CommandTimes. Swapping them changes only the sign. */
Delay delay_find(const GArray *side_a, const GArray *side_b);
