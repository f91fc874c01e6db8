#include "daemon/regions/process.h"

#include "daemon/regions/code/flow.h"
#include "daemon/regions/gaps.h"
#include "daemon/regions/lock_uses.h"

enum {
    MOST_RECORDS = 12000000, /* more than the shim's own limits allow */
    HEADER_LANE = 0,         /* where the checkpoint keeps the region's own counter */
    MOST_CALL_COST_NS = 10000,
    /* Most buckets and blocks of a busy program change every second, so large meters are read in every so many
       collections. */
    DETAIL_COLLECTIONS = 10,
    FEW_RECORDS = 256,
};

Process *process_new(Region *region, Run *run, const StoredProcess *stored, SymbolCache *cache) {
    Process *process = g_new(Process, 1);
    *process = (Process){.region = region_ref(region),
                         .run = run,
                         .stored = *stored,
                         .has_checkpoint = stored->id,
                         .names = names_new(region, run, cache),
                         .lock_uses = lock_uses_new(),
                         .lanes = g_ptr_array_new_with_free_func((GDestroyNotify)lane_free),
                         .lanes_by_block = g_hash_table_new(NULL, NULL),
                         .records_left = MOST_RECORDS};
    run->is_untimed |= region->identity.modes & WIRE_MODE_COUNT_ONLY;
    if (!(region->identity.modes & WIRE_MODE_COUNT_ONLY))
        process->count_watch = count_watch_new(region);
    return process;
}

static void let_go_of_region(Process *process) {
    g_ptr_array_set_size(process->lanes, 0);
    g_clear_pointer(&process->count_watch, count_watch_free);
    g_clear_pointer(&process->heap, heap_reader_free);
    g_clear_pointer(&process->names, names_free);
    g_clear_pointer(&process->lock_uses, lock_uses_free);
    g_clear_pointer(&process->region, region_unref);
}

void process_free(Process *process) {
    let_go_of_region(process);
    g_ptr_array_unref(process->lanes);
    g_hash_table_unref(process->lanes_by_block);
    g_free(process);
}

static void add_new_lanes(Process *process) {
    Region *region = process->region;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    for (guint i = process->lanes->len, count = region_find_lanes(region); i < count; i++) {
        CollectedLane *lane = lane_new(region->lanes->pdata[i]);
        g_ptr_array_add(process->lanes, lane);
        g_hash_table_insert(process->lanes_by_block, GUINT_TO_POINTER(lane->tree.lane->block), lane);
    }
}

static void extend_lanes(Process *process) {
    add_new_lanes(process);
    for (guint i = 0; i < process->lanes->len; i++)
        lane_extend(process->lanes->pdata[i], process->region, process->names, process->run, &process->records_left);
}

static bool read_checkpoint(Process *process, Database *database) {
    const StoredProcess *stored = &process->stored;
    processes_read_checkpoint(database, stored, HEADER_LANE, 0, &process->uncounted_calls,
                              sizeof process->uncounted_calls);
    extend_lanes(process);
    for (guint i = 0; i < process->lanes->len; i++)
        lane_read_checkpoint(process->lanes->pdata[i], database, stored);
    if (process->heap)
        heap_reader_read_checkpoint(process->heap, database, stored);
    process->has_checkpoint = !database_check(database, NULL);
    return !process->has_checkpoint;
}

/* When the open calls of a process that has gone are taken to have ended. */
static uint64_t reading_time(const Process *process) {
    const Region *region = process->region;
    uint64_t now = wire_ticks(region->identity.clock), end = PEEK(region->header->end_ticks);
    if (!end)
        end = region->gone_ticks ? region->gone_ticks : now;
    for (guint i = 0; i < process->lanes->len && end < now; i++) {
        const CollectedLane *lane = process->lanes->pdata[i];
        uint64_t last_hook = PEEK(lane->tree.lane->wire->last_ticks);
        end = MAX(end, last_hook);
    }
    return MAX(region->identity.start_ticks, MIN(end, now));
}

/* The two clocks are read again if this thread lost its core between them. */
static int64_t monotonic_ns_at(const Region *region, uint64_t ticks, double ns_per_tick) {
    enum { LONGEST_READING_NS = 20000, MOST_TRIES = 8 };
    uint64_t now_ns, now_ticks;
    int tries = 0;
    do {
        now_ns = wire_clock_ns(CLOCK_MONOTONIC);
        now_ticks = wire_ticks(region->identity.clock);
    } while (wire_clock_ns(CLOCK_MONOTONIC) - now_ns > LONGEST_READING_NS && ++tries < MOST_TRIES);
    return (int64_t)now_ns - (int64_t)((double)(now_ticks - MIN(ticks, now_ticks)) * ns_per_tick);
}

