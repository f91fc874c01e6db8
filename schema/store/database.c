#include "schema/store/connection.h"
#include "schema/store/file_system.h"
#include "schema/store/format.h"
#include "schema/store/interval_rows.h"

#include <glib/gstdio.h>

static const char *fix_for(const Database *database, int code) {
    int detail = sqlite3_extended_errcode(database->connection);
    if (detail == SQLITE_IOERR_LOCK || detail == SQLITE_IOERR_RDLOCK || detail == SQLITE_IOERR_CHECKRESERVEDLOCK)
        return "its file system has no file locks; name a file on a local disk with --db";
    switch (code) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        /* SQLite also reports this when a file server gives out no locks at all. */
        return database->is_remote ? "end the transaction that another program holds on it, or if there is none, name "
                                     "a file on a local disk with --db"
                                   : "end the transaction that another program holds on it";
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

bool connection_succeeded(Database *database, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (!database->error)
        (void)fail(&database->error, "cannot use %s: %s; %s", database->path, sqlite3_errmsg(database->connection),
                   fix_for(database, code));
    return false;
}

static void finalize(void *statement) { sqlite3_finalize(statement); }

static void base_name(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments) {
    const char *path = (const char *)sqlite3_value_text(arguments[0]);
    const char *slash = path ? strrchr(path, '/') : NULL;
    sqlite3_result_text(context, slash ? slash + 1 : path, -1, SQLITE_TRANSIENT);
}

static Database *connect_to(const char *path, const char *uri, int flags) {
    Database *database = g_new0(Database, 1);
    database->path = g_strdup(path);
    database->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    if (connection_succeeded(database,
                             sqlite3_open_v2(uri, &database->connection, flags | SQLITE_OPEN_NOMUTEX, NULL))) {
        /* Until the file is known to be ours, closing must not write to it. */
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        database_set_patience(database, PATIENCE_MS);
        interval_rows_add_functions(database);
        /* Not for the file's views, which other programs must be able to read. */
        connection_succeeded(database,
                             sqlite3_create_function(database->connection, "base_name", 1,
                                                     SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, base_name, NULL, NULL));
    }
    return database;
}

static ino_t inode_of(const char *path) {
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_ino : 0;
}

Database *connection_open(const char *path, const char *parameters, int flags) {
    g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
    g_autofree char *uri = g_strconcat("file:", escaped, "?", parameters, NULL);
    Database *database = connect_to(path, uri, flags | SQLITE_OPEN_URI);
    database->inode = inode_of(path);
    database->is_remote = file_system_is_remote(path);
    return database;
}

Database *database_open_scratch(const char *name) { return connect_to(name, "", SQLITE_OPEN_READWRITE); }

/* Reads through SQLite's descriptor, since closing one of our own would drop all this process's locks on the file. */
bool connection_is_in_wal_mode(const Database *database) {
    enum { READ_VERSION_OFFSET = 19, WAL_VERSION = 2 };
    sqlite3_file *file = NULL;
    char version = 0;
    if (!database->error)
        sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    return file && file->pMethods && file->pMethods->xRead(file, &version, 1, READ_VERSION_OFFSET) == SQLITE_OK &&
           version == WAL_VERSION;
}

char *connection_side_path(const Database *database, const char *suffix) {
    const char *opened = database->error ? database->path : sqlite3_db_filename(database->connection, "main");
    return g_strconcat(opened, suffix, NULL);
}

ino_t connection_side_inode(const Database *database, const char *suffix) {
    g_autofree char *path = connection_side_path(database, suffix);
    return inode_of(path);
}

char *connection_file_state(const char *path) {
    g_autofree char *real_path = realpath(path, NULL);
    g_autofree char *log_path = g_strconcat(real_path ? real_path : path, "-wal", NULL);
    GStatBuf file = {0}, log = {0};
    g_stat(path, &file);
    g_stat(log_path, &log);
    return g_strdup_printf("%ld %ld.%ld %ld %ld.%ld", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
                           log.st_size, log.st_mtim.tv_sec, log.st_mtim.tv_nsec);
}

void database_close(Database *database) {
    if (!database)
        return;
    g_hash_table_unref(database->statements);
    sqlite3_close(database->connection);
    g_clear_error(&database->error);
    g_free(database->path);
    g_free(database->frozen_at);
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

const char *sql_fill_with(const char *const *sql_and_pairs) {
    g_autoptr(GString) filled = g_string_new(NULL);
    for (const char *rest = sql_and_pairs[0]; *rest;) {
        size_t length = *rest == '{' ? strcspn(rest + 1, "}") : 0;
        const char *const *pair = sql_and_pairs + 1;
        while (length && *pair && (strlen(*pair) != length || strncmp(*pair, rest + 1, length) != 0))
            pair += 2;
        if (length && *pair && rest[length + 1]) {
            g_string_append(filled, pair[1]);
            rest += length + 2;
        } else {
            g_string_append_c(filled, *rest++);
        }
    }
    return g_intern_string(filled->str);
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

static bool bind_all(Database *database, sqlite3_stmt *statement, const SqlValue *values) {
    int wanted = sqlite3_bind_parameter_count(statement), bound = 0;
    for (int i = 0; values[i].type; i++) {
        int index = values[i].name ? sqlite3_bind_parameter_index(statement, values[i].name) : i + 1;
        if (index && index <= wanted && !connection_succeeded(database, bind(statement, index, &values[i])))
            return false;
        bound += index != 0;
    }
    if (values->name && bound < wanted)
        g_error("a value is missing for: %s", sqlite3_sql(statement));
    return true;
}

sqlite3_stmt *database_query_with(Database *database, const char *sql, const SqlValue *values) {
    if (database->error)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(database->statements, sql);
    if (!statement) {
        if (!connection_succeeded(database, sqlite3_prepare_v3(database->connection, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                                               &statement, NULL)))
            return NULL;
        g_hash_table_insert(database->statements, (void *)sql, statement);
    }
    return bind_all(database, statement, values) ? statement : NULL;
}

bool database_next_row(Database *database, sqlite3_stmt *query) {
    int code = query && !database->error ? sqlite3_step(query) : SQLITE_DONE;
    if (connection_succeeded(database, code) && code == SQLITE_ROW)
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
        connection_succeeded(database, sqlite3_exec(database->connection, script, NULL, NULL, NULL));
}

void database_add_function(Database *database, const char *name,
                           void (*function)(sqlite3_context *, int, sqlite3_value **)) {
    connection_succeeded(database,
                         sqlite3_create_function(database->connection, name, -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                                 NULL, function, NULL, NULL));
}

void database_begin(Database *database) {
    database_run(database, "BEGIN IMMEDIATE");
    if (database->guards_format && format_is_newer(database))
        (void)fail(&database->error, "a newer profd has upgraded %s; use that one from now on", database->path);
}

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
    const char *opened = sqlite3_db_filename(database->connection, "main"); /* without links; none for a copy */
    return inode_of(opened && *opened ? opened : database->path) != database->inode;
}

bool database_is_outdated(const Database *database) {
    g_autofree char *state = database->frozen_at ? connection_file_state(database->path) : NULL;
    return g_strcmp0(state, database->frozen_at) != 0;
}

bool database_is_remote(const Database *database) { return database->is_remote; }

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
