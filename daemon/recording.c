#include "daemon/recording.h"

#include "daemon/attribute/attribution.h"
#include "daemon/regions/visits.h"
#include "daemon/rss/reader.h"
#include "daemon/sampling/perf/perf_source.h"
#include "daemon/sampling/timers/offer.h"
#include "daemon/sampling/timers/proc_files.h"
#include "daemon/sampling/timers/timer_source.h"
#include "schema/common/control.h"
#include "schema/common/settings.h"
#include "schema/model/gaps.h"

#include <linux/perf_event.h>
#include <sys/resource.h>

/* Of the limit on open files, in percent. Counting comes first, and linked programs may come in any number. */
enum { DESCRIPTORS_FOR_RECORDERS = 60, DESCRIPTORS_FOR_LINKED = 25 };

struct Recording {
    WireSampling sampling;
    bool is_linked, has_stopped;
    bool leaves_samples;   /* with the source in this round */
    int64_t started_at_ns; /* Unix time */
    Shortfalls shortfalls;
    Source *source;   /* NULL if nothing is sampled */
    Stopper *stopper; /* likewise */
    Visits *visits;   /* NULL unless it is attached */
    /* Once it has joined a run. */
    Run *run;
    Attribution *attribution;
    SlowCalls *slow_calls;
};

static Recording *recording_new(const WireSampling *sampling) {
    Recording *recording = g_new(Recording, 1);
    *recording =
        (Recording){.sampling = *sampling,
                    .shortfalls = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)}};
    return recording;
}

/* The one place where a source is started, for any kind of run. */
static void start_source(Recording *recording, WireUuid run, const Targets *targets, GError **refusal) {
    recording->source = timer_offer_is_needed()
                            ? timer_source_start(&recording->sampling, run, targets, &recording->shortfalls)
                            : perf_source_start(&recording->sampling, targets, &recording->shortfalls, refusal);
    recording->stopper = recording->source ? stopper_new(recording->source) : NULL;
}

static void finish_start(Recording *recording, const GError *refusal) {
    recording->started_at_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME);
    if (refusal && !recording->shortfalls.gaps->len)
        g_ptr_array_add(recording->shortfalls.notes,
                        g_strdup_printf("none, so only functions with hooks were recorded: %s", refusal->message));
}

static int share_of_descriptors(int percent) {
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return (int)(MIN(descriptors.rlim_cur, G_MAXINT) * (rlim_t)percent / 100);
}

static GArray *find_targets(const WireSampling *sampling) {
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (const WireProcessId *wanted = sampling->targets; wanted < sampling->targets + sampling->target_count; wanted++)
        if (control_is_same_process(*wanted))
            g_array_append_vals(pids, &(uint32_t){(uint32_t)wanted->pid}, 1);
    return pids;
}

Recording *recording_start(const WireRun *order, GError **error) {
    const WireSampling *sampling = &order->sampling;
    Recording *recording = recording_new(sampling);
    g_autoptr(GArray) pids = find_targets(sampling);
    Targets targets = {pids, (uint32_t)order->recorder.lineage[0].pid, wire_targets_are_running(sampling),
                       share_of_descriptors(DESCRIPTORS_FOR_RECORDERS)};
    g_autoptr(GError) refusal = NULL;
    if ((sampling->counter_count || sampling->is_attached) && !pids->len && !sampling->is_resumed)
        (void)fail(&refusal, "the daemon cannot see that process; run both as one user and in one PID namespace");
    else if (sampling->counter_count)
        start_source(recording, order->recorder.run, &targets, &refusal);
    if (sampling->is_attached)
        recording->visits = visits_start(pids);
    if (sampling->is_attached && !sampling->is_resumed && !recording->source && visits_are_empty(recording->visits)) {
        (void)fail(error, "cannot attach to %lu%s: %s", sampling->targets[0].pid,
                   sampling->target_count > 1 ? " and the others" : "",
                   refusal ? refusal->message : "it has no shim to count its calls; leave out --no-sample");
        recording_free(recording);
        return NULL;
    }
    finish_start(recording, refusal);
    return recording;
}

