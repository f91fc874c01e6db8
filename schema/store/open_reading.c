/* Opens a database for a reader, which never changes it. One of an older format is read through an upgraded copy. */
#include "schema/store/connection.h"
#include "schema/store/format.h"
#include "schema/store/interval_rows.h"

#include <errno.h>
#include <glib/gstdio.h>

static Database *open_frozen(const char *path, const char *parameters) {
    char *state = connection_file_state(path);
    Database *database = connection_open(path, parameters, SQLITE_OPEN_READONLY);
    database->frozen_at = state;
    return database;
}

/* A writer that died in a commit left a journal. Only a connection that may write can take that commit back. */
static void finish_roll_back(Database *reader) {
    const char *any_read = "PRAGMA schema_version";
    if (!connection_side_inode(reader, "-journal") ||
        sqlite3_exec(reader->connection, any_read, NULL, NULL, NULL) != SQLITE_READONLY)
        return;
    g_autoptr(Database) writer = connection_open(reader->path, "", SQLITE_OPEN_READWRITE);
    database_run_script(writer, any_read);
}

/* An ordinary open of a file in WAL mode makes whichever of -wal and -shm is missing, or fails if it may not.
 * While one is missing, no writer has the file open, so there is no need of locks either. */
static Database *open_without_trace(const char *path) {
    g_autoptr(Database) plain = connection_open(path, "", SQLITE_OPEN_READONLY);
    if (!connection_is_in_wal_mode(plain)) {
        finish_roll_back(plain);
        return g_steal_pointer(&plain);
    }
    if (!connection_side_inode(plain, "-wal"))
        return open_frozen(path, "immutable=1");
    if (!connection_side_inode(plain, "-shm")) {
        Database *database = open_frozen(path, "vfs=unix-none");
        database_run_script(database, "PRAGMA locking_mode = EXCLUSIVE"); /* which indexes the log in private memory */
        return database;
    }
    /* A page of -shm that one host writes back would undo what another wrote to it. */
    return plain->is_remote ? connection_open(path, "readonly_shm=1", SQLITE_OPEN_READONLY) : g_steal_pointer(&plain);
}

Database *connection_inspect(const char *path, int *version, GError **error) {
    /* SQLite takes a device or a file of one byte for an empty database, and waits for ever on a pipe. */
    GStatBuf status;
    if (g_stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size == 1)) {
        (void)fail(error, "%s is not a profd database; name another file with --db", path);
        return NULL;
    }
    for (;; g_clear_error(error)) {
        g_autoptr(Database) database = open_without_trace(path);
        if (format_identify(database, version, error))
            return g_steal_pointer(&database);
        if (!database_is_outdated(database)) /* or else a writer came meanwhile, and we saw half of its work */
            return NULL;
    }
}

/* The copy lets go of the source, which a writer may then upgrade. */
static Database *copy_and_upgrade(Database *source, GError **error) {
    g_autoptr(Database) copy = database_open_scratch(source->path);
    copy->inode = source->inode;
    copy->frozen_at = source->frozen_at ? g_strdup(source->frozen_at) : connection_file_state(source->path);
    sqlite3_backup *backup = sqlite3_backup_init(copy->connection, "main", source->connection, "main");
    int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(backup);
    if (code == SQLITE_FULL || code == SQLITE_CANTOPEN) {
        (void)fail(error, "%s is of an older format, and there is no room to upgrade a copy; set TMPDIR", source->path);
        return NULL;
    }
    if (database_is_outdated(source)) { /* it is read without locks, so the copy may be torn */
        (void)fail(error, "%s was written to while it was being read; try again", source->path);
        return NULL;
    }
    connection_succeeded(copy, code);
    return format_upgrade(copy, error) ? g_steal_pointer(&copy) : NULL;
}

static bool can_share_log(const Database *database) {
    g_autofree char *folder = g_path_get_dirname(sqlite3_db_filename(database->connection, "main"));
    return !database->is_remote && g_access(folder, W_OK) == 0 && g_access(database->path, W_OK) == 0;
}

static Database *open_current(const char *path, bool may_add_log, const char *if_empty, GError **error) {
    int version;
    g_autoptr(Database) database = connection_inspect(path, &version, error);
    if (!database)
        return NULL;
    if (version == 0) {
        g_set_error(error, DATABASE_IS_UNMADE, 0, "%s is empty; %s", path, if_empty);
        return NULL;
    }
    if (!format_is_current(database))
        return copy_and_upgrade(database, error);
    /* With locks, a writer that starts later cannot change pages under this reader. */
    if (database->frozen_at && may_add_log && can_share_log(database))
        return connection_open(path, "", SQLITE_OPEN_READONLY);
    return g_steal_pointer(&database);
}

static Database *with_fast_views(Database *database) {
    if (database)
        interval_rows_speed_up(database, "d.subject_id");
    return database;
}

Database *database_open_for_reading(const char *path, GError **error) {
    const char *record = "run 'profctl record -- COMMAND' first";
    if (g_access(path, R_OK) == 0)
        return with_fast_views(open_current(path, true, record, error));
    if (errno == ENOENT)
        g_set_error(error, DATABASE_IS_UNMADE, 0, "cannot open %s: %s; %s", path, g_strerror(ENOENT), record);
    else
        (void)fail(error, "cannot open %s: %s; name a readable database with --db", path, g_strerror(errno));
    return NULL;
}

Database *database_open_unchanged(const char *path, GError **error) {
    if (g_access(path, R_OK) == 0)
        return with_fast_views(open_current(path, false, "name a database that has runs", error));
    (void)fail(error, "cannot open %s: %s; name a readable database", path, g_strerror(errno));
    return NULL;
}
