#include "client/profctl/output/file.h"

#include "schema/common/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *volatile path_to_remove;

static void remove_and_die(int number) {
    if (path_to_remove)
        unlink(path_to_remove);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_signals(const char *path) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    path_to_remove = path;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (signal(numbers[i], remove_and_die) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails instead */
}

static char *without_links(const char *path) {
    char *real = realpath(path, NULL);
    return real ? real : g_strdup(path);
}

static bool is_of_database(const char *path, const char *database_path) {
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal"};
    g_autofree char *database = without_links(database_path);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *part = g_strconcat(database, suffixes[i], NULL);
        if (settings_same_file(path, part))
            return true;
    }
    return false;
}

/* A file that the shell has made for standard output is covered too. */
static bool make_as_private(FILE *stream, const char *database_path) {
    struct stat file, database;
    if (fstat(fileno(stream), &file) != 0 || stat(database_path, &database) != 0)
        return false;
    mode_t allowed = S_IRWXU | (database.st_mode & (file.st_gid == database.st_gid ? S_IRWXG | S_IRWXO : S_IRWXO));
    if (database.st_mode & S_IROTH) /* anyone may read it, of whichever group */
        allowed |= S_IRGRP;
    bool is_too_open = S_ISREG(file.st_mode) && file.st_mode & ACCESSPERMS & ~allowed;
    return !is_too_open || fchmod(fileno(stream), file.st_mode & allowed) == 0;
}

static FILE *open_stream(Output *output, mode_t widest_mode) {
    struct stat old;
    bool exists = stat(output->path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return fopen(output->path, "we");
    if (exists && access(output->path, W_OK) != 0)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(output->path);
    g_autofree char *unfinished = g_build_filename(folder, ".profctl-XXXXXX", NULL);
    mode_t mode = (exists ? old.st_mode : DEFFILEMODE) & widest_mode;
    int fd = g_mkstemp_full(unfinished, O_WRONLY | O_CLOEXEC, (int)mode);
    if (fd < 0)
        return NULL;
    remove_on_signals(output->unfinished_path = g_steal_pointer(&unfinished));
    return fdopen(fd, "w");
}

static bool fail_to_write(const Output *output, GError **error) {
    return fail(error, "cannot write %s: %s; name another file with -o", output->path, g_strerror(errno));
}

static bool open_file(Output *output, const char *path, const char *database_path, bool is_private, GError **error) {
    if (is_of_database(path, database_path))
        return fail_usage(error, "%s is the database, or a part of it; name another file with -o", path);
    struct stat database = {0};
    stat(database_path, &database);
    output->path = without_links(path);
    /* Private from the first moment, since whoever opens a file goes on reading it after a chmod. */
    output->stream = open_stream(output, is_private ? S_IRWXU | (database.st_mode & ACCESSPERMS) : ACCESSPERMS);
    return output->stream || fail_to_write(output, error);
}

bool output_open(Output *output, const char *path, const char *database_path, bool is_private, GError **error) {
    *output = (Output){.stream = stdout};
    bool is_file = path && !g_str_equal(path, "-") && !g_str_equal(path, "/dev/stdout");
    if (is_file && !open_file(output, path, database_path, is_private, error))
        return false;
    return !is_private || make_as_private(output->stream, database_path) ||
           fail(error, "cannot make the output as private as the database: %s; name another file with -o",
                g_strerror(errno));
}

bool output_finish(Output *output, GError **error) {
    if (!output->path)
        return true; /* main() checks standard output */
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return fail_to_write(output, error);
    if (!output->unfinished_path)
        return true;
    if (fsync(fileno(output->stream)) != 0 || rename(output->unfinished_path, output->path) != 0)
        return fail_to_write(output, error);
    path_to_remove = NULL;
    return true;
}

void output_clear(Output *output) {
    if (output->path && output->stream)
        fclose(output->stream);
    if (path_to_remove)
        unlink(path_to_remove);
    path_to_remove = NULL;
    g_free(output->path);
    g_free(output->unfinished_path);
}
