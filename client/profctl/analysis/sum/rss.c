#include "client/profctl/analysis/sum/rss.h"

#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/sum/rss.sql.h"

static void list_processes(Database *database, const char *parts) {
    database_run_script(database, sql_fill(sql_list_processes, "sum_id", sql_format("%d", RUN_SUM), "parts", parts));
}

void sum_rss_of_runs(Database *database, const char *runs) {
    list_processes(database, sql_fill(sql_processes_of_runs, "runs", runs));
}

void sum_rss_of_window(Database *database) {
    database_run_script(database, sql_fill(sql_list_readings, "sum_id", sql_format("%d", RUN_SUM)));
    list_processes(database, sql_processes_of_window);
    database_run_script(database, sql_set_peak);
}
