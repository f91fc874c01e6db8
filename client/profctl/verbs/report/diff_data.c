#include "client/profctl/verbs/report/diff_data.h"

#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/diff/compare.h"
#include "client/profctl/analysis/diff/named.h"
#include "client/profctl/verbs/report/stacks.h"
#include "schema/store/sharing.h"

enum { MOST_CHANGES = 3000, MOST_RUNS = 5 /* of a side, in the flame graph */, STACKS_PER_SIDE = 20000 };

static json_t *known(double number) {
    return isfinite(number) ? json_integer(llround(CLAMP(number, -9e18, 9e18))) : json_null();
}

static json_t *list_changes(const Side sides[2], Metric metric) {
    g_autoptr(GArray) changes =
        compare(sides[0].profiles, sides[1].profiles, &(Criteria){.metric = metric, .threshold = NAN});
    json_t *list = json_array();
    for (guint i = 0; i < MIN(changes->len, MOST_CHANGES); i++) {
        const Change *change = &g_array_index(changes, Change, i);
        json_array_append_new(
            list, json_pack("{so so so so so so so sb sb sb sb}", "name", page_text(change->name), "verdict",
                            page_text(change->verdict), "a", known(change->a), "b", known(change->b), "noise",
                            known(change->noise), "calls_a", known(change->calls_a), "calls_b", known(change->calls_b),
                            "a_is_estimated", change->a_is_estimated, "b_is_estimated", change->b_is_estimated,
                            "is_significant", change->is_significant, "is_whole_run", change->is_whole_run));
    }
    return list;
}

/* Stacks go by their functions' names, which is what two builds have in common. */
static json_t *describe_side(const Side *side, const char *name, const char *given, int64_t *left_out) {
    Database *database = side->database;
    json_t *runs = json_array(), *stacks = json_array();
    int64_t run = 0, drawn = MIN(side->runs->len, MOST_RUNS);
    for (guint i = 0; i < side->runs->len; i++) {
        json_array_append_new(runs, json_integer(run = g_array_index(side->runs, SideRun, i).id));
        if (i + drawn < side->runs->len)
            continue;
        *left_out +=
            stacks_choose(database, run, &g_array_index(side->runs, SideRun, i).metric, STACKS_PER_SIDE / drawn);
        json_array_append_new(
            stacks,
            rows_query(
                database,
                "SELECT id, parent,"
                " (SELECT substr(name, 1, 500) FROM functions WHERE id = s.function_id) AS name,"
                " calls / ?1 AS calls, self_ns / ?1 AS self_ns FROM shown_stacks AS s WHERE function_id IS NOT -1 "
                "ORDER BY place",
                side->is_per_second ? SQL_REAL(g_array_index(side->runs, SideRun, i).seconds) : SQL_INT(1)));
    }
    json_t *caveats = rows_caveats(database, run);
    for (guint i = 0; i + 1 < side->runs->len; i++) {
        const SideRun *earlier = &g_array_index(side->runs, SideRun, i);
        g_autoptr(GString) gaps = g_string_new(NULL);
        caveats_add_gaps(database, earlier->id, gaps);
        if (gaps->len)
            json_array_append_new(caveats, page_text(sql_format("run %ld%s", earlier->id, gaps->str)));
    }
    json_t *described = json_pack("{ss so so so so so}", "name", name, "window", page_text(side->name), "given",
                                  page_text(given), "runs", runs, "stacks", stacks, "caveats", caveats);
    for (sqlite3_stmt *row = database_query(database, "SELECT " SHARED_COMMAND " FROM runs WHERE id = ?", SQL_INT(run));
         database_next_row(database, row);)
        json_object_set_new(described, "command", page_text((const char *)sqlite3_column_text(row, 0)));
    return described;
}

static bool load(Side sides[2], const Origin origins[2], Metric metric, GError **error) {
    side_clear(&sides[0]);
    side_clear(&sides[1]);
    sides[0] = sides[1] = (Side){0};
    return side_find(&sides[0], origins[0].database, origins[0].runs, metric, error) &&
           side_find(&sides[1], origins[1].database, origins[1].runs, metric, error) &&
           sides_load(sides, metric, error);
}

bool diff_data_add(json_t *data, const Origin origins[2], char *const given[2], const char *metric_name,
                   GError **error) {
    Side sides[2] = {0};
    Metric metric = metric_name && !g_str_equal(metric_name, "time") ? METRIC_NAMED
                    : load(sides, origins, METRIC_SELF, NULL)        ? METRIC_SELF
                                                                     : METRIC_CALLS;
    bool is_loaded = metric == METRIC_NAMED
                         ? named_load(sides, (const Origin *[]){&origins[0], &origins[1]}, metric_name, error)
                         : metric == METRIC_SELF || load(sides, origins, metric, error);
    if (is_loaded) {
        int64_t left_out = 0;
        json_object_set_new(data, "is_per_second", json_boolean(sides[0].is_per_second));
        const ChosenMetric *own = side_metric(&sides[0], metric);
        json_object_set_new(data, "unit", page_text(own ? own->unit : NULL));
        json_object_set_new(data, "chosen_metric", page_text(own && metric == METRIC_NAMED ? own->name : NULL));
        json_object_set_new(data, "marks_amounts", json_boolean(metric == METRIC_NAMED || (own && own->is_estimated)));
        json_t *a = describe_side(&sides[0], "A", given[0], &left_out);
        json_t *b = describe_side(&sides[1], "B", given[1], &left_out);
        json_object_update_new(data, json_pack("{ss so s[oo] so}", "metric", metric == METRIC_CALLS ? "calls" : "self",
                                               "changes", list_changes(sides, metric), "sides", a, b, "pruning",
                                               stacks_pruning_note(left_out)));
    }
    side_clear(&sides[0]);
    side_clear(&sides[1]);
    return is_loaded && database_check(origins[0].database, error) && database_check(origins[1].database, error);
}
