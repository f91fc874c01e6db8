#include "client/profctl/verbs/diff/print.h"

#include "client/profctl/analysis/caveats.h"
#include "client/profctl/verbs/common/print_rows.h"
#include "schema/common/units.h"

enum { NAMED_FAILURES = 20 };

typedef struct {
    Metric metric;
    const char *unit; /* NULL for nanoseconds and calls */
    bool is_per_second, is_bytes;
} Scale;

static Scale scale_of(const Side *side, Metric metric) {
    const ChosenMetric *own = side_metric(side, metric);
    return (Scale){metric, own ? own->unit : NULL, side->is_per_second, own && metric_is_bytes(own)};
}

static char *amount_text(double amount, Scale scale) {
    if (scale.is_bytes)
        return format_bytes(llround(amount));
    if (scale.metric != METRIC_CALLS && !scale.unit)
        return format_duration(llround(amount));
    return g_strdup_printf("%.*f", scale.is_per_second ? 2 : 0, amount);
}

static char *signed_text(double amount, Scale scale) {
    if (isnan(amount))
        return NULL;
    g_autofree char *text = amount_text(fabs(amount), scale);
    return g_strconcat(amount > 0 ? "+" : amount < 0 ? "-" : "", text, NULL);
}

static char *percent_text(double share) {
    return isnan(share) ? NULL : share == 0 ? g_strdup("0%") : g_strdup_printf("%+.1f%%", 100 * share);
}

static char *full_name(const Change *change) {
    const char *place = change->file ? change->file : change->module;
    return change->has_namesake && place ? g_strdup_printf("%s (%s)", change->name, place) : g_strdup(change->name);
}

static SqlValue whole(double value) { return isnan(value) ? SQL_NULL : SQL_INT(llround(value)); }

static SqlValue hundredths(double value) { return isnan(value) ? SQL_NULL : SQL_REAL(round(value * 100) / 100); }

static void insert(Database *scratch, const Change *change, Scale scale) {
    SqlValue (*calls)(double) = scale.is_per_second ? hundredths : whole;
    SqlValue (*amount)(double) =
        scale.metric == METRIC_CALLS || (scale.metric == METRIC_NAMED && !scale.is_bytes) ? calls : whole;
    double difference = amount == whole ? round(change->b) - round(change->a) : change->b - change->a;
    bool has_each = scale.metric != METRIC_CALLS && !change->is_whole_run;
    double each_a = has_each ? per_call(change->a, change->calls_a) : NAN;
    double each_b = has_each ? per_call(change->b, change->calls_b) : NAN;
    double share = change_share(change->a, change->b), each_share = change_share(each_a, each_b);
    g_autofree char *change_text = signed_text(change->b - change->a, scale), *share_text = percent_text(share);

    g_autofree char *each_text = percent_text(each_share), *name = full_name(change);
    database_run(scratch,
                 "INSERT INTO changes (function, module, file, a, b, change, change_percent, noise,"
                 " a_calls, b_calls, a_per_call_ns, b_per_call_ns, per_call_change_percent, a_estimated,"
                 " b_estimated, verdict, significant, failed, change_text, share_text, each_text, full_name)"
                 " VALUES (?,?,?, ?,?,?,?,?, ?,?, ?,?,?, ?,?, ?,?,?, ?,?,?,?)",
                 SQL_TEXT(change->name), SQL_TEXT(change->module), SQL_TEXT(change->file), amount(change->a),
                 amount(change->b), amount(difference), hundredths(100 * share), amount(change->noise),
                 calls(change->calls_a), calls(change->calls_b), hundredths(each_a), hundredths(each_b),
                 hundredths(100 * each_share), SQL_INT(change->a_is_estimated), SQL_INT(change->b_is_estimated),
                 SQL_TEXT(change->verdict), SQL_INT(change->is_significant), SQL_INT(change->fails),
                 SQL_TEXT(change_text), SQL_TEXT(share_text), SQL_TEXT(each_text), SQL_TEXT(name));
}

