#include "daemon/regions/visits.h"

#include "daemon/regions/scan.h"
#include "schema/common/control.h"
#include "schema/common/process_tree.h"
#include "schema/model/gaps.h"

struct Visits {
    GArray *roots;
    GPtrArray *regions, *processes;
    /* Once it has joined a run. */
    Run *run;
    SymbolCache *cache;
    uint32_t known_children; /* of those that the regions count */
};

static bool is_visiting(const Visits *visits, int pid) {
    for (guint i = 0; i < visits->regions->len; i++) {
        const Region *region = visits->regions->pdata[i];
        if (region->pid == pid && !region->has_ended)
            return true;
    }
    return false;
}

static bool is_traced(const Region *region) { return region->identity.modes & WIRE_MODE_VISITED; }

static void find_regions(Visits *visits, bool is_start) {
    g_autoptr(GArray) family = process_tree(visits->roots);
    for (guint i = 0; i < family->len; i++) {
        int pid = (int)g_array_index(family, uint32_t, i);
        g_autoptr(Region) region = is_visiting(visits, pid) ? NULL : scan_open_region(pid, true);
        if (!region)
            continue;
        bool was_traced_earlier = is_traced(region) && PEEK(region->header->end_ticks);
        bool is_new_child =
            is_traced(region) && !is_start && region->identity.started_at_ns > visits->run->started_at_ns;
        region->is_visited = true;
        if (is_start ? !was_traced_earlier : is_new_child)
            g_ptr_array_add(visits->regions, g_steal_pointer(&region));
    }
}

Visits *visits_start(const GArray *pids) {
    Visits *visits = g_new(Visits, 1);
    *visits = (Visits){.roots = g_array_copy((GArray *)pids),
                       .regions = g_ptr_array_new_with_free_func((GDestroyNotify)region_unref),
                       .processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free)};
    find_regions(visits, true);
    return visits;
}

void visits_free(Visits *visits) {
    if (!visits)
        return;
    g_ptr_array_unref(visits->processes);
    g_ptr_array_unref(visits->regions);
    g_array_unref(visits->roots);
    g_free(visits);
}

bool visits_are_empty(const Visits *visits) { return !visits || !visits->regions->len; }

bool visits_await_probes(const Visits *visits) {
    for (guint i = 0; visits && i < visits->regions->len; i++) {
        const Region *region = visits->regions->pdata[i];
        if (is_traced(region) && !region->has_ended && wire_is_paused(region->header) &&
            !PEEK(region->header->end_ticks))
            return true;
    }
    return false;
}

const GPtrArray *visits_regions(const Visits *visits) { return visits->regions; }

/* False if no process is traced. */
static bool count_children(const Visits *visits, uint32_t *count) {
    bool has_traced = false;
    *count = 0;
    for (guint i = 0; i < visits->regions->len; i++) {
        const Region *region = visits->regions->pdata[i];
        has_traced |= is_traced(region);
        *count += is_traced(region) ? PEEK(region->header->children) : 0;
    }
    return has_traced;
}

guint visits_add_children(Visits *visits) {
    uint32_t children;
    guint known = visits->regions->len;
    if (!count_children(visits, &children))
        return known;
    find_regions(visits, false);
    for (guint i = known; i < visits->regions->len; i++, visits->known_children++)
        g_ptr_array_add(visits->processes,
                        process_new(visits->regions->pdata[i], visits->run, &(StoredProcess){0}, visits->cache));
    if (children > visits->known_children) {
        gaps_note(visits->run, "calls",
                  "a traced process forked children that ended, started another program or left it before profd "
                  "had found them",
                  0, GAP_UNTIL_UNKNOWN);
        visits->run->is_incomplete = true;
    }
    return known;
}

void visits_join(Visits *visits, Run *run, SymbolCache *cache, const Clock *clock) {
    visits->run = run;
    visits->cache = cache;
    count_children(visits, &visits->known_children);
    g_ptr_array_set_size(visits->processes, 0);
    for (guint i = 0; i < visits->regions->len; i++) {
        region_release_tables(visits->regions->pdata[i]);
        Process *process = process_new(visits->regions->pdata[i], run, &(StoredProcess){0}, cache);
        process_skip_past(process, clock);
        g_ptr_array_add(visits->processes, process);
    }
}

/* The recording outlasts a process that is one of several, and the calls that this left open must not go on with it. */
static void note_if_gone(Region *region) {
    WireProcessId process = {.pid = (uint64_t)region->pid, .start_time = region->identity.lineage[0].start_time};
    if (control_is_same_process(process))
        return;
    region->gone_ticks = region->identity.start_ticks; /* at some unknown time, so its last hook will count */
    region->has_ended = true;
}

void visits_advise(Visits *visits) {
    for (guint i = 0; i < visits->processes->len; i++)
        if (((Process *)visits->processes->pdata[i])->region)
            process_advise(visits->processes->pdata[i]);
}

void visits_collect(Visits *visits, const Clock *clock, MeasuredSink sink, SlowCalls *slow_calls) {
    for (guint i = 0; i < visits->processes->len; i++) {
        Process *process = visits->processes->pdata[i];
        if (!process->region)
            continue;
        note_if_gone(process->region);
        process->is_ending = process->region->has_ended;
        process_collect(process, clock, NULL, sink, slow_calls, true);
    }
}
