/* Session: one recorded run, from its beginning to its summary, with whichever daemon takes it. */
#pragma once

#include "client/profctl/verbs/common/private_daemon.h"
#include "client/profctl/verbs/record/tracing.h"
#include "schema/common/control.h"

typedef struct {
    Settings *settings;
    Tracing *tracing;
    Control *control;       /* NULL if the daemon has gone and no other could be had */
    PrivateDaemon *private; /* NULL if the user's own daemon serves the database */
    char *socket_path;      /* of the first daemon, which is where the programs turn */
    bool socket_is_private, daemon_stands_in;
    GHashTable *child_daemons; /* the pids of those that this process has started and not reaped */
    WireRun run;
    int64_t opened_at_ns; /* Unix time */
} Session;

/* Finds or starts a daemon. Borrows `settings` and `tracing`. `wanted` has the sampling, rules and modes; the caller
 * then fills in the sampling's targets. */
bool session_open(Session *session, Settings *settings, Tracing *tracing, const WireRun *wanted, GError **error);
/* `label` may be NULL. */
bool session_begin(Session *session, char **command, const char *label, GError **error);
/* Becomes readable when the daemon has gone, and then the run should be resumed with another. -1 if there is none. */
int session_fd(const Session *session);
void session_resume(Session *session);
/* Has the run stored and prints its summary, or else what went wrong. Returns whether it was stored. */
bool session_end(Session *session, int exit_status);
void session_close(Session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_close)