static const TableColumn time_columns[] = {
    {"A", "a", CELL_DURATION, "a_estimated"},
    {"B", "b", CELL_DURATION, "b_estimated"},
    {"Change", "change_text", CELL_NUMBER, NULL},
    {"%", "share_text", CELL_NUMBER, NULL},
    {"Noise", "noise", CELL_DURATION, NULL},
    {"Calls A", "a_calls", CELL_NUMBER, NULL},
    {"Calls B", "b_calls", CELL_NUMBER, NULL},
    {"Per call", "each_text", CELL_NUMBER, NULL},
    {"Verdict", "verdict", CELL_TEXT, NULL},
    {"Function", "full_name", CELL_TEXT, NULL},
    {0},
};

static const char *select_for(Metric metric, const char *unit, Format format) {
    if (format == FORMAT_TABLE)
        return "SELECT * FROM changes ORDER BY rowid";
    if (metric == METRIC_CALLS)
        return "SELECT function, module, file, a_calls, b_calls, change AS change_calls, change_percent,"
               " noise AS noise_calls, verdict, significant, failed FROM changes ORDER BY rowid";
    if (metric == METRIC_NAMED)
        return "SELECT function, module, file, a AS a_amount, b AS b_amount, change AS change_amount, change_percent,"
               " noise AS noise_amount, ?1 AS unit, a_estimated, b_estimated, verdict, significant, failed"
               " FROM changes ORDER BY rowid";
    if (unit)
        return "SELECT function, module, file, a AS a_amount, b AS b_amount, change AS change_amount, change_percent,"
               " noise AS noise_amount, ?1 AS unit, a_calls, b_calls, verdict, significant, failed"
               " FROM changes ORDER BY rowid";
    return "SELECT function, module, file, a AS a_ns, b AS b_ns, change AS change_ns, change_percent,"
           " noise AS noise_ns, a_calls, b_calls, a_per_call_ns, b_per_call_ns, per_call_change_percent,"
           " a_estimated, b_estimated, verdict, significant, failed FROM changes ORDER BY rowid";
}

bool print_changes(const Side sides[2], const GArray *changes, size_t count, Metric metric, Format format,
                   GError **error) {
    Database *scratch = sides[0].database;
    Scale scale = scale_of(&sides[0], metric);
    const char *unit = scale.unit;
    database_run_script(scratch, "CREATE TEMP TABLE changes (function, module, file, a, b, change, change_percent,"
                                 " noise, a_calls, b_calls, a_per_call_ns, b_per_call_ns, per_call_change_percent,"
                                 " a_estimated, b_estimated, verdict, significant, failed,"
                                 " change_text, share_text,  each_text, full_name)");
    for (size_t i = 0; i < count; i++)
        insert(scratch, &g_array_index(changes, Change, i), scale);
    CellKind cell = scale.is_bytes ? CELL_BYTES : CELL_NUMBER;
    const ChosenMetric *own = side_metric(&sides[0], metric);
    bool marks_estimates = metric == METRIC_NAMED || (own && own->is_estimated);
    const TableColumn amount_columns[] = {
        {"A", "a", cell, marks_estimates ? "a_estimated" : NULL},
        {"B", "b", cell, marks_estimates ? "b_estimated" : NULL},
        {"Change", "change_text", CELL_NUMBER, NULL},
        {"%", "share_text", CELL_NUMBER, NULL},
        {"Noise", "noise", cell, NULL},
        {"Verdict", "verdict", CELL_TEXT, NULL},
        {"Function", "full_name", CELL_TEXT, NULL},
        {0},
    };
    Rendered shown = print_rows(stdout, format, metric == METRIC_CALLS || unit ? amount_columns : time_columns, scratch,
                                database_query(scratch, select_for(metric, unit, format), SQL_TEXT(unit)));
    database_run_script(scratch, "DROP TABLE temp.changes");
    if (!database_check(scratch, error))
        return false;
    static const char *const nouns[] = {[METRIC_SELF] = "self time",
                                        [METRIC_TOTAL] = "total time",
                                        [METRIC_CALLS] = "calls",
                                        [METRIC_CPU] = "self time on a core"};
    size_t whole_rows = changes->len && g_array_index(changes, Change, 0).is_whole_run, significant = 0;
    for (size_t i = whole_rows; i < changes->len; i++)
        significant += g_array_index(changes, Change, i).is_significant;
    g_autofree char *noun = metric == METRIC_NAMED ? g_strdup(side_metric(&sides[0], metric)->name)
                            : unit ? g_strconcat(metric == METRIC_TOTAL ? "total " : "self ", unit, NULL)
                                   : g_strdup(nouns[metric]);
    if (metric == METRIC_NAMED && changes->len == whole_rows) { /* as for the peak RSS */
        remark("%s%s, of the whole run%s", noun, scale.is_per_second ? " per second" : "",
               shown.has_estimates ? "; ~ is an estimate" : "");
        return true;
    }
    remark("%s%s: %zu of %zu functions shown; %zu changed beyond the noise%s", noun,
           scale.is_per_second ? " per second" : "", count - whole_rows, changes->len - whole_rows, significant,
           shown.has_estimates ? "; ~ is an estimate" : "");
    return true;
}

