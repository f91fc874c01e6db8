#include "schema/common/process_tree.h"

#include "schema/arch/ticks.h"
#include "schema/wire/process_stat.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { YOUNG_NS = 1000000000 /* too short for the kernel to go through all pids */, STAT_SIZE = 1024 };

static GArray *list_numbers(const char *folder) {
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        uint32_t number = (uint32_t)g_ascii_strtoull(name, NULL, 10);
        if (number)
            g_array_append_val(numbers, number);
    }
    return numbers;
}

GArray *process_threads(uint32_t pid) {
    g_autofree char *folder = g_strdup_printf("/proc/%u/task", pid);
    return list_numbers(folder);
}

static bool read_stat(uint32_t pid, WireProcessStat *stat) {
    char path[sizeof "/proc/4294967295/stat"], text[STAT_SIZE] = {0};
    snprintf(path, sizeof path, "/proc/%u/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_read = read(fd, text, sizeof text - 1) > 0;
    close(fd);
    return is_read && wire_parse_process_stat(text, stat);
}

GArray *process_list(void) { return list_numbers("/proc"); }

uint32_t process_newest_pid(void) {
    g_autofree char *load = NULL;
    const char *last_word = g_file_get_contents("/proc/loadavg", &load, NULL, NULL) ? strrchr(load, ' ') : NULL;
    return last_word ? (uint32_t)g_ascii_strtoull(last_word, NULL, 10) : 0;
}

/* Pids rise until they wrap, so a program that has just started need not cost a look at every other process. */
static uint32_t lowest_possible_descendant(const GArray *roots) {
    uint32_t root = roots->len == 1 ? g_array_index(roots, uint32_t, 0) : 0;
    WireProcessStat stat;
    if (!root || !read_stat(root, &stat))
        return 0;
    uint64_t started_ns = stat.start_time * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
    return wire_clock_ns(CLOCK_BOOTTIME) < started_ns + YOUNG_NS && process_newest_pid() >= root ? root + 1 : 0;
}

static GHashTable *children_by_parent(const GArray *roots) {
    GHashTable *children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) pids = process_list();
    uint32_t lowest = lowest_possible_descendant(roots);
    for (guint i = 0; i < pids->len; i++) {
        uint32_t pid = g_array_index(pids, uint32_t, i);
        WireProcessStat stat;
        if (pid < lowest || !read_stat(pid, &stat))
            continue;
        void *parent = GUINT_TO_POINTER(stat.parent);
        if (!g_hash_table_contains(children, parent))
            g_hash_table_insert(children, parent, g_array_new(FALSE, FALSE, sizeof(uint32_t)));
        g_array_append_val(g_hash_table_lookup(children, parent), pid);
    }
    return children;
}

static void add_new(GArray *tree, GHashTable *seen, const GArray *pids) {
    for (guint i = 0; pids && i < pids->len; i++)
        if (g_hash_table_add(seen, GUINT_TO_POINTER(g_array_index(pids, uint32_t, i))))
            g_array_append_val(tree, g_array_index(pids, uint32_t, i));
}

GArray *process_tree(const GArray *roots) {
    GArray *tree = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) children = children_by_parent(roots);
    add_new(tree, seen, roots);
    for (guint i = 0; i < tree->len; i++)
        add_new(tree, seen, g_hash_table_lookup(children, GUINT_TO_POINTER(g_array_index(tree, uint32_t, i))));
    return tree;
}
