#include "client/profctl/analysis/diff/gate.h"

Gate gate_decide(const Diff *diff) {
    Gate gate = {0};
    for (const Side *side = diff->sides; side < diff->sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++)
            gate.runs_with_gaps += g_array_index(side->runs, SideRun, i).has_gap;
    for (guint i = 0; i < diff->changes->len; i++) {
        const Change *change = &g_array_index(diff->changes, Change, i);
        gate.failures += change->fails;
        gate.is_blurred |= change->is_whole_run && !change->is_significant &&
                           change_share(change->a, change->b) > diff->criteria.threshold;
    }
    gate.result = gate.failures ? GATE_FAILED : gate.runs_with_gaps ? GATE_UNDECIDED : GATE_PASSED;
    return gate;
}
