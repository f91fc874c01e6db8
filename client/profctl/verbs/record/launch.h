/* Runs the recorded command with the shim preloaded, and waits for it and all its descendants. */
#pragma once

#include "client/profctl/verbs/record/session.h"

#include <sys/types.h>

/* 0 if the command can be run, else the status that a shell would give, after saying why. */
int launch_check(const char *program);

typedef struct {
    pid_t pid;
    int starter; /* the command runs when a byte is written here */
    bool was_interrupted;
    int64_t cpu_ns; /* of the command and its descendants, by the kernel; 0 if some were not waited for */
    /* In bytes, by the kernel: the peak RSS of the largest of those processes, and of the command's own. 0 if unknown.
     */
    int64_t peak_rss_bytes, own_peak_rss_bytes;
    int64_t *inherited_rss_bytes; /* shared with the child, which writes here what it has before the exec */
} Launch;

/* Starts a process that waits to become the command, so that it can be sampled from its first instruction. */
bool launch_prepare(Launch *launch, char **command, const char *socket_path, const WireRun *run, GError **error);
void launch_cancel(const Launch *launch);
/* Returns the command's status as a shell reports it. Resumes the session whenever its daemon goes. */
int launch_and_wait(Launch *launch, Session *session);
/* Dies of SIGINT if the command did. A shell ends its loop or script only then, and not for a status of 130. */
void launch_pass_on_interrupt(const Launch *launch);
