#include "client/profctl/analysis/storage.h"
#include "client/profctl/analysis/window.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/merge.sql.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/store/copy.h"
#include "schema/store/sharing.h"

#include <stdio.h>

static void sync_if_served(const Settings *settings, const char *path) {
    Settings of_source = {
        .socket_path = settings->socket_path, .database_path = (char *)path, .database_is_named = true};
    storage_sync(&of_source);
}

static bool merge_runs(Database *source, Database *target, GError **error) {
    int64_t counts[COPY_NOT_NEEDED + 1] = {0};
    sharing_choose(source, true); /* the target is the user's own, and as private */
    database_run_script(source, sql_begin);
    for (int64_t run = 0; (run = database_integer(source, sql_next_run, sql_named(":after", SQL_INT(run))));) {
        CopyOutcome outcome;
        if (!copy_run(source, run, target, &outcome, error))
            return false;
        counts[outcome]++;
    }
    if (!database_check(source, error))
        return false;
    g_autofree char *name = text_for_terminal(database_path(source));
    printf("%s: %ld added, %ld updated, %ld already there\n", name, counts[COPY_ADDED], counts[COPY_UPDATED],
           counts[COPY_NOT_NEEDED]);
    return true;
}

int verb_merge(int argc, char **argv, GError **error) {
    Usage usage = {.synopsis = "FILE...",
                   .summary = "Copies the runs of other databases into this one, which is made if need be.\n"
                              "A run that is there already is replaced only if it has grown since."};
    g_auto(Settings) settings = {0};
    if (!command_parse(&usage, &argc, &argv, &settings, error))
        return 1;
    if (argc < 2)
        return fail_usage(error, "name a database to copy from, as in 'profctl merge node1.db node2.db --db all.db'");
    control_free(storage_find_daemon(&settings)); /* whose database is the default */
    g_autoptr(Database) target = NULL;
    int64_t began_at_ns = unix_now_ns();
    int failures = 0;
    for (int i = 1; i < argc; i++) {
        sync_if_served(&settings, argv[i]);
        g_autoptr(GError) trouble = NULL;
        g_autoptr(Database) source = database_open_unchanged(argv[i], &trouble);
        if (source && !target && !(target = database_open_for_writing(settings.database_path, error)))
            return 1;
        if (!source || !merge_runs(source, target, &trouble)) {
            g_autoptr(GString) message = g_string_new(trouble->message);
            if (strstr(message->str, argv[i])) /* --db names the target */
                g_string_replace(message, " with --db", "", 0);
            remark("%s: %s", g_get_prgname(), message->str);
            failures++;
        }
    }
    if (target)
        storage_after_adding(&settings, target, began_at_ns);
    if (failures && argc > 2)
        remark("%d of %d files could not be merged in full", failures, argc - 1);
    return failures > 0;
}