/* Each once, since a whole fleet's runs may have the same. */
static void tell_gaps(const Side *side, char letter) {
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < side->runs->len; i++) {
        g_autoptr(GString) gaps = g_string_new(NULL);
        caveats_add_gaps(side->database, g_array_index(side->runs, SideRun, i).id, gaps);
        if (gaps->len && g_hash_table_add(told, g_strdup(gaps->str)))
            remark("%c:%s", letter, gaps->str + 1);
    }
}

static void describe_side(const Side *side, char letter, Metric metric) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%c: %s", letter, side->name ? side->name : side->runs->len > 1 ? "runs" : "run");
    double preempted_ns = 0, idle_ns = 0, time_ns = 0;
    unsigned failed_runs = 0;
    for (guint i = 0; i < side->runs->len; i++) {
        const SideRun *run = &g_array_index(side->runs, SideRun, i);
        const Profile *profile = side->profiles->pdata[i];
        preempted_ns += profile->preempted_ns;
        idle_ns += profile->idle_ns;
        time_ns += profile->whole.value;
        failed_runs += run->exit_status != 0 && !side->is_per_second;
        if (side->name)
            continue;
        g_string_append_printf(text, "%s %ld%s%s%s", i ? "," : "", run->id, run->was_paused ? " (paused)" : "",
                               run->is_incomplete ? " (incomplete)" : "", run->is_running ? " (still running)" : "");
        if (run->exit_status)
            g_string_append_printf(text, " (exit status %d)", run->exit_status);
    }
    if (side->name && failed_runs)
        g_string_append_printf(text, "; %u with an exit status other than 0", failed_runs);
    caveats_add_import(side->database, g_array_index(side->runs, SideRun, side->runs->len - 1).id, text);
    if (side->unfit_runs)
        g_string_append_printf(text, "; %u more left out for lack of this metric", side->unfit_runs);
    if (metric != METRIC_CALLS && metric != METRIC_NAMED && preempted_ns > time_ns / 20) {
        g_autofree char *lost = format_duration(llround(preempted_ns / side->runs->len));
        g_string_append_printf(text, "; about %s a %s of preempted time is left out", lost,
                               side->is_per_second ? "second" : "run");
    }
    if (idle_ns >= side->runs->len) {
        g_autofree char *idle = format_duration(llround(idle_ns / side->runs->len));
        g_string_append_printf(text, "; %s a second of waiting for work is left out", idle);
    }
    remark("%s", text->str);
    tell_gaps(side, letter);
}

