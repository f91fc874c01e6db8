#include "daemon/picture/witness.h"

void witness_tell(const Ledger *ledger, const TallyEntry *entry, FrameList list, Sightings *sightings) {
    bool is_waiting = entry->counter == COUNTER_WAITING;
    double ns = (double)entry->amount.ns;
    Debtor debtor = ledger_debtor(ledger, list);
    Sighted *function = debtor.is_shim ? &sightings->lane.hooks
                        : debtor.stack ? g_hash_table_lookup(sightings->sighted, debtor.stack->function->name)
                                       : NULL;
    Sighted *stack = debtor.stack && !debtor.is_shim ? g_hash_table_lookup(sightings->sighted, debtor.stack) : NULL;
    if (function)
        *(is_waiting ? &function->waiting_ns : &function->running_ns) += ns;
    else if (is_waiting)
        sightings->lane.unplaced_wait_ns += ns;
    if (stack && debtor.depth < list.count && !is_waiting)
        stack->running_ns += ns;
    if (function || is_waiting || list.is_whole)
        sightings->lane.all_ns += ns;
}
