#include "daemon/live_runs.h"

#include "daemon/regions/describe_run.h"
#include "daemon/rss/reader.h"
#include "schema/common/control.h"
#include "schema/model/rules.h"

#include <string.h>

enum {
    /* An idle process only adds time to its open calls, so after a while it is read in every so many rounds. */
    IDLE_ROUNDS = 5,
    /* Most of a busy run's early kept calls are soon displaced, so they are stored in every so many. */
    KEPT_CALL_ROUNDS = 10,
    FEW_FUNCTIONS = 64,
    /* Sampling a linked program begins at this age, so that very short ones cost nothing. Later than that is a gap. */
    SAMPLED_FROM_NS = 10000000,
    LATE_START_NS = 2000000000,
};

#define NO_DAEMON "profd was not running"

typedef struct {
    Run *run;
    unsigned live_processes, rounds_holding_calls;
    RecorderOrder *order;    /* the latest, or NULL if this daemon has heard from no recorder */
    StoredProcess recorder;  /* if there is an order */
    Recording *recording;    /* may be NULL */
    int64_t stored_until_ns; /* by an earlier daemon or recording */
    bool has_recorder;       /* though that may have yet to reach this daemon */
    bool is_changed;
    /* Of the current round. */
    bool has_active_process, has_living_process, is_due;
} LiveRun;

static bool is_recording(const LiveRun *entry) { return entry->order && !entry->recorder.has_ended; }

/* A process by which later ones can find their run. */
typedef struct {
    uint64_t pid_namespace;
    WireProcessId id;
} RelativeKey;

typedef struct {
    RelativeKey key;
    WireUuid run;
    bool is_root;
} Relative;

struct LiveRuns {
    Database *database;
    Clock *clock;
    SymbolCache *symbols;
    GQueue run_order;      /* of LiveRun, oldest first, so that ids rise with time */
    GHashTable *runs;      /* by uuid */
    GPtrArray *processes;  /* oldest first */
    GQueue unsampled;      /* those of them that are to be sampled as linked programs; oldest first */
    GHashTable *relatives; /* those that are not stored yet */
    GHashTable *regions;   /* the uuids of `processes` */
    LinkedRuns linked;
    int64_t began_at_ns, dropped_events;
    unsigned regular_rounds;
};

guint uuid_hash(const void *uuid) {
    guint hash;
    memcpy(&hash, uuid, sizeof hash);
    return hash;
}

gboolean uuid_equal(const void *one, const void *other) { return memcmp(one, other, sizeof(WireUuid)) == 0; }

static guint relative_hash(const void *key) { return (guint)((const RelativeKey *)key)->id.pid; }

static gboolean relative_equal(const void *one, const void *other) {
    return memcmp(one, other, sizeof(RelativeKey)) == 0;
}

static void free_run(void *entry) {
    recording_free(((LiveRun *)entry)->recording);
    run_free(((LiveRun *)entry)->run);
    g_free(((LiveRun *)entry)->order);
    g_free(entry);
}

LiveRuns *live_runs_new(Database *database, Clock *clock) {
    LiveRuns *live_runs = g_new(LiveRuns, 1);
    *live_runs = (LiveRuns){.database = database,
                            .clock = clock,
                            .began_at_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME),
                            .symbols = symbol_cache_new(),
                            .runs = g_hash_table_new_full(uuid_hash, uuid_equal, NULL, free_run),
                            .processes = g_ptr_array_new(),
                            .relatives = g_hash_table_new_full(relative_hash, relative_equal, g_free, NULL),
                            .regions = g_hash_table_new(uuid_hash, uuid_equal)};
    return live_runs;
}

void live_runs_configure(LiveRuns *live_runs, LinkedRuns linked) { live_runs->linked = linked; }

void live_runs_free(LiveRuns *live_runs) {
    if (!live_runs)
        return;
    for (guint i = 0; i < live_runs->processes->len; i++)
        process_free(live_runs->processes->pdata[i]);
    g_ptr_array_unref(live_runs->processes);
    g_queue_clear(&live_runs->unsampled);
    g_queue_clear(&live_runs->run_order);
    g_hash_table_unref(live_runs->runs);
    g_hash_table_unref(live_runs->relatives);
    g_hash_table_unref(live_runs->regions);
    symbol_cache_free(live_runs->symbols);
    g_free(live_runs);
}

