#include "daemon/regions/count_watch.h"

#include "schema/arch/ticks.h"

enum {
    BUSY_PERIOD_NS = 5000000,
    IDLE_PERIOD_NS = 100000000,
    IDLE_AFTER_NS = 2000000000, /* without a counted call, so that work in bursts is not taken for idleness */
    PERIOD_NS_PER_COUNT = 250,  /* so that very many counts slow the rate, and do not raise the cost */
    MOST_RECORDS = 1 << 20,     /* of a region's counts and functions */
    MOST_STRETCHES = 1 << 16,
};

/* One of a lane's tables. The storer has claimed its blocks for its own view, so these are only checked for range. */
typedef struct {
    TableView view;
    size_t record_size;
} WatchedTable;

typedef struct {
    uint64_t entering, recursive; /* a call that a function makes of itself begins no outermost call */
} Counts;

typedef struct {
    Counts counted, sum; /* at the last reading, and so far in this one */
    uint32_t timed;
    bool is_known;
    int64_t first_counted_ns, last_counted_ns; /* no counted call was before the one or after the other */
    int64_t before_ns, from_ns;
    uint64_t entries; /* 0 if no stretch is open */
} WatchedFunction;

typedef struct {
    const RegionLane *shared;
    WatchedTable counts, wire_functions;
    GArray *functions; /* of WatchedFunction, by the lane's numbers */
    GArray *counted;   /* the numbers of those that have counts */
    uint32_t tid;
    int64_t read_at_ns, rose_at_ns;
} WatchedLane;

struct CountWatch {
    Region *region;
    GMutex lock; /* guards the rest */
    GPtrArray *lanes;
    GHashTable *lanes_by_block;
    GArray *ended;    /* of LaneStretch */
    guint ended_told; /* how many of those count_watch_read() has returned once */
    uint32_t records_left;
    int64_t read_at_ns, rose_at_ns;
};

static struct {
    GMutex lock; /* is held while the thread reads; taken before a watch's */
    GCond wake;
    GList *watches;
    bool has_thread;
} watcher;

static int64_t now_ns(void) { return (int64_t)wire_clock_ns(CLOCK_MONOTONIC); }

static void free_lane(void *data) {
    WatchedLane *lane = data;
    g_ptr_array_unref(lane->counts.view.blocks);
    g_ptr_array_unref(lane->wire_functions.view.blocks);
    g_array_unref(lane->functions);
    g_array_unref(lane->counted);
    g_free(lane);
}

static void add_new_lanes(CountWatch *watch) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->region->lock);
    for (guint i = watch->lanes->len, count = region_find_lanes(watch->region); i < count; i++) {
        WatchedLane *lane = g_new(WatchedLane, 1);
        *lane = (WatchedLane){.shared = watch->region->lanes->pdata[i],
                              .counts = {{.blocks = g_ptr_array_new()}, sizeof(WireCount)},
                              .wire_functions = {{.blocks = g_ptr_array_new()}, sizeof(WireFunction)},
                              .functions = g_array_new(FALSE, TRUE, sizeof(WatchedFunction)),
                              .counted = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                              .read_at_ns = watch->read_at_ns};
        g_ptr_array_add(watch->lanes, lane);
        g_hash_table_insert(watch->lanes_by_block, GUINT_TO_POINTER(lane->shared->block), lane);
    }
}

/* False if the table cannot be read to its end. */
static bool extend(CountWatch *watch, WatchedTable *table, WireTable *wire) {
    TableView *view = &table->view;
    /* Pairs with the release of count in the shim's table_publish(). */
    uint32_t count = atomic_load_explicit(&wire->count, memory_order_acquire);
    if (count - view->count > watch->records_left)
        return false;
    while (view->blocks->len * WIRE_RECORDS_PER_BLOCK(table->record_size) < count) {
        volatile WireTableBlock *last = view->blocks->len ? view->blocks->pdata[view->blocks->len - 1] : NULL;
        WireBlock block = last ? last->next : *(volatile WireBlock *)&wire->first;
        if (!block || block >= watch->region->block_count)
            return false;
        g_ptr_array_add(view->blocks, (char *)watch->region->header + (size_t)block * WIRE_BLOCK_SIZE);
    }
    watch->records_left -= count - view->count;
    view->count = count;
    return true;
}

