#include "client/profctl/verbs/report/diff_data.h"

#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/diff/compare.h"
#include "client/profctl/analysis/diff/named.h"
#include "client/profctl/verbs/report/diff_data.sql.h"
#include "client/profctl/verbs/report/diff_stacks.h"
#include "schema/store/sharing.h"

enum { MOST_CHANGES = 3000 };

static bool is_notable(const Change *change) {
    return change->is_significant || strstr(change->verdict, "calls") || g_str_equal(change->verdict, "new") ||
           g_str_equal(change->verdict, "gone");
}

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
                                is_notable(change), change->is_whole_run},
                    5);
        rows_add(list, row);
    }
    json_object_set_new(data, "changes", list);
    json_object_set_new(data, "left_out_changes", json_integer(changes->len - MIN(changes->len, MOST_CHANGES)));
    json_object_set_new(data, "headline",
                        page_text(sql_format("the whole run: %s", g_array_index(changes, Change, 0).verdict)));
    json_object_set_new(data, "notes", json_array());
}

static json_t *describe_side(const Side *side, const char *name, const char *given) {
    Database *database = side->database;
    g_autoptr(GString) runs = g_string_new(side->name ? side->name : side->runs->len > 1 ? "runs" : "run");
    for (guint i = 0; !side->name && i < side->runs->len; i++)
        g_string_append_printf(runs, "%s %ld", i ? "," : "", g_array_index(side->runs, SideRun, i).id);
    int64_t run = g_array_index(side->runs, SideRun, side->runs->len - 1).id;
    json_t *caveats = rows_caveats(database, run);
    for (guint i = 0; i + 1 < side->runs->len; i++) {
        const SideRun *earlier = &g_array_index(side->runs, SideRun, i);
        g_autoptr(GString) gaps = g_string_new(NULL);
        caveats_add_gaps(database, earlier->id, gaps);
        if (gaps->len)
            json_array_append_new(caveats, page_text(sql_format("run %ld%s", earlier->id, gaps->str)));
    }
    json_t *described = json_pack("{ss so so so}", "name", name, "given", page_text(given), "runs",
                                  page_text(runs->str), "caveats", caveats);
    for (sqlite3_stmt *row = database_query(database, sql_fill(sql_command, "command", SHARED_COMMAND),
                                            sql_named(":run", SQL_INT(run)));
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
        json_object_set_new(data, "is_per_second", json_boolean(sides[0].is_per_second));
        const ChosenMetric *own = side_metric(&sides[0], metric);
        json_object_set_new(data, "unit", page_text(own ? own->unit : NULL));
        json_object_set_new(data, "chosen_metric", page_text(own && metric == METRIC_NAMED ? own->name : NULL));
        json_object_set_new(data, "marks_amounts", json_boolean(metric == METRIC_NAMED || (own && own->is_estimated)));
        json_object_set_new(data, "metric", json_string(metric == METRIC_CALLS ? "calls" : "self"));
        json_object_set_new(
            data, "sides",
            json_pack("[oo]", describe_side(&sides[0], "A", given[0]), describe_side(&sides[1], "B", given[1])));
        g_autoptr(GArray) changes =
            compare(sides[0].profiles, sides[1].profiles, &(Criteria){.metric = metric, .threshold = NAN});
        add_changes(data, changes);
        diff_stacks_add(data, sides, changes, metric);
    }
    side_clear(&sides[0]);
    side_clear(&sides[1]);
    return is_loaded && database_check(origins[0].database, error) && database_check(origins[1].database, error);
}