/* Without the PMU's counters, which a daemon that is always there would keep from other tools. */
static WireSampling linked_sampling(uint32_t rate_hz) {
    return (WireSampling){
        .rate_hz = MIN(rate_hz, settings_highest_rate_hz()),
        .counter_count = 2,
        .counters = {
            {.name = "cpu-clock", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .takes_stacks = true},
            {.name = "page-faults",
             .type = PERF_TYPE_SOFTWARE,
             .config = PERF_COUNT_SW_PAGE_FAULTS,
             .period = WIRE_FAULTS_PER_SAMPLE}}};
}

static Targets linked_targets(GArray *pids, uint32_t pid) {
    g_array_append_val(pids, pid);
    return (Targets){.pids = pids, .are_running = true, .fd_limit = share_of_descriptors(DESCRIPTORS_FOR_LINKED)};
}

Recording *recording_start_linked(uint32_t pid, uint32_t rate_hz) {
    WireSampling sampling = linked_sampling(rate_hz);
    Recording *recording = recording_new(&sampling);
    recording->is_linked = true;
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Targets targets = linked_targets(pids, pid);
    g_autoptr(GError) refusal = NULL;
    start_source(recording, (WireUuid){0}, &targets, &refusal);
    finish_start(recording, refusal);
    return recording;
}

static void note_gap(Run *run, const char *missing, const char *cause, int64_t start_ns, int64_t end_ns) {
    gaps_note(run, missing, cause, start_ns, end_ns);
    run->is_incomplete = true;
}

static void note_unsampled_processes(Recording *recording) {
    const GPtrArray *causes = recording->shortfalls.gaps;
    for (guint i = 0; i < causes->len; i++)
        note_gap(recording->run, "samples", causes->pdata[i], 0, GAP_UNTIL_UNKNOWN);
}

void recording_add_linked(Recording *recording, uint32_t pid) {
    if (!recording->source)
        return;
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Targets targets = linked_targets(pids, pid);
    g_ptr_array_set_size(recording->shortfalls.gaps, 0);
    timer_source_add(recording->source, &targets);
    perf_source_add(recording->source, &targets, &recording->shortfalls);
    note_unsampled_processes(recording);
}

void recording_free(Recording *recording) {
    if (!recording)
        return;
    slow_calls_free(recording->slow_calls);
    attribution_free(recording->attribution);
    visits_free(recording->visits);
    if (recording->source) {
        stopper_forget_source(recording->stopper);
        stopper_unref(recording->stopper);
        recording->source->free(recording->source);
    }
    g_ptr_array_unref(recording->shortfalls.notes);
    g_ptr_array_unref(recording->shortfalls.gaps);
    g_free(recording);
}

Stopper *recording_ref_stopper(const Recording *recording) {
    return recording->stopper ? stopper_ref(recording->stopper) : NULL;
}

static const char *join_notes(Run *run, const GPtrArray *notes) {
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < notes->len; i++)
        g_string_append_printf(all, "%s%s", i ? ". Also, " : "", (const char *)notes->pdata[i]);
    return notes->len ? run_text(run, all->str) : NULL;
}

static void note_visited_regions(Recording *recording, guint first) {
    const GPtrArray *regions = visits_regions(recording->visits);
    for (guint i = first; i < regions->len; i++)
        recording_note_region(recording, regions->pdata[i]);
}

void recording_join(Recording *recording, Run *run, SymbolCache *cache, const Clock *clock) {
    g_clear_pointer(&recording->slow_calls, slow_calls_free);
    g_clear_pointer(&recording->attribution, attribution_free);
    recording->run = run;
    run->rss->joined_at_ns = recording->sampling.is_attached ? run->started_at_ns : 0;
    run->sampling.note = join_notes(run, recording->shortfalls.notes);
    note_unsampled_processes(recording);
    if (recording->source) {
        recording->attribution = attribution_new(run, &recording->sampling, recording->source, cache);
        recording->slow_calls = slow_calls_new(run, attribution_frames(recording->attribution));
    }
    if (!recording->visits)
        return;
    visits_join(recording->visits, run, cache, clock);
    note_visited_regions(recording, 0);
}