static WatchedFunction *function_of(const WatchedLane *lane, uint32_t id) {
    return &g_array_index(lane->functions, WatchedFunction, id);
}

/* `after_ns` is when the function is known to have been entered again. */
static void tell_stretch(const WatchedLane *lane, uint32_t id, int64_t after_ns, GArray *stretches) {
    const WatchedFunction *function = function_of(lane, id);
    if (!function->entries || after_ns - function->before_ns < LONG_CALL_NS)
        return;
    LaneStretch told = {
        .stretch = {NULL, function->before_ns, function->from_ns, lane->read_at_ns, after_ns, function->entries},
        .lane = lane->shared->block,
        .function = id,
        .tid = lane->tid};
    g_array_append_val(stretches, told);
}

static bool sum_counts(CountWatch *watch, WatchedLane *lane) {
    WireLane *wire = lane->shared->wire;
    /* Counts first: then every function that they name has been published. */
    if (!extend(watch, &lane->counts, &wire->counts) || !extend(watch, &lane->wire_functions, &wire->functions))
        return false;
    g_array_set_size(lane->functions, lane->wire_functions.view.count);
    for (uint32_t i = 0; i < lane->counts.view.count; i++) {
        WireCount *count = table_record(&lane->counts.view, i, sizeof *count);
        uint32_t id = *(volatile uint32_t *)&count->key.function;
        if (id >= lane->functions->len)
            continue;
        WatchedFunction *function = function_of(lane, id);
        if (!function->is_known) {
            *function = (WatchedFunction){.is_known = true, .first_counted_ns = lane->read_at_ns};
            g_array_append_val(lane->counted, id);
        }
        *(count->key.caller == id ? &function->sum.recursive : &function->sum.entering) += PEEK(count->calls);
    }
    return true;
}

/* The clock is read before and after the counts, so the stretches hold even if this thread is preempted. */
static void read_lane(CountWatch *watch, WatchedLane *lane) {
    int64_t began_ns = now_ns();
    uint32_t tid = PEEK(lane->shared->wire->tid);
    bool is_whole = sum_counts(watch, lane);
    bool sees_entries = is_whole && !wire_is_paused(watch->region->header);
    int64_t ended_ns = now_ns();
    for (guint i = 0; i < lane->counted->len; i++) {
        uint32_t id = g_array_index(lane->counted, uint32_t, i);
        WatchedFunction *function = function_of(lane, id);
        WireFunction *wire = table_record(&lane->wire_functions.view, id, sizeof *wire);
        Counts now = is_whole ? function->sum : function->counted;
        uint64_t counted = now.entering - function->counted.entering;
        uint32_t timed = PEEK(wire->timed_calls) - function->timed;
        if (counted || now.recursive != function->counted.recursive || !is_whole)
            function->last_counted_ns = ended_ns;
        if (counted || timed)
            lane->rose_at_ns = watch->rose_at_ns = ended_ns;
        function->counted = now;
        function->sum = (Counts){0};
        function->timed += timed;
        if (!counted && !timed && sees_entries && tid == lane->tid)
            continue;
        if (watch->ended->len < MOST_STRETCHES)
            tell_stretch(lane, id, ended_ns, watch->ended);
        function->entries = counted && sees_entries ? counted + timed : 0;
        function->before_ns = lane->read_at_ns;
        function->from_ns = ended_ns;
    }
    lane->tid = tid;
    lane->read_at_ns = began_ns;
}

