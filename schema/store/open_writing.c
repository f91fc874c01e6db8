/* Opens a database for a writer: creates it, chooses the journal that is safe where it lies, and upgrades it. */
#include "schema/store/connection.h"
#include "schema/store/format.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

enum { WAIT_FOR_OTHERS_US = 3 * G_USEC_PER_SEC, LONGEST_PAUSE_US = 50000 };

static bool create_private_file(const char *path, GError **error) {
    if (g_access(path, F_OK) == 0)
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = g_mkdir_with_parents(folder, 0700) == 0 ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (fd >= 0)
        return g_close(fd, error);
    return errno == EEXIST || fail(error, "cannot create %s: %s; name another file with --db", path, g_strerror(errno));
}

static void remove_side_file(const Database *database, const char *suffix) {
    g_autofree char *path = connection_side_path(database, suffix);
    g_unlink(path);
}

/* Upgrades the file, and takes it out of WAL mode if it is remote. A daemon that had it open could store nothing more
 * after that. In WAL mode each connection keeps a shared lock, so the exclusive one proves that there is none. */
static bool convert_if_alone(const char *path, bool *is_in_use, GError **error) {
    g_autoptr(Database) database = connection_open(path, "", SQLITE_OPEN_READWRITE);
    database_set_patience(database, 0); /* two that waited with their shared locks would wait for each other */
    int code = sqlite3_exec(database->connection, "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT", NULL,
                            NULL, NULL);
    if ((*is_in_use = code == SQLITE_BUSY))
        return true;
    connection_succeeded(database, code);
    if (database->is_remote)
        database_run_script(database, "PRAGMA journal_mode = DELETE");
    if (!format_upgrade(database, error))
        return false;
    if (database->is_remote)
        remove_side_file(database, "-shm");
    return true;
}

static bool make_ready(const char *path, int *version, GError **error) {
    gint64 deadline_us = g_get_monotonic_time() + WAIT_FOR_OTHERS_US;
    for (;; g_usleep((gulong)g_random_int_range(0, LONGEST_PAUSE_US))) {
        Database *found = connection_inspect(path, version, error);
        if (!found)
            return false;
        bool is_old = *version > 0 && *version < format_version;
        bool has_unsafe_log = found->is_remote && connection_is_in_wal_mode(found), is_in_use = false;
        database_close(found);
        if ((is_old || has_unsafe_log) && !convert_if_alone(path, &is_in_use, error))
            return false;
        if (!is_in_use)
            return true;
        if (g_get_monotonic_time() > deadline_us)
            return fail(error,
                        "%s must be %s, but another program has it open; run 'profd stop' if that is the daemon, or "
                        "else close it, and try again",
                        path, is_old ? "upgraded from an older format" : "made safe for a network file system");
    }
}

/* Changing to WAL mode does not wait for locks, and two daemons may start on one new file at once. */
static void use_write_ahead_log(Database *database) {
    /* Without its log, the sqlite3 shell could not open the file in a folder that it may not write to. */
    int persist = 1;
    sqlite3_file_control(database->connection, NULL, SQLITE_FCNTL_PERSIST_WAL, &persist);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    int code = SQLITE_BUSY;
    for (int waited_ms = 0; code == SQLITE_BUSY && waited_ms < PATIENCE_MS; waited_ms += sqlite3_sleep(5))
        if ((code = sqlite3_exec(database->connection, "PRAGMA journal_mode = WAL", NULL, NULL, NULL)) == SQLITE_OK)
            break;
    connection_succeeded(database, code);
    database_run_script(database, "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000");
}

Database *database_open_for_writing(const char *path, GError **error) {
    int version;
    if (!create_private_file(path, error) || !make_ready(path, &version, error))
        return NULL;
    g_autoptr(Database) database = connection_open(path, "", SQLITE_OPEN_READWRITE);
    if (version == 0) {
        g_chmod(path, 0600); /* it may have been made empty by someone else */
        database_run_script(database, "PRAGMA auto_vacuum = INCREMENTAL");
        if (!database_integer(database, "PRAGMA auto_vacuum")) /* a file that already has a header must be rebuilt */
            database_run_script(database, "VACUUM");
    }
    /* The log needs memory that all the file's users share. Without it, SQLite's rollback journal needs only locks. */
    if (!database->is_remote)
        use_write_ahead_log(database);
    database_run_script(database, "PRAGMA cache_size = -8000; PRAGMA temp_store = MEMORY");
    if (!database_check(database, error) || (!format_is_current(database) && !format_upgrade(database, error)))
        return NULL;
    database->guards_format = true;
    database->log_inode = connection_side_inode(database, "-wal");
    database->shm_inode = connection_side_inode(database, "-shm");
    return g_steal_pointer(&database);
}

void database_give_up_path(Database *database) {
    sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    if (connection_side_inode(database, "-wal") == database->log_inode)
        remove_side_file(database, "-wal");
    if (connection_side_inode(database, "-shm") == database->shm_inode)
        remove_side_file(database, "-shm");
}