void recording_note_late_start(Recording *recording, int64_t from_ns, const char *cause) {
    int64_t until_ns = recording->started_at_ns - recording->run->started_at_ns;
    if (from_ns >= until_ns)
        return;
    if (recording->source)
        note_gap(recording->run, "samples", cause, from_ns, until_ns);
    if (!visits_are_empty(recording->visits))
        note_gap(recording->run, "calls", cause, from_ns, until_ns);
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
        stopper_stop(recording->stopper);
    recording->has_stopped = true;
}

/* The target is the recorder itself in a resumed run, and a copy of it in a command that has yet to exec. */
static void read_rss_without_samples(const Recording *recording) {
    const WireSampling *sampling = &recording->sampling;
    g_autoptr(GArray) pids = find_targets(sampling);
    if (!sampling->is_attached && (sampling->is_resumed || proc_has_yet_to_exec((uint32_t)sampling->targets[0].pid)))
        g_array_set_size(pids, 0);
    rss_read_tree(recording->run->rss, pids);
}

/* The run is aged here, since reading symbols afterwards may outlast the program. */
void recording_before_collection(Recording *recording) {
    Run *run = recording->run;
    if (!recording->has_stopped && !recording->is_linked) /* a run without hooks has nothing else to tell its age by */
        run->duration_ns = MAX(run->duration_ns, (int64_t)wire_clock_ns(CLOCK_REALTIME) - run->started_at_ns);
    if (recording->visits)
        note_visited_regions(recording, visits_add_children(recording->visits));
    if (recording->visits && !recording->has_stopped) /* the last batch must not wait, since its threads run on */
        visits_advise(recording->visits);
    /* A sample in a traced function would count as its time, beside what its probes are about to measure. */
    recording->leaves_samples = !recording->has_stopped && visits_await_probes(recording->visits);
    if (!recording->attribution || recording->leaves_samples) {
        read_rss_without_samples(recording);
        return;
    }
    Batch *batch = recording->source->take_batch(recording->source);
    rss_read_batch(run->rss, batch);
    slow_calls_begin_round(recording->slow_calls, batch);
    attribution_begin_round(recording->attribution, batch);
    guint known_gaps = recording->shortfalls.gaps->len;
    timer_source_take_gaps(recording->source, &recording->shortfalls);
    if (recording->shortfalls.gaps->len > known_gaps)
        note_unsampled_processes(recording);
}

SlowCalls *recording_slow_calls(Recording *recording) { return recording ? recording->slow_calls : NULL; }

MeasuredSink recording_sink(Recording *recording) {
    return recording && recording->attribution ? attribution_sink(recording->attribution) : (MeasuredSink){0};
}

void recording_after_collection(Recording *recording, const Clock *clock) {
    if (recording->leaves_samples)
        return;
    if (recording->visits)
        visits_collect(recording->visits, clock, recording_sink(recording), recording->slow_calls);
    if (recording->attribution)
        attribution_finish_round(recording->attribution, g_get_monotonic_time(), recording->has_stopped);
    if (recording->slow_calls)
        slow_calls_finish_round(recording->slow_calls, recording->has_stopped);
}

static int64_t cpu_of_threads_ns(const Run *run, Database *database) {
    int64_t ns = database_integer(database,
                                  "SELECT sum(total_ns - coalesce(wait_total_ns, 0)) FROM threads"
                                  " WHERE run_id = (SELECT id FROM run_records WHERE uuid = ?)",
                                  SQL_BLOB(&run->uuid, sizeof run->uuid));
    for (guint i = 0; i < run->changed.threads->len; i++) {
        const Totals *unstored = &((const RunThread *)run->changed.threads->pdata[i])->row.unstored;
        ns = add_capped(ns, unstored->total_ns - unstored->wait_total_ns);
    }
    return ns;
}

void recording_add_unsampled(Recording *recording, Database *database) {
    const Run *run = recording->run;
    if (!recording->attribution || !run->kernel_cpu_ns || run->was_paused || run->rules.list->len)
        return; /* pauses and filters leave time out on purpose */
    int64_t known_ns = cpu_of_threads_ns(run, database);
    if (database_check(database, NULL) && known_ns < run->kernel_cpu_ns)
        attribution_add_unsampled(recording->attribution, run->kernel_cpu_ns - known_ns);
}
