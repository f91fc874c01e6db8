/* Settings: where the socket and the database are, how large that may grow, how linked programs are sampled, and
 * what is watched. A flag comes first, then the environment, then the settings file, then the XDG defaults. */
#pragma once

#include "schema/common/watch.h"

#include <stdint.h>

typedef struct {
    char *socket_path, *database_path; /* absolute once resolved */
    char *size_cap_text, *rate_text;
    char *tags;             /* from the file, as in tags.h; may be NULL */
    int64_t size_cap;       /* bytes */
    uint32_t rate_hz;       /* for linked programs; 0 if they are not sampled */
    bool database_is_named; /* by a flag or the environment */
    bool socket_is_named;
    bool uses_host_daemon;
    WatchSettings watching;
} Settings;

/* --socket and --db, and --size-cap if asked for. */
void settings_add_options(Settings *settings, GOptionContext *context, bool with_size_cap);
/* Fills in what the flags left open. */
bool settings_resolve(Settings *settings, GError **error);
/* For those who ask a daemon: root, having none of its own and naming none, gets the system's profd.service. */
void settings_find_host_daemon(Settings *settings);
void settings_clear(Settings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

uint32_t settings_highest_rate_hz(void); /* that the kernel allows at the moment */
bool settings_same_file(const char *path, const char *other_path);
