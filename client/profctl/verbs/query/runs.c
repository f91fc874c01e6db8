#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/verbs/common/print_rows.h"
#include "client/profctl/verbs/common/subjects.h"

bool answer_runs(Question *question, GError **error) {
    bool is_of_fleet = question_count(
        question, "SELECT count(DISTINCT host) > 1 OR max(id IN (SELECT run_id FROM run_tags)) FROM runs");
    bool has_rss = question_count(question, "SELECT count(seen_peak_rss_bytes) FROM runs");
    const TableColumn all_columns[] = {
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
    g_autofree TableColumn *columns = question_columns(question, &(Listing){.columns = all_columns});
#define LATEST_RUNS " FROM (SELECT * FROM runs ORDER BY id DESC LIMIT :limit) ORDER BY id"
    const char *sql =
        question->format != FORMAT_TABLE
            ? "SELECT *" LATEST_RUNS
            : "SELECT *, (SELECT group_concat(name || '=' || value) FROM run_tags WHERE run_id = id) AS "
              "tags," RSS_PEAK_COLUMNS ","
              " CASE WHEN ended_at IS NULL THEN 'running' WHEN incomplete THEN"
              " coalesce(exit_status || ', ', '') || 'incomplete' ELSE exit_status END AS outcome" LATEST_RUNS;
    Rendered shown =
        print_rows(question->output, question->format, columns, question->database, question_ask(question, sql));
    int64_t count = question_count(question, "SELECT count(*) FROM runs");
    if (!database_check(question->database, error))
        return false;
    if (count == 0)
        remark(question->has_window ? "no run reaches into that time" : "no runs yet; run 'profctl record -- COMMAND'");
    else if (shown.rows < count)
        remark("the latest %ld of %ld runs shown", shown.rows, count);
    return true;
}