void print_caveats(const Side sides[2], Metric metric) {
    describe_side(&sides[0], 'A', metric);
    describe_side(&sides[1], 'B', metric);
    const SideRun *first = &g_array_index(sides[0].runs, SideRun, 0), *other_filters = NULL, *other_host = NULL;
    bool hooks_differ = false, is_partial = false, lacks_samples = false, lacks_split = false;
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++) {
            const SideRun *run = &g_array_index(side->runs, SideRun, i);
            other_filters = run->filters != first->filters ? run : other_filters;
            other_host = run->host && first->host && run->host != first->host ? run : other_host;
            hooks_differ |= run->has_hooks != first->has_hooks;
            is_partial |= run->was_paused || (!side->is_per_second && (run->is_incomplete || run->is_running));
            lacks_split |= run->has_unsplit_waiting && !run->is_imported;
            lacks_samples |= run->sample_ns == 0 && !run->is_imported;
        }
    if (other_filters)
        remark("the runs' filters differ (%s against %s), so a change may be the filter's",
               first->filters ? first->filters : "none", other_filters->filters ? other_filters->filters : "none");
    if (is_partial)
        remark("a run that was paused, is incomplete or is still running lacks some of its calls and time");
    if (metric == METRIC_NAMED && sides[0].runs->len == 1 && sides[1].runs->len == 1)
        remark("with one run a side the noise is only the error of estimates; record several to see how runs differ");
    if (metric == METRIC_CALLS || metric == METRIC_NAMED)
        return;
    if (other_host)
        remark("the runs are from different hosts (%s and %s), whose speeds may differ", first->host, other_host->host);
    if (hooks_differ)
        remark("only some runs have hooks, which slow a program and change what is inlined");
    if (lacks_samples)
        remark("not all runs were sampled, so code that is counted or has no hooks counts as its caller,"
               " and a busy machine may pass for a change");
    if (lacks_split)
        remark("some runs do not tell preempted from blocked time, so a busy machine may pass for a change");
    if (sides[0].is_per_second)
        remark("the noise is what so many samples leave to chance, and a floor; a change of load is a change too");
    else if (sides[0].runs->len == 1 && sides[1].runs->len == 1)
        remark("with one run a side the noise is unknown, and a floor stands in; record three or more with each label");
}

static unsigned count_runs_with_gaps(const Side sides[2]) {
    unsigned count = 0;
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++)
            count += g_array_index(side->runs, SideRun, i).has_gap;
    return count;
}

Gate print_gate(const Side sides[2], const GArray *changes, const Criteria *criteria) {
    Scale scale = scale_of(&sides[0], criteria->metric);
    unsigned failures = 0, blurred = 0, lacking = count_runs_with_gaps(sides);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        blurred +=
            change->is_whole_run && !change->is_significant && change_share(change->a, change->b) > criteria->threshold;
        if (!change->fails || ++failures > NAMED_FAILURES)
            continue;
        g_autofree char *name = full_name(change), *percent = percent_text(change_share(change->a, change->b));
        g_autofree char *a = amount_text(change->a, scale), *b = amount_text(change->b, scale);
        remark("regression: %s: %s to %s%s (%s%s%s)", name, a, b, scale.is_per_second ? " a second" : "",
               percent ? percent : "", percent ? ", " : "", change->verdict);
    }
    if (failures)
        remark("failed: %u regression%s beyond both %g%% and the noise", failures, plural(failures),
               100 * criteria->threshold);
    else if (lacking && scale.is_per_second)
        remark("undecided: no regression was seen, but one may lie in what is missing; choose a time without gaps");
    else if (lacking)
        remark("undecided: no regression was seen, but one may lie in what is missing from %u run%s; record anew",
               lacking, plural(lacking));
    else
        remark("passed: no regression beyond both %g%% and the noise%s", 100 * criteria->threshold,
               blurred ? "; the whole run's rise is within the noise, so more runs may show one" : "");
    return failures ? GATE_FAILED : lacking ? GATE_UNDECIDED : GATE_PASSED;
}
