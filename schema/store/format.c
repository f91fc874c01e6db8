#include "schema/store/format.h"

enum { APPLICATION_ID = 0x50524644 /* "PRFD" */ };

bool format_identify(Database *database, int *version, GError **error) {
    /* One statement, so that it sees one state of a file that another process is creating. */
    sqlite3_stmt *query =
        database_query(database, "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                                 "FROM pragma_application_id, pragma_user_version");
    bool is_ours = false;
    while (database_next_row(database, query)) {
        int application = sqlite3_column_int(query, 0);
        *version = sqlite3_column_int(query, 1);
        bool is_empty = application == 0 && *version == 0 && sqlite3_column_int(query, 2) == 0;
        is_ours = is_empty || (application == APPLICATION_ID && *version > 0);
    }
    if (!database_check(database, error))
        return false;
    if (!is_ours)
        return fail(error, "%s is not a profd database; name another file with --db", database_path(database));
    if (*version > format_version)
        return fail(
            error,
            "%s was written by a newer profd (format %d; this one knows %d); upgrade, or name another file with --db",
            database_path(database), *version, format_version);
    return true;
}

bool format_is_newer(Database *database) { return database_integer(database, "PRAGMA user_version") > format_version; }

/* SQLite keeps each view's statement as it was written, so the text itself is the view's version. */
static bool has_views(Database *database, const char *script) {
    int64_t wanted = 0;
    for (const char *at = script; (at = strstr(at, "CREATE VIEW ")); at++)
        wanted++;
    return wanted == database_integer(database,
                                      "SELECT count(*) FROM sqlite_master WHERE type = 'view' AND instr(?, sql || ';')",
                                      SQL_TEXT(script));
}

bool format_is_current(Database *database) {
    bool is_current = database_integer(database, "PRAGMA user_version") == format_version;
    for (const char *const *views = format_views; is_current && *views; views++)
        is_current = has_views(database, *views);
    return is_current;
}

/* A user's own views are left alone. */
static void replace_views(Database *database) {
    g_autoptr(GRegex) heading = g_regex_new("^CREATE VIEW (\\w+)", G_REGEX_MULTILINE, 0, NULL);
    for (const char *const *views = format_views; *views; views++) {
        g_autofree char *script = g_regex_replace(heading, *views, -1, 0, "DROP VIEW IF EXISTS \\1; \\0", 0, NULL);
        database_run_script(database, script);
    }
}

bool format_upgrade(Database *database, GError **error) {
    database_begin(database);
    int version = 0;
    if (!format_identify(database, &version, error)) { /* again, now that we hold the lock */
        database_roll_back(database);
        return false;
    }
    if (!format_is_current(database)) {
        for (; version < format_version; version++)
            database_run_script(database, format_migrations[version]);
        replace_views(database);
        g_autofree char *stamp =
            g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, format_version);
        database_run_script(database, stamp);
    }
    return database_commit(database, error);
}
