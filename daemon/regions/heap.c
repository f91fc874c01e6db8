#include "daemon/regions/heap.h"

#include "daemon/attribute/allocator_frames.h"
#include "daemon/regions/describe_run.h"
#include "daemon/regions/heap_amounts.h"
#include "schema/model/metrics.h"
#include "schema/model/stacks.h"
#include "schema/store/heap.h"

#define MOST_BYTES (INT64_C(1) << 58)

enum { MOST_READINGS = 100 };

static const struct {
    const char *name, *unit;
    MetricRule rule;
} measures[HEAP_MEASURES] = {
    [HEAP_ALLOCATIONS] = {"allocations", "count", METRIC_SUM},
    [HEAP_ALLOCATED_BYTES] = {"allocated_bytes", "bytes", METRIC_SUM},
    [HEAP_LIVE_BYTES] = {"live_bytes", "bytes", METRIC_LEVEL},
    [HEAP_LIVE_ALLOCATIONS] = {"live_allocations", "count", METRIC_LEVEL},
    [HEAP_SHORT_LIVED] = {"short_lived_allocations", "count", METRIC_SUM},
    [HEAP_PEAK_BYTES] = {"peak_bytes", "bytes", METRIC_PEAK},
    [HEAP_MAPPED_BYTES] = {"mapped_bytes", "bytes", METRIC_SUM},
    [HEAP_LIVE_MAPPED_BYTES] = {"live_mapped_bytes", "bytes", METRIC_LEVEL},
};

typedef struct {
    MetricEntry entry;
    bool maps_for_allocator;
} NamedStack;

struct HeapReader {
    Region *region;
    WireBlock block;
    WireHeap *wire;
    uint64_t sample_bytes;
    TableView threads, frames;
    Meter sites;
    uint32_t sites_left;
    GHashTable *stacks; /* NamedStack, by its last frame */
    /* As the run has them. */
    HeapTotals totals;
    bool has_totals, peak_may_lag;
};

/* What lasts for one collection. */
typedef struct {
    HeapReader *reader;
    const Collection *collection;
    RunMetric *metrics[HEAP_MEASURES];
    GHashTable *sizes; /* a set of HeapSizes */
    bool mappings_have_changed;
} Reading;

HeapReader *heap_reader_open(Region *region) {
    WireBlock block = region->header->heap; /* pairs with the store in the shim's create_heap() */
    WireHeap *wire = block && !region->is_visited ? region_claim_block(region, block) : NULL;
    if (!wire)
        return NULL;
    HeapReader *reader = g_new(HeapReader, 1);
    *reader =
        (HeapReader){.region = region,
                     .block = block,
                     .wire = wire,
                     .sample_bytes = *(volatile uint64_t *)&wire->sample_bytes % (2U * WIRE_HEAP_MOST_SAMPLE_BYTES),
                     .sites_left = WIRE_HEAP_MOST_SITES,
                     .stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    meter_init(&reader->sites, &wire->sites, sizeof(WireHeapSite));
    return reader;
}

void heap_reader_free(HeapReader *reader) {
    g_clear_pointer(&reader->threads.blocks, g_ptr_array_unref);
    g_clear_pointer(&reader->frames.blocks, g_ptr_array_unref);
    meter_clear(&reader->sites);
    g_hash_table_unref(reader->stacks);
    g_free(reader);
}

/* Sites first, so that each has its frames. */
static void extend_tables(HeapReader *reader) {
    WireHeap *wire = reader->wire;
    meter_extend(&reader->sites, reader->region, &reader->sites_left);
    region_table_extend(reader->region, &reader->frames, &wire->frames, sizeof(WireHeapFrame), WIRE_HEAP_MOST_FRAMES);
    region_table_extend(reader->region, &reader->threads, &wire->threads, sizeof(WireHeapThread),
                        WIRE_HEAP_MOST_THREADS);
}

static FrameList frames_ending_at(const Reading *reading, uint32_t id) {
    const TableView *table = &reading->reader->frames;
    Names *names = reading->collection->names;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(ModulePlace));
    while (id >= WIRE_HEAP_ROOTS && id < table->count && places->len < WIRE_HEAP_DEEPEST_STACK) {
        WireHeapFrame frame = *(volatile WireHeapFrame *)table_record(table, id, sizeof frame);
        WireAddress address = wire_address(frame.module, frame.address);
        RunModule *module = frame.module ? names_run_module(names, address) : NULL;
        ModulePlace place = {module && module->name ? module : NULL, names_symbols(names, address), frame.address};
        g_array_append_val(places, place);
        id = frame.parent < id ? frame.parent : WIRE_HEAP_TRUNCATED;
    }
    return frames_of_allocation(names_frames(names), reading->collection->pid, (const ModulePlace *)places->data,
                                places->len, id == WIRE_HEAP_WHOLE);
}

