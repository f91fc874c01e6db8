/* Maps a module's plan within its reach, and makes the chosen functions' stubs ready. In a quiet section, while no
 * other thread does so. */
#pragma once

#include "client/shim/core/plans.h"
#include "schema/wire/trace.h"

typedef struct {
    int plan_fd;
    uint32_t count;
    const WireTraceChoice *choices;
    const WireCapture *captures;
} Chosen;

WireTraceStatus stubs_prepare(const Chosen *chosen, uintptr_t bias, bool will_patch, const MappedPlan **mapped);
/* A traced tail call leads past its callee's entry, and so past any other patch there. This stops that for one callee.
 */
void stubs_lead_tail_calls_to(uintptr_t entry);
