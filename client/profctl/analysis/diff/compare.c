#include "client/profctl/analysis/diff/compare.h"

#include "client/profctl/analysis/diff/match.h"
#include "client/profctl/analysis/diff/noise.h"
#include "schema/common/pattern.h"

#include <string.h>

/* Of the whole run's time. A smaller change in one function fails no gate. */
static const double NEGLIGIBLE_SHARE = 0.01;
/* Samples in step with a loop move time between functions by more than chance would. So where the whole run did not
 * change along with a function, its variance from sampling counts this many times. */
static const double UNCONFIRMED_WEIGHT = 3;
/* Of the whole run's time: a run in which one function lies this far from the others was disturbed. */
static const double DISTURBING_SHARE = 0.02;
/* Of the whole run's: a function with less that did not change is not worth a row. */
static const double NOTABLE_SHARE = 0.001;
/* Nor is one whose time is under this many of its standard errors, as that of a few samples is. */
static const double NOTABLE_ERRORS = 2;
/* With less of the run's time than this, the other functions say nothing of the machine's speed. */
static const double TELLING_SHARE = 0.2;

typedef struct {
    const Match *match; /* NULL for the whole run */
    Summary a, b;
} Pair;

typedef struct {
    const Criteria *criteria;
    Profile *const *runs; /* A's, then B's */
    size_t a_count, count;
    int left_out[2]; /* the index in its side, or -1 */
    bool is_exact, is_named, filters_differ;
    Pair sums; /* of the functions' self times */
    double whole_calls_effect;
    bool speed_may_explain; /* the change in the whole run's time on a core */
    Change whole;
} Comparison;

double change_share(double from, double to) { return from > 0 ? (to - from) / from : from == to ? 0 : NAN; }

static double per_call(double value, double calls) { return calls > 0 ? value / calls : NAN; }

/* A function that a run lacks took no time there only if the run could have seen it. */
static Reading absent_reading(const Comparison *comparison, const Profile *run, bool has_hooks) {
    if (comparison->is_named)
        return (Reading){.calls = NAN, .variance_per_unit = run->whole.variance_per_unit, .is_amount = true};
    bool would_count = has_hooks && !isnan(run->whole.calls);
    if (would_count && comparison->filters_differ && run->filters)
        return (Reading){.value = NAN, .calls = NAN};
    if (would_count)
        return (Reading){.is_amount = run->whole.is_amount};
    return (Reading){.value = run->sample_ns > 0 && !comparison->is_exact ? 0 : NAN,
                     .calls = NAN,
                     .variance = run->sample_ns * run->sample_ns,
                     .sample_weight = run->whole.call_weight > 0 ? run->sample_ns : 0,
                     .preempted_share = run->whole.preempted_share,
                     .is_amount = run->whole.is_amount};
}

static Pair summarize(const Comparison *comparison, const Match *match, const Reading *readings) {
    size_t a_count = comparison->a_count;
    return (Pair){match, noise_summarize(readings, a_count, comparison->left_out[0]),
                  noise_summarize(readings + a_count, comparison->count - a_count, comparison->left_out[1])};
}

/* One for each run, to be freed. */
static Reading *list_readings(const Comparison *comparison, const Match *match) {
    Reading *readings = g_new(Reading, comparison->count);
    bool has_hooks = false;
    for (size_t i = 0; match && i < comparison->count; i++)
        has_hooks |= match->readings[i].calls > 0;
    for (size_t i = 0; i < comparison->count; i++)
        readings[i] = !match                       ? comparison->runs[i]->whole
                      : match->readings[i].methods ? match->readings[i]
                                                   : absent_reading(comparison, comparison->runs[i], has_hooks);
    return readings;
}

static Pair pair_of(const Comparison *comparison, const Match *match) {
    g_autofree Reading *readings = list_readings(comparison, match);
    return summarize(comparison, match, readings);
}

/* The run that lies farthest from the others of its side, as a whole or else in one function; -1 if none lies far. */
static int find_disturbed_run(const Comparison *comparison, const GPtrArray *matches, size_t first, size_t count) {
    if (comparison->is_exact || comparison->is_named || count < 3)
        return -1;
    g_autofree Reading *wholes = list_readings(comparison, NULL);
    Disturbance largest = noise_find_disturbance(wholes + first, count);
    if (largest.run >= 0)
        return largest.run;
    largest.by = DISTURBING_SHARE * noise_summarize(wholes + first, count, -1).mean.value;
    for (guint i = 0; i < matches->len; i++) {
        g_autofree Reading *readings = list_readings(comparison, matches->pdata[i]);
        Disturbance disturbance = noise_find_disturbance(readings + first, count);
        largest = disturbance.by > largest.by ? disturbance : largest;
    }
    return largest.run;
}

