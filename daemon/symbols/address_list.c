#include "daemon/symbols/address_list.h"

#include "daemon/symbols/by_address.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_MAP = 256 << 20, LARGEST_KERNEL_FUNCTION = 1 << 16 };

typedef struct {
    uint64_t start, size;
    const char *name;
} Entry;

struct AddressList {
    GArray *entries; /* by start; of two with one start, the later line is last */
    GStringChunk *names;
    uint32_t pid;
    FILE *map; /* once it has been found */
};

static int by_start(const void *one, const void *other) {
    const Entry *a = one, *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

static AddressList *new_list(uint32_t pid) {
    AddressList *list = g_new(AddressList, 1);
    *list = (AddressList){
        .entries = g_array_new(FALSE, FALSE, sizeof(Entry)), .names = g_string_chunk_new(1 << 16), .pid = pid};
    return list;
}

/* A line is "START SIZE NAME" from a JIT compiler, and "START TYPE NAME[\tMODULE]" from the kernel. */
static void add_line(AddressList *list, char *line) {
    char *rest;
    Entry entry = {.start = g_ascii_strtoull(line, &rest, 16), .size = LARGEST_KERNEL_FUNCTION};
    if (!entry.start || *rest != ' ')
        return;
    if (list->pid)
        entry.size = g_ascii_strtoull(rest, &rest, 16);
    else if (rest[1] && strchr("tTwW", rest[1]))
        rest = g_strdelimit(rest + 2, "\t", '\0');
    else
        return;
    entry.name = g_string_chunk_insert(list->names, g_strstrip(rest));
    if (*entry.name)
        g_array_append_val(list->entries, entry);
}

static void read_lines(AddressList *list, FILE *file) {
    g_autofree char *line = NULL;
    size_t capacity = 0;
    guint known = list->entries->len;
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0;) {
        if (line[size - 1] != '\n') { /* it may be half written, so it is read again next time */
            fseek(file, -size, SEEK_CUR);
            add_line(list, line);
            break;
        }
        add_line(list, line);
    }
    clearerr(file);
    if (list->entries->len > known)
        g_array_sort(list->entries, by_start);
}

AddressList *address_list_of_kernel(void) {
    AddressList *list = new_list(0);
    FILE *file = fopen("/proc/kallsyms", "re");
    if (file) {
        read_lines(list, file);
        fclose(file);
    }
    return list;
}

AddressList *address_list_of_jit(uint32_t pid) { return new_list(pid); }

/* In a container the file has the number that the process knows itself by. */
static char *path_in_its_namespace(uint32_t pid) {
    g_autofree char *status_path = g_strdup_printf("/proc/%u/status", pid);
    g_autofree char *status = NULL;
    char *numbers = g_file_get_contents(status_path, &status, NULL, NULL) ? strstr(status, "\nNSpid:\t") : NULL;
    if (!numbers)
        return g_strdup_printf("/tmp/perf-%u.map", pid);
    g_strdelimit(numbers + 1, "\n", '\0');
    return g_strdup_printf("/proc/%u/root/tmp/perf-%s.map", pid, strrchr(numbers, '\t') + 1);
}

/* Anyone may make a file under /tmp, so only this user's counts, unless this user is root. */
static FILE *open_map(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && (file.st_uid == geteuid() || geteuid() == 0))
        return fdopen(fd, "r");
    if (fd >= 0)
        close(fd);
    return NULL;
}

void address_list_refresh(AddressList *list) {
    if (!list->map) {
        g_autofree char *inside = path_in_its_namespace(list->pid);
        g_autofree char *outside = g_strdup_printf("/tmp/perf-%u.map", list->pid);
        if (!(list->map = open_map(inside)))
            list->map = open_map(outside);
    }
    struct stat file;
    if (list->map && fstat(fileno(list->map), &file) == 0 && file.st_size <= LARGEST_MAP)
        read_lines(list, list->map);
}

void address_list_free(AddressList *list) {
    if (!list)
        return;
    if (list->map)
        fclose(list->map);
    g_array_unref(list->entries);
    g_string_chunk_free(list->names);
    g_free(list);
}

const char *address_list_find(const AddressList *list, uint64_t address) {
    guint above = count_at_or_below(list->entries, address);
    const Entry *entry = above ? &g_array_index(list->entries, Entry, above - 1) : NULL;
    if (!entry || address - entry->start >= entry->size)
        return NULL;
    return entry->name;
}
