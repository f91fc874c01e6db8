#include "schema/store/prune.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/analysis/window.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/verbs.h"

#include <stdio.h>

int verb_prune(int argc, char **argv, GError **error) {
    Usage usage = {.summary =
                       "Merges old intervals and shrinks the database to its size cap, as the daemon does by itself.\n"
                       "Detail goes before totals, and old runs before new. It never deletes the newest run,\n"
                       "a running one, or one that you labelled, imported or merged.",
                   .takes_size_cap = true};
    g_auto(Settings) settings = {0};
    if (!command_parse(&usage, &argc, &argv, &settings, error))
        return 1;
    if (argc > 1)
        return fail_usage(error, "unexpected '%s'; give a size with --size-cap", argv[1]);
    g_autoptr(Database) database = storage_open(&settings, true, error);
    if (!database)
        return 1;
    g_autofree char *before = g_format_size((guint64)database_used_bytes(database));
    int64_t now_ns = unix_now_ns();
    PruneReport report;
    if (!prune_database(database, settings.size_cap, now_ns, &report, error))
        return 1;
    prune_return_space(database);
    g_autofree char *after = g_format_size((guint64)database_used_bytes(database));
    g_autofree char *cap = g_format_size((guint64)settings.size_cap);
    printf("%s before, %s now, cap %s; runs that lost detail: %ld; runs deleted: %ld\n", before, after, cap,
           report.runs_thinned, report.runs_deleted);
    storage_sync(&settings); /* so that a daemon's log and status tell of it too */
    storage_tell_removals(database, now_ns);
    if (report.is_over_cap)
        remark("still over the cap: " PRUNE_OVER_CAP);
    return 0;
}
