/* Gives a run the command, label and tags of its first process or its recorder. */
#pragma once

#include "schema/model/run.h"

/* The process's own tags come on top of `usual_tags`, which may be NULL. */
void describe_run(Run *run, const WireIdentity *identity, const char *usual_tags);
char *describe_command(const WireIdentity *identity); /* as it would be typed to a shell; may be NULL */
