#include "daemon/symbols/jit_map.h"

#include "daemon/symbols/address_list.h"
#include "schema/arch/ticks.h"
#include "schema/common/control.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_MAP = 256 << 20,
    PATIENCE_US = 30 * G_USEC_PER_SEC, /* for a process that has not said that it will write a map */
    CLOCK_SLACK_S = 2,
    TAIL_BYTES = 128,
};

struct JitMap {
    WireProcessId process;
    uint32_t inner_pid; /* in a container the file has the number that the process knows itself by */
    int folder;         /* its /tmp, which stays within reach after it has ended; may be -1 */
    uid_t owner;
    time_t started_at;
    gint64 awaited_until_us;
    bool is_awaited;

    AddressList *names;
    struct stat file; /* as it was last read */
    off_t read_up_to;
    char tail[TAIL_BYTES]; /* what came before that */
};

static char *read_proc(uint32_t pid, const char *name, gsize *size) {
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, size, NULL) ? text : NULL;
}

static uint32_t inner_pid_of(uint32_t pid) {
    g_autofree char *status = read_proc(pid, "status", NULL);
    char *numbers = status ? strstr(status, "\nNSpid:\t") : NULL;
    if (!numbers)
        return pid;
    g_strdelimit(numbers + 1, "\n", '\0');
    return (uint32_t)g_ascii_strtoull(strrchr(numbers, '\t') + 1, NULL, 10);
}

static uid_t owner_of(uint32_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%u", pid);
    struct stat folder;
    return stat(path, &folder) == 0 ? folder.st_uid : geteuid();
}

static bool promises_map(uint32_t pid, const char *source) {
    static const char option[] = "-XX:+DumpPerfMapAtExit";
    gsize size;
    g_autofree char *text = read_proc(pid, source, &size);
    return text && memmem(text, size, option, strlen(option));
}

JitMap *jit_map_new(uint32_t pid) {
    JitMap *map = g_new(JitMap, 1);
    g_autofree char *folder = g_strdup_printf("/proc/%u/root/tmp", pid);
    bool is_promised = promises_map(pid, "cmdline") || promises_map(pid, "environ");
    *map = (JitMap){.process = {.pid = pid},
                    .inner_pid = inner_pid_of(pid),
                    .owner = owner_of(pid),
                    .folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC),
                    .awaited_until_us = is_promised ? G_MAXINT64 : g_get_monotonic_time() + PATIENCE_US,
                    .names = address_list_new()};
    control_identify_process(&map->process);
    time_t booted_at = (time_t)((wire_clock_ns(CLOCK_REALTIME) - wire_clock_ns(CLOCK_BOOTTIME)) / 1000000000);
    map->started_at = booted_at + (time_t)map->process.start_time / sysconf(_SC_CLK_TCK);
    return map;
}

void jit_map_free(JitMap *map) {
    if (map->folder >= 0)
        close(map->folder);
    address_list_free(map->names);
    g_free(map);
}

/* Anyone may make a file under /tmp, so only this user's or the process's counts, unless this user is root.
 * One that is older than the process was left by another with the same number. */
static FILE *open_file(const JitMap *map, int folder, const char *path, struct stat *file) {
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd >= 0 && fstat(fd, file) == 0 && S_ISREG(file->st_mode) &&
        (file->st_uid == geteuid() || file->st_uid == map->owner || geteuid() == 0) && file->st_size <= LARGEST_MAP &&
        file->st_mtime + CLOCK_SLACK_S >= map->started_at)
        return fdopen(fd, "r");
    if (fd >= 0)
        close(fd);
    return NULL;
}

static void read_tail(FILE *file, off_t end, char tail[TAIL_BYTES]) {
    off_t start = MAX(end - TAIL_BYTES, 0);
    memset(tail, 0, TAIL_BYTES);
    if (pread(fileno(file), tail, (size_t)(end - start), start) < 0)
        *tail = '\0';
}

/* Most compilers add to the file, but Java writes it anew each time that it is asked. */
static void read_file(JitMap *map, FILE *file) {
    char tail[TAIL_BYTES];
    read_tail(file, map->read_up_to, tail);
    if (memcmp(tail, map->tail, TAIL_BYTES) != 0) {
        address_list_free(map->names);
        map->names = address_list_new();
        map->read_up_to = 0;
    }
    fseeko(file, map->read_up_to, SEEK_SET);
    address_list_read_jit(map->names, file);
    map->read_up_to = ftello(file);
    read_tail(file, map->read_up_to, map->tail);
}

bool jit_map_has_ended(const JitMap *map) { return !control_is_same_process(map->process); }

void jit_map_refresh(JitMap *map) {
    bool has_ended = jit_map_has_ended(map); /* asked first, since it may write its map and end meanwhile */
    g_autofree char *inside = g_strdup_printf("perf-%u.map", map->inner_pid);
    g_autofree char *outside = g_strdup_printf("/tmp/perf-%lu.map", map->process.pid);
    struct stat status;
    FILE *file = open_file(map, map->folder, inside, &status);
    if (!file)
        file = open_file(map, AT_FDCWD, outside, &status);
    bool has_changed = file && (status.st_size != map->file.st_size ||
                                memcmp(&status.st_mtim, &map->file.st_mtim, sizeof status.st_mtim) != 0);
    if (has_changed) {
        read_file(map, file);
        map->file = status;
    }
    if (file)
        fclose(file);
    map->is_awaited = !has_ended && g_get_monotonic_time() < map->awaited_until_us;
}

const char *jit_map_find(const JitMap *map, uint64_t address) { return address_list_find(map->names, address); }
bool jit_map_is_awaited(const JitMap *map) { return map->is_awaited; }