/* What an allocator maps is shown if its blocks are not, as when a plugin has brought it. */
static bool lies_beside_counted_allocator(const HeapReader *reader, uint32_t id) {
    return id < reader->frames.count &&
           ((volatile WireHeapFrame *)table_record(&reader->frames, id, sizeof(WireHeapFrame)))->has_allocator;
}

static NamedStack name_stack(Run *run, FrameList list) {
    if (!list.count)
        return (NamedStack){.entry.stack = run_stack_for_metrics(run, NULL, (RunFunction *[]){NULL}, 1)};
    g_autofree MetricFrame *frames = g_new(MetricFrame, list.count);
    for (size_t i = 0; i < list.count; i++)
        frames[i] = (MetricFrame){list.frames[i].function, list.frames[i].line};
    return (NamedStack){metrics_entry(run, frames, list.count, list.is_whole),
                        allocator_frames_map(&list.frames[list.count - 1])};
}

/* NULL if the site is left out. */
static const MetricEntry *entry_of(const Reading *reading, const WireHeapSite *site) {
    GHashTable *stacks = reading->reader->stacks;
    uint32_t frame = site->frame < reading->reader->frames.count ? site->frame : WIRE_HEAP_TRUNCATED;
    NamedStack *stack = g_hash_table_lookup(stacks, GUINT_TO_POINTER(frame));
    if (!stack) {
        NamedStack named = name_stack(reading->collection->run, frames_ending_at(reading, frame));
        named.maps_for_allocator &= lies_beside_counted_allocator(reading->reader, frame);
        g_hash_table_insert(stacks, GUINT_TO_POINTER(frame), stack = g_memdup2(&named, sizeof named));
    }
    return site->kind == WIRE_HEAP_MAPPED && stack->maps_for_allocator ? NULL : &stack->entry;
}

static RunMetric *metric_of(Reading *reading, HeapMeasure measure) {
    if (!reading->metrics[measure])
        reading->metrics[measure] = metrics_declare(reading->collection->run, measures[measure].name,
                                                    measures[measure].unit, measures[measure].rule);
    return reading->metrics[measure];
}

static guint hash_sizes(const void *key) {
    const HeapSizes *sizes = key;
    return run_hash((uintptr_t)sizes->function, (uint64_t)sizes->high_bytes);
}

static gboolean same_sizes(const void *one, const void *other) {
    const HeapSizes *a = one, *b = other;
    return a->function == b->function && a->high_bytes == b->high_bytes;
}

static void add_sizes(const Reading *reading, const WireHeapSite *site, RunFunction *function, const int64_t *added) {
    HeapSizes wanted = {function, (int64_t)wire_heap_largest_size(site->size_class), .is_estimated = false};
    HeapSizes *sizes = run_find_or_copy(reading->sizes, &wanted, sizeof wanted);
    sizes->allocations = add_capped(sizes->allocations, added[HEAP_ALLOCATIONS]);
    sizes->allocated_bytes = add_capped(sizes->allocated_bytes, added[HEAP_ALLOCATED_BYTES]);
    sizes->is_estimated |= site->kind == WIRE_HEAP_SAMPLED;
}

