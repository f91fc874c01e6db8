/* The database's format: recognises a file, and brings an older one up to date. */
#pragma once

#include "schema/store/database.h"

/* From the .sql files. Migration N makes version N; the views are made anew whenever they differ. */
extern const int format_version;
extern const char *const format_migrations[];
extern const char *const format_views[]; /* ends with NULL */

/* Reads only. An empty file has version 0. */
bool format_identify(Database *database, int *version, GError **error);
bool format_is_current(Database *database); /* both its tables and its views */
bool format_is_newer(Database *database);
bool format_upgrade(Database *database, GError **error);