/* A run is left out of all figures or of none, so that the rows add up and one list of runs is true of them all. */
static void leave_out_disturbed_runs(Comparison *comparison, const GPtrArray *matches) {
    const size_t bounds[] = {0, comparison->a_count, comparison->count};
    for (int side = 0; side < 2; side++) {
        comparison->left_out[side] =
            find_disturbed_run(comparison, matches, bounds[side], bounds[side + 1] - bounds[side]);
        for (size_t i = bounds[side]; i < bounds[side + 1]; i++)
            comparison->runs[i]->is_left_out = (int)(i - bounds[side]) == comparison->left_out[side];
    }
}

/* Where hooks take most of the time, what is left of it is a small difference of two uncertain figures. If all runs
 * were hooked in one way, the time with the hooks is far steadier, so each run gets the same share of that. */
static Pair steadied_whole(const Comparison *comparison) {
    double share = 0, runs = (double)comparison->count;
    for (size_t i = 0; i < comparison->count; i++) {
        const Profile *run = comparison->runs[i];
        if (run->whole.hooks <= run->whole.value || comparison->filters_differ ||
            fabs(run->counted_share - comparison->runs[0]->counted_share) > 0.05)
            return comparison->sums;
        share += run->whole.value / (run->whole.value + run->whole.hooks) / runs;
    }
    g_autofree Reading *readings = g_new(Reading, comparison->count);
    for (size_t i = 0; i < comparison->count; i++) {
        const Reading *whole = &comparison->runs[i]->whole;
        readings[i] = (Reading){.value = share * (whole->value + whole->hooks),
                                .calls = whole->calls,
                                .blocked = share * whole->blocked,
                                .preempted_share = whole->preempted_share,
                                .methods = whole->methods};
    }
    return summarize(comparison, NULL, readings);
}

static double calls_noise(const Pair *pair) { return noise_of_calls(&pair->a, &pair->b); }

static double running(const Summary *side) { return side->mean.value - side->mean.blocked; }

static bool speed_may_explain(Pair whole) {
    whole.a.mean =
        (Reading){.value = running(&whole.a), .hooks = whole.a.mean.hooks, .is_amount = whole.a.mean.is_amount};
    whole.b.mean =
        (Reading){.value = running(&whole.b), .hooks = whole.b.mean.hooks, .is_amount = whole.b.mean.is_amount};
    Caution caution = {noise_quantile(1), WHOLE_SPEED_SHARE, 1};
    return fabs(whole.b.mean.value - whole.a.mean.value) <= noise_of_change(&whole.a, &whole.b, caution);
}

/* How much of a function's change the machine's speed may explain, going by how the rest of the run changed. */
static double machine_part(const Comparison *comparison, const Pair *pair) {
    if (!comparison->speed_may_explain)
        return 0;
    double a = running(&pair->a), b = running(&pair->b);
    double whole_a = running(&comparison->sums.a), whole_b = running(&comparison->sums.b);
    bool rest_can_tell = a < (1 - TELLING_SHARE) * whole_a;
    double share = rest_can_tell ? change_share(whole_a - a, whole_b - b) : change_share(whole_a, whole_b);

    /* The samples that this function lacks are in the rest, which is then so much the poorer a witness. */
    double speed_variance = 2 * pow(WHOLE_SPEED_SHARE * (whole_a - a), 2);
    if (rest_can_tell)
        share *= speed_variance /
                 (speed_variance + pair->a.mean.variance / pair->a.runs + pair->b.mean.variance / pair->b.runs);
    return fmax(0, a * (pair->b.mean.value > pair->a.mean.value ? share : -share));
}

/* The same for time that one side gave to the hooks and the other to the functions, which falls unevenly on them. */
static double hooks_part(const Comparison *comparison, const Pair *pair) {
    double a = pair->a.mean.value, b = pair->b.mean.value;
    double whole_a = comparison->sums.a.mean.value, whole_b = comparison->sums.b.mean.value;
    double shifted = (whole_b - whole_a) - (comparison->whole.b - comparison->whole.a);
    return fmax(0, 2 * (b > a ? shifted * b / whole_b : -shifted * a / whole_a));
}

static double time_noise(const Comparison *comparison, const Pair *pair, double quantile) {
    if (!pair->match)
        return noise_of_change(&pair->a, &pair->b, (Caution){quantile, WHOLE_SPEED_SHARE, 1});
    bool is_confirmed = (comparison->whole.b - comparison->whole.a) / (pair->b.mean.value - pair->a.mean.value) >= 0.5;
    Caution caution = {quantile, FUNCTION_SPEED_SHARE, is_confirmed ? 1 : UNCONFIRMED_WEIGHT};
    return noise_of_change(&pair->a, &pair->b, caution) + machine_part(comparison, pair) + hooks_part(comparison, pair);
}