/* A recorder is stored under its run's uuid, as a linked program's first process is. */
static bool has_stored_recorder(LiveRuns *live_runs, const WireUuid *run) {
    StoredProcess first = {.region = *run};
    return processes_find_region(live_runs->database, &first) && !first.is_root;
}

static LiveRun *find_or_add_run(LiveRuns *live_runs, const WireUuid *uuid, const WireIdentity *first) {
    LiveRun *entry = g_hash_table_lookup(live_runs->runs, uuid);
    if (entry)
        return entry;
    g_autoptr(Run) run = run_new(uuid, first->started_at_ns);
    writer_recall_run(live_runs->database, run);
    int64_t stored_until_ns = database_integer(
        live_runs->database, "SELECT duration_ns FROM run_records WHERE uuid = ?", SQL_BLOB(uuid, sizeof *uuid));
    bool has_recorder = first->run_is_given || has_stored_recorder(live_runs, uuid);
    if (!database_check(live_runs->database, NULL))
        return NULL;
    describe_run(run, first, live_runs->linked.tags);
    entry = g_new0(LiveRun, 1);
    entry->stored_until_ns = stored_until_ns;
    entry->has_recorder = has_recorder;
    entry->run = g_steal_pointer(&run);
    g_hash_table_insert(live_runs->runs, &entry->run->uuid, entry);
    g_queue_push_tail(&live_runs->run_order, entry);
    return entry;
}

static void forget_run(LiveRuns *live_runs, LiveRun *entry) {
    g_queue_remove(&live_runs->run_order, entry);
    g_hash_table_remove(live_runs->runs, &entry->run->uuid);
}

static void add_relative(LiveRuns *live_runs, const WireIdentity *identity, Relative relative) {
    relative.key = (RelativeKey){identity->pid_namespace, identity->lineage[0]};
    g_hash_table_add(live_runs->relatives, g_memdup2(&relative, sizeof relative));
}

static bool find_relative(LiveRuns *live_runs, RelativeKey key, Relative *found) {
    const Relative *known = g_hash_table_lookup(live_runs->relatives, &key);
    StoredProcess stored = {.pid_namespace = key.pid_namespace, .self = key.id};
    if (!key.id.start_time || (!known && !processes_find_pid(live_runs->database, &stored)))
        return false;
    *found = known ? *known : (Relative){.run = stored.run, .is_root = stored.is_root};
    return true;
}

static void choose_run(LiveRuns *live_runs, const WireIdentity *identity, StoredProcess *process) {
    process->run = identity->run;
    process->is_root = uuid_equal(&identity->id, &identity->run);
    for (size_t i = 0; i < WIRE_LINEAGE_LENGTH && !identity->run_is_given; i++) {
        Relative relative;
        if (find_relative(live_runs, (RelativeKey){identity->pid_namespace, identity->lineage[i]}, &relative)) {
            process->run = relative.run;
            process->is_root = relative.is_root && i == 0; /* the same process, after exec */
            return;
        }
    }
}

bool live_runs_add_region(LiveRuns *live_runs, Region *region) {
    const WireIdentity *identity = &region->identity;
    if (g_hash_table_contains(live_runs->regions, &identity->id))
        return true;
    StoredProcess stored = {.region = identity->id,
                            .pid_namespace = identity->pid_namespace,
                            .self = identity->lineage[0],
                            .visible_pid = region->pid};
    if (!processes_find_region(live_runs->database, &stored))
        choose_run(live_runs, identity, &stored);
    if (!database_check(live_runs->database, NULL))
        return false;
    if (stored.has_ended)
        return true;
    LiveRun *entry = find_or_add_run(live_runs, &stored.run, identity);
    if (!entry)
        return false;
    if (live_runs->linked.are_left_out && !entry->has_recorder) {
        forget_run(live_runs, entry);
        return true;
    }
    Process *process = process_new(region, entry->run, &stored, live_runs->symbols);
    g_ptr_array_add(live_runs->processes, process);
    g_hash_table_add(live_runs->regions, &process->stored.region);
    add_relative(live_runs, identity, (Relative){.run = stored.run, .is_root = stored.is_root});
    entry->live_processes++;
    if (entry->recording)
        recording_note_region(entry->recording, region);
    if (live_runs->linked.rate_hz && !entry->has_recorder && !(identity->modes & WIRE_MODE_COUNT_ONLY))
        g_queue_push_tail(&live_runs->unsampled, process);
    return true;
}

