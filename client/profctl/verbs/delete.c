#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/delete.sql.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/store/processes.h"
#include "schema/store/prune.h"

#include <stdio.h>

static bool add_run(Database *database, const char *name, GArray *ids, GError **error) {
    int64_t id = run_find(database, name, error);
    if (!id)
        return false;
    int64_t namesakes =
        database_integer(database, sql_namesakes, sql_named(":name", SQL_TEXT(name)), sql_named(":run", SQL_INT(id)));
    if (namesakes > 1)
        return fail(error, "%ld runs have the label '%s'; name them by id, which 'profctl query runs' lists", namesakes,
                    name);
    /* A merged copy of a running run has no processes here, and may go. */
    if (!database_integer(database, sql_has_no_processes, sql_named(":run", SQL_INT(id))))
        return database_check(database, error) &&
               fail(error, "run %ld is still running; delete it once it has ended", id);
    g_array_append_val(ids, id);
    return true;
}

int verb_delete(int argc, char **argv, GError **error) {
    Usage usage = {.synopsis = "RUN...",
                   .summary = "Removes runs, each given by its id or by a label that only it has."};
    g_auto(Settings) settings = {0};
    if (!command_parse(&usage, &argc, &argv, &settings, error))
        return 1;
    if (argc < 2)
        return fail_usage(error, "name a run to delete; 'profctl query runs' lists them");
    g_autoptr(Database) database = storage_open(&settings, true, error);
    if (!database || !processes_end_lost_runs(database, NULL, NULL, error))
        return 1;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int i = 1; i < argc; i++)
        if (!add_run(database, argv[i], ids, error))
            return 1;
    for (guint i = 0; i < ids->len; i++) {
        if (!prune_delete_run(database, g_array_index(ids, int64_t, i), error))
            return 1;
        printf("deleted run %ld\n", g_array_index(ids, int64_t, i));
    }
    prune_return_space(database);
    return 0;
}