/* The share by which the time would change if each call took as long as before. */
static double calls_effect(const Pair *pair) {
    double more = pair->b.mean.calls - pair->a.mean.calls;
    return fabs(more) > calls_noise(pair) && pair->a.mean.calls > 0 ? more / pair->a.mean.calls : 0;
}

/* Counts are exact, so the part of a change that they foretell needs no other evidence. */
static double unforetold(double noise, double change, double foretold) {
    return foretold * change > 0 ? fmax(noise - fabs(foretold), noise / 4) : noise;
}

/* Time is calls times time per call. Each factor is named if it has a real part in the change. */
static const char *name_causes(const Change *change, bool calls_changed, double noise) {
    bool is_slower = change->b > change->a, has_more_calls = change->calls_b > change->calls_a;
    if (!(change->calls_a > 0 && change->calls_b > 0))
        return is_slower ? "slower" : "faster";
    double calls_ratio = change->calls_b / change->calls_a;
    double by_calls = change->a * (calls_ratio - 1), by_each = change->b - change->a * calls_ratio;
    if (!calls_changed || fabs(by_calls) < fabs(by_each) / 10)
        return is_slower ? "slower calls" : "faster calls";
    if (fabs(by_each) <= fmin(noise * fmax(1, calls_ratio), fabs(by_calls)))
        return has_more_calls ? "more calls" : "fewer calls";
    if (has_more_calls)
        return by_each > 0 ? "more and slower calls" : "more but faster calls";
    return by_each > 0 ? "fewer but slower calls" : "fewer and faster calls";
}

static const char *verdict_of(const Comparison *comparison, const Pair *pair, const Change *change, double each_noise) {
    if (isnan(change->a) || isnan(change->b))
        return "unknown";
    bool calls_changed = fabs(change->calls_b - change->calls_a) > calls_noise(pair);
    bool has_more_calls = change->calls_b > change->calls_a;
    /* That a few samples missed a function does not show that it never ran. */
    if ((change->is_significant || calls_changed) && !(pair->a.mean.methods && pair->b.mean.methods))
        return pair->b.mean.methods ? "new" : "gone";
    if (!change->is_significant && calls_changed)
        return has_more_calls ? "more calls, time within noise" : "fewer calls, time within noise";
    if (!change->is_significant)
        return change->a == change->b ? "same" : "within noise";
    if (comparison->is_named)
        return change->b > change->a ? "more" : "less";
    if (comparison->is_exact)
        return has_more_calls ? "more calls" : "fewer calls";
    /* The whole run's calls are of all sizes, so their mean says nothing. */
    return pair->match ? name_causes(change, calls_changed, each_noise) : change->b > change->a ? "slower" : "faster";
}

static double negligible(const Comparison *comparison) {
    return comparison->is_exact || comparison->criteria->pattern ? 0 : NEGLIGIBLE_SHARE * comparison->whole.a;
}

static bool fails(const Comparison *comparison, const Pair *pair, const Change *change) {
    double rise = change->b - change->a;
    /* The margin keeps a rise of just the threshold from failing by a rounding error. */
    if (!change->is_significant || !(rise > comparison->criteria->threshold * change->a * (1 + 1e-12)))
        return false;
    if (!pair->match)
        return true;
    /* On a busier machine the kernel has more to do for the same threads. */
    if (g_strcmp0(change->module, "[kernel]") == 0 && noise_is_busier(&pair->b.mean, &pair->a.mean) &&
        comparison->speed_may_explain)
        return false;
    /* A new function may be an old one renamed, and a name made of an address may be another function's by now. */
    bool may_be_misnamed = !pair->a.mean.methods || strstr(change->name, "+0x");
    return rise >= negligible(comparison) && (!may_be_misnamed || comparison->whole.fails);
}

static bool is_visible(const Comparison *comparison, const Reading *reading) {
    return reading->value > NOTABLE_SHARE * fmax(comparison->whole.a, comparison->whole.b) &&
           (comparison->is_named || reading->value > NOTABLE_ERRORS * sqrt(reading->variance));
}