static Collection describe_collection(const Process *process, const Clock *clock) {
    const Region *region = process->region;
    double ns_per_tick = clock_ns_per_tick(clock, region->identity.clock), cost_unit = ns_per_tick / WIRE_COST_SCALE;
    double timed = PEEK(region->header->timed_call_cost) * cost_unit;
    int64_t start_ns = region->identity.started_at_ns - process->run->started_at_ns;
    return (Collection){.run = process->run,
                        .region = process->region,
                        .names = process->names,
                        .lock_uses = process->lock_uses,
                        .lanes = process->lanes_by_block,
                        .clock = region->identity.clock,
                        .pid = region->pid ? (uint32_t)region->pid : (uint32_t)region->identity.lineage[0].pid,
                        .start_ticks = region->identity.start_ticks,
                        .now_ticks = reading_time(process),
                        .is_visit = region->is_visited,
                        .start_ns = region->is_visited ? start_ns : MAX(0, start_ns),
                        .ns_per_tick = ns_per_tick,
                        .timed_call_cost_ns = MIN(timed, MOST_CALL_COST_NS),
                        .empty_call_ns = MIN(PEEK(region->header->empty_call_duration) * cost_unit, MOST_CALL_COST_NS)};
}

/* Returns how far a counter of the region has risen, and remembers it. */
static int64_t rise(uint64_t *seen, uint64_t now) {
    uint64_t before = *seen;
    if (now > before && now < UINT64_C(1) << 53)
        *seen = now;
    return (int64_t)(*seen - before);
}

/* Events that an earlier daemon drained and did not live to store count as dropped. */
static GArray *take_events(Process *process, CollectedLane *lane) {
    RegionLane *shared = lane->tree.lane;
    GArray *events = g_steal_pointer(&shared->events);
    int64_t drained = rise(&lane->marks.events_seen, shared->ring_tail);
    int64_t dropped = rise(&lane->marks.events_dropped, PEEK(shared->wire->ring_dropped));
    lane->marks_have_changed |= drained || dropped;
    dropped += MAX(0, drained - (events ? events->len : 0));
    process->run->unstored.dropped_events = add_capped(process->run->unstored.dropped_events, dropped);
    return events;
}

/* By lane. Call this before the trees are extended, so that every event then has its node. */
static GArray **gather_events(Process *process, bool is_last) {
    Region *region = process->region;
    GArray **events = g_new0(GArray *, process->lanes->len + 1);
    if (region->has_other_reader)
        return events;
    region_drain(region, is_last);
    g_mutex_lock(&region->lock);
    for (guint i = 0; i < process->lanes->len; i++)
        events[i] = take_events(process, process->lanes->pdata[i]);
    region->waiting_events = 0;
    g_mutex_unlock(&region->lock);
    return events;
}

static void update_run(Process *process, const Collection *collection) {
    Run *run = process->run;
    WireHeader *header = process->region->header;
    int64_t uncounted = rise(&process->uncounted_calls, PEEK(header->uncounted_calls));
    run->unstored.uncounted_calls = add_capped(run->unstored.uncounted_calls, uncounted);
    run->duration_ns = MAX(run->duration_ns, collection->start_ns + (int64_t)collection_ns(collection, UINT64_MAX));
    run->was_paused |= PEEK(header->was_paused) != 0;
    run->is_incomplete |= process->region->is_damaged;
    gaps_of_region_note(run, PEEK(header->gaps));
    uint32_t status = PEEK(header->exit_status);
    if (process->stored.is_root && (status & WIRE_EXITED))
        run->exit_status = (int)(status & 0xff);
}

/* Asks the kernel, since a counted call leaves no mark but its own counter. */
bool process_has_run(Process *process) {
    clockid_t clock;
    struct timespec cpu;
    if (!process->region->pid || clock_getcpuclockid(process->region->pid, &clock) || clock_gettime(clock, &cpu))
        return true;
    int64_t before_ns = process->cpu_ns;
    process->cpu_ns = cpu.tv_sec * 1000000000 + cpu.tv_nsec;
    return process->cpu_ns != before_ns;
}

static void read_lock_uses(Process *process) {
    lock_uses_collect(process->lock_uses, process->run, process->names, process->lanes);
}

void process_advise(Process *process) {
    extend_lanes(process);
    read_lock_uses(process);
    names_release_symbols(process->names);
}

