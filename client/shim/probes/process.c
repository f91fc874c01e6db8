#include "client/shim/probes/process.h"

#include "client/shim/core/handover.h"
#include "client/shim/core/identity.h"
#include "client/shim/core/memory.h"
#include "client/shim/core/modules.h"
#include "client/shim/probes/patches.h"
#include "client/shim/probes/threads.h"
#include "schema/wire/heap.h"
#include "schema/wire/trace.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MISSED_HEARTBEAT_TENDINGS = 6, REMEMBERED_UNLOADS = 64 };

ProcessPage process_page;
union OrdersPage process_orders_page;
_Atomic unsigned process_unloads;
bool process_is_traced;

static Span unloaded_spans[REMEMBERED_UNLOADS];

/* These outlive a fork. */
static _Atomic uintptr_t process_last_generation = GATE_PAUSED;
static _Atomic(Region *) latest_region, parent_region, retired_region;
static _Atomic bool was_visited;

static bool is_for_visits(const Region *region) { return region->identity.modes & WIRE_MODE_VISITED; }

static void raise_generation(void) { process_page.generation = process_last_generation += 2; }

static Region *create_region(const Region *ancestor, WireGap *cause) {
    *cause = libc_can_count() ? WIRE_GAP_REFUSED_SYSTEM_CALL : WIRE_GAP_OLD_GLIBC;
    Region *region = libc_can_count() && !confinement_forbids_clock ? region_create(cause) : NULL;
    if (!region)
        return NULL;
    if (!(was_visited && !ancestor ? identity_describe_visited(&region->identity)
                                   : identity_describe(&region->identity, ancestor ? &ancestor->identity : NULL))) {
        *cause = WIRE_GAP_REFUSED_SYSTEM_CALL;
        region_free(region);
        return NULL;
    }
    WireHeader *header = region->header;
    header->identity = region->identity;
    header->orders = process_orders();
    wire_renew_orders(header);
    bool starts_paused = region->identity.modes & (WIRE_MODE_PAUSED | WIRE_MODE_VISITED);
    if (ancestor ? wire_is_paused(ancestor->header) : starts_paused)
        header->orders |= WIRE_ORDERS_PAUSED;
    header->was_paused = wire_is_paused(header) && !is_for_visits(region); /* that leaves nothing out of a run */
    if (ancestor) {
        header->visit = region->visit = ancestor->visit;
        header->timed_call_cost = PEEK(ancestor->header->timed_call_cost);
        header->empty_call_duration = PEEK(ancestor->header->empty_call_duration);
    }
    header->version = WIRE_REGION_VERSION;
    return region;
}

/* A starting profd takes any region that has the magic number, so only the one that is used may get it. */
static void announce(Region *region) {
    atomic_thread_fence(memory_order_release);
    region->header->magic = WIRE_REGION_MAGIC;
    latest_region = region;
    system_call(SYS_mmap, &process_orders_page, PAGE_BYTES, PROT_READ, MAP_SHARED | MAP_FIXED,
                descriptor_get(&region->file), 0L);
    raise_generation();
    if (handover_is_connected(region))
        handover_region(region, descriptor_get(&region->file));
}

/* A forked child still has its parent's region to say it in. Any other process sends a header with no region behind it.
 */
static void report_refusal(Region *parent, WireGap cause) {
    static WireHeader header;
    static atomic_flag is_taken;
    if (parent) {
        region_note_gap(parent, cause);
    } else if (!was_visited && libc_can_identify() && !confinement_forbids_clock &&
               !atomic_flag_test_and_set(&is_taken) && identity_describe(&header.identity, NULL)) {
        header.magic = WIRE_REGION_MAGIC;
        header.version = WIRE_REGION_VERSION;
        header.gaps = 1U << cause;
        handover_refusal(&header);
    }
}

bool process_has_attached(void) { return latest_region; }

