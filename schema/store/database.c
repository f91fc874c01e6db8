#include "schema/store/database.h"

#include "schema/store/format.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

enum { PATIENCE_MS = 10000 };

static const char *const side_suffixes[] = {"-wal", "-shm"};

struct Database {
    sqlite3 *connection;
    char *path;
    GHashTable *statements;
    GError *error;
    ino_t side_files[G_N_ELEMENTS(side_suffixes)];
};

static const char *fix_for(int code) {
    switch (code) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return "end the transaction that another program holds on it";
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "check that its disk has room";
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT:
        return "name another file with --db";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return "check its permissions and its folder's, or name another file with --db";
    default:
        return "its tables may have been changed by hand; name another file with --db";
    }
}

static bool succeeded(Database *database, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (!database->error)
        (void)fail(&database->error, "cannot use %s: %s; %s", database->path, sqlite3_errmsg(database->connection),
                   fix_for(code));
    return false;
}

static void finalize(void *statement) { sqlite3_finalize(statement); }

static Database *open_file(const char *path, const char *path_or_uri, int flags) {
    Database *database = g_new0(Database, 1);
    database->path = g_strdup(path);
    database->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    if (succeeded(database, sqlite3_open_v2(path_or_uri, &database->connection, flags | SQLITE_OPEN_NOMUTEX, NULL))) {
        /* Until the file is known to be ours, closing must not write to it. */
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        database_set_patience(database, PATIENCE_MS);
    }
    return database;
}

static bool has_log(const char *path) {
    g_autofree char *real_path = realpath(path, NULL);
    g_autofree char *log = g_strconcat(real_path ? real_path : path, "-wal", NULL);
    return g_access(log, F_OK) == 0;
}

