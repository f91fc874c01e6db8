/* The daemon proper: puts its parts together and runs the loop. */
#pragma once

#include "schema/common/settings.h"

typedef struct {
    void (*on_ready)(void *data); /* may be NULL */
    void *data;
    bool is_private; /* it stops when its standard input closes, and keeps quiet */
    bool resumes;    /* a private one that follows a daemon which has gone, and takes over its programs */
    bool stands_in;  /* such a one at the socket of the user's own daemon, until that is started again */
} ServeOptions;

/* Returns when told to stop; false if it could not start, or could not store everything. */
bool serve(const Settings *settings, const ServeOptions *options, GError **error);
