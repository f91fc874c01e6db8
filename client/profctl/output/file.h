/* Output: where an export goes. A file is written under another name, and takes its own only once it is whole.
 * One at a time, since it handles the signals that would leave the unfinished file behind. */
#pragma once

#include "schema/common/error.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    char *path, *unfinished_path; /* the second is NULL for standard output, a pipe or a device */
} Output;

/* NULL or "-" is standard output. Refuses the database's own files.
 * If it `is_private`, the file is opened to nobody who may not read the database. */
bool output_open(Output *output, const char *path, const char *database_path, bool is_private, GError **error);
bool output_finish(Output *output, GError **error);
void output_clear(Output *output); /* removes what was not finished */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_clear)
