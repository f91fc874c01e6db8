/* Recording processes that are already running. They are never stopped, signalled or changed. */
#pragma once

#include "client/profctl/verbs/record/session.h"

typedef struct {
    GArray *processes; /* of WireProcessId */
    GArray *endings;   /* of struct pollfd: a pidfd for each */
    char **command;    /* of the first */
    int signals;
} Attachment;

/* `lists` are the values of -p, each of pids with commas between. From here on Ctrl-C and SIGTERM end the wait, and
 * not profctl. It must be closed even if this fails. */
bool attachment_open(Attachment *attachment, char **lists, GError **error);
void attachment_close(Attachment *attachment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attachment, attachment_close)
/* Until all have ended, a signal comes, or the monotonic clock reaches `deadline_us` if that is not 0. Resumes the
 * session whenever its daemon goes. */
void attachment_wait(const Attachment *attachment, Session *session, gint64 deadline_us);