static bool details_are_due(Process *process, bool are_pending) {
    size_t rows = 0;
    for (guint i = 0; i < process->lanes->len; i++)
        for (int meter = 0; meter < METER_COUNTS; meter++)
            rows += ((CollectedLane *)process->lanes->pdata[i])->meters[meter].view.count;
    if (are_pending) /* they would pile up while the database cannot be written */
        return false;
    return ++process->collections % DETAIL_COLLECTIONS == 0 || rows <= FEW_RECORDS;
}

static void skip_events(Process *process) {
    Region *region = process->region;
    if (region->has_other_reader)
        return;
    region_drain(region, true);
    add_new_lanes(process);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    for (guint i = 0; i < process->lanes->len; i++) {
        CollectedLane *lane = process->lanes->pdata[i];
        g_clear_pointer(&lane->tree.lane->events, g_array_unref);
        lane->marks.events_seen = lane->tree.lane->ring_tail;
        lane->marks.events_dropped = PEEK(lane->tree.lane->wire->ring_dropped);
    }
    region->waiting_events = 0;
}

void process_skip_past(Process *process, const Clock *clock) {
    skip_events(process);
    extend_lanes(process);
    Collection collection = describe_collection(process, clock);
    for (guint i = 0; i < process->lanes->len; i++)
        collect_skip_past(&collection, process->lanes->pdata[i]);
    names_release_symbols(process->names);
    rise(&process->uncounted_calls, PEEK(process->region->header->uncounted_calls));
}

bool process_collect(Process *process, const Clock *clock, Database *database, MeasuredSink sink, SlowCalls *slow_calls,
                     bool takes_all) {
    bool is_last = process->is_ending;
    add_new_lanes(process);
    process->heap = process->heap ?: heap_reader_open(process->region);
    if (process->has_checkpoint && !read_checkpoint(process, database))
        return false;
    guint gathered_lanes = process->lanes->len;
    g_autofree GArray **events = gather_events(process, is_last);
    g_autoptr(GArray) stretches = process->count_watch ? count_watch_read(process->count_watch) : NULL;
    extend_lanes(process);
    for (guint i = 0; i < gathered_lanes; i++) {
        CollectedLane *lane = process->lanes->pdata[i];
        counts_read(&lane->counts, &lane->meters[METER_COUNTS]);
    }
    extend_lanes(process);
    Collection collection = describe_collection(process, clock);
    collection.is_last = is_last;
    collection.sink = sink;
    collection.takes_details = details_are_due(process, process->is_changed) || takes_all || is_last;
    collection.count_watch = process->count_watch;
    collection.slow_calls = slow_calls;
    collection.run_start_ns =
        monotonic_ns_at(process->region, collection.start_ticks, collection.ns_per_tick) - collection.start_ns;
    collect_stretches(&collection, stretches);
    /* The counters must be of the same moment as the samples, and naming a lock may first read a library's symbols. */
    for (guint i = 0; i < gathered_lanes; i++)
        collect_counters(&collection, process->lanes->pdata[i]);
    read_lock_uses(process);
    for (guint i = 0; i < gathered_lanes; i++) {
        collect_measures(&collection, process->lanes->pdata[i]);
        collect_calls(&collection, process->lanes->pdata[i], events[i]);
        if (collection.takes_details) {
            collect_values(&collection, process->lanes->pdata[i]);
            collect_adjoint(&collection, process->lanes->pdata[i]);
            flow_collect(&collection, process->lanes->pdata[i]);
        }
        g_clear_pointer(&events[i], g_array_unref);
    }
    if (collection.takes_details)
        flow_finish(&collection);
    if (process->heap && (!process->is_changed || is_last)) /* its rows would pile up while they cannot be written */
        heap_reader_collect(process->heap, &collection);
    names_release_symbols(process->names);
    update_run(process, &collection);
    process->stored.has_ended = is_last;
    if (is_last) /* while the database is unwritable, only the totals have to wait */
        let_go_of_region(process);
    process->is_changed = true;
    return true;
}

void process_write(Process *process, Writer *writer) {
    processes_write(writer, &process->stored, process->run->id);
    if (process->stored.has_ended)
        return;
    if (process->uncounted_calls)
        processes_write_checkpoint(writer, &process->stored, HEADER_LANE, 0, &process->uncounted_calls,
                                   sizeof process->uncounted_calls);
    for (guint i = 0; i < process->lanes->len; i++)
        lane_write_checkpoint(process->lanes->pdata[i], writer, &process->stored);
    if (process->heap)
        heap_reader_write_checkpoint(process->heap, writer, &process->stored);
}

void process_mark_stored(Process *process) {
    for (guint i = 0; i < process->lanes->len; i++)
        lane_mark_stored(process->lanes->pdata[i]);
    if (process->heap)
        heap_reader_mark_stored(process->heap);
    process->is_changed = false;
}