static LiveRun *run_of(const LiveRuns *live_runs, const Process *process) {
    return g_hash_table_lookup(live_runs->runs, &process->stored.run);
}

static void join_recording(LiveRuns *live_runs, LiveRun *entry, Recording *recording) {
    entry->recording = recording;
    entry->is_changed = true;
    recording_join(recording, entry->run, live_runs->symbols, live_runs->clock);
    for (guint i = 0; i < live_runs->processes->len; i++) {
        const Process *process = live_runs->processes->pdata[i];
        if (process->run == entry->run && process->region)
            recording_note_region(recording, process->region);
    }
}

static void sample_linked(LiveRuns *live_runs, LiveRun *entry, const Region *region, int64_t now_ns) {
    if (entry->recording) {
        recording_add_linked(entry->recording, (uint32_t)region->pid);
        return;
    }
    join_recording(live_runs, entry, recording_start_linked((uint32_t)region->pid, live_runs->linked.rate_hz));
    int64_t started_at_ns = region->identity.started_at_ns;
    int64_t from_ns = MAX(entry->stored_until_ns, started_at_ns - entry->run->started_at_ns);
    if (started_at_ns < live_runs->began_at_ns)
        recording_note_late_start(entry->recording, from_ns, NO_DAEMON);
    else if (started_at_ns < now_ns - LATE_START_NS)
        recording_note_late_start(entry->recording, from_ns, "profd was held up");
}

static void sample_linked_of_age(LiveRuns *live_runs, int64_t least_age_ns) {
    int64_t now_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME);
    for (const Process *process; (process = g_queue_peek_head(&live_runs->unsampled));) {
        const Region *region = process->region;
        if (region && region->identity.started_at_ns > now_ns - least_age_ns &&
            region->identity.started_at_ns <= now_ns)
            return;
        g_queue_pop_head(&live_runs->unsampled);
        LiveRun *entry = run_of(live_runs, process);
        if (region && !region->gone_ticks && !entry->has_recorder &&
            control_is_same_process(
                (WireProcessId){.pid = (uint64_t)region->pid, .start_time = region->identity.lineage[0].start_time}))
            sample_linked(live_runs, entry, region, now_ns);
    }
}

void live_runs_sample_linked(LiveRuns *live_runs) { sample_linked_of_age(live_runs, SAMPLED_FROM_NS); }

static void note_recorded_peaks(Run *run, const WireRun *recorded) {
    if (recorded->peak_rss_bytes > 0)
        rss_set_whole_peak(run->rss, recorded->peak_rss_bytes);
    g_autofree char *program = g_strndup(recorded->recorder.command, sizeof recorded->recorder.command);
    if (recorded->own_peak_rss_bytes > 0)
        rss_end_with_mark(run->rss, recorded->command_pid, (uint64_t)recorded->own_peak_rss_bytes, program);
}