static bool add_change(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    Reading *reading = data;
    const WireHeapSite *site = now, *earlier = before;
    if (!heap_site_is_sound(site, earlier))
        return false;
    const MetricEntry *known = entry_of(reading, site);
    int64_t added[HEAP_MEASURES] = {0};
    for (HeapMeasure measure = 0; known && measure < HEAP_MEASURES; measure++) {
        HeapAmount new = heap_amount(site, measure, reading->reader->sample_bytes, 0);
        HeapAmount old = heap_amount(earlier, measure, reading->reader->sample_bytes, 0);
        MetricEntry entry = *known;
        entry.amount = added[measure] = new.amount - old.amount;
        entry.variance = new.variance - old.variance;
        if (entry.amount && measures[measure].rule != METRIC_PEAK)
            metrics_add(reading->collection->run, metric_of(reading, measure), entry);
    }
    if (added[HEAP_ALLOCATIONS] || added[HEAP_ALLOCATED_BYTES])
        add_sizes(reading, site, known->stack->function, added);
    reading->mappings_have_changed |= site->kind == WIRE_HEAP_MAPPED;
    return true;
}

static int64_t believed(int64_t counter) { return counter > -MOST_BYTES && counter < MOST_BYTES ? counter : 0; }

static WireHeapThread *thread_at(const HeapReader *reader, uint32_t index) {
    return table_record(&reader->threads, index, sizeof(WireHeapThread));
}

/* What the threads have pending belongs to one value of the process's live bytes, so that is read before and after.
 * Each thread had its most at a time of its own, so as in the shim those do not add up. */
static void read_live_bytes(const HeapReader *reader, HeapTotals *totals) {
    int64_t live, pending, deepest_fall;
    int readings = 0;
    do {
        live = reader->wire->live_bytes;
        pending = believed(live);
        deepest_fall = 0;
        for (uint32_t i = 0; i < reader->threads.count; i++) {
            int64_t own = believed(thread_at(reader, i)->pending_bytes);
            int64_t fall = believed(thread_at(reader, i)->most_pending_bytes) - own;
            pending = add_capped(pending, own);
            deepest_fall = MAX(deepest_fall, fall);
        }
    } while (live != reader->wire->live_bytes && ++readings < MOST_READINGS);
    totals->live_bytes = pending;
    int64_t peak = believed(reader->wire->peak_bytes);
    totals->peak_bytes = MAX(peak, add_capped(pending, deepest_fall));
}

static HeapTotals read_totals(const HeapReader *reader) {
    HeapTotals totals = {.mapped_bytes = reader->totals.mapped_bytes,
                         .live_mapped_bytes = reader->totals.live_mapped_bytes,
                         .sample_bytes = (int64_t)reader->sample_bytes,
                         .peak_estimated = reader->sample_bytes && reader->threads.count > 1};
    for (uint32_t i = 0; i < reader->threads.count; i++) {
        totals.short_lived_allocations =
            add_capped(totals.short_lived_allocations, meter_rise(thread_at(reader, i)->short_lived, 0));
        totals.frees = add_capped(totals.frees, meter_rise(thread_at(reader, i)->frees, 0));
    }
    for (uint32_t i = 0; i < reader->threads.count; i++) {
        totals.allocations = add_capped(totals.allocations, meter_rise(thread_at(reader, i)->allocations, 0));
        totals.allocated_bytes =
            add_capped(totals.allocated_bytes, believed((int64_t)thread_at(reader, i)->allocated_bytes));
    }
    read_live_bytes(reader, &totals);
    return totals;
}

static const WireHeapSite *seen_site(const HeapReader *reader, uint32_t index) {
    return &g_array_index(reader->sites.seen, WireHeapSite, index);
}

