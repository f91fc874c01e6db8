/* Runs the recorded command with the shim preloaded, and waits for it and all its descendants. */
#pragma once

#include "schema/error.h"
#include "schema/wire/region.h"

/* 0 if the command can be run, else the status that a shell would give, after saying why. */
int launch_check(const char *program);
/* Returns the command's status as a shell reports it, or -1 with an error if it could not be started. */
int launch_and_wait(char **command, const char *socket_path, const WireUuid *run, GError **error);
