#include "client/profctl/verbs/report/diff_data.h"

#include "client/profctl/analysis/diff/summary.h"
#include "client/profctl/analysis/diff/wording.h"
#include "client/profctl/verbs/report/diff_data.sql.h"
#include "client/profctl/verbs/report/diff_stacks.h"
#include "schema/store/sharing.h"

enum { MOST_CHANGES = 3000 };

static void add_changes(json_t *data, const GArray *changes) {
    json_t *list = rows_new("name module verdict a b noise calls_a calls_b a_is_estimated b_is_estimated "
                            "is_significant is_notable is_whole_run");
    for (guint i = 0; i < MIN(changes->len, MOST_CHANGES); i++) {
        const Change *change = &g_array_index(changes, Change, i);
        json_t *row = json_pack("[oooooooo]", rows_name(change->name), page_text(change->module),
                                page_text(change->verdict), rows_number(change->a), rows_number(change->b),
                                rows_number(change->noise), rows_number(change->calls_a), rows_number(change->calls_b));
        rows_extend(row,
                    (int64_t[]){change->a_is_estimated, change->b_is_estimated, change->is_significant,
                                change->has_changed, change->is_whole_run},
                    5);
        rows_add(list, row);
    }
    json_object_set_new(data, "changes", list);
    json_object_set_new(data, "left_out_changes", json_integer(changes->len - MIN(changes->len, MOST_CHANGES)));
}

static void add_summary(json_t *data, const Diff *diff) {
    g_autofree char *headline = summary_headline(diff), *idle = summary_of_idle(diff), *measure = wording_measure(diff);
    g_autoptr(GPtrArray) caveats = summary_caveats(diff);
    json_t *notes = json_array();
    json_array_append_new(notes, page_text(sql_format("the figures are %s%s", measure,
                                                      diff->sides[0].is_per_second ? " per second" : "")));
    if (idle)
        json_array_append_new(notes, page_text(idle));
    for (guint i = 0; i < caveats->len; i++)
        json_array_append_new(notes, page_text(caveats->pdata[i]));
    json_object_update_new(data, json_pack("{so so}", "headline", page_text(headline), "notes", notes));
}

static json_t *describe_side(const Diff *diff, int index, const char *given) {
    const Side *side = &diff->sides[index];
    Database *database = side->database;
    g_autofree char *runs = summary_of_runs(diff, index);
    int64_t run = g_array_index(side->runs, SideRun, side->runs->len - 1).id;
    g_autoptr(GPtrArray) gaps = summary_of_gaps(diff, index);
    json_t *caveats = json_array();
    for (guint i = 0; i < gaps->len; i++)
        json_array_append_new(caveats, page_text(gaps->pdata[i]));
    json_t *described = json_pack("{ss so so so}", "name", index ? "B" : "A", "given", page_text(given), "runs",
                                  page_text(runs), "caveats", caveats);
    for (sqlite3_stmt *row = database_query(database, sql_fill(sql_command, "command", SHARED_COMMAND),
                                            sql_named(":run", SQL_INT(run)));
         database_next_row(database, row);)
        json_object_set_new(described, "command", page_text((const char *)sqlite3_column_text(row, 0)));
    return described;
}

bool diff_data_add(json_t *data, const Origin origins[2], char *const given[2], const char *metric_name,
                   GError **error) {
    Criteria criteria = {.falls_back_to_calls = !metric_name, .threshold = NAN};
    diff_choose_metric(&criteria, metric_name);
    g_auto(Diff) diff = {0};
    if (!diff_load(&diff, origins, &criteria, error))
        return false;
    Metric metric = diff.criteria.metric;
    const ChosenMetric *own = side_metric(&diff.sides[0], metric);
    json_object_set_new(data, "unit", page_text(own ? own->unit : NULL));
    json_object_set_new(data, "marks_amounts", json_boolean(metric == METRIC_NAMED || (own && own->is_estimated)));
    json_object_set_new(data, "metric",
                        json_string(metric == METRIC_CALLS   ? "calls"
                                    : metric == METRIC_TOTAL ? "total"
                                                             : "self"));
    json_object_set_new(data, "sides",
                        json_pack("[oo]", describe_side(&diff, 0, given[0]), describe_side(&diff, 1, given[1])));
    add_changes(data, diff.changes);
    add_summary(data, &diff);
    diff_stacks_add(data, &diff);
    return database_check(origins[0].database, error) && database_check(origins[1].database, error);
}
