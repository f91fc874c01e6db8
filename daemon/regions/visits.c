#include "daemon/regions/visits.h"

#include "daemon/regions/scan.h"
#include "schema/common/control.h"
#include "schema/common/process_tree.h"

#include <fcntl.h>
#include <unistd.h>

struct Visits {
    GPtrArray *regions, *processes;
};

static Region *visit_region(int pid) {
    g_autoptr(GArray) found = scan_process_for_regions(pid);
    const FoundRegion *newest = found->len ? &g_array_index(found, FoundRegion, found->len - 1) : NULL;
    int fd = newest && newest->pid ? open(newest->link, O_RDWR | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return NULL;
    Region *region = region_open(fd, pid, NULL);
    close(fd);
    if (region)
        region->is_visited = true;
    return region;
}

Visits *visits_start(const GArray *pids) {
    Visits *visits = g_new(Visits, 1);
    *visits = (Visits){g_ptr_array_new_with_free_func((GDestroyNotify)region_unref),
                       g_ptr_array_new_with_free_func((GDestroyNotify)process_free)};
    g_autoptr(GArray) family = process_tree(pids);
    for (guint i = 0; i < family->len; i++) {
        Region *region = visit_region((int)g_array_index(family, uint32_t, i));
        if (region)
            g_ptr_array_add(visits->regions, region);
    }
    return visits;
}

void visits_free(Visits *visits) {
    if (!visits)
        return;
    g_ptr_array_unref(visits->processes);
    g_ptr_array_unref(visits->regions);
    g_free(visits);
}

bool visits_are_empty(const Visits *visits) { return !visits || !visits->regions->len; }

const GPtrArray *visits_regions(const Visits *visits) { return visits->regions; }

void visits_join(Visits *visits, Run *run, SymbolCache *cache, const Clock *clock) {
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

void visits_collect(Visits *visits, const Clock *clock, MeasuredSink sink, SlowCalls *slow_calls) {
    for (guint i = 0; i < visits->processes->len; i++) {
        Process *process = visits->processes->pdata[i];
        if (!process->region)
            continue;
        note_if_gone(process->region);
        process_collect(process, clock, NULL, sink, slow_calls, true);
    }
}
