/* Ledger: joins samples to the stacks that hooks have measured, so that no time is counted twice.
 *
 * A function's measured self time includes whatever it calls without hooks. A sample in such code is a claim on that
 * time, and is paid only out of it, now or in a later round. So measured totals never change, and noise in the samples
 * cannot make a child exceed its parent. The storer's thread only. */
#pragma once

#include "daemon/attribute/frames.h"

typedef struct Ledger Ledger;

/* Borrows both. */
Ledger *ledger_new(Run *run, Frames *frames, int64_t sample_ns);
void ledger_free(Ledger *ledger);

/* A round comes after a harvest and before the run is stored. */
void ledger_start_round(Ledger *ledger);
void ledger_finish_round(Ledger *ledger);

/* How many frames there are up to and including the innermost that has hooks; 0 if none has. */
size_t ledger_hooked_depth(const Ledger *ledger, FrameList list);
/* Whose measured time a sample is part of. */
typedef struct {
    RunStack *stack; /* a `plain` one, or NULL */
    size_t depth;    /* the frames from here on are its callees without hooks */
    bool is_shim;
} Debtor;

Debtor ledger_debtor(const Ledger *ledger, FrameList list);
void ledger_meet(Ledger *ledger, RunStack *stack); /* one with hooks, before the round that would bring it */

/* For a list with a hooked depth. */
void ledger_claim(Ledger *ledger, FrameList list, int64_t ns, bool is_waiting);
/* Goes to the stacks whose measured time is not explained by samples. */
void ledger_claim_unplaced_wait(Ledger *ledger, int64_t ns);
