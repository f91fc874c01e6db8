#include "client/profctl/analysis/diff/summary.h"
#include "client/profctl/analysis/diff/wording.h"
#include "schema/common/shorten.h"
#include "schema/common/units.h"

static void add_direction(GString *text, const Diff *diff, const Change *change) {
    Scale scale = wording_scale(diff);
    bool has_risen = change->b > change->a;
    if (g_str_equal(change->verdict, "new") || g_str_equal(change->verdict, "gone"))
        g_string_append_printf(text, " is %s", change->verdict);
    else if (scale.metric == METRIC_CALLS)
        g_string_append(text, has_risen ? " has more calls" : " has fewer calls");
    else if (scale.unit)
        g_string_append_printf(text, " is %s in %s", has_risen ? "higher" : "lower",
                               scale.metric == METRIC_NAMED ? side_metric(&diff->sides[0], scale.metric)->name
                                                            : scale.unit);
    else if (scale.is_per_second) /* which may be more load */
        g_string_append(text, has_risen ? " takes more time" : " takes less time");
    else
        g_string_append(text, has_risen ? " is slower" : " is faster");
}

static void add_figures(GString *text, const Diff *diff, const Change *change) {
    g_autofree char *figures = wording_change(change, NULL, wording_scale(diff));
    g_string_append_printf(text, ": %s", figures);
}

static void add_name(GString *text, const Change *change) {
    g_autoptr(GString) name = g_string_new(NULL);
    name_shorten(change->name, 0, name);
    g_string_append(text, name->len && change->name[0] != '[' ? name->str : change->name);
}

char *summary_headline(const Diff *diff) {
    const Change *whole = NULL, *largest = NULL;
    unsigned changed = 0;
    for (guint i = 0; i < diff->changes->len; i++) {
        const Change *change = &g_array_index(diff->changes, Change, i);
        whole = change->is_whole_run ? change : whole;
        if (change->is_whole_run || !change->is_significant)
            continue;
        changed++;
        largest = !largest || fabs(change->b - change->a) > fabs(largest->b - largest->a) ? change : largest;
    }
    GString *text = g_string_new(NULL);
    if (whole && whole->is_significant) {
        g_string_append(text, "B");
        add_direction(text, diff, whole);
        add_figures(text, diff, whole);
        if (largest) {
            g_string_append(text, "; the largest change is in ");
            add_name(text, largest);
            add_figures(text, diff, largest);
        }
    } else if (largest) {
        g_string_append(text, "In B, ");
        add_name(text, largest);
        add_direction(text, diff, largest);
        add_figures(text, diff, largest);
        if (changed > 1)
            g_string_append_printf(text, "; %u more function%s changed", changed - 1, plural(changed - 1));
        if (whole)
            g_string_append(text, "; the run as a whole did not change beyond the noise");
    } else {
        g_string_append(text, whole ? "Nothing changed beyond the noise" : "No such function changed beyond the noise");
    }
    return g_string_free(text, FALSE);
}
