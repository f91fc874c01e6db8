#include "client/profctl/analysis/export/whole_runs.h"

#include "client/profctl/analysis/export/whole_runs.sql.h"
#include "client/profctl/analysis/run_window.h"
#include "schema/store/copy.h"
#include "schema/store/format.h"

GArray *whole_runs_choose(Database *database, const RunChoice *choice, GError **error) {
    database_run_script(database, sql_begin);
    g_autoptr(GArray) runs = run_choice_list(choice, database, error);
    if (runs && !runs->len) {
        (void)fail(error, "no such run reaches into that time; 'profctl query runs' lists them");
        return NULL;
    }
    if (runs && run_choice_has_window(choice))
        remark("a database holds whole runs, so it has all of each one from %s",
               window_text(run_window_extent(database, runs)));
    return g_steal_pointer(&runs);
}

GBytes *whole_runs_copy(Database *database, const GArray *runs, GError **error) {
    g_autoptr(Database) copy = database_open_scratch("the temporary copy");
    database_run_script(copy, sql_prepare_copy);
    if (!format_upgrade(copy, error))
        return NULL;
    CopyOutcome outcome;
    for (guint i = 0; i < runs->len; i++)
        if (!copy_run(database, g_array_index(runs, int64_t, i), copy, &outcome, error))
            return NULL;
    GBytes *file = database_as_file(copy);
    if (!file)
        (void)fail(error, "the runs do not fit in memory, or in 2 GB; use 'profctl merge', or choose fewer");
    return file;
}
