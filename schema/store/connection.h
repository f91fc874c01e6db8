/* The inside of a Database, for the files that open one: open_reading.c and open_writing.c. */
#pragma once

#include "schema/store/database.h"

#include <sys/types.h>

enum { PATIENCE_MS = 10000 };

struct Database {
    sqlite3 *connection;
    char *path;
    GHashTable *statements;
    GError *error;
    bool is_remote;
    bool guards_format;         /* a transaction that writes first checks that the format is still ours */
    ino_t inode;                /* of the file at `path`, when it was opened */
    ino_t log_inode, shm_inode; /* of a writer's -wal and -shm files */
    char *frozen_at;            /* the file's state, if the connection will not see later changes; else NULL */
};

/* Reads nothing yet. `parameters` are those of a SQLite URI. A failure is the database's first error. */
Database *connection_open(const char *path, const char *parameters, int flags);
bool connection_succeeded(Database *database, int code); /* or else remembers the error */
bool connection_is_in_wal_mode(const Database *database);
char *connection_side_path(const Database *database, const char *suffix);
ino_t connection_side_inode(const Database *database, const char *suffix); /* 0 if there is no such file */
char *connection_file_state(const char *path); /* a text that changes whenever the file or its log does */

/* Opens to read without making any file, and refuses what is not a profd database of a known format. */
Database *connection_inspect(const char *path, int *version, GError **error);
