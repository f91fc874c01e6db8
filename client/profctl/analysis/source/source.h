/* Source: finds and reads the text of a file that a run names. */
#pragma once

#include "schema/store/database.h"

typedef struct {
    char *path;   /* where it was found */
    char **lines; /* without their ends; lines[0] is line 1 */
    int count;
    bool is_newer;     /* than the run */
    bool is_extracted; /* from the file at `path`, whose #line directives name it */
} Source;

/* Tries each of `folders`, which may be NULL, with ever shorter tails of `file`, and then `file` itself. If it
 * is in none, looks inside the files that were compiled. An error says why it is missing, and what to do. */
Source *source_read(Database *database, int64_t run, const char *file, char *const *folders, GError **error);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* Rewrites -IFOLDER, which compilers take and GLib does not, as --include=FOLDER. */
void source_spell_out_folders(int argc, char **argv);
