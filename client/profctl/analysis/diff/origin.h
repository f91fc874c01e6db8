/* Origin: where one side of a comparison comes from: a connection of its own, and the runs or the window in it. */
#pragma once

#include "client/profctl/analysis/run_choice.h"
#include "schema/common/settings.h"

typedef struct {
    Database *database; /* in a transaction */
    const char *runs;   /* borrowed, for side_find(); NULL where the connection holds a window alone */
    const char *name;   /* what to call its runs in place of their ids; may be NULL */
    bool is_window;     /* although its runs are apart, as those from a server are */
} Origin;

/* `text` is RUNS or RUNS@FROM..TO, and `both` has the window for a side without its own. A watch is a window even so,
 * since its runs are no repeats of each other. `path` is NULL for the usual database. */
bool origin_open(Origin *origin, const Settings *usual, const char *path, const char *text, const RunChoice *both,
                 GError **error);
void origin_begin_reading(Database *database); /* for a side whose connection is opened in another way */
void origin_clear(Origin *origin);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Origin, origin_clear)

/* Takes RUNS@FROM..TO apart into a choice's run, since and until, each NULL if empty. False for any other text. */
bool origin_split(const char *text, RunChoice *choice);
/* The runs that `text` names as --run with --sum does, or else as --tag does; for NULL, all. */
GArray *origin_list_runs(Database *database, const char *text, GError **error);