static int64_t sum_of_mappings(const Reading *reading, HeapMeasure measure) {
    int64_t sum = 0;
    for (uint32_t i = 0; i < reading->reader->sites.view.count; i++) {
        const WireHeapSite *site = seen_site(reading->reader, i);
        if (site->kind == WIRE_HEAP_MAPPED && entry_of(reading, site))
            sum = add_capped(sum, heap_amount(site, measure, 0, 0).amount);
    }
    return sum;
}

static int64_t key_of(const Region *region) {
    int64_t key;
    memcpy(&key, &region->identity.id, sizeof key);
    return key & INT64_MAX;
}

static void set_peak(Reading *reading, int64_t peak_bytes) {
    const HeapReader *reader = reading->reader;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(MetricEntry));
    for (uint32_t i = 0; i < reader->sites.view.count; i++) {
        HeapAmount held = heap_amount(seen_site(reader, i), HEAP_PEAK_BYTES, reader->sample_bytes, peak_bytes);
        if (!held.amount)
            continue;
        MetricEntry entry = *entry_of(reading, seen_site(reader, i));
        entry.amount = held.amount;
        entry.variance = held.variance;
        g_array_append_val(entries, entry);
    }
    metrics_set_peak(reading->collection->run, metric_of(reading, HEAP_PEAK_BYTES), key_of(reader->region),
                     (const MetricEntry *)entries->data, entries->len, reading->collection->is_last);
}

static void add_sites(Reading *reading) {
    g_autoptr(GHashTable) sizes = reading->sizes = g_hash_table_new_full(hash_sizes, same_sizes, g_free, NULL);
    meter_read(&reading->reader->sites, add_change, reading);
    GHashTableIter all;
    g_hash_table_iter_init(&all, sizes);
    for (const HeapSizes *one; g_hash_table_iter_next(&all, (void **)&one, NULL);)
        heap_add_sizes(reading->collection->run, one);
    reading->sizes = NULL;
}

/* The peak is read before the sites, which may then be a little further on. So it is stored once more when it stands.
 */
void heap_reader_collect(HeapReader *reader, const Collection *collection) {
    Reading reading = {.reader = reader, .collection = collection};
    for (HeapMeasure measure = 0; measure < HEAP_MAPPED_BYTES; measure++)
        metric_of(&reading, measure);
    if (!collection->sink.self) /* otherwise the samples' round sees to that */
        frames_start_round(names_frames(collection->names), g_get_monotonic_time());
    extend_tables(reader);
    HeapTotals totals = read_totals(reader);
    add_sites(&reading);
    if (reading.mappings_have_changed || !reader->has_totals) {
        totals.mapped_bytes = sum_of_mappings(&reading, HEAP_MAPPED_BYTES);
        totals.live_mapped_bytes = sum_of_mappings(&reading, HEAP_LIVE_MAPPED_BYTES);
    }
    bool has_new_peak = totals.peak_bytes != reader->totals.peak_bytes;
    if (has_new_peak || reader->peak_may_lag || collection->is_last)
        set_peak(&reading, totals.peak_bytes);
    reader->peak_may_lag = has_new_peak;
    if (reader->has_totals && memcmp(&totals, &reader->totals, sizeof totals) == 0)
        return;
    g_autofree char *command = describe_command(&reader->region->identity);
    heap_set_totals(collection->run, key_of(reader->region), collection->pid, command ?: "", &totals);
    reader->totals = totals;
    reader->has_totals = true;
}

void heap_reader_read_checkpoint(HeapReader *reader, Database *database, const StoredProcess *process) {
    extend_tables(reader);
    meter_read_checkpoint(&reader->sites, database, (MeterPlace){process, reader->block, 0});
}

void heap_reader_write_checkpoint(const HeapReader *reader, Writer *writer, const StoredProcess *process) {
    meter_write_checkpoint(&reader->sites, writer, (MeterPlace){process, reader->block, 0});
}

void heap_reader_mark_stored(HeapReader *reader) { meter_mark_stored(&reader->sites); }
