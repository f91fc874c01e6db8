#include "client/profctl/verbs/diff/print.h"

#include "client/profctl/analysis/diff/summary.h"
#include "client/profctl/analysis/diff/wording.h"
#include "client/profctl/verbs/common/print_rows.h"
#include "client/profctl/verbs/diff/print.sql.h"
#include "schema/common/units.h"

enum { TABLE_ROWS = 20, MOST_COLUMNS = 10, NAMED_FAILURES = 20 };

static SqlValue whole(double value) { return isnan(value) ? SQL_NULL : SQL_INT(llround(value)); }

static SqlValue hundredths(double value) { return isnan(value) ? SQL_NULL : SQL_REAL(round(value * 100) / 100); }

static void insert(Database *scratch, const Change *change, Scale scale) {
    SqlValue (*calls)(double) = scale.is_per_second ? hundredths : whole;
    SqlValue (*amount)(double) =
        scale.metric == METRIC_CALLS || (scale.metric == METRIC_NAMED && !scale.is_bytes) ? calls : whole;
    double difference = amount == whole ? round(change->b) - round(change->a) : change->b - change->a;
    double share = change_share(change->a, change->b), each_share = change_share(change->each_a, change->each_b);
    g_autofree char *change_text = wording_signed(change->b - change->a, scale), *share_text = wording_percent(share);
    g_autofree char *each_text = wording_percent(each_share), *place = wording_place(change);
    database_run(
        scratch, sql_insert, sql_named(":function", SQL_TEXT(change->name)),
        sql_named(":module", SQL_TEXT(change->module)), sql_named(":file", SQL_TEXT(change->file)),
        sql_named(":a", amount(change->a)), sql_named(":b", amount(change->b)),
        sql_named(":change", amount(difference)), sql_named(":change_percent", hundredths(100 * share)),
        sql_named(":noise", amount(change->noise)), sql_named(":a_calls", calls(change->calls_a)),
        sql_named(":b_calls", calls(change->calls_b)), sql_named(":a_per_call_ns", hundredths(change->each_a)),
        sql_named(":b_per_call_ns", hundredths(change->each_b)),
        sql_named(":per_call_change_percent", hundredths(100 * each_share)),
        sql_named(":a_estimated", SQL_INT(change->a_is_estimated)),
        sql_named(":b_estimated", SQL_INT(change->b_is_estimated)), sql_named(":verdict", SQL_TEXT(change->verdict)),
        sql_named(":significant", SQL_INT(change->is_significant)), sql_named(":failed", SQL_INT(change->fails)),
        sql_named(":change_text", SQL_TEXT(change_text)), sql_named(":share_text", SQL_TEXT(share_text)),
        sql_named(":each_text", SQL_TEXT(each_text)), sql_named(":function_prefix", SQL_TEXT(place)));
}

static const char *select_for(Scale scale, Format format) {
    if (format == FORMAT_TABLE)
        return sql_for_people;
    if (scale.metric == METRIC_CALLS || scale.metric == METRIC_NAMED)
        return scale.metric == METRIC_CALLS ? sql_of_calls : sql_of_metric;
    return scale.unit ? sql_of_imported_unit : sql_of_time;
}

static Rendered print_inserted(const Diff *diff, Format format, bool has_calls) {
    Database *scratch = diff->sides[0].database;
    Scale scale = wording_scale(diff);
    bool is_time = scale.metric != METRIC_CALLS && !scale.unit;
    CellKind cell = is_time ? CELL_DURATION : scale.is_bytes ? CELL_BYTES : CELL_NUMBER;
    const ChosenMetric *own = side_metric(&diff->sides[0], scale.metric);
    bool marks_estimates = is_time || scale.metric == METRIC_NAMED || (own && own->is_estimated);
    TableColumn columns[MOST_COLUMNS + 1] = {0}, *next = columns;
    *next++ = (TableColumn){"A", "a", cell, marks_estimates ? "a_estimated" : NULL};
    *next++ = (TableColumn){"B", "b", cell, marks_estimates ? "b_estimated" : NULL};
    *next++ = (TableColumn){"Change", "change_text", CELL_NUMBER, NULL};
    *next++ = (TableColumn){"%", "share_text", CELL_NUMBER, NULL};
    *next++ = (TableColumn){"Noise", "noise", cell, NULL};
    if (is_time && has_calls) {
        *next++ = (TableColumn){"Calls A", "a_calls", CELL_NUMBER, NULL};
        *next++ = (TableColumn){"Calls B", "b_calls", CELL_NUMBER, NULL};
        *next++ = (TableColumn){"Per call", "each_text", CELL_NUMBER, NULL};
    }
    *next++ = (TableColumn){"Verdict", "verdict", CELL_TEXT, NULL};
    *next = (TableColumn){"Function", "function", CELL_FUNCTION, NULL};
    return print_rows(stdout, format, columns, scratch,
                      database_query(scratch, select_for(scale, format), sql_named(":unit", SQL_TEXT(scale.unit))));
}

