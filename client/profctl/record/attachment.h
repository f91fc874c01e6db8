/* Recording a process that is already running. It is never stopped, signalled or changed. */
#pragma once

#include "schema/error.h"
#include "schema/wire/region.h"

typedef struct {
    WireProcessId process;
    char **command;
    int pidfd, signals;
} Attachment;

/* From here on Ctrl-C and SIGTERM end the wait, and not profctl. */
bool attachment_open(Attachment *attachment, int pid, GError **error);
void attachment_close(Attachment *attachment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attachment, attachment_close)
/* Until the process ends, a signal comes, or the monotonic clock reaches `deadline_us` if that is not 0. */
void attachment_wait(const Attachment *attachment, gint64 deadline_us);
