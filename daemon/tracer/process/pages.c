#include "daemon/tracer/process/pages.h"

#include <errno.h>

enum { PAGE_BYTES = 4096 };

typedef struct {
    uint64_t address;
    bool is_mapped;
    size_t first_changed, end_of_changed;
    uint8_t bytes[PAGE_BYTES];
} Page;

struct Pages {
    const Target *target;
    GHashTable *by_address;
};

Pages *pages_new(const Target *target) {
    Pages *pages = g_new(Pages, 1);
    *pages = (Pages){target, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
    return pages;
}

void pages_free(Pages *pages) {
    g_hash_table_unref(pages->by_address);
    g_free(pages);
}

static Page *page_around(Pages *pages, uint64_t address, size_t size) {
    uint64_t start = address - address % PAGE_BYTES;
    Page *page = g_hash_table_lookup(pages->by_address, &start);
    if (!page) {
        page = g_new0(Page, 1);
        page->address = start;
        page->first_changed = PAGE_BYTES;
        page->is_mapped = target_read(pages->target, start, page->bytes, PAGE_BYTES);
        g_hash_table_insert(pages->by_address, &page->address, page);
    }
    return page->is_mapped && address + size <= start + PAGE_BYTES ? page : NULL;
}

bool pages_hold(Pages *pages, uint64_t address, const void *bytes, size_t size) {
    const Page *page = page_around(pages, address, size);
    return page && memcmp(page->bytes + address % PAGE_BYTES, bytes, size) == 0;
}

void pages_change(Pages *pages, uint64_t address, const void *bytes, size_t size) {
    Page *page = page_around(pages, address, size);
    if (!page)
        return;
    memcpy(page->bytes + address % PAGE_BYTES, bytes, size);
    page->first_changed = MIN(page->first_changed, address % PAGE_BYTES);
    page->end_of_changed = MAX(page->end_of_changed, address % PAGE_BYTES + size);
}

guint pages_count(const Pages *pages) { return g_hash_table_size(pages->by_address); }

bool pages_write(Pages *pages, GError **error) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, pages->by_address);
    for (Page *page; g_hash_table_iter_next(&each, NULL, (void **)&page);)
        if (page->end_of_changed &&
            !target_write(pages->target, page->address + page->first_changed, page->bytes + page->first_changed,
                          page->end_of_changed - page->first_changed) &&
            target_read(pages->target, page->address, page->bytes, 1))
            return fail(error, "the kernel does not let its code be changed from outside (proc_mem.force_override); "
                               "start it under 'profctl record --trace' instead");
    return true;
}