Region *process_attach(void) {
    Region *region = process_page.region;
    if (region || process_page.is_refused)
        return region;
    Region *parent = latest_region;
    WireGap cause = WIRE_GAP_REFUSED_SYSTEM_CALL;
    Region *fresh = system_call(SYS_madvise, &process_page, sizeof process_page, MADV_WIPEONFORK) == 0
                        ? create_region(parent, &cause)
                        : NULL;
    if (!fresh) {
        region = process_page.region;
        process_page.is_refused = !region;
        if (!region)
            report_refusal(parent, cause);
        return region;
    }
    bool is_connected = handover_connect(fresh);
    /* Threads do not wait for each other: each makes a region, and the first to finish wins. */
    if (!atomic_compare_exchange_strong(&process_page.region, &region, fresh)) {
        region_free(fresh);
        return region;
    }
    if (parent) {
        /* In a sandbox with a network of its own a child cannot connect, but its parent's connection still works. */
        if (!is_connected) {
            fresh->connection = parent->connection;
            parent->connection = (Descriptor){0};
            if (!is_for_visits(fresh) && !handover_is_connected(fresh) && handover_is_cut_off(fresh))
                region_note_gap(parent, WIRE_GAP_CUT_OFF);
        }
        descriptor_close(&parent->connection);
        descriptor_close(&parent->file);
        parent_region = parent;
    }
    patches_prepare();
    announce(fresh);
    if (parent && !wire_is_paused(fresh->header))
        parent->header->children++;
    return fresh;
}

void process_note_missing_variables(char **environment) {
    Region *region = latest_region;
    if (!region || is_for_visits(region))
        return;
    if (process_is_traced && !identity_variable_in(environment, WIRE_TRACE_VARIABLE))
        region_note_gap(region, WIRE_GAP_UNTRACED_PROGRAM);
    if (region->header->heap && !identity_variable_in(environment, WIRE_HEAP_VARIABLE))
        region_note_gap(region, WIRE_GAP_HEAP_NO_VARIABLE);
}

void process_pass_on_connection(char **environment) {
    if (!libc_can_identify() || confinement_forbids_clock)
        return;
    Quiet quiet = quiet_begin();
    Region *latest = latest_region, *region = latest && !is_for_visits(latest) ? latest : NULL;
    WireIdentity *own = region ? NULL : memory_map(sizeof *own);
    const WireIdentity *identity = region ? &region->identity : own && identity_describe(own, NULL) ? own : NULL;
    if (identity && !(environment && handover_is_found_from(identity, environment)))
        handover_pass_on(identity);
    if (own)
        memory_unmap(own, sizeof *own);
    quiet_end(quiet);
}

static void free_retired(Region *region) {
    for (Lane *lane = region->newest_lane, *previous; lane; lane = previous) {
        previous = lane->previous_in_region;
        count_table_free_all(&lane->counted_hooks);
        arena_free(lane->arena);
    }
    modules_free(region);
    region_free(region);
}

void process_retire_parent_region(const Region *in_use) {
    Region *parent = atomic_exchange(&parent_region, NULL);
    if (!parent)
        return;
    region_unshare(parent);
    if (retired_region && retired_region != in_use)
        free_retired(retired_region);
    retired_region = parent;
}

static bool send_copy(Region *over, Region *region) {
    int copy = region_copy(region);
    bool sent = handover_region(over, copy);
    system_close(copy);
    return sent;
}

/* A closed memfd cannot be opened again. Threads move to a new region, and the old one follows as a copy once they
 * have left it. It stays mapped, since a thread that sleeps in it may wake at any time. */
static void move_to_new_region(Region *old) {
    WireGap cause;
    Region *region = create_region(old, &cause);
    if (!region)
        return;
    region->connection = old->connection;
    old->connection = (Descriptor){0};
    region->predecessor = old;
    if (old->header->heap)
        region_note_gap(region, WIRE_GAP_HEAP_LEFT_BEHIND);
    region->next_tending_ticks = region->identity.start_ticks + wire_ticks_in(region->identity.clock, TENDING_NS);
    old->header->end_ticks = region->identity.start_ticks;
    process_page.region = region;
    announce(region);
}

static void send_predecessor(Region *region) {
    if (region->predecessor && handover_is_connected(region) && send_copy(region, region->predecessor))
        region->predecessor = NULL;
}

static bool heartbeat_has_risen(Region *region) {
    uint64_t heartbeat = PEEK(region->header->heartbeat);
    bool has_risen = heartbeat != region->last_heartbeat;
    region->last_heartbeat = heartbeat;
    return has_risen;
}