bool live_runs_note_recorder(LiveRuns *live_runs, const RecorderOrder *order, Recording **recording) {
    const WireIdentity *recorder = &order->run.recorder;
    LiveRun *entry = find_or_add_run(live_runs, &recorder->run, recorder);
    if (!entry)
        return false;
    Run *run = entry->run;
    describe_run(run, recorder, NULL);
    if (*order->run.label)
        run->label = run_text(run, order->run.label);
    rules_adopt(run, order->run.rules);
    run->is_untimed |= recorder->modes & WIRE_MODE_COUNT_ONLY;
    run->is_recorded = entry->has_recorder = entry->is_changed = true;
    g_free(entry->order);
    entry->order = g_memdup2(order, sizeof *order);
    entry->recorder = (StoredProcess){.region = recorder->run,
                                      .run = recorder->run,
                                      .pid_namespace = recorder->pid_namespace,
                                      .self = recorder->lineage[0],
                                      .visible_pid = order->pid,
                                      .has_ended = order->news != RECORDER_BEGINS};
    add_relative(live_runs, recorder, (Relative){.run = recorder->run});
    if (*recording && !entry->recording) {
        join_recording(live_runs, entry, g_steal_pointer(recording));
        if (order->run.sampling.is_resumed)
            recording_note_late_start(entry->recording, entry->stored_until_ns, NO_DAEMON);
    }
    if (entry->recording && order->news != RECORDER_BEGINS)
        recording_stop(entry->recording);
    if (order->news == RECORDER_ENDS) {
        run->exit_status = order->run.exit_status < 0 ? RUN_NO_EXIT_STATUS : order->run.exit_status & 0xff;
        run->duration_ns = CLAMP(order->run.duration_ns, run->duration_ns, INT64_MAX / 2);
        if (order->run.kernel_cpu_ns > 0 && order->run.kernel_cpu_ns < INT64_MAX / 2)
            run->kernel_cpu_ns = order->run.kernel_cpu_ns;
        note_recorded_peaks(run, &order->run);
    }
    return true;
}

void live_runs_move(LiveRuns *from, LiveRuns *to) {
    to->linked = from->linked;
    for (GList *link = from->run_order.head; link; link = link->next)
        if (((LiveRun *)link->data)->order)
            live_runs_note_recorder(to, ((LiveRun *)link->data)->order, &((LiveRun *)link->data)->recording);
    for (guint i = 0; i < from->processes->len; i++) {
        Region *region = ((Process *)from->processes->pdata[i])->region;
        if (region) {
            region_release_tables(region);
            live_runs_add_region(to, region);
        }
    }
}

static bool is_active(const LiveRuns *live_runs, const Process *process) {
    return process->idle_rounds < IDLE_ROUNDS || live_runs->regular_rounds % IDLE_ROUNDS == 0;
}

static bool has_finished(const LiveRun *entry) {
    return entry->order ? !is_recording(entry) : !entry->has_living_process;
}

/* A sampled run is read whole or not at all, since its samples are matched against all its processes' times. */
static void choose_due_recordings(LiveRuns *live_runs, Round round) {
    for (GList *link = live_runs->run_order.head; link; link = link->next)
        ((LiveRun *)link->data)->has_active_process = ((LiveRun *)link->data)->has_living_process = false;
    for (guint i = 0; i < live_runs->processes->len; i++) {
        Process *process = live_runs->processes->pdata[i];
        if (!process->region)
            continue;
        if (round == ROUND_REGULAR)
            process->idle_rounds = process_has_run(process) ? 0 : process->idle_rounds + 1;
        LiveRun *entry = run_of(live_runs, process);
        process->is_ending = process->region->has_ended;
        entry->has_active_process |= process->is_ending || is_active(live_runs, process);
        entry->has_living_process |= !process->is_ending;
    }
    for (GList *link = live_runs->run_order.head; link; link = link->next) {
        LiveRun *entry = link->data;
        entry->is_due = entry->recording && (round == ROUND_EVERYTHING || has_finished(entry) ||
                                             (round == ROUND_REGULAR && (entry->order || entry->has_active_process)));
    }
}

static bool is_due(const LiveRuns *live_runs, const Process *process, Round round) {
    const LiveRun *entry = run_of(live_runs, process);
    if (!process->region)
        return false;
    if (entry->is_due || recording_is_sampling(entry->recording))
        return entry->is_due;
    return round == ROUND_EVERYTHING || process->is_ending || (round == ROUND_REGULAR && is_active(live_runs, process));
}

/* A region also ends at an exec, after which its process lives on. */
static void read_rss(const Process *process, bool has_run) {
    const Region *region = process->region;
    RunRss *rss = process->run->rss;
    WireProcessId id = {.pid = (uint64_t)region->pid, .start_time = region->identity.lineage[0].start_time};
    uint64_t mark_bytes = PEEK(region->header->peak_rss_bytes);
    if (!process->is_ending)
        rss_read_process(rss, (uint32_t)id.pid, has_run);
    else if (!mark_bytes && id.pid && control_is_same_process(id))
        rss_note_exec(rss, (uint32_t)id.pid);
    else
        rss_end_with_mark(rss, (uint32_t)(id.pid ? id.pid : region->identity.lineage[0].pid), mark_bytes,
                          region->identity.command);
}

