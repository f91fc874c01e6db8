#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/runs.sql.h"

bool answer_runs(Question *question, GError **error) {
    bool is_of_fleet = question_count(question, sql_is_of_fleet);
    bool has_rss = question_count(question, sql_has_rss);
    const TableColumn columns[] = {
        {"Run", "id", CELL_NUMBER, NULL},
        {"Started", "started_at", CELL_TEXT, NULL},
        {"Duration", "duration_ns", CELL_DURATION, NULL},
        {"Exit", "outcome", CELL_NUMBER, NULL},
        {"Dropped", "dropped_events", CELL_NUMBER, NULL},
        {"Peak RSS", has_rss ? "peak_rss" : NULL, CELL_LEAST_BYTES, "is_rss_least"},
        {"Host", is_of_fleet ? "host" : NULL, CELL_TEXT, NULL},
        {"Tags", is_of_fleet ? "tags" : NULL, CELL_TEXT, NULL},
        {"Label", "label", CELL_TEXT, NULL},
        {"Command", "command", CELL_TEXT, NULL},
        {0},
    };
    Listing listing = {
        .columns = columns, .rows = sql_latest, .for_table = sql_fill(sql_for_table, "rss_peak", RSS_PEAK_COLUMNS)};
    Rendered shown = question_print(question, &listing);
    int64_t count = question_count(question, sql_count);
    if (!database_check(question->database, error))
        return false;
    if (count == 0)
        remark(question->has_window ? "no run reaches into that time" : "no runs yet; run 'profctl record -- COMMAND'");
    else if (shown.rows < count)
        remark("the latest %ld of %ld runs shown", shown.rows, count);
    return true;
}
