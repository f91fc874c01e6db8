#include "daemon/regions/region.h"

#include "schema/arch/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_WAITING_EVENTS = 1 << 18, MOST_EVENTS_AT_END = 1 << 21, MOST_MODULE_FILES = 256 };

bool region_check_identity(WireIdentity *identity) {
    identity->socket_path[sizeof identity->socket_path - 1] = '\0';
    identity->command_size = MIN(identity->command_size, sizeof identity->command - 1);
    identity->command[identity->command_size] = '\0';
    return (identity->clock == WIRE_CLOCK_TSC || identity->clock == WIRE_CLOCK_MONOTONIC_RAW) &&
           identity->started_at_ns > 0 && identity->started_at_ns < INT64_MAX / 2 && identity->start_ticks < INT64_MAX;
}

/* A file that could shrink, or that lacks pages for its holes, would raise SIGBUS. */
static bool check_file(int fd, uint32_t *block_count, GError **error) {
    int seals = fcntl(fd, F_GET_SEALS);
    struct statfs system;
    struct stat status;
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(fd, &system) != 0 || system.f_type != TMPFS_MAGIC ||
        fstat(fd, &status) != 0)
        return fail(error, "it is not a sealed memfd");
    if (status.st_size < WIRE_BLOCK_SIZE || status.st_size > (off_t)WIRE_MAX_BLOCKS * WIRE_BLOCK_SIZE)
        return fail(error, "no region has %ld bytes", status.st_size);
    *block_count = (uint32_t)(status.st_size / WIRE_BLOCK_SIZE);
    return true;
}

Region *region_open(int fd, int pid, GError **error) {
    uint32_t block_count;
    if (!check_file(fd, &block_count, error))
        return NULL;
    WireHeader *header = mmap(NULL, (size_t)block_count * WIRE_BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED) {
        (void)fail(error, "it cannot be mapped: %s", g_strerror(errno));
        return NULL;
    }
    madvise(header, (size_t)block_count * WIRE_BLOCK_SIZE, MADV_DONTDUMP);
    g_autoptr(Region) region = g_atomic_rc_box_new0(Region);
    region->header = header;
    region->block_count = block_count;
    region->pid = pid;
    g_mutex_init(&region->lock);
    region->lanes = g_ptr_array_new();
    region->claimed_blocks = g_hash_table_new(NULL, NULL);
    region->module_files = g_hash_table_new(NULL, NULL);
    bool is_region = header->magic == WIRE_REGION_MAGIC;
    atomic_thread_fence(memory_order_acquire); /* pairs with the fence in the shim's announce() */
    region->identity = header->identity;
    if (is_region && header->version != WIRE_REGION_VERSION)
        (void)fail(error, "its libprofshim is another version than this profd; relink it with this profd's");
    else if (!is_region || !region_check_identity(&region->identity))
        (void)fail(error, "its header is not a region's");
    else
        return g_steal_pointer(&region);
    return NULL;
}

Region *region_ref(Region *region) { return g_atomic_rc_box_acquire(region); }

static void close_file(void *module, void *fd_plus_one, void *unused) {
    (void)module, (void)unused;
    close(GPOINTER_TO_INT(fd_plus_one) - 1);
}

static void clear_region(void *data) {
    Region *region = data;
    for (guint i = 0; i < region->lanes->len; i++) {
        RegionLane *lane = region->lanes->pdata[i];
        g_clear_pointer(&lane->events, g_array_unref);
        g_free(lane);
    }
    g_hash_table_foreach(region->module_files, close_file, NULL);
    g_ptr_array_unref(region->lanes);
    g_hash_table_unref(region->claimed_blocks);
    g_hash_table_unref(region->module_files);
    g_mutex_clear(&region->lock);
    munmap(region->header, (size_t)region->block_count * WIRE_BLOCK_SIZE);
}

void region_unref(Region *region) { g_atomic_rc_box_release_full(region, clear_region); }

static void *block_at(Region *region, WireBlock block) {
    if (block && block < region->block_count)
        return (char *)region->header + (size_t)block * WIRE_BLOCK_SIZE;
    region->is_damaged = true;
    return NULL;
}

/* Since no block is claimed twice, no chain loops, and the work that a region causes is bounded by its size. */
static void *claim_block(Region *region, WireBlock block) {
    bool is_free = block < region->block_count && g_hash_table_add(region->claimed_blocks, GUINT_TO_POINTER(block));
    return block_at(region, is_free ? block : 0);
}

void *region_claim_block(Region *region, WireBlock block) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    return claim_block(region, block);
}

