/* What a user may ask to have watched, on the command line or in the settings file. */
#pragma once

#include "schema/common/error.h"
#include "schema/wire/watch.h"

typedef struct {
    GArray *standing; /* of WireWatch */
    uint32_t rate_hz;
    uint32_t rotate_s; /* the longest that a run lasts */
} WatchSettings;

extern const char *const watch_kind_names[WIRE_WATCH_KINDS];

/* Puts the target in its one form. Without a `label`, the watch is named after its target. */
bool watch_make(WireWatch *watch, WireWatchKind kind, const char *target, const char *label, GError **error);
bool watch_has_same_target(const WireWatch *watch, const WireWatch *other);
char *watch_name_of_unit(const char *unit);

bool watch_settings_read(WatchSettings *settings, GKeyFile *file, const char *group, GError **error);