/* Takes no lock and makes no file. Only for a file that has no log, and so no writer. */
static Database *open_without_log(const char *path) {
    g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
    g_autofree char *uri = g_strconcat("file:", escaped, "?immutable=1", NULL);
    return open_file(path, uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
}

/* Refuses what an ordinary open would harm. SQLite takes a device or a file of one byte for an empty database, waits
 * for ever on a pipe, and leaves a log beside any file in WAL mode. */
static bool screen_file(const char *path, GError **error) {
    GStatBuf status;
    if (g_stat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode) || status.st_size == 1)
        return fail(error, "%s is not a profd database; name another file with --db", path);
    if (has_log(path))
        return true;
    g_autoptr(Database) snapshot = open_without_log(path);
    g_autoptr(GError) refusal = NULL;
    int version;
    if (format_identify(snapshot, &version, &refusal) || has_log(path)) /* another daemon may just be creating it */
        return true;
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

static bool create_private_file(const char *path, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = g_mkdir_with_parents(folder, 0700) == 0 ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (fd >= 0)
        return g_close(fd, error);
    return errno == EEXIST || fail(error, "cannot create %s: %s; name another file with --db", path, g_strerror(errno));
}

/* Changing to WAL mode does not wait for locks, and two daemons may start on one new file at once. */
static void use_write_ahead_log(Database *database) {
    int code = SQLITE_BUSY;
    for (int waited_ms = 0; code == SQLITE_BUSY && waited_ms < PATIENCE_MS; waited_ms += sqlite3_sleep(5))
        if ((code = sqlite3_exec(database->connection, "PRAGMA journal_mode = WAL", NULL, NULL, NULL)) == SQLITE_OK)
            break;
    succeeded(database, code);
}

static char *side_path(const Database *database, size_t side) {
    return g_strconcat(sqlite3_db_filename(database->connection, "main"), side_suffixes[side], NULL);
}

static ino_t side_inode(const Database *database, size_t side) {
    g_autofree char *path = side_path(database, side);
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_ino : 0;
}

Database *database_open_for_writing(const char *path, GError **error) {
    if (!screen_file(path, error) || !create_private_file(path, error))
        return NULL;
    g_autoptr(Database) database = open_file(path, path, SQLITE_OPEN_READWRITE);
    int version;
    if (!format_identify(database, &version, error))
        return NULL;
    if (version == 0) {
        g_chmod(path, 0600); /* it may have been made empty by someone else */
        database_run_script(database, "PRAGMA auto_vacuum = INCREMENTAL");
        if (!database_integer(database, "PRAGMA auto_vacuum")) /* a file that already has a header must be rebuilt */
            database_run_script(database, "VACUUM");
    }
    /* Without its log, a reader who may not write to the folder could not open the file. */
    int persist = 1;
    sqlite3_file_control(database->connection, NULL, SQLITE_FCNTL_PERSIST_WAL, &persist);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    use_write_ahead_log(database);
    database_run_script(database, "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000;"
                                  "PRAGMA cache_size = -8000; PRAGMA temp_store = MEMORY");
    if (!database_check(database, error) || (version < format_version && !format_migrate(database, error)))
        return NULL;
    for (size_t side = 0; side < G_N_ELEMENTS(side_suffixes); side++)
        database->side_files[side] = side_inode(database, side);
    return g_steal_pointer(&database);
}

Database *database_open_for_reading(const char *path, GError **error) {
    if (g_access(path, R_OK) != 0) {
        (void)fail(error, "cannot open %s: %s; %s", path, g_strerror(errno),
                   errno == ENOENT ? "run 'profctl record -- COMMAND' first" : "name a readable database with --db");
        return NULL;
    }
    if (!screen_file(path, error))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    bool can_have_log = has_log(path) || g_access(folder, W_OK) == 0;
    g_autoptr(Database) database = can_have_log ? open_file(path, path, SQLITE_OPEN_READONLY) : open_without_log(path);
    int version;
    if (!format_identify(database, &version, error))
        return NULL;
    if (version == 0) {
        (void)fail(error, "%s is empty; run 'profctl record -- COMMAND' first", path);
        return NULL;
    }
    return version < format_version ? database_open_for_writing(path, error) : g_steal_pointer(&database);
}

Database *database_open_scratch(const char *name) { return open_file(name, "", SQLITE_OPEN_READWRITE); }

Database *database_open_unchanged(const char *path, GError **error) {
    if (g_access(path, R_OK) != 0) {
        (void)fail(error, "cannot open %s: %s; name a readable database", path, g_strerror(errno));
        return NULL;
    }
    if (!screen_file(path, error))
        return NULL;
    g_autoptr(Database) database = has_log(path) ? open_file(path, path, SQLITE_OPEN_READONLY) : open_without_log(path);
    int version;
    if (!format_identify(database, &version, error))
        return NULL;
    if (version == 0) {
        (void)fail(error, "%s is empty; name a database that has runs", path);
        return NULL;
    }
    if (version == format_version)
        return g_steal_pointer(&database);
    g_autoptr(Database) copy = database_open_scratch(path);
    sqlite3_backup *backup = sqlite3_backup_init(copy->connection, "main", database->connection, "main");
    int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(backup);
    succeeded(copy, code);
    return format_migrate(copy, error) ? g_steal_pointer(&copy) : NULL;
}

void database_close(Database *database) {
    if (!database)
        return;
    g_hash_table_unref(database->statements);
    sqlite3_close(database->connection);
    g_clear_error(&database->error);
    g_free(database->path);
    g_free(database);
}

void database_set_patience(Database *database, int milliseconds) {
    sqlite3_busy_timeout(database->connection, milliseconds);
}

const char *sql_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_intern_string(sql);
}

const char *sql_lasting_text(sqlite3_stmt *row, int column) {
    return g_intern_string((const char *)sqlite3_column_text(row, column));
}

static int bind(sqlite3_stmt *statement, int index, const SqlValue *value) {
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_TRANSIENT);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, index, value->bytes, (uint64_t)value->integer, SQLITE_TRANSIENT);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