guint region_find_lanes(Region *region) {
    /* Pairs with the exchange of newest_lane in the shim's publish(). */
    WireBlock newest = atomic_load_explicit(&region->header->newest_lane, memory_order_acquire);
    for (WireBlock block = newest; block != region->newest_lane && region->lanes->len < WIRE_MAX_LANES;) {
        WireLane *wire = claim_block(region, block);
        if (!wire)
            break;
        RegionLane *lane = g_new0(RegionLane, 1);
        lane->block = block;
        lane->wire = wire;
        lane->ring_tail = atomic_load_explicit(&wire->ring_tail, memory_order_relaxed); /* an earlier daemon's */
        g_ptr_array_add(region->lanes, lane);
        block = *(volatile WireBlock *)&wire->previous_lane;
    }
    region->newest_lane = newest;
    return region->lanes->len;
}

static size_t drain_lane(Region *region, RegionLane *lane, size_t most) {
    /* Pairs with the release of ring_head in the shim's ring_publish(). */
    uint64_t waiting = atomic_load_explicit(&lane->wire->ring_head, memory_order_acquire) - lane->ring_tail;
    if (waiting > WIRE_RING_EVENTS) {
        region->is_damaged = true;
        return 0;
    }
    size_t count = MIN(waiting, most);
    for (size_t left = count, part; left; left -= part, lane->ring_tail += part) {
        size_t first = lane->ring_tail % WIRE_EVENTS_PER_BLOCK;
        part = MIN(left, WIRE_EVENTS_PER_BLOCK - first);
        volatile WireBlock *block =
            &lane->wire->ring_blocks[lane->ring_tail / WIRE_EVENTS_PER_BLOCK % WIRE_RING_BLOCKS];
        const WireEvent *events = block_at(region, *block);
        if (!lane->events)
            lane->events = g_array_new(FALSE, FALSE, sizeof *events);
        if (events)
            g_array_append_vals(lane->events, events + first, (guint)part);
    }
    if (count) /* pairs with the acquire of ring_tail in the shim's drained_blocks() */
        atomic_store_explicit(&lane->wire->ring_tail, lane->ring_tail, memory_order_release);
    return count;
}

size_t region_drain(Region *region, bool is_last) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    size_t before = region->waiting_events,
           most = is_last || region_keeps_all(region) ? MOST_EVENTS_AT_END : MOST_WAITING_EVENTS;
    for (guint i = 0, count = region_find_lanes(region); i < count && region->waiting_events < most; i++)
        region->waiting_events += drain_lane(region, region->lanes->pdata[i], most - region->waiting_events);
    return region->waiting_events - before;
}

void region_table_extend(Region *region, TableView *view, WireTable *table, size_t record_size, uint32_t most) {
    /* Pairs with the release of count in the shim's table_publish(). */
    uint32_t count = atomic_load_explicit(&table->count, memory_order_acquire);
    if (count > most || count < view->count)
        region->is_damaged = view->is_broken = true;
    if (view->is_broken || count == view->count)
        return;
    if (!view->blocks)
        view->blocks = g_ptr_array_new();
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    size_t per_block = WIRE_RECORDS_PER_BLOCK(record_size);
    while (view->blocks->len * per_block < count && !view->is_broken) {
        volatile WireTableBlock *last = view->blocks->len ? view->blocks->pdata[view->blocks->len - 1] : NULL;
        void *block = claim_block(region, last ? last->next : *(volatile WireBlock *)&table->first);
        if (block)
            g_ptr_array_add(view->blocks, block);
        view->is_broken = !block;
    }
    view->count = (uint32_t)MIN(count, view->blocks->len * per_block);
}

void region_release_tables(Region *region) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    g_hash_table_remove_all(region->claimed_blocks);
    for (guint i = 0; i < region->lanes->len; i++)
        g_hash_table_add(region->claimed_blocks, GUINT_TO_POINTER(((RegionLane *)region->lanes->pdata[i])->block));
}

bool region_read_module(Region *region, WireBlock block, WireModule *module) {
    const WireModule *shared = block_at(region, block);
    if (!shared)
        return false;
    *module = *shared;
    module->path[sizeof module->path - 1] = '\0';
    if (module->build_id_size > sizeof module->build_id)
        region->is_damaged = true;
    return module->build_id_size <= sizeof module->build_id;
}

bool region_read_name(Region *region, WireAddress address, WireName *name) {
    const WireName *names = block_at(region, wire_is_name(address) ? wire_address_module(address) : 0);
    if (!names)
        return false;
    *name = names[address % WIRE_NAMES_PER_BLOCK];
    name->text[sizeof name->text - 1] = '\0';
    return true;
}

void region_keep_module_file(Region *region, WireBlock module, int fd) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    if (g_hash_table_size(region->module_files) < MOST_MODULE_FILES &&
        !g_hash_table_contains(region->module_files, GUINT_TO_POINTER(module)))
        g_hash_table_insert(region->module_files, GUINT_TO_POINTER(module), GINT_TO_POINTER(fd + 1));
    else
        close(fd);
}

int region_module_file(Region *region, WireBlock module) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    return GPOINTER_TO_INT(g_hash_table_lookup(region->module_files, GUINT_TO_POINTER(module))) - 1;
}
