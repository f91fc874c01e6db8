#include "client/profctl/verbs/report/timeline_data.h"

#include "client/profctl/analysis/timeline/clock.h"
#include "client/profctl/analysis/timeline/stretch.h"
#include "client/profctl/analysis/timeline/timeline.h"
#include "client/profctl/verbs/report/rows.h"
#include "client/profctl/verbs/report/timeline_data.sql.h"

enum { BARS = 200 };

/* The page may be read in another time zone, so it gets the clock's times as if they were UTC. They are in
 * milliseconds, since JavaScript's numbers cannot hold a date in nanoseconds. */
static json_t *describe_time(Window time) {
    return json_pack("{sI sI sI ss}", "start_ms", (json_int_t)(time.since_ns / 1000000), "end_ms",
                     (json_int_t)(time.until_ns / 1000000), "zone_ms",
                     (json_int_t)(clock_zone_ns(time.since_ns) / 1000000), "length",
                     clock_length_text(time.until_ns - time.since_ns));
}

static json_t *cores_of(const TimelineRow *row, double ns) {
    return row->recorded_ns ? json_real(ns / (double)row->recorded_ns) : json_null();
}

static json_t *list_bars(const Timeline *timeline) {
    json_t *bars = json_array();
    for (guint i = 0; i < timeline->rows->len; i++) {
        const TimelineRow *row = &g_array_index(timeline->rows, TimelineRow, i);
        json_t *bar = describe_time(row->time);
        json_object_update_new(bar, json_pack("{so so so ss sb}", "cpu", cores_of(row, row->cpu_ns), "preempted",
                                              cores_of(row, row->preempted_ns), "missing", page_text(row->missing),
                                              "missing_length", clock_length_text(row->missing_ns), "is_unusual",
                                              row->stretch != NULL));
        json_array_append_new(bars, bar);
    }
    return bars;
}

static json_t *list_stretches(const Timeline *timeline) {
    json_t *list = json_array();
    for (guint i = 0; i < timeline->stretches->len; i++) {
        const Stretch *stretch = &g_array_index(timeline->stretches, Stretch, i);
        const Unusual *unusual = &stretch->unusual;
        json_t *one = describe_time((Window){unusual->start_ns, unusual->end_ns});
        json_object_update_new(one, json_pack("{ss sf sf so so}", "kind", stretch_kind_name(unusual->kind), "cores",
                                              unusual->cores, "usual_cores", unusual->usual_cores, "function",
                                              page_text(stretch->function), "command", page_text(stretch->command)));
        json_array_append_new(list, one);
    }
    return list;
}

bool timeline_data_add(json_t *data, Database *database, const RunChoice *choice, GError **error) {
    Window window;
    g_autoptr(GArray) ids = run_choice_find(choice, database, &window, error);
    if (!ids)
        return false;
    if (!run_choice_has_window(choice) &&
        !database_integer(database, sql_is_watched, sql_named(":run", SQL_INT(g_array_index(ids, int64_t, 0)))))
        return true;
    g_auto(Timeline) timeline;
    timeline_read(&timeline, database, ids, window, BARS);
    if (timeline.rows->len)
        json_object_set_new(data, "timeline",
                            json_pack("{so so}", "bars", list_bars(&timeline), "stretches", list_stretches(&timeline)));
    return database_check(database, error);
}
