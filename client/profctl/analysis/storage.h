/* Storage: finds the database and the daemon that writes it, and brings the one up to date with the other. */
#pragma once

#include "schema/common/control.h"
#include "schema/common/settings.h"
#include "schema/store/database.h"

/* The running daemon if it serves the database, else NULL. Unless a flag or the environment names a database, the
 * daemon's becomes the one in `settings`. */
Control *storage_find_daemon(Settings *settings);
/* Has that daemon, if any, store all that it holds, and apply its size cap. Returns whether there is one. */
bool storage_sync(Settings *settings);
/* Remarks on what the size cap has removed from that time on. */
void storage_tell_removals(Database *database, int64_t since_ns);
/* For a verb that has written runs itself: tells what the size cap removes to make room for them. */
void storage_after_adding(Settings *settings, Database *database, int64_t began_at_ns);
/* Syncs first. */
Database *storage_open(Settings *settings, bool for_writing, GError **error);
