/* Repeats are cut out of recursion by the rule in schema/model/stacks.h, with calls in place of functions. That leaves
 * few enough stacks, and profd cuts the rest. In a full tree a new stack keeps only its innermost calls. */
#include "client/shim/heap/stacks.h"

#include "client/shim/core/modules.h"
#include "client/shim/probes/threads.h"
#include "schema/arch/ticks.h"

enum { INNERMOST_CALLS = 4, SHARE_KEPT_BACK = 8, SITES_OF_ROOT = 3 * WIRE_HEAP_SIZE_CLASSES };

typedef struct Site {
    struct Site *next;
    uint16_t kind, size_class;
    int32_t index;
} Site;

struct HeapNode {
    /* A module may come back at another address, so these two are set again after an unload. */
    _Atomic uintptr_t returns_to;
    _Atomic unsigned unloads;
    uint32_t frame : 31, is_repeat : 1;
    HeapNode *parent;
    HeapNode *context; /* where its callees and sites are: itself, or the ancestor that it goes back to */
    _Atomic(HeapNode *) children, siblings[2]; /* for Siblings */
    _Atomic(Site *) sites;
    const WireHeapFrame *wire;
};

/* A way through a node's children, of which generated code may give it many thousands. They form a binary tree, by the
 * bits of a call's place in its page, since that stays the same when a module comes back at another address. */
typedef struct {
    _Atomic(HeapNode *) *link;
    unsigned turns;
} Siblings;

typedef struct {
    Heap *heap;
    HeapLane *lane;
    uint64_t backtrace; /* the lane's count of them */
    unsigned unloads;
    uint32_t most_nodes, most_sites;
    bool is_quiet, is_locked;
    Quiet quiet;
} Search;

static Siblings first_sibling(HeapNode *parent, uintptr_t returns_to) {
    return (Siblings){&parent->children, returns_to % PAGE_BYTES};
}

static Siblings next_sibling(Siblings at) { return (Siblings){&(*at.link)->siblings[at.turns & 1], at.turns >> 1}; }

static HeapNode *add_node(Heap *heap, HeapNode *parent, WireHeapFrame frame, HeapNode *goes_back_to) {
    HeapNode *node = arena_allocate_small(&heap->arena, sizeof *node);
    WireHeapFrame *wire = node && !goes_back_to ? heap_reserve_record(heap, &heap->frames, sizeof *wire) : NULL;
    if (!node || !(goes_back_to || wire)) {
        heap_note_lack_of_memory();
        return NULL;
    }
    node->parent = parent;
    node->context = goes_back_to ?: node;
    node->wire = goes_back_to ? goes_back_to->wire : wire;
    if (wire) {
        *wire = frame;
        node->frame = table_publish(&heap->frames);
    }
    heap->node_count++;
    return node;
}

bool stacks_plant(Heap *heap) {
    for (int i = 0; i < WIRE_HEAP_ROOTS; i++)
        if (!(heap->roots[i] = add_node(heap, NULL, (WireHeapFrame){0}, NULL)))
            return false;
    return true;
}

static bool was_interrupted(const Search *search) {
    signal_fence();
    return PEEK(search->lane->backtraces) != search->backtrace || search->heap != heap_page.heap;
}

/* It stays locked for the rest of the search, which then mostly adds. */
static bool lock(Search *search) {
    if (!search->is_quiet && !heap_page.lacks_memory) {
        search->quiet = quiet_begin();
        threads_shut_gate();
        search->is_quiet = true;
        search->is_locked = !was_interrupted(search) && heap_lock();
    }
    return search->is_locked;
}

static bool is_beside_allocator(uintptr_t address) {
    for (const Span *module = heap_allocator_modules; module->end; module++)
        if (address >= module->start && address < module->end)
            return true;
    return false;
}

static bool is_at(const HeapNode *node, WireHeapFrame place) {
    return node->wire->address == place.address && node->wire->module == place.module;
}

static HeapNode *add_child(Heap *heap, HeapNode *parent, WireHeapFrame place, Siblings end) {
    HeapNode *earlier = parent;
    bool goes_back = true;
    for (; earlier && !is_at(earlier, place); earlier = earlier->parent)
        goes_back &= earlier->is_repeat;
    HeapNode *child = add_node(heap, parent, place, goes_back ? earlier : NULL);
    if (child) {
        child->is_repeat = earlier != NULL;
        *end.link = child;
    }
    return child;
}

__attribute__((cold, noinline)) static HeapNode *find_child_slowly(Search *search, HeapNode *parent,
                                                                   uintptr_t returns_to) {
    WireAddress located;
    if (!lock(search) || !modules_locate(search->heap->region, returns_to - 1, true, &located))
        return NULL;
    WireBlock module = wire_address_module(located);
    WireHeapFrame place = {parent->frame, is_beside_allocator(returns_to), module,
                           module ? wire_address_offset(located) : returns_to - 1};
    Siblings at = first_sibling(parent, returns_to);
    while (*at.link && !is_at(*at.link, place))
        at = next_sibling(at);
    HeapNode *child = *at.link;
    if (!child && search->heap->node_count < search->most_nodes)
        child = add_child(search->heap, parent, place, at);
    if (child) {
        child->returns_to = returns_to;
        child->unloads = search->unloads;
    }
    return child;
}

