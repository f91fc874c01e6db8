/* The subject that ranks the commands that a run's processes ran. */
#include "client/profctl/analysis/commands.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/commands.sql.h"

bool answer_top_commands(Question *question, GError **error) {
    bool is_sampled = question_is_sampled(question);
    const TableColumn columns[] = {
        {"CPU", is_sampled ? "cpu_ns" : NULL, CELL_DURATION, NULL},
        {"Share", is_sampled ? "cpu_share" : NULL, CELL_SHARE, NULL},
        {"Processes", "processes", CELL_NUMBER, NULL},
        {"PID", "pid", CELL_NUMBER, NULL},
        {"Command", "title", CELL_COMMAND, NULL},
        {0},
    };
    const char *source = commands_ranked(question->run);
    bool is_table = question->format == FORMAT_TABLE;
    Listing listing = {
        .noun = "commands",
        .columns = columns,
        .source = source,
        .rows = sql_fill(sql_rows, "source", source, "for_table", is_table ? sql_table_columns : ""),
        .if_any = !is_sampled ? "only processes with hooks are listed, and without CPU time, since nothing was sampled"
                  : is_table && question_count(question, sql_fill(sql_has_folded_rows, "source", source))
                      ? "small processes of one program share a row; the SQL view process_commands has each one"
                      : NULL,
        .if_none = "'profctl record' keeps the command of each process that it samples",
        .is_of_samples = true,
        .has_no_totals = true,
        .needs_no_hooks = true};
    return question_answer(question, &listing, error);
}
