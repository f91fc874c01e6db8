#include "client/profctl/analysis/source/source.h"

#include "client/profctl/analysis/source/directives.h"
#include "client/profctl/analysis/source/source.sql.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

enum { MOST_SOURCE_MB = 256 };

static char *locate(const char *file, char *const *folders) {
    for (const char *tail = file; tail; tail = strchr(tail + 1, '/'))
        for (char *const *folder = folders; folder && *folder; folder++) {
            g_autofree char *path = g_build_filename(*folder, tail, NULL);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&path);
        }
    return g_file_test(file, G_FILE_TEST_IS_REGULAR) ? g_strdup(file) : NULL;
}

/* The bytes stay as they are, since columns count them. Compilers end a line at any of the three line ends. */
static char **split_lines(const char *text) {
    g_autoptr(GString) copy = g_string_new(g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text);
    char *to = copy->str;
    for (const char *from = copy->str; *from; from++)
        if (*from != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    *(to > copy->str && to[-1] == '\n' ? to - 1 : to) = 0;
    return g_strsplit(copy->str, "\n", 0);
}

static Source *read_path(Database *database, int64_t run, const char *path, GError **error) {
    g_autofree char *text = NULL;
    GStatBuf status;
    if (g_stat(path, &status) != 0) {
        (void)fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (status.st_size > (off_t)MOST_SOURCE_MB << 20) {
        (void)fail(error, "%s is over %d MB; 'profctl query lines' gives its counts", path, MOST_SOURCE_MB);
        return NULL;
    }
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    int64_t started_at_ns = database_integer(database, sql_start_of_run, sql_named(":run", SQL_INT(run)));
    Source *source = g_new(Source, 1);
    *source = (Source){.path = g_strdup(path),
                       .lines = split_lines(text),
                       .is_newer = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec > started_at_ns};
    source->count = (int)g_strv_length(source->lines);
    return source;
}

/* NULL unless #line directives in the file at `path` name `file`. */
static Source *extract(Database *database, int64_t run, const char *path, const char *file) {
    g_autoptr(Source) source = read_path(database, run, path, NULL);
    char **lines = source ? directives_extract(source->lines, file) : NULL;
    if (!lines)
        return NULL;
    g_strfreev(source->lines);
    source->lines = lines;
    source->count = (int)g_strv_length(lines);
    source->is_extracted = true;
    return g_steal_pointer(&source);
}

/* A compiler may note the file that it compiles under two paths, as in ./malloc/malloc.c and malloc.c. */
static bool have_same_name(const char *one, const char *other) {
    g_autofree char *name = g_path_get_basename(one), *other_name = g_path_get_basename(other);
    return g_str_equal(name, other_name);
}

Source *source_read(Database *database, int64_t run, const char *file, char *const *folders, GError **error) {
    g_autofree char *path = locate(file, folders);
    if (path)
        return read_path(database, run, path, error);
    Source *source = NULL;
    const char *missing_unit = NULL;
    sqlite3_stmt *row = database_query(database, sql_compiled_files, sql_named(":run", SQL_INT(run)),
                                       sql_named(":file", SQL_TEXT(file)));
    while (database_next_row(database, row)) {
        const char *unit = sql_lasting_text(row, 0);
        g_autofree char *found = source ? NULL : locate(unit, folders);
        if (found)
            source = extract(database, run, found, file);
        else if (!missing_unit && !have_same_name(unit, file))
            missing_unit = unit;
    }
    if (!source && missing_unit)
        (void)fail(error, "cannot find %s, which was compiled as part of %s; name the folder that holds either with -I",
                   file, missing_unit);
    else if (!source)
        (void)fail(error, "cannot find %s; name the folder that holds it with -I", file);
    return source;
}

void source_free(Source *source) {
    g_free(source->path);
    g_strfreev(source->lines);
    g_free(source);
}

void source_spell_out_folders(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (g_str_has_prefix(argv[i], "-I") && argv[i][2]) {
            g_autofree char *spelled_out = g_strconcat("--include=", argv[i] + 2, NULL);
            argv[i] = (char *)g_intern_string(spelled_out);
        }
}
