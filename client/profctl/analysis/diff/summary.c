#include "client/profctl/analysis/diff/summary.h"

#include "client/profctl/analysis/caveats.h"
#include "schema/common/units.h"

/* Over the runs that are kept. */
typedef struct {
    double time_ns, preempted_ns, idle_ns;
} Means;

static Means means_of(const Side *side) {
    Means means = {0};
    double runs = side_count_kept(side);
    for (guint i = 0; i < side->profiles->len; i++) {
        const Profile *profile = side->profiles->pdata[i];
        if (!profile->is_left_out)
            means = (Means){means.time_ns + profile->whole.value / runs,
                            means.preempted_ns + profile->preempted_ns / runs, means.idle_ns + profile->idle_ns / runs};
    }
    return means;
}

static void add_run(GString *text, const SideRun *run) {
    g_string_append_printf(text, " %ld%s%s%s", run->id, run->was_paused ? " (paused)" : "",
                           run->is_incomplete ? " (incomplete)" : "", run->is_running ? " (still running)" : "");
    if (run->exit_status)
        g_string_append_printf(text, " (exit status %d)", run->exit_status);
}

static void add_runs(GString *text, const Side *side) {
    g_string_append(text, side->name ? side->name : side->runs->len > 1 ? "runs" : "run");
    const SideRun *left_out = NULL;
    unsigned listed = 0, failed = 0;
    for (guint i = 0; i < side->runs->len; i++) {
        const SideRun *run = &g_array_index(side->runs, SideRun, i);
        failed += run->exit_status != 0 && !side->is_per_second;
        if (run->is_left_out)
            left_out = run;
        else if (!side->name)
            add_run(g_string_append(text, listed++ ? "," : ""), run);
    }
    if (side->name && failed)
        g_string_append_printf(text, "; %u with an exit status other than 0", failed);
    if (!left_out)
        return;
    g_string_append(text, side->name ? "; one run" : "; run");
    if (!side->name)
        add_run(text, left_out);
    g_string_append(text, " is left out, since it lies far from the others");
}

static bool compares_time(const Diff *diff) {
    return diff->criteria.metric != METRIC_CALLS && diff->criteria.metric != METRIC_NAMED;
}

char *summary_of_runs(const Diff *diff, int index) {
    const Side *side = &diff->sides[index];
    GString *text = g_string_new(NULL);
    add_runs(text, side);
    caveats_add_import(side->database, g_array_index(side->runs, SideRun, side->runs->len - 1).id, text);
    if (side->unfit_runs)
        g_string_append_printf(text, "; %u more left out for lack of this metric", side->unfit_runs);
    Means means = means_of(side);
    if (compares_time(diff) && means.preempted_ns > means.time_ns / 20) {
        g_autofree char *lost = format_duration(llround(means.preempted_ns));
        g_string_append_printf(text, "; about %s a %s of preempted time is left out", lost,
                               side->is_per_second ? "second" : "run");
    }
    return g_string_free(text, FALSE);
}

char *summary_of_idle(const Diff *diff) {
    int64_t a_ns = llround(means_of(&diff->sides[0]).idle_ns), b_ns = llround(means_of(&diff->sides[1]).idle_ns);
    if (!a_ns && !b_ns)
        return NULL;
    g_autofree char *a = format_duration(a_ns), *b = format_duration(b_ns);
    return g_strdup_printf("idle time%s is left out: ~%s a %s in A, and ~%s in B",
                           agreed_idle_has_unseen(diff->idle) ? ", with waiting that has no known stack," : "", a,
                           diff->sides[0].is_per_second ? "second" : "run", b);
}

/* Each once, since a whole fleet's runs may have the same. */
GPtrArray *summary_of_gaps(const Diff *diff, int index) {
    const Side *side = &diff->sides[index];
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < side->runs->len; i++) {
        g_autoptr(GString) gaps = g_string_new(NULL);
        caveats_add_gaps(side->database, g_array_index(side->runs, SideRun, i).id, gaps);
        if (gaps->len && !g_ptr_array_find_with_equal_func(texts, gaps->str + 2, g_str_equal, NULL))
            g_ptr_array_add(texts, g_strdup(gaps->str + 2));
    }
    return texts;
}

/* How the runs differ from the first, and what any of them lacks. */
typedef struct {
    const SideRun *first, *other_filters, *other_host;
    bool hooks_differ, is_partial, lacks_samples, lacks_split;
} Unlikeness;

static Unlikeness unlikeness_of(const Side sides[2]) {
    const SideRun *first = &g_array_index(sides[0].runs, SideRun, 0);
    Unlikeness found = {.first = first};
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++) {
            const SideRun *run = &g_array_index(side->runs, SideRun, i);
            found.other_filters = run->filters != first->filters ? run : found.other_filters;
            found.other_host = run->host && first->host && run->host != first->host ? run : found.other_host;
            found.hooks_differ |= run->has_hooks != first->has_hooks;
            found.is_partial |= run->was_paused || (!side->is_per_second && (run->is_incomplete || run->is_running));
            found.lacks_split |= run->has_unsplit_waiting && !run->is_imported;
            found.lacks_samples |= run->sample_ns == 0 && !run->is_imported;
        }
    return found;
}

#define ADD(texts, ...) g_ptr_array_add(texts, g_strdup_printf(__VA_ARGS__))

static void add_caveats_of_time(GPtrArray *texts, const Diff *diff, const Unlikeness *runs) {
    Delay delay = agreed_idle_delay(diff->idle);
    g_autofree char *later = format_duration(llround(fabs(delay.later_ns)));
    if (delay.kinds)
        ADD(texts,
            "%s ended %s later because its main thread waited longer, so that wait is compared and is not idle time",
            delay.later_ns > 0 ? "B" : "A", later);
    if (runs->other_host)
        ADD(texts, "the runs are from different hosts (%s and %s), whose speeds may differ", runs->first->host,
            runs->other_host->host);
    if (runs->hooks_differ)
        ADD(texts, "only some runs counted calls, which slows a program and can change what is inlined");
    if (runs->lacks_samples)
        ADD(texts,
            "not all runs were sampled, so idle time is compared too, code that is counted or has no hooks counts"
            " as its caller, and a busy machine may pass for a change");
    if (runs->lacks_split)
        ADD(texts, "some runs do not tell preempted from blocked time, so a busy machine may pass for a change");
    if (diff->sides[0].is_per_second)
        ADD(texts, "the noise is estimated from the number of samples; a change in load also shows as a change");
    else if (diff->sides[0].runs->len == 1 && diff->sides[1].runs->len == 1)
        ADD(texts,
            "with one run a side the noise is only assumed; to measure it, record three or more runs with each label");
}

GPtrArray *summary_caveats(const Diff *diff) {
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    Unlikeness runs = unlikeness_of(diff->sides);
    if (runs.other_filters)
        ADD(texts, "the runs' filters differ (%s against %s), so a change may be the filter's",
            runs.first->filters ? runs.first->filters : "none",
            runs.other_filters->filters ? runs.other_filters->filters : "none");
    if (runs.is_partial)
        ADD(texts, "a run that was paused, is incomplete or is still running lacks some of its calls and time");
    if (diff->criteria.metric == METRIC_NAMED && diff->sides[0].runs->len == 1 && diff->sides[1].runs->len == 1)
        ADD(texts,
            "with one run a side the noise is only the error of estimates; record several to see how runs differ");
    if (compares_time(diff))
        add_caveats_of_time(texts, diff, &runs);
    return texts;
}
