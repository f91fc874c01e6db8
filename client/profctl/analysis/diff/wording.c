#include "client/profctl/analysis/diff/wording.h"

#include "schema/common/units.h"

#include <string.h>

Scale wording_scale(const Diff *diff) {
    const ChosenMetric *own = side_metric(&diff->sides[0], diff->criteria.metric);
    return (Scale){diff->criteria.metric, own ? own->unit : NULL, diff->sides[0].is_per_second,
                   own && metric_is_bytes(own)};
}

char *wording_measure(const Diff *diff) {
    Scale scale = wording_scale(diff);
    if (scale.metric == METRIC_NAMED || scale.metric == METRIC_CALLS)
        return g_strdup(scale.metric == METRIC_CALLS ? "calls" : side_metric(&diff->sides[0], scale.metric)->name);
    return g_strconcat(scale.metric == METRIC_TOTAL ? "total " : "self ",
                       scale.unit                            ? scale.unit
                       : diff->criteria.time == COMPARED_CPU ? "time on a core"
                                                             : "time",
                       NULL);
}

char *wording_amount(double amount, Scale scale) {
    if (scale.is_bytes)
        return format_bytes(llround(amount));
    if (scale.metric != METRIC_CALLS && !scale.unit)
        return format_duration(llround(amount));
    return g_strdup_printf("%.*f", scale.is_per_second ? 2 : 0, amount);
}

char *wording_signed(double amount, Scale scale) {
    if (isnan(amount))
        return NULL;
    g_autofree char *text = wording_amount(fabs(amount), scale);
    return g_strconcat(amount > 0 ? "+" : amount < 0 ? "-" : "", text, NULL);
}

char *wording_percent(double share) {
    return isnan(share) ? NULL : share == 0 ? g_strdup("0%") : g_strdup_printf("%+.1f%%", 100 * share);
}

/* With its folder, since files of one name are common. */
static const char *end_of_path(const char *path) {
    const char *last = strrchr(path, '/'), *before = last ? memrchr(path, '/', (size_t)(last - path)) : NULL;
    return before ? before + 1 : path;
}

char *wording_place(const Change *change) {
    const char *place = change->file ? end_of_path(change->file) : change->module;
    return change->has_namesake && place ? g_strconcat(place, ":", NULL) : g_strdup("");
}

char *wording_change(const Change *change, const char *verdict, Scale scale) {
    g_autofree char *a = wording_amount(change->a, scale), *b = wording_amount(change->b, scale);
    g_autofree char *percent = wording_percent(change_share(change->a, change->b));
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s to %s%s", a, b, scale.is_per_second ? " a second" : "");
    if (percent || verdict)
        g_string_append_printf(text, " (%s%s%s)", percent ? percent : "", percent && verdict ? ", " : "",
                               verdict ? verdict : "");
    return g_string_free(text, FALSE);
}
