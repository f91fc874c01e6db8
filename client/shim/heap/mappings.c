/* The heap's `ranges` are in falling order, since that is how the kernel mostly gives them out. */
#include "client/shim/heap/mappings.h"

#include "client/shim/heap/counting.h"
#include "client/shim/heap/stacks.h"
#include "client/shim/probes/threads.h"

enum { FIRST_RANGES = 128 };

static uintptr_t whole_pages(size_t size) { return (size + PAGE_BYTES - 1) & -(uintptr_t)PAGE_BYTES; }

/* The first range that starts below the address. */
static size_t first_below(const Heap *heap, uintptr_t address) {
    size_t low = 0, high = heap->range_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (heap->ranges[middle].start >= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For a range that is split in two, and a new one between. */
static bool make_room(Heap *heap) {
    if (heap->range_count + 2 <= heap->range_room)
        return true;
    size_t room = heap->range_room ? 2 * heap->range_room : FIRST_RANGES;
    MappedRange *ranges = arena_allocate(&heap->arena, room * sizeof *ranges);
    if (!ranges) {
        heap_note_lack_of_memory();
        return false;
    }
    machine_copy(ranges, heap->ranges, heap->range_count * sizeof *ranges);
    heap->ranges = ranges;
    heap->range_room = room;
    return true;
}

/* Makes `wanted` the only range in its span, or none if it has no site. Returns the site that its start had. */
static WireHeapSite *replace_ranges(Heap *heap, MappedRange wanted) {
    size_t first = first_below(heap, wanted.end), end = first, count = 0;
    for (; end < heap->range_count && heap->ranges[end].end > wanted.start; end++) {
        const MappedRange *old = &heap->ranges[end];
        old->site->freed_bytes +=
            (old->end < wanted.end ? old->end : wanted.end) - (old->start > wanted.start ? old->start : wanted.start);
    }
    MappedRange highest = first < end ? heap->ranges[first] : (MappedRange){0};
    MappedRange lowest = first < end ? heap->ranges[end - 1] : (MappedRange){.start = UINTPTR_MAX}, pieces[3];
    if (highest.end > wanted.end)
        pieces[count++] = (MappedRange){wanted.end, highest.end, highest.site};
    if (wanted.site)
        pieces[count++] = wanted;
    if (lowest.start < wanted.start)
        pieces[count++] = (MappedRange){lowest.start, wanted.start, lowest.site};
    memmove(heap->ranges + first + count, heap->ranges + end, (heap->range_count - end) * sizeof *pieces);
    memcpy(heap->ranges + first, pieces, count * sizeof *pieces);
    heap->range_count += first + count - end;
    return lowest.start <= wanted.start ? lowest.site : NULL;
}

/* A new range adds to its site's bytes, and one that is put back takes from what that has freed. */
static WireHeapSite *change(uintptr_t start, size_t size, WireHeapSite *site, bool is_put_back) {
    Heap *heap = heap_page.heap;
    size = whole_pages(size);
    if (quiet_depth || !heap || (!site && !heap->range_count) || start % PAGE_BYTES || start + size <= start)
        return NULL;
    WireHeapSite *earlier = NULL;
    Quiet quiet = quiet_begin();
    threads_shut_gate();
    if (heap == heap_page.heap && heap_lock()) {
        if (make_room(heap)) {
            earlier = replace_ranges(heap, (MappedRange){start, start + size, site});
            if (site && is_put_back)
                site->freed_bytes -= size;
            else if (site)
                site->allocated_bytes += size;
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
