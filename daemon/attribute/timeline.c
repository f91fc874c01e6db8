#include "daemon/attribute/timeline.h"

Chain *chain_new(RunFunction *const *functions, guint count, bool is_whole) {
    Chain *chain = g_rc_box_alloc(sizeof *chain + count * sizeof(RunFunction *));
    chain->count = count;
    chain->is_whole = is_whole;
    for (guint i = 0; i < count; i++)
        chain->functions[i] = functions[i];
    return chain;
}

Chain *chain_ref(Chain *chain) { return g_rc_box_acquire(chain); }

void chain_unref(Chain *chain) {
    if (chain)
        g_rc_box_release(chain);
}

guint chain_find(const Chain *chain, const RunFunction *function, guint from) {
    while (from < chain->count && !same_name(chain->functions[from], function))
        from++;
    return MIN(from, chain->count);
}

static void clear_moment(void *moment) { chain_unref(((Moment *)moment)->chain); }

GArray *timeline_new(void) {
    GArray *timeline = g_array_new(FALSE, FALSE, sizeof(Moment));
    g_array_set_clear_func(timeline, clear_moment);
    return timeline;
}

/* A source can only guess when the samples that it missed were due, so the order in which it tells them decides. */
void timeline_append(GArray *timeline, Moment moment) {
    if (timeline->len)
        moment.start_ns = MAX(moment.start_ns, timeline_at(timeline, timeline->len - 1)->end_ns);
    moment.end_ns = MAX(moment.end_ns, moment.start_ns);
    g_array_append_val(timeline, moment);
}

/* Each is chosen with a chance in proportion to its time, so that no stack gains on average. */
static Moment join(Moment first, Moment second, guint draw) {
    double chance = (double)(draw * 2654435761U) / 0x1p32;
    bool keeps_first = chance * (double)(first.ns + second.ns) < (double)first.ns;
    Moment kept = keeps_first ? first : second;
    chain_unref(keeps_first ? second.chain : first.chain);
    kept.start_ns = first.start_ns;
    kept.end_ns = second.end_ns;
    kept.ns = first.ns + second.ns;
    kept.count = first.state == second.state ? first.count + second.count : kept.count;
    return kept;
}

void timeline_thin(GArray *timeline, guint most) {
    while (timeline->len > MAX(most, 4)) {
        Moment *all = (Moment *)timeline->data;
        size_t pairs = timeline->len / 4;
        for (size_t i = 0; i < pairs; i++)
            all[i] = join(all[2 * i], all[2 * i + 1], (guint)(i + (size_t)all[2 * i].start_ns));
        for (size_t i = pairs; i < 2 * pairs; i++)
            all[i].chain = NULL;
        g_array_remove_range(timeline, (guint)pairs, (guint)pairs);
    }
}

guint timeline_first_ending_after(const GArray *timeline, int64_t ns) {
    guint low = 0;
    for (guint high = timeline->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (timeline_at(timeline, middle)->end_ns > ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

int64_t moment_ns_within(const Moment *moment, int64_t start_ns, int64_t end_ns) {
    int64_t shared_ns = MIN(moment->end_ns, end_ns) - MAX(moment->start_ns, start_ns);
    int64_t length_ns = moment->end_ns - moment->start_ns;
    if (shared_ns < 0)
        return 0;
    return shared_ns == length_ns ? moment->ns : (int64_t)((double)moment->ns * (double)shared_ns / (double)length_ns);
}
