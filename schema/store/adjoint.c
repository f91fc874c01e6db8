#include "schema/store/adjoint.h"

#include "schema/store/pending.h"

/* Above any true figure, and low enough to be summed. */
#define MOST 0x1p55

static SqlValue rise_if(bool is_known, uint64_t now, uint64_t before, double scale) {
    double rise = now > before ? (double)(now - before) * scale : 0;
    return is_known && rise < MOST ? SQL_INT((int64_t)(rise + 0.5)) : SQL_NULL;
}

/* This can be taken back, by a later size that needs 64 bits. */
static int may_have_wrapped(const WireCheckpoint *totals) {
    return (totals->flags & WIRE_CHECKPOINT_MAY_HAVE_WRAPPED) && !(totals->flags & WIRE_CHECKPOINT_HAS_WIDE_SIZES);
}

#define SUM(column) #column " = " #column " + excluded." #column ", "
#define HIGHEST(column) #column " = coalesce(max(" #column ", excluded." #column "), " #column ", excluded." #column ")"

void adjoint_add_site(Run *run, AdjointSite site, const WireCheckpoint *now, const WireCheckpoint *before) {
    static const WireCheckpoint nothing;
    before = before ? before : &nothing;
    bool has_times = site.ns_per_tick > 0, has_bytes = !(now->flags & WIRE_CHECKPOINT_LACKS_BYTES);
    bool has_recompute = has_times && !(now->flags & WIRE_CHECKPOINT_LACKS_RECOMPUTE);
    bool is_predicted = has_bytes && (now->flags & WIRE_CHECKPOINT_IS_PREDICTED);
    pending_add(
        run, NULL,
        "INSERT INTO adjoint_sites (run_id, callee, file, line, occurrences, forward_ns,"
        " backward_ns, snapshot_ns, recompute_ns, saved_ns, tape_bytes, snapshot_bytes, peak_bytes,"
        " predicted_peak_bytes, run_peak_bytes, lost_track, wrap_doubts)"
        " VALUES (?1, ?3, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
        // clang-format off
        SUM(occurrences) SUM(forward_ns) SUM(backward_ns) SUM(snapshot_ns) SUM(recompute_ns) SUM(saved_ns)
        SUM(tape_bytes) SUM(snapshot_bytes) SUM(wrap_doubts) HIGHEST(peak_bytes) ", "
        HIGHEST(predicted_peak_bytes) ", " HIGHEST(run_peak_bytes) ", " HIGHEST(lost_track),
        // clang-format on
        SQL_TEXT(site.callee), SQL_TEXT(site.file), SQL_INT((uint32_t)now->line),
        SQL_INT(now->occurrences > before->occurrences ? MIN(now->occurrences - before->occurrences, (uint64_t)MOST)
                                                       : 0),
        rise_if(has_times, now->forward_ticks, before->forward_ticks, site.ns_per_tick),
        rise_if(has_times, now->backward_ticks, before->backward_ticks, site.ns_per_tick),
        rise_if(has_times, now->snapshot_ticks, before->snapshot_ticks, site.ns_per_tick),
        rise_if(has_recompute, now->recompute_ticks, before->recompute_ticks, site.ns_per_tick),
        rise_if(has_recompute, now->saved_ticks, before->saved_ticks, site.ns_per_tick),
        rise_if(has_bytes, now->tape_bytes, before->tape_bytes, 1),
        rise_if(has_bytes, now->snapshot_bytes, before->snapshot_bytes, 1),
        rise_if(has_bytes && (is_predicted || now->peak_bytes), now->peak_bytes, 0, 1),
        rise_if(is_predicted, now->predicted_peak_bytes, 0, 1), rise_if(is_predicted, now->run_peak_bytes, 0, 1),
        SQL_INT((now->flags & WIRE_CHECKPOINT_LOST_TRACK) != 0),
        SQL_INT(may_have_wrapped(now) - may_have_wrapped(before)));
}
