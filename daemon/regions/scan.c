#include "daemon/regions/scan.h"

#include "schema/common/control.h"
#include "schema/common/settings.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_identity(const char *link, bool must_be_ours, WireIdentity *identity) {
    g_autofree char *target = g_file_read_link(link, NULL);
    bool is_named_so = target && g_str_equal(target, "/memfd:" WIRE_REGION_NAME " (deleted)");
    int fd = is_named_so ? open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return false;
    WireHeader header = {0};
    struct stat file;
    bool is_read = fstat(fd, &file) == 0 && (file.st_uid == geteuid() || !must_be_ours) &&
                   pread(fd, &header, sizeof header, 0) == sizeof header;
    close(fd);
    *identity = header.identity;
    return is_read && region_check_identity(identity);
}

/* Start times are coarse, and a child often has its parent's. Pids can be compared only within one namespace. */
static bool is_owner(int pid, const WireIdentity *identity) {
    WireProcessId holder = {.pid = (uint64_t)pid};
    control_identify_process(&holder);
    struct stat namespace;
    bool is_our_namespace = stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino == identity->pid_namespace;
    return holder.start_time == identity->lineage[0].start_time &&
           (!is_our_namespace || holder.pid == identity->lineage[0].pid);
}

static void try_descriptor(GArray *found, const char *link, int pid, const char *socket_path) {
    WireIdentity identity;
    if (!read_identity(link, socket_path, &identity) ||
        (socket_path && !settings_same_file(identity.socket_path, socket_path)))
        return;
    FoundRegion region = {.pid = is_owner(pid, &identity) ? pid : 0, .started_at_ns = identity.started_at_ns};
    g_strlcpy(region.link, link, sizeof region.link);
    g_array_append_val(found, region);
}

/* A parent goes before its children, and a region's owner before other holders. The sort is stable. */
static int oldest_first(const void *one, const void *other) {
    const FoundRegion *a = one, *b = other;
    return a->started_at_ns != b->started_at_ns ? (a->started_at_ns > b->started_at_ns ? 1 : -1) : !a->pid - !b->pid;
}

static void scan_process(GArray *found, int pid, const char *socket_path) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *number; descriptors && (number = g_dir_read_name(descriptors));) {
        g_autofree char *link = g_build_filename(folder, number, NULL);
        try_descriptor(found, link, pid, socket_path);
    }
}

GArray *scan_for_regions(const char *socket_path) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(FoundRegion));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        guint64 pid;
        if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &pid, NULL) && (pid_t)pid != getpid())
            scan_process(found, (int)pid, socket_path);
    }
    g_array_sort(found, oldest_first);
    return found;
}

/* The lock lasts as long as the mapping, and is of another kind than the shim's. */
Region *scan_open_region(int pid, bool wants_rings) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(FoundRegion));
    scan_process(found, pid, NULL);
    g_array_sort(found, oldest_first);
    const FoundRegion *newest = found->len ? &g_array_index(found, FoundRegion, found->len - 1) : NULL;
    int fd = newest && newest->pid ? open(newest->link, O_RDWR | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return NULL;
    Region *region = region_open(fd, pid, NULL);
    if (region)
        region->has_other_reader = !wants_rings || !(region->identity.modes & WIRE_MODE_VISITED) ||
                                   fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0;
    close(fd);
    return region;
}
