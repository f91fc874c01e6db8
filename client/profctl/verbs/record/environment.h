/* The environment of a recorded command: it preloads the shim, and tells it the run and where the daemon is. */
#pragma once

#include "schema/common/error.h"
#include "schema/wire/message.h"

/* Free it with g_strfreev(). */
char **environment_for_command(const char *socket_path, const WireRun *run, GError **error);