static Change judge(const Comparison *comparison, const Pair *pair, double quantile) {
    const Match *match = pair->match;
    const Reading *a = &pair->a.mean, *b = &pair->b.mean;
    Change change = {.name = match ? match->name : WHOLE_RUN_NAME,
                     .module = match ? match->module : NULL,
                     .file = match ? match->file : NULL,
                     .has_namesake = match && match->has_namesake,
                     .is_whole_run = !match,
                     .a = a->value,
                     .b = b->value,
                     .calls_a = a->calls,
                     .calls_b = b->calls,
                     .each_a = match && !comparison->is_exact ? per_call(a->value, a->calls) : NAN,
                     .each_b = match && !comparison->is_exact ? per_call(b->value, b->calls) : NAN,
                     .a_is_estimated = a->value > 0 && a->variance > 0,
                     .b_is_estimated = b->value > 0 && b->variance > 0,
                     .noise = NAN};
    if (pair->a.runs && pair->b.runs)
        change.noise = comparison->is_exact   ? calls_noise(pair)
                       : comparison->is_named ? noise_of_amounts(&pair->a, &pair->b, quantile)
                                              : time_noise(comparison, pair, quantile);
    double each_noise = change.noise;
    if (!comparison->is_exact)
        change.noise = unforetold(change.noise, change.b - change.a,
                                  change.a * (match ? calls_effect(pair) : comparison->whole_calls_effect));
    change.is_significant = fabs(change.b - change.a) > change.noise;
    change.verdict = verdict_of(comparison, pair, &change, each_noise);
    change.fails = fails(comparison, pair, &change);
    change.has_changed = change.is_significant || fabs(b->calls - a->calls) > calls_noise(pair);
    change.is_notable = !match || comparison->criteria->pattern || change.has_changed || is_visible(comparison, a) ||
                        is_visible(comparison, b);
    return change;
}

static int by_importance(const void *one, const void *other) {
    const Change *x = one, *y = other;
    const double keys[][2] = {{x->is_whole_run, y->is_whole_run},
                              {x->fails, y->fails},
                              {x->is_significant, y->is_significant},
                              {fmax(fabs(x->b - x->a), -1), fmax(fabs(y->b - y->a), -1)}}; /* the unknown last */
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1] ? -1 : 1;
    int order = strcmp(x->name, y->name);
    order = order ? order : g_strcmp0(x->file, y->file);
    return order ? order : g_strcmp0(x->module, y->module);
}

static bool is_chosen(const Criteria *criteria, const Match *match) {
    return !criteria->pattern || pattern_fit_in_module(criteria->pattern, match->name, match->file, match->module);
}

static bool is_contender(const Comparison *comparison, const Pair *pair) {
    return fmax(pair->a.mean.value, pair->b.mean.value) >= negligible(comparison);
}

/* Only the contenders can fail the gate, so only their number raises the bar for them. */
static GArray *judge_functions(const Comparison *comparison, const GArray *pairs) {
    size_t contenders = 0;
    for (guint i = 0; i < pairs->len; i++)
        contenders += is_contender(comparison, &g_array_index(pairs, Pair, i));
    double among_contenders = noise_quantile(contenders), among_all = noise_quantile(pairs->len);
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        Change change = judge(comparison, pair, is_contender(comparison, pair) ? among_contenders : among_all);
        g_array_append_val(changes, change);
    }
    return changes;
}

GArray *compare(const GPtrArray *side_a, const GPtrArray *side_b, const Criteria *criteria) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_extend(runs, (GPtrArray *)side_a, NULL, NULL);
    g_ptr_array_extend(runs, (GPtrArray *)side_b, NULL, NULL);
    Comparison comparison = {.criteria = criteria,
                             .runs = (Profile *const *)runs->pdata,
                             .a_count = side_a->len,
                             .count = runs->len,
                             .is_exact = criteria->metric == METRIC_CALLS,
                             .is_named = criteria->metric == METRIC_NAMED};
    for (size_t i = 1; i < comparison.count; i++)
        comparison.filters_differ |= comparison.runs[i]->filters != comparison.runs[0]->filters;

    g_autoptr(GPtrArray) matches = match_functions(comparison.runs, comparison.count);
    leave_out_disturbed_runs(&comparison, matches);
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    double time = 0, foretold = 0;
    for (guint i = 0; i < matches->len; i++) {
        bool is_wanted = is_chosen(criteria, matches->pdata[i]);
        Pair pair = pair_of(&comparison, matches->pdata[i]);
        if (pair.a.runs) {
            time += pair.a.mean.value;
            foretold += pair.a.mean.value * fmin(calls_effect(&pair), 1); /* a tiny time, multiplied, is mostly error */
        }
        if ((pair.a.runs || pair.b.runs) && is_wanted)
            g_array_append_val(pairs, pair);
    }
    comparison.whole_calls_effect = time > 0 ? foretold / time : 0;
    comparison.sums = pair_of(&comparison, NULL);
    Pair whole = steadied_whole(&comparison);
    comparison.whole = judge(&comparison, &whole, noise_quantile(1));
    comparison.speed_may_explain = speed_may_explain(whole);

    GArray *changes = judge_functions(&comparison, pairs);
    if (!criteria->pattern)
        g_array_append_val(changes, comparison.whole);
    g_array_sort(changes, by_importance);
    return changes;
}