void process_tend(Region *region, uint64_t now) {
    if (region != process_page.region || atomic_flag_test_and_set(&region->tending))
        return;
    if (now >= region->next_tending_ticks) {
        send_predecessor(region);
        bool is_read = heartbeat_has_risen(region);
        region->next_tending_ticks =
            now + wire_ticks_in(region->identity.clock, TENDING_NS) * (is_read ? MISSED_HEARTBEAT_TENDINGS : 1);
        if (!is_read && !handover_is_connected(region) && handover_connect(region) &&
            !handover_region(region, descriptor_get(&region->file)) && !region->predecessor)
            move_to_new_region(region);
    }
    atomic_flag_clear(&region->tending);
}

void process_forget_counted_hooks(void) {
    Region *region = process_page.region;
    if (region)
        wire_renew_orders(region->header);
}

void process_set_paused(bool is_paused) {
    Region *region = process_attach();
    if (!region)
        return;
    wire_set_paused(region->header, is_paused);
    if (is_paused)
        raise_generation();
}

/* Any module may have been unloaded unseen since the last visit. */
static void doubt_all_addresses(void) {
    unloaded_spans[process_unloads % REMEMBERED_UNLOADS] = (Span){PAGE_BYTES, INTPTR_MAX};
    process_unloads++;
    process_forget_counted_hooks();
}

Region *process_begin_visit(uint32_t budget_per_million) {
    was_visited = true;
    process_page.is_refused = false;
    Region *region = process_attach();
    if (!region || !is_for_visits(region))
        return region;
    region->header->orders |= WIRE_ORDERS_PAUSED; /* a tracer that was killed has not seen to that */
    if (descriptor_get(&region->file) < 0) {
        move_to_new_region(region);
        region = process_page.region;
        region->predecessor = NULL;
    }
    region->identity.budget_per_million = budget_per_million;
    region->header->visit = ++region->visit;
    region->header->end_ticks = 0;
    probes_show_all();
    doubt_all_addresses();
    raise_generation();
    return region;
}

Span process_unloaded_span(unsigned unload) {
    return process_unloads - unload < REMEMBERED_UNLOADS ? unloaded_spans[unload % REMEMBERED_UNLOADS]
                                                         : (Span){PAGE_BYTES, INTPTR_MAX};
}

void process_note_unload(const void *address) {
    Region *region = process_page.region ? process_page.region : latest_region;
    if (!region || !modules_has_published(region, (uintptr_t)address))
        return;
    struct dl_find_object module = {.dlfo_map_end = (void *)INTPTR_MAX};
    _dl_find_object((void *)address, &module);
    unloaded_spans[process_unloads % REMEMBERED_UNLOADS] =
        (Span){(uintptr_t)module.dlfo_map_start, (uintptr_t)module.dlfo_map_end};
    probes_forget((uintptr_t)module.dlfo_map_start, (uintptr_t)module.dlfo_map_end);
    process_unloads++;
    process_forget_counted_hooks();
    if (process_page.region)
        raise_generation();
}

/* The last chance to reach a daemon that has started, or started again, since the region was last tended. */
static void offer_at_exit(Region *region) {
    if (!handover_is_connected(region) && handover_connect(region) &&
        !handover_region(region, descriptor_get(&region->file)))
        send_copy(region, region);
    send_predecessor(region);
}

static void note_exit(int status, void *unused) {
    (void)unused;
    Region *region = process_page.region;
    if (!region)
        return;
    Quiet quiet = quiet_begin();
    threads_shut_gate();
    if (region->identity.lineage[0].pid == (uint64_t)system_call(SYS_getpid)) { /* not a vfork child */
        if (thread_door.lane->region == region)
            threads_publish_name(thread_door.lane);
        region->header->exit_status = WIRE_EXITED | (status & 0xff);
        region->header->peak_rss_bytes = system_peak_rss_bytes();
        if (!confinement_forbids_clock)
            region->header->end_ticks = wire_ticks(region->identity.clock);
        if (!atomic_flag_test_and_set(&region->tending))
            offer_at_exit(region);
    }
    quiet_end(quiet);
}

/* on_exit() may allocate, so it is not left to the first hook. */
__attribute__((constructor)) static void watch_for_exit(void) { UNCOUNTED(on_exit(note_exit, NULL)); }