/* Before the samples, which tell only that a process is gone, and not what its peak was. They tell whether it has run.
 */
static void read_rss_of_regions(LiveRuns *live_runs, Round round) {
    for (guint i = 0; i < live_runs->processes->len; i++) {
        const Process *process = live_runs->processes->pdata[i];
        if (is_due(live_runs, process, round))
            read_rss(process, !recording_is_sampling(run_of(live_runs, process)->recording) &&
                                  (round == ROUND_EVERYTHING || !process->idle_rounds));
    }
}

static void collect_processes(LiveRuns *live_runs, Round round) {
    for (guint i = 0; i < live_runs->processes->len; i++) {
        Process *process = live_runs->processes->pdata[i];
        LiveRun *entry = run_of(live_runs, process);
        bool takes_all = round == ROUND_EVERYTHING || has_finished(entry);
        if (!is_due(live_runs, process, round) ||
            !process_collect(process, live_runs->clock, live_runs->database, recording_sink(entry->recording),
                             recording_slow_calls(entry->recording), takes_all))
            continue;
        entry->is_changed = true;
        entry->live_processes -= process->stored.has_ended;
        if (process->stored.has_ended && entry->recording)
            recording_note_ended_region(entry->recording, process->stored.visible_pid);
    }
}

static bool needs_advice(const Process *process) { return process->region && process->run->rules.list->len; }

bool live_runs_needs_attention(const LiveRuns *live_runs) {
    for (const GList *link = live_runs->run_order.head; link; link = link->next)
        if (((const LiveRun *)link->data)->run->rules.list->len)
            return true;
    return live_runs->unsampled.length;
}

void live_runs_advise(LiveRuns *live_runs) {
    for (guint i = 0; i < live_runs->processes->len; i++)
        if (needs_advice(live_runs->processes->pdata[i]))
            process_advise(live_runs->processes->pdata[i]);
}

static void finish_round(LiveRuns *live_runs, LiveRun *entry) {
    recording_after_collection(entry->recording, live_runs->clock);
    entry->is_changed = true;
    if (!has_finished(entry))
        return;
    recording_add_unsampled(entry->recording, live_runs->database);
    entry->stored_until_ns = entry->run->duration_ns;
    g_clear_pointer(&entry->recording, recording_free);
}

void live_runs_collect(LiveRuns *live_runs, Round round) {
    live_runs->regular_rounds += round == ROUND_REGULAR;
    /* Rows that are stored before their run is sampled would never get their waiting time. */
    if (round != ROUND_OF_ENDED)
        sample_linked_of_age(live_runs, 0);
    choose_due_recordings(live_runs, round);
    /* Naming new nodes takes long, and samples and counters must be read at nearly the same moment. */
    for (guint i = 0; i < live_runs->processes->len; i++) {
        Process *process = live_runs->processes->pdata[i];
        if (process->region && run_of(live_runs, process)->is_due)
            process_advise(process);
    }
    read_rss_of_regions(live_runs, round);
    for (GList *link = live_runs->run_order.head; link; link = link->next) {
        const LiveRun *entry = link->data;
        if (entry->is_due && has_finished(entry))
            recording_stop(entry->recording);
        if (entry->is_due)
            recording_before_collection(entry->recording);
    }
    collect_processes(live_runs, round);
    for (GList *link = live_runs->run_order.head; link; link = link->next)
        if (((LiveRun *)link->data)->is_due)
            finish_round(live_runs, link->data);
}

/* A run's id is given when it is first stored, so an older run must not wait for a newer one. */
static bool needs_storing(const LiveRun *entry) { return entry->is_changed || !entry->run->id; }

