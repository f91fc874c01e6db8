#include "daemon/symbols/symbol_cache.h"

#include "daemon/symbols/address_list.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEPT_US = 60 * G_USEC_PER_SEC, CROWD = 64 };
enum { KERNEL_KEPT_US = 1800 * G_USEC_PER_SEC }; /* used or not, since it may load modules */

typedef struct {
    Symbols *symbols;
    gint64 used_at_us;
} Entry;

struct SymbolCache {
    GHashTable *entries;
    AddressList *kernel; /* may be NULL */
    gint64 kernel_read_at_us;
};

static void free_entry(void *entry) {
    symbols_free(((Entry *)entry)->symbols);
    g_free(entry);
}

SymbolCache *symbol_cache_new(void) {
    SymbolCache *cache = g_new0(SymbolCache, 1);
    cache->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
    return cache;
}

void symbol_cache_free(SymbolCache *cache) {
    if (!cache)
        return;
    g_hash_table_unref(cache->entries);
    address_list_free(cache->kernel);
    g_free(cache);
}

char *symbol_cache_key(const WireModule *module) {
    GString *key = g_string_new(NULL);
    for (uint32_t i = 0; i < module->build_id_size; i++)
        g_string_append_printf(key, "%02x", module->build_id[i]);
    if (!module->build_id_size)
        g_string_printf(key, "%lu-%lu-%lu-%x", module->stamp.inode, module->stamp.size, module->stamp.modified_ns,
                        g_str_hash(module->path));
    return g_string_free(key, FALSE);
}

static bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static Symbols *open_build(const WireModule *module, int sent_fd, int pid) {
    g_autofree char *sent = g_strdup_printf("/proc/self/fd/%d", sent_fd);
    g_autofree char *in_its_root = g_strdup_printf("/proc/%d/root%s", pid, module->path);
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
    const char *places[] = {sent, module->path, in_its_root, executable};
    const char *home = is_regular_file(module->path) || !is_regular_file(in_its_root) ? module->path : in_its_root;
    Symbols *symbols = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places) && !symbols; i++) {
        int fd = is_regular_file(places[i]) ? open(places[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
        symbols = fd >= 0 ? symbols_open(fd, home, module) : NULL;
    }
    return symbols;
}

Symbols *symbol_cache_open(SymbolCache *cache, const WireModule *module, int sent_fd, int pid) {
    /* A stripped copy has its original's build ID, so the size is part of the key. */
    g_autofree char *build = symbol_cache_key(module);
    struct stat file = {0};
    if (sent_fd < 0 || fstat(sent_fd, &file) != 0)
        stat(module->path, &file);
    g_autofree char *key = g_strdup_printf("%s %ld", build, file.st_size);
    Entry *entry = g_hash_table_lookup(cache->entries, key);
    if (!entry) {
        Symbols *symbols = open_build(module, sent_fd, pid);
        if (!symbols)
            return NULL;
        entry = g_new(Entry, 1);
        entry->symbols = symbols;
        g_hash_table_insert(cache->entries, g_steal_pointer(&key), entry);
    }
    entry->used_at_us = g_get_monotonic_time();
    return entry->symbols;
}

const char *symbol_cache_kernel_function(SymbolCache *cache, uint64_t address) {
    if (!cache->kernel) {
        cache->kernel = address_list_of_kernel();
        cache->kernel_read_at_us = g_get_monotonic_time();
    }
    return address_list_find(cache->kernel, address);
}

static gboolean is_older(void *key, void *entry, void *limit_us) {
    (void)key;
    return ((Entry *)entry)->used_at_us <= *(gint64 *)limit_us;
}

static int latest_first(const void *one, const void *other) {
    const Entry *a = one, *b = other;
    return (a->used_at_us < b->used_at_us) - (a->used_at_us > b->used_at_us);
}

/* Of a crowd the latest stay, or a program with many libraries would have them all read again in each round. */
bool symbol_cache_expire(SymbolCache *cache) {
    if (g_get_monotonic_time() > cache->kernel_read_at_us + KERNEL_KEPT_US)
        g_clear_pointer(&cache->kernel, address_list_free);
    g_autoptr(GList) entries = g_list_sort(g_hash_table_get_values(cache->entries), latest_first);
    const Entry *first_too_many = g_list_nth_data(entries, CROWD);
    gint64 limit_us = g_get_monotonic_time() - KEPT_US;
    if (first_too_many)
        limit_us = MAX(limit_us, first_too_many->used_at_us);
    return g_hash_table_foreach_remove(cache->entries, is_older, &limit_us);
}
