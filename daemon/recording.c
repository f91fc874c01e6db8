#include "daemon/recording.h"

#include "daemon/attribute/attribution.h"
#include "daemon/ingest/process.h"
#include "daemon/ingest/scan.h"
#include "daemon/sampling/perf/perf_reader.h"
#include "schema/control/control.h"

#include <fcntl.h>
#include <unistd.h>

struct Recording {
    WireSampling sampling;
    char *note;
    Source *source;  /* NULL if nothing is sampled */
    Region *visited; /* the attached process's, or NULL */
    bool has_stopped;
    /* Once it has joined a run. */
    Run *run;
    Attribution *attribution;
    Process *visitor;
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

static bool is_same_process(WireProcessId wanted) {
    WireProcessId found = {.pid = wanted.pid};
    control_identify_process(&found);
    return found.start_time && found.start_time == wanted.start_time;
}

Recording *recording_start(const WireRun *order, Sampler *sampler, GError **error) {
    const WireSampling *sampling = &order->sampling;
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){.sampling = *sampling};
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) refusal = NULL;
    if ((sampling->counter_count || sampling->is_attached) && !is_same_process(sampling->targets[0])) {
        (void)fail(&refusal, "the daemon cannot see that process; run both as one user and in one PID namespace");
    } else {
        recording->source = sampling->counter_count ? perf_reader_start(sampling, notes, &refusal) : NULL;
        recording->visited = sampling->is_attached ? visit_region((int)sampling->targets[0].pid) : NULL;
    }
    if (sampling->is_attached && !recording->source && !recording->visited) {
        (void)fail(error, "cannot attach to %lu: %s", sampling->targets[0].pid,
                   refusal ? refusal->message : "it has no shim to count its calls; leave out --no-sample");
        recording_free(recording);
        return NULL;
    }
    if (refusal)
        g_ptr_array_add(notes,
                        g_strdup_printf("none, so only functions with hooks were recorded: %s", refusal->message));
    g_ptr_array_add(notes, NULL);
    recording->note = notes->len > 1 ? g_strjoinv(". Also, ", (char **)notes->pdata) : NULL;
    if (recording->visited)
        sampler_watch(sampler, recording->visited);
    return recording;
}

static void leave_run(Recording *recording) {
    g_clear_pointer(&recording->attribution, attribution_free);
    g_clear_pointer(&recording->visitor, process_free);
}

void recording_free(Recording *recording) {
    if (!recording)
        return;
    leave_run(recording);
    if (recording->source)
        recording->source->free(recording->source);
    if (recording->visited) {
        recording->visited->has_ended = true; /* so that the sampler lets go */
        region_unref(recording->visited);
    }
    g_free(recording->note);
    g_free(recording);
}

void recording_join(Recording *recording, Run *run, SymbolCache *cache, const Clock *clock) {
    leave_run(recording);
    recording->run = run;
    run->sampling_note = run_text(run, recording->note);
    if (recording->source)
        recording->attribution = attribution_new(run, &recording->sampling, recording->source, cache);
    if (recording->visited) {
        region_release_tables(recording->visited);
        recording->visitor = process_new(recording->visited, run, &(StoredProcess){0}, cache);
        process_skip_past(recording->visitor, clock);
        recording_note_region(recording, recording->visited);
    }
}

bool recording_is_sampling(const Recording *recording) { return recording && recording->source; }

void recording_note_region(Recording *recording, const Region *region) {
    if (recording->attribution)
        attribution_note_hooked_process(recording->attribution, (uint32_t)region->pid);
}

void recording_note_ended_region(Recording *recording, int pid) {
    if (recording->attribution)
        attribution_note_ended_region(recording->attribution, (uint32_t)pid);
}

void recording_stop(Recording *recording) {
    if (recording->source)
        recording->source->stop(recording->source);
    recording->has_stopped = true;
}

/* The run is aged here, since reading symbols afterwards may outlast the program. */
void recording_before_harvest(Recording *recording) {
    Run *run = recording->run;
    if (!recording->has_stopped) /* a run without hooks has nothing else to tell its age by */
        run->duration_ns = MAX(run->duration_ns, (int64_t)wire_clock_ns(CLOCK_REALTIME) - run->started_at_ns);
    if (recording->attribution)
        attribution_begin_round(recording->attribution, recording->source->take_batch(recording->source));
}

Witness recording_witness(Recording *recording) {
    return recording && recording->attribution ? attribution_witness(recording->attribution) : (Witness){0};
}

void recording_after_harvest(Recording *recording, const Clock *clock) {
    if (recording->visitor)
        process_harvest(recording->visitor, clock, NULL, recording_witness(recording), true);
    if (recording->attribution)
        attribution_finish_round(recording->attribution, g_get_monotonic_time(), recording->has_stopped);
}
