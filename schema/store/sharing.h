/* Sharing: a command's arguments may hold a password, so what is made for other people names only the program. */
#pragma once

#include "schema/store/database.h"

/* SQL for the command to share, of a row of `runs` or `run_records`. An import's is the name of its file. */
#define SHARED_COMMAND "iif(imported_from IS NULL, shared_command(command), command)"

/* Once for a connection, before any SQL with SHARED_COMMAND, which fails without it. */
void sharing_choose(Database *database, bool with_arguments);

/* A GOptionEntry. */
#define SHARING_OPTION(with_arguments)                                      \
    {                                                                       \
        "with-arguments", 0, 0, G_OPTION_ARG_NONE, with_arguments,          \
            "Include the commands' arguments, which may hold secrets", NULL \
    }