static inline bool leads_to(const Search *search, const HeapNode *node, uintptr_t returns_to) {
    return node->unloads == search->unloads && node->returns_to == returns_to;
}

static HeapNode *find_child(Search *search, HeapNode *parent, uintptr_t returns_to) {
    bool was_known = false;
    for (Siblings at = first_sibling(parent, returns_to); *at.link; at = next_sibling(at)) {
        HeapNode *child = *at.link;
        if (leads_to(search, child, returns_to))
            return child;
        was_known |= PEEK(child->returns_to) == returns_to;
    }
    return was_known || search->heap->node_count < search->most_nodes ? find_child_slowly(search, parent, returns_to)
                                                                      : NULL;
}

static HeapNode *find_node(Search *search, HeapNode *node, size_t depth) {
    HeapLane *lane = search->lane;
    for (size_t i = 0; i < depth; i++) {
        uintptr_t returns_to = lane->returns[depth - 1 - i];
        HeapNode *child = lane->path[i];
        if (!child || child->parent != node || !leads_to(search, child, returns_to))
            child = lane->path[i] = find_child(search, node, returns_to);
        if (!child)
            return NULL;
        node = child->context;
    }
    return node;
}

static const Site *known_site(const HeapNode *node, Site wanted) {
    const Site *site = node->sites;
    while (site && (site->kind != wanted.kind || site->size_class != wanted.size_class))
        site = site->next;
    return site;
}

static const Site *add_site(Heap *heap, HeapNode *node, Site wanted) {
    Site *site = arena_allocate_small(&heap->arena, sizeof *site);
    WireHeapSite *wire = site ? heap_reserve_record(heap, &heap->sites, sizeof *wire) : NULL;
    if (!wire) {
        heap_note_lack_of_memory();
        return NULL;
    }
    wire->frame = node->frame;
    wire->kind = wanted.kind;
    wire->size_class = wanted.size_class;
    *site = (Site){node->sites, wanted.kind, wanted.size_class, (int32_t)table_publish(&heap->sites)};
    heap->site_list[heap->site_count++] = wire;
    node->sites = site;
    return site;
}

static const Site *find_site(Search *search, HeapNode *root, size_t depth, Site wanted) {
    HeapNode *node = find_node(search, root, depth);
    const Site *site = node ? known_site(node, wanted) : NULL;
    if (site || !node || search->heap->site_count >= search->most_sites || !lock(search))
        return site;
    site = known_site(node, wanted);
    return site || search->heap->site_count >= search->most_sites ? site : add_site(search->heap, node, wanted);
}

static const Site *find_site_with_room(Search *search, Backtrace trace, Site wanted) {
    HeapNode *truncated = search->heap->roots[WIRE_HEAP_TRUNCATED];
    search->most_nodes = WIRE_HEAP_MOST_FRAMES - WIRE_HEAP_MOST_FRAMES / SHARE_KEPT_BACK;
    search->most_sites = WIRE_HEAP_MOST_SITES - WIRE_HEAP_MOST_SITES / SHARE_KEPT_BACK;
    const Site *site =
        find_site(search, trace.is_whole ? search->heap->roots[WIRE_HEAP_WHOLE] : truncated, trace.depth, wanted);
    if (site)
        return site;
    search->most_nodes = WIRE_HEAP_MOST_FRAMES;
    search->most_sites = WIRE_HEAP_MOST_SITES - SITES_OF_ROOT;
    site = find_site(search, truncated, trace.depth < INNERMOST_CALLS ? trace.depth : INNERMOST_CALLS, wanted);
    search->most_sites = WIRE_HEAP_MOST_SITES;
    return site ?: find_site(search, truncated, 0, wanted);
}

/* A program without hooks has no other occasion to notice a new daemon. */
static void tend_region(void) {
    Region *region = process_page.region;
    uint64_t now = region && !confinement_forbids_clock ? wire_ticks(region->identity.clock) : 0;
    if (!now || now < region->next_tending_ticks)
        return;
    Quiet quiet = quiet_begin();
    threads_shut_gate();
    process_tend(region, now);
    quiet_end(quiet);
}

int32_t stacks_find_site(const WrapperFrame *from, WireHeapKind kind, uint64_t size) {
    tend_region();
    Site wanted = {.kind = kind, .size_class = (uint16_t)wire_heap_size_class(size)};
    for (Heap *heap = heap_thread.heap; heap == heap_page.heap;) {
        Search search = {.heap = heap, .lane = heap_thread.lane, .unloads = process_unloads};
        machine_increment(&search.lane->backtraces);
        search.backtrace = PEEK(search.lane->backtraces);
        signal_fence();
        Backtrace trace = backtrace_read(search.lane, from);
        if (trace.is_in_allocator && kind == WIRE_HEAP_MAPPED)
            break;
        const Site *site = find_site_with_room(&search, trace, wanted);
        bool is_true = !was_interrupted(&search);
        if (search.is_locked)
            heap_unlock();
        if (search.is_quiet)
            quiet_end(search.quiet);
        if (is_true)
            return site ? site->index : NO_SITE;
    }
    return NO_SITE;
}
