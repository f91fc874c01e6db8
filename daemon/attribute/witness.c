#include "daemon/attribute/witness.h"

void witness_tell(const Ledger *ledger, const TallyEntry *entry, FrameList list, Sightings *sightings) {
    bool is_waiting = entry->counter == COUNTER_WAITING;
    double ns = (double)entry->amount.ns;
    Debtor debtor = ledger_debtor(ledger, list);
    Sighted *function = debtor.stack ? g_hash_table_lookup(sightings->sighted, debtor.stack->function->name) : NULL;
    if (debtor.is_shim || function || is_waiting || list.is_whole)
        sightings->lane.all_ns += ns;
    if (!debtor.is_shim && !function && is_waiting)
        sightings->lane.unplaced_wait_ns += ns;
    Sighted *seen = debtor.is_shim ? &sightings->lane.hooks : function;
    if (!seen)
        return;
    *(is_waiting ? &seen->waiting_ns : &seen->running_ns) += ns;
    Sighted *stack = debtor.is_shim || is_waiting ? NULL : g_hash_table_lookup(sightings->sighted, debtor.stack);
    if (stack && debtor.depth < list.count)
        stack->running_ns += ns;
}
