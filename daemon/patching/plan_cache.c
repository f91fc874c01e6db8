#include "daemon/patching/plan_cache.h"

#include "daemon/patching/planner.h"
#include "daemon/symbols/symbol_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_CACHED_BYTES = 256 << 20, SECONDS_IN_USE = 3600 };

/* What is in it becomes code in the user's programs. */
static bool is_fit(const char *folder) {
    struct stat status;
    struct statvfs system;
    return g_mkdir_with_parents(folder, S_IRWXU) == 0 && lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)) && access(folder, W_OK) == 0 &&
           statvfs(folder, &system) == 0 && !(system.f_flag & ST_NOEXEC);
}

static char *find_folder(GError **error) {
    g_autofree char *cached = g_build_filename(g_get_user_cache_dir(), "profd", "plans", NULL);
    g_autofree char *temporary = g_strdup_printf("%s/profd-plans-%u", g_get_tmp_dir(), geteuid());
    if (is_fit(cached))
        return g_steal_pointer(&cached);
    if (is_fit(temporary))
        return g_steal_pointer(&temporary);
    (void)fail(error, "%s cannot hold code; set XDG_CACHE_HOME to a folder of yours that is not mounted noexec",
               cached);
    return NULL;
}

/* A file may be edited and keep its build ID, and another build of profd may plan otherwise. */
static char *name_plan(const WireModule *module, WireFileStamp file) {
    struct stat own = {0};
    stat("/proc/self/exe", &own);
    WireFileStamp planner = wire_file_stamp(&own);
    uint64_t versions[] = {file.size, file.modified_ns, planner.size, planner.modified_ns};
    g_autofree char *build = symbol_cache_key(module);
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)versions, sizeof versions);
    return g_strdup_printf("%s-%.12s" WIRE_PLAN_SUFFIX, build, digest);
}

static const WirePlan *map_plan(const char *path, int *fd) {
    WirePlan header;
    struct stat file;
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_whole = *fd >= 0 && fstat(*fd, &file) == 0 && read(*fd, &header, sizeof header) == sizeof header &&
                    header.magic == WIRE_PLAN_MAGIC && header.size == file.st_size;
    const WirePlan *plan = is_whole ? mmap(NULL, header.size, PROT_READ, MAP_PRIVATE, *fd, 0) : MAP_FAILED;
    if (plan != MAP_FAILED)
        return plan;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    return NULL;
}

typedef struct {
    struct stat status;
    char name[NAME_MAX + 1];
} Cached;

static int latest_first(const void *one, const void *other) {
    const Cached *a = one, *b = other;
    return (a->status.st_atime < b->status.st_atime) - (a->status.st_atime > b->status.st_atime);
}

static void remove_least_used(const char *folder) {
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) all = g_array_sized_new(FALSE, FALSE, sizeof(Cached), 1);
    int at = open(folder, O_PATH | O_CLOEXEC);
    Cached one;
    for (const char *name; names && (name = g_dir_read_name(names));)
        if (g_strlcpy(one.name, name, sizeof one.name) && fstatat(at, name, &one.status, AT_SYMLINK_NOFOLLOW) == 0)
            g_array_append_val(all, one);
    g_array_sort(all, latest_first);
    int64_t size = 0;
    for (const Cached *cached = (const Cached *)all->data; cached < (const Cached *)all->data + all->len; cached++)
        if ((size += cached->status.st_size) > MOST_CACHED_BYTES &&
            cached->status.st_atime < time(NULL) - SECONDS_IN_USE)
            unlinkat(at, cached->name, 0);
    close(at);
}

const WirePlan *plan_cache_open(Symbols *symbols, const WireModule *module, WireFileStamp file, int *fd,
                                GError **error) {
    g_autofree char *folder = find_folder(error);
    g_autofree char *name = name_plan(module, file);
    g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
    const WirePlan *plan = path ? map_plan(path, fd) : NULL;
    if (plan)
        futimens(*fd, (const struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    if (plan || !path)
        return plan;
    g_autoptr(GBytes) made = planner_plan(symbols, module);
    if (!made) {
        (void)fail(error, "it has no 64-bit code in sections, or more than 1 GB of it");
        return NULL;
    }
    remove_least_used(folder);
    if (g_file_set_contents_full(path, g_bytes_get_data(made, NULL), (gssize)g_bytes_get_size(made),
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, S_IRUSR | S_IWUSR,
                                 error) &&
        !(plan = map_plan(path, fd)))
        (void)fail(error, "cannot read %s: %s", path, g_strerror(errno));
    return plan;
}
