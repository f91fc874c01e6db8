/* The format that is a profd database with the chosen runs alone. */
#include "client/profctl/verbs/export/job.h"
#include "schema/store/copy.h"
#include "schema/store/format.h"

bool export_database(const Export *export, GError **error) {
    g_autoptr(Database) small = database_open_scratch("the temporary copy");
    database_run_script(small, "PRAGMA auto_vacuum = INCREMENTAL");
    if (!format_upgrade(small, error))
        return false;
    CopyOutcome outcome;
    for (guint i = 0; i < export->runs->len; i++)
        if (!copy_run(export->database, g_array_index(export->runs, int64_t, i), small, &outcome, error))
            return false;
    g_autoptr(GBytes) file = database_as_file(small);
    if (!file)
        return fail(error, "the runs do not fit in memory, or in 2 GB; use 'profctl merge', or choose fewer");
    fwrite(g_bytes_get_data(file, NULL), 1, g_bytes_get_size(file), export->output);
    return true;
}
