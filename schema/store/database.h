/* Database: a SQLite connection that keeps its prepared statements and remembers its first error.
 * After an error every statement does nothing, so a caller runs a series and checks once. One thread at a time. */
#pragma once

#include "schema/common/error.h"

#include <sqlite3.h>
#include <stdint.h>

typedef struct Database Database;

/* The domain of the error for a file that is not there, or whose first writer has yet to make its tables. */
#define DATABASE_IS_UNMADE g_quark_from_static_string("database-is-unmade")

/* All three refuse a foreign or newer file and leave it untouched.
 * Writing creates the file, for its owner alone, and upgrades an older one unless another program has that open. */
Database *database_open_for_writing(const char *path, GError **error);
/* Never changes the file: an older one is upgraded in a temporary copy. */
Database *database_open_for_reading(const char *path, GError **error);
/* The same, and makes no file beside it either. */
Database *database_open_unchanged(const char *path, GError **error);
/* An empty one that is gone once it is closed. Errors call it by `name`. */
Database *database_open_scratch(const char *name);
void database_close(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_close)

void database_set_patience(Database *database, int milliseconds); /* with another process's lock */

typedef struct {
    int type; /* SQLITE_INTEGER and so on; 0 ends a list */
    int64_t integer;
    double real;
    const void *bytes;
    const char *name; /* such as ":run"; without one it is bound by its place in the list */
} SqlValue;

#define SQL_NULL ((SqlValue){.type = SQLITE_NULL})
#define SQL_INT(value) ((SqlValue){.type = SQLITE_INTEGER, .integer = (int64_t)(value)})
#define SQL_REAL(value) ((SqlValue){.type = SQLITE_FLOAT, .real = (value)})
#define SQL_TEXT(text) ((SqlValue){.type = SQLITE_TEXT, .bytes = (text)}) /* NULL binds NULL */
#define SQL_BLOB(data, size) ((SqlValue){.type = SQLITE_BLOB, .bytes = (data), .integer = (int64_t)(size)})

/* A statement need not use every named value that it is given, but must be given all that it uses. */
static inline SqlValue sql_named(const char *name, SqlValue value) {
    value.name = name;
    return value;
}

/* These texts last as long as the program. sql_fill() takes pairs of a name and the SQL to put in place of {name}. */
#define sql_fill(...) sql_fill_with((const char *const[]){__VA_ARGS__, NULL})
const char *sql_fill_with(const char *const *sql_and_pairs);
G_GNUC_PRINTF(1, 2) const char *sql_format(const char *format, ...);
const char *sql_lasting_text(sqlite3_stmt *row, int column); /* interned, or NULL */

/* Each takes the SQL, which must outlive the database because it keys the cache, and then its parameters,
 * of which it need not use the last. */
#define SQL_CALL(function, database, sql, ...) function(database, sql, (const SqlValue[]){__VA_ARGS__})
#define database_run(database, ...) SQL_CALL(database_run_with, database, __VA_ARGS__, {0})
#define database_insert(database, ...) SQL_CALL(database_insert_with, database, __VA_ARGS__, {0})
#define database_integer(database, ...) SQL_CALL(database_integer_with, database, __VA_ARGS__, {0})
#define database_query(database, ...) SQL_CALL(database_query_with, database, __VA_ARGS__, {0})

int64_t database_run_with(Database *database, const char *sql, const SqlValue *values);     /* rows changed */
int64_t database_insert_with(Database *database, const char *sql, const SqlValue *values);  /* the new id, or 0 */
int64_t database_integer_with(Database *database, const char *sql, const SqlValue *values); /* 0 if there is no row */
/* Step with database_next_row() until it is false. */
sqlite3_stmt *database_query_with(Database *database, const char *sql, const SqlValue *values);
bool database_next_row(Database *database, sqlite3_stmt *query);
void database_run_script(Database *database, const char *script);
/* For SQL to call, with any number of arguments. */
void database_add_function(Database *database, const char *name,
                           void (*function)(sqlite3_context *, int, sqlite3_value **));

void database_begin(Database *database); /* to write; an error if a newer profd has upgraded the file */
/* Commits; after an error, rolls back. Either way the error is then forgotten. */
bool database_commit(Database *database, GError **error);
void database_roll_back(Database *database);             /* and forgets any error */
bool database_check(Database *database, GError **error); /* hands over the error, if any */
bool database_has_failed(const Database *database);

bool database_has_moved(const Database *database); /* or was deleted, since it was opened */
/* Whether the file has changed in a way that this reader, such as one of a copy, sees only by opening it again. */
bool database_is_outdated(const Database *database);
/* Whether other hosts may use it too. It then has no log, so that readers and the writer wait for each other. */
bool database_is_remote(const Database *database);
/* For one that has moved: empties its log into it and removes the log, which would corrupt another file at its path. */
void database_give_up_path(Database *database);

const char *database_path(const Database *database);
int64_t database_used_bytes(Database *database); /* without free pages */
int64_t database_file_bytes(const Database *database);
int64_t database_log_bytes(const Database *database);
GBytes *database_as_file(Database *database); /* NULL if it is too large for memory */
