/* Spread: how long a function's calls took, and how many were slow, from its histogram. */
#pragma once

#include "client/profctl/analysis/explain/program.h"

enum { SPREAD_OCTAVES = 64 };

typedef struct {
    int64_t calls;                       /* that were timed to their end */
    bool is_partial;                     /* others were only counted */
    int64_t typical_ns, slow_ns, max_ns; /* p50_ns, slow_ns and max_ns of the view function_latency */
    int64_t slow_calls;                  /* a bucket counts as its middle does */
    double excess_ns[SPREAD_OCTAVES];    /* of the slow calls over the typical one, by spread_octave() */
} Spread;

Spread spread_read(const Program *program, const TreeFunction *function);

static inline unsigned spread_octave(int64_t duration_ns) {
    return g_bit_storage((gulong)duration_ns) % SPREAD_OCTAVES;
}
static inline bool spread_has_calls_to_compare(const Spread *spread) { return spread->calls > 1; }
