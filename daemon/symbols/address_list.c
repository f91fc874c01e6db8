#include "daemon/symbols/address_list.h"

#include "daemon/symbols/by_address.h"

#include <glib.h>
#include <stdbool.h>

enum { LARGEST_KERNEL_FUNCTION = 1 << 16 };

typedef struct {
    uint64_t start, size;
    const char *name;
} Entry;

struct AddressList {
    GArray *entries; /* by start; of two with one start, the later line is last */
    GStringChunk *names;
};

static int by_start(const void *one, const void *other) {
    const Entry *a = one, *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

AddressList *address_list_new(void) {
    AddressList *list = g_new(AddressList, 1);
    *list = (AddressList){.entries = g_array_new(FALSE, FALSE, sizeof(Entry)), .names = g_string_chunk_new(1 << 16)};
    return list;
}

/* A line is "START SIZE NAME" from a JIT compiler, and "START TYPE NAME[\tMODULE]" from the kernel. */
static void add_line(AddressList *list, char *line, bool is_jit) {
    char *rest;
    Entry entry = {.start = g_ascii_strtoull(line, &rest, 16), .size = LARGEST_KERNEL_FUNCTION};
    if (!entry.start || *rest != ' ')
        return;
    if (is_jit)
        entry.size = g_ascii_strtoull(rest, &rest, 16);
    else if (rest[1] && strchr("tTwW", rest[1]))
        rest = g_strdelimit(rest + 2, "\t", '\0');
    else
        return;
    entry.name = g_string_chunk_insert(list->names, g_strstrip(rest));
    if (*entry.name)
        g_array_append_val(list->entries, entry);
}

static void read_lines(AddressList *list, FILE *file, bool is_jit) {
    g_autofree char *line = NULL;
    size_t capacity = 0;
    guint known = list->entries->len;
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0;) {
        if (line[size - 1] != '\n') { /* it may be half written, so it is read again next time */
            fseek(file, -size, SEEK_CUR);
            add_line(list, line, is_jit);
            break;
        }
        add_line(list, line, is_jit);
    }
    if (list->entries->len > known)
        g_array_sort(list->entries, by_start);
}

AddressList *address_list_of_kernel(void) {
    AddressList *list = address_list_new();
    FILE *file = fopen("/proc/kallsyms", "re");
    if (file) {
        read_lines(list, file, false);
        fclose(file);
    }
    return list;
}

void address_list_read_jit(AddressList *list, FILE *file) { read_lines(list, file, true); }

void address_list_free(AddressList *list) {
    if (!list)
        return;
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