sqlite3_stmt *database_query_with(Database *database, const char *sql, const SqlValue *values) {
    if (database->error)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(database->statements, sql);
    if (!statement) {
        if (!succeeded(database,
                       sqlite3_prepare_v3(database->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL)))
            return NULL;
        g_hash_table_insert(database->statements, (void *)sql, statement);
    }
    for (int i = 0; values[i].type && i < sqlite3_bind_parameter_count(statement); i++)
        if (!succeeded(database, bind(statement, i + 1, &values[i])))
            return NULL;
    return statement;
}

bool database_next_row(Database *database, sqlite3_stmt *query) {
    int code = query && !database->error ? sqlite3_step(query) : SQLITE_DONE;
    if (succeeded(database, code) && code == SQLITE_ROW)
        return true;
    sqlite3_reset(query);
    return false;
}

int64_t database_integer_with(Database *database, const char *sql, const SqlValue *values) {
    sqlite3_stmt *query = database_query_with(database, sql, values);
    int64_t value = 0;
    while (database_next_row(database, query))
        value = sqlite3_column_int64(query, 0);
    return value;
}

int64_t database_run_with(Database *database, const char *sql, const SqlValue *values) {
    database_integer_with(database, sql, values);
    return database->error ? 0 : sqlite3_changes(database->connection);
}

int64_t database_insert_with(Database *database, const char *sql, const SqlValue *values) {
    sqlite3_set_last_insert_rowid(database->connection, 0);
    return database_run_with(database, sql, values) ? sqlite3_last_insert_rowid(database->connection) : 0;
}

void database_run_script(Database *database, const char *script) {
    if (!database->error)
        succeeded(database, sqlite3_exec(database->connection, script, NULL, NULL, NULL));
}

void database_add_function(Database *database, const char *name,
                           void (*function)(sqlite3_context *, int, sqlite3_value **)) {
    succeeded(database, sqlite3_create_function(database->connection, name, -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                                NULL, function, NULL, NULL));
}

void database_begin(Database *database) { database_run(database, "BEGIN IMMEDIATE"); }

bool database_commit(Database *database, GError **error) {
    database_run(database, "COMMIT");
    if (!sqlite3_get_autocommit(database->connection))
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    return database_check(database, error);
}

void database_roll_back(Database *database) {
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    g_clear_error(&database->error);
}

bool database_check(Database *database, GError **error) {
    if (!database->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&database->error));
    return false;
}

bool database_has_failed(const Database *database) { return database->error; }

bool database_has_moved(const Database *database) {
    int has_moved = 0;
    sqlite3_file_control(database->connection, NULL, SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return has_moved;
}

void database_give_up_path(Database *database) {
    sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    for (size_t side = 0; side < G_N_ELEMENTS(side_suffixes); side++) {
        g_autofree char *path = side_path(database, side);
        if (side_inode(database, side) == database->side_files[side])
            g_unlink(path);
    }
}

const char *database_path(const Database *database) { return database->path; }

int64_t database_used_bytes(Database *database) {
    return database_integer(database, "SELECT (page_count - freelist_count) * page_size "
                                      "FROM pragma_page_count, pragma_freelist_count, pragma_page_size");
}

static int64_t size_on_disk(const char *path) {
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_size : 0;
}

int64_t database_file_bytes(const Database *database) {
    return size_on_disk(sqlite3_db_filename(database->connection, "main"));
}

int64_t database_log_bytes(const Database *database) {
    return size_on_disk(sqlite3_filename_wal(sqlite3_db_filename(database->connection, "main")));
}

GBytes *database_as_file(Database *database) {
    sqlite3_int64 size;
    void *bytes = sqlite3_serialize(database->connection, "main", &size, 0);
    return bytes ? g_bytes_new_with_free_func(bytes, (gsize)size, sqlite3_free, bytes) : NULL;
}
