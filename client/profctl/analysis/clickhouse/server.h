/* Server: a connection to ClickHouse's HTTP interface. Rows go both ways as TabSeparated text, apart from the SQL. */
#pragma once

#include "schema/common/error.h"

typedef struct {
    char *credentials_path, *authority_path;
} ServerAccess;

// clang-format off
#define SERVER_ACCESS_OPTIONS(access) \
    {"credentials", 0, 0, G_OPTION_ARG_FILENAME, &(access)->credentials_path, "A file with ClickHouse's USER:PASSWORD", "FILE"}, \
    {"ca-file", 0, 0, G_OPTION_ARG_FILENAME, &(access)->authority_path, "Trust these certificates for an https URL", "FILE"}
// clang-format on

void server_access_clear(ServerAccess *access);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServerAccess, server_access_clear)

typedef struct Server Server;

Server *server_open(const char *url, const ServerAccess *access, GError **error); /* sends nothing yet */
void server_close(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_close)

/* A table that is sent along with one query. */
typedef struct {
    const char *name, *structure; /* a NULL name ends a list */
    const GString *rows;
} SentTable;

/* The caller owns the reply. `tables` may be NULL. */
GString *server_ask(Server *server, const char *sql, const SentTable *tables, GError **error);
/* Returns once every shard has its rows. After an error, any of them may have been stored. */
bool server_insert(Server *server, const char *table_and_columns, const GString *rows, GError **error);

typedef enum { TROUBLE_LASTING, TROUBLE_PASSING, TROUBLE_NO_TABLE } Trouble;
Trouble server_last_trouble(const Server *server);
const char *server_url(const Server *server);