static void decide_on_calls(LiveRun *entry, Round round) {
    Run *run = entry->run;
    entry->rounds_holding_calls += round == ROUND_REGULAR;
    run->kept.are_held_back = round != ROUND_EVERYTHING && !run->has_ended &&
                              run->kept.functions->len > FEW_FUNCTIONS &&
                              entry->rounds_holding_calls < KEPT_CALL_ROUNDS;
    if (!run->kept.are_held_back)
        entry->rounds_holding_calls = 0;
}

static bool write_all(LiveRuns *live_runs, Round round, GError **error) {
    Writer writer = writer_begin(live_runs->database);
    GArray *calibrations = clock_unstored(live_runs->clock);
    for (guint i = 0; i < calibrations->len; i++) {
        const Calibration *one = &g_array_index(calibrations, Calibration, i);
        writer_add_calibration(&writer, one->source, one->ticks_per_second, one->error_ppm, one->measured_at_ns);
    }
    int64_t dropped_events = live_runs->dropped_events;
    for (GList *link = live_runs->run_order.head; link; link = link->next) {
        LiveRun *entry = link->data;
        if (!needs_storing(entry))
            continue;
        entry->run->has_ended = !entry->live_processes && !is_recording(entry);
        rss_finish_round(entry->run->rss);
        if (entry->run->has_ended)
            rss_end_unread(entry->run->rss, entry->order && entry->order->run.sampling.is_attached);
        dropped_events = add_capped(dropped_events, entry->run->unstored.dropped_events);
        decide_on_calls(entry, round);
        writer_add_run(&writer, entry->run);
        if (entry->order)
            processes_write(&writer, &entry->recorder, entry->run->id);
    }
    for (guint i = 0; i < live_runs->processes->len; i++) {
        Process *process = live_runs->processes->pdata[i];
        if (process->is_changed || !process->stored.id)
            process_write(process, &writer);
    }
    for (guint i = 0; i < writer.runs->len; i++)
        processes_settle_run(live_runs->database, ((Run *)writer.runs->pdata[i])->id);
    if (!writer_commit(&writer, error))
        return false;
    g_array_set_size(calibrations, 0);
    live_runs->dropped_events = dropped_events;
    return true;
}

static void forget_what_has_ended(LiveRuns *live_runs) {
    guint kept = 0;
    for (guint i = 0; i < live_runs->processes->len; i++) {
        Process *process = live_runs->processes->pdata[i];
        process_mark_stored(process);
        if (process->stored.has_ended) {
            g_hash_table_remove(live_runs->regions, &process->stored.region);
            g_queue_remove(&live_runs->unsampled, process);
            process_free(process);
        } else {
            live_runs->processes->pdata[kept++] = process;
        }
    }
    g_ptr_array_set_size(live_runs->processes, (gint)kept);
    for (GList *link = live_runs->run_order.head, *next; link; link = next) {
        LiveRun *entry = link->data;
        next = link->next;
        entry->is_changed = false;
        if (!entry->live_processes && !is_recording(entry) && !entry->recording)
            forget_run(live_runs, entry);
    }
    g_hash_table_remove_all(live_runs->relatives);
}

bool live_runs_store(LiveRuns *live_runs, Round round, GError **error) {
    bool has_news = clock_unstored(live_runs->clock)->len;
    for (GList *link = live_runs->run_order.head; link && !has_news; link = link->next)
        has_news = needs_storing(link->data);
    if (!has_news)
        return true;
    if (!write_all(live_runs, round, error))
        return false;
    forget_what_has_ended(live_runs);
    return true;
}

bool live_runs_is_empty(const LiveRuns *live_runs) { return live_runs->run_order.length == 0; }

static bool is_watched(const WireUuid *region, void *data) {
    const LiveRuns *live_runs = data;
    const LiveRun *recorded = g_hash_table_lookup(live_runs->runs, region);
    return g_hash_table_contains(live_runs->regions, region) || (recorded && recorded->order);
}

bool live_runs_end_lost_runs(LiveRuns *live_runs, GError **error) {
    return processes_end_lost_runs(live_runs->database, is_watched, live_runs, error);
}

int64_t live_runs_dropped_events(const LiveRuns *live_runs) { return live_runs->dropped_events; }

bool live_runs_expire_symbols(LiveRuns *live_runs) { return symbol_cache_expire(live_runs->symbols); }
