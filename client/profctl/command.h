/* What the verbs share: reading their options, finding the daemon and the database, and making remarks. */
#pragma once

#include "schema/common/control.h"
#include "schema/common/settings.h"
#include "schema/store/database.h"

typedef struct {
    const char *synopsis, *summary;
    const GOptionEntry *options, *more_options; /* each may be NULL */
    bool takes_size_cap;
    bool takes_command; /* options end at the first other word */
} Usage;

/* Leaves the other words in argv, from 1. `settings` may be NULL for a verb that needs none. */
bool command_parse(const Usage *usage, int *argc, char ***argv, Settings *settings, GError **error);

/* The running daemon if it serves the database, else NULL. Unless a flag or the environment names a database, the
 * daemon's becomes the one in `settings`. */
Control *command_find_daemon(Settings *settings);
/* Has that daemon, if any, store all that it holds, and apply its size cap. Returns whether there is one. */
bool command_sync(Settings *settings);
static inline int64_t command_now_ns(void) { return g_get_real_time() * 1000; }
/* Remarks on what the size cap has removed from that time on. */
void command_tell_removals(Database *database, int64_t since_ns);
/* For a verb that has written runs itself: tells what the size cap removes to make room for them. */
void command_after_adding(Settings *settings, Database *database, int64_t began_at_ns);
/* Syncs first. */
Database *command_open_database(Settings *settings, bool for_writing, GError **error);

/* The run with this id or uuid, or else the latest with this label, or for NULL the latest of all. Or 0 and an error.
 */
int64_t command_find_run(Database *database, const char *id_or_label, GError **error);

/* A line on standard error. */
G_GNUC_PRINTF(1, 2) void remark(const char *format, ...);
static inline const char *plural(int64_t count) { return count == 1 ? "" : "s"; }
/* A path beneath the prefix that this profctl is installed under. */
char *installed_path(const char *relative);