/* Returns how many counts it has read. */
static size_t read_lanes(CountWatch *watch, bool reads_idle_lanes) {
    int64_t began_ns = now_ns();
    size_t counts = 0;
    add_new_lanes(watch);
    for (guint i = 0; i < watch->lanes->len; i++) {
        WatchedLane *lane = watch->lanes->pdata[i];
        bool is_idle = lane->counted->len && began_ns - lane->rose_at_ns > IDLE_AFTER_NS;
        if (!lane->counted->len && !PEEK(lane->shared->wire->counts.count)) {
            lane->read_at_ns = began_ns;
        } else if (reads_idle_lanes || !is_idle || began_ns - lane->read_at_ns >= IDLE_PERIOD_NS) {
            read_lane(watch, lane);
            counts += lane->counts.view.count;
        }
    }
    watch->read_at_ns = began_ns;
    return counts;
}

/* Returns how long to wait until the next time. */
static int64_t read_watches(void) {
    int64_t period_ns = IDLE_PERIOD_NS;
    size_t counts = 0;
    for (const GList *link = watcher.watches; link; link = link->next) {
        CountWatch *watch = link->data;
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
        counts += read_lanes(watch, false);
        if (watch->read_at_ns - watch->rose_at_ns <= IDLE_AFTER_NS)
            period_ns = BUSY_PERIOD_NS;
    }
    return MAX(period_ns, (int64_t)counts * PERIOD_NS_PER_COUNT);
}

static void *watch_counts(void *unused) {
    (void)unused;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher.lock);
    while (watcher.watches) {
        int64_t period_ns = read_watches();
        g_cond_wait_until(&watcher.wake, &watcher.lock, g_get_monotonic_time() + period_ns / 1000);
    }
    watcher.has_thread = false;
    return NULL;
}

CountWatch *count_watch_new(Region *region) {
    CountWatch *watch = g_new(CountWatch, 1);
    *watch = (CountWatch){.region = region_ref(region),
                          .lanes = g_ptr_array_new_with_free_func(free_lane),
                          .lanes_by_block = g_hash_table_new(NULL, NULL),
                          .ended = g_array_new(FALSE, FALSE, sizeof(LaneStretch)),
                          .records_left = MOST_RECORDS,
                          .rose_at_ns = now_ns()}; /* a new process may soon begin to count */
    g_mutex_init(&watch->lock);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher.lock);
    watcher.watches = g_list_prepend(watcher.watches, watch);
    g_cond_signal(&watcher.wake);
    GThread *thread = watcher.has_thread ? NULL : g_thread_try_new("count watch", watch_counts, NULL, NULL);
    if (thread) {
        watcher.has_thread = true;
        g_thread_unref(thread);
    }
    return watch;
}

void count_watch_free(CountWatch *watch) {
    if (!watch)
        return;
    g_mutex_lock(&watcher.lock);
    watcher.watches = g_list_remove(watcher.watches, watch);
    g_mutex_unlock(&watcher.lock);
    g_ptr_array_unref(watch->lanes);
    g_hash_table_unref(watch->lanes_by_block);
    g_array_unref(watch->ended);
    g_mutex_clear(&watch->lock);
    region_unref(watch->region);
    g_free(watch);
}

GArray *count_watch_read(CountWatch *watch) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    read_lanes(watch, true);
    GArray *stretches = g_array_copy(watch->ended);
    g_array_remove_range(watch->ended, 0, watch->ended_told);
    watch->ended_told = watch->ended->len;
    for (guint i = 0; i < watch->lanes->len; i++) {
        const WatchedLane *lane = watch->lanes->pdata[i];
        for (guint j = 0; j < lane->counted->len; j++)
            tell_stretch(lane, g_array_index(lane->counted, uint32_t, j), INT64_MAX, stretches);
    }
    return stretches;
}

bool count_watch_may_have_counted(CountWatch *watch, WireBlock block, uint32_t id, int64_t start_ns, int64_t end_ns) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    const WatchedLane *lane = g_hash_table_lookup(watch->lanes_by_block, GUINT_TO_POINTER(block));
    const WatchedFunction *function = lane && id < lane->functions->len ? function_of(lane, id) : NULL;
    return function && function->is_known && function->first_counted_ns <= end_ns &&
           function->last_counted_ns >= start_ns;
}