bool print_changes(const Diff *diff, int64_t limit, Format format, GError **error) {
    Database *scratch = diff->sides[0].database;
    Scale scale = wording_scale(diff);
    bool is_usual_table = limit == PRINT_USUAL_ROWS && format == FORMAT_TABLE;
    int64_t most = is_usual_table ? TABLE_ROWS : limit > 0 ? limit : INT64_MAX, functions = 0, shown = 0, changed = 0;
    bool has_calls = false;
    database_run_script(scratch, sql_make_table);
    for (guint i = 0; i < diff->changes->len; i++) {
        const Change *change = &g_array_index(diff->changes, Change, i);
        bool is_shown = shown < most && (change->is_notable || !is_usual_table);
        if (is_shown)
            insert(scratch, change, scale);
        has_calls |= is_shown && !(isnan(change->calls_a) && isnan(change->calls_b));
        functions += !change->is_whole_run;
        shown += !change->is_whole_run && is_shown;
        changed += !change->is_whole_run && change->is_significant;
    }
    const char *estimates = print_inserted(diff, format, has_calls).has_estimates ? "; ~ is an estimate" : "";
    database_run_script(scratch, sql_drop_table);
    if (!database_check(scratch, error))
        return false;
    g_autofree char *measure = wording_measure(diff);
    if (scale.metric == METRIC_NAMED && !functions) /* as for the peak RSS */
        remark("%s%s, of the whole run%s", measure, scale.is_per_second ? " per second" : "", estimates);
    else
        remark("%s%s: %ld of %ld functions shown; %ld changed beyond the noise%s", measure,
               scale.is_per_second ? " per second" : "", shown, functions, changed, estimates);
    return true;
}

static void print_lines(const char *prefix, GPtrArray *texts) {
    for (guint i = 0; i < texts->len; i++)
        remark("%s%s", prefix, (const char *)texts->pdata[i]);
    g_ptr_array_unref(texts);
}

void print_summary(const Diff *diff) {
    for (int side = 0; side < 2; side++) {
        const char *prefix = side ? "B: " : "A: ";
        g_autofree char *runs = summary_of_runs(diff, side);
        remark("%s%s", prefix, runs);
        print_lines(prefix, summary_of_gaps(diff, side));
    }
    g_autofree char *idle = summary_of_idle(diff), *headline = summary_headline(diff);
    if (idle)
        remark("%s; --time wall includes it", idle);
    print_lines("", summary_caveats(diff));
    remark("%s.", headline);
}

void print_gate(const Diff *diff, const Gate *gate) {
    Scale scale = wording_scale(diff);
    for (guint i = 0, named = 0; i < diff->changes->len && named < NAMED_FAILURES; i++) {
        const Change *change = &g_array_index(diff->changes, Change, i);
        if (!change->fails)
            continue;
        g_autofree char *place = wording_place(change), *figures = wording_change(change, change->verdict, scale);
        remark("regression: %s%s: %s", place, change->name, figures);
        named++;
    }
    double percent = 100 * diff->criteria.threshold;
    if (gate->result == GATE_FAILED)
        remark("failed: %u regression%s beyond both %g%% and the noise", gate->failures, plural(gate->failures),
               percent);
    else if (gate->result == GATE_UNDECIDED && scale.is_per_second)
        remark("undecided: no regression was seen, but one may lie in what is missing; choose a time without gaps");
    else if (gate->result == GATE_UNDECIDED)
        remark("undecided: no regression was seen, but one may lie in what is missing from %u run%s; record anew",
               gate->runs_with_gaps, plural(gate->runs_with_gaps));
    else
        remark("passed: no regression beyond both %g%% and the noise%s", percent,
               gate->is_blurred ? "; the whole run's rise is within the noise, so more runs may show one" : "");
}
