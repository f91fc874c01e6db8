/* Runs the recorded command with the shim preloaded, and waits for it and all its descendants. */
#pragma once

#include "schema/error.h"
#include "schema/wire/region.h"

#include <sys/types.h>

/* 0 if the command can be run, else the status that a shell would give, after saying why. */
int launch_check(const char *program);

typedef struct {
    pid_t pid;
    int starter; /* the command runs when a byte is written here */
    bool was_interrupted;
} Launch;

/* Starts a process that waits to become the command, so that it can be sampled from its first instruction. */
bool launch_prepare(Launch *launch, char **command, const char *socket_path, const WireIdentity *recorder,
                    GError **error);
void launch_cancel(const Launch *launch);
int launch_and_wait(Launch *launch); /* returns the command's status as a shell reports it */
/* Dies of SIGINT if the command did. A shell ends its loop or script only then, and not for a status of 130. */
void launch_pass_on_interrupt(const Launch *launch);
