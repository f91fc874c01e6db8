#include "client/shim/heap/mappings.h"

#include "client/shim/heap/counting.h"
#include "client/shim/heap/stacks.h"
#include "client/shim/probes/threads.h"

/* A new range adds to its site's bytes, and one that is put back takes from what that has freed. */
static WireHeapSite *change(uintptr_t start, size_t size, WireHeapSite *site, bool is_put_back) {
    Heap *heap = heap_page.heap;
    size = whole_pages(size);
    if (quiet_depth || !heap || (!site && !heap->ranges.root) || start % PAGE_BYTES || start + size <= start)
        return NULL;
    WireHeapSite *earlier = NULL;
    Quiet quiet = quiet_begin();
    threads_shut_gate();
    if (heap == heap_page.heap && heap_lock()) {
        if (ranges_make_room(&heap->ranges, &heap->arena)) {
            earlier = ranges_replace(&heap->ranges, start, start + size, site);
            if (site && is_put_back)
                site->freed_bytes -= size;
            else if (site)
                site->allocated_bytes += size;
        } else {
            heap_note_lack_of_memory();
        }
        heap_unlock();
    }
    quiet_end(quiet);
    return earlier;
}

void profshim_note_mapping(uintptr_t start, size_t size, bool is_anonymous, const WrapperFrame *from) {
    int32_t index = is_anonymous && counting_is_on() ? stacks_find_site(from, WIRE_HEAP_MAPPED, 0) : NO_SITE;
    change(start, size, index == NO_SITE ? NULL : heap_thread.heap->site_list[index], false);
}

WireHeapSite *profshim_note_unmapping(uintptr_t start, size_t size) { return change(start, size, NULL, false); }

void profshim_undo_unmapping(uintptr_t start, size_t size, WireHeapSite *site) { change(start, size, site, true); }
