#include "daemon/ingest/roster.h"

#include "daemon/ingest/describe_run.h"
#include "schema/control/control.h"
#include "schema/store/rules.h"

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
} RosterRun;

static bool is_recording(const RosterRun *entry) { return entry->order && !entry->recorder.has_ended; }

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

struct Roster {
    Database *database;
    Clock *clock;
    SymbolCache *symbols;
    GQueue run_order;      /* of RosterRun, oldest first, so that ids rise with time */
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
    recording_free(((RosterRun *)entry)->recording);
    run_free(((RosterRun *)entry)->run);
    g_free(((RosterRun *)entry)->order);
    g_free(entry);
}

Roster *roster_new(Database *database, Clock *clock) {
    Roster *roster = g_new(Roster, 1);
    *roster = (Roster){.database = database,
                       .clock = clock,
                       .began_at_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME),
                       .symbols = symbol_cache_new(),
                       .runs = g_hash_table_new_full(uuid_hash, uuid_equal, NULL, free_run),
                       .processes = g_ptr_array_new(),
                       .relatives = g_hash_table_new_full(relative_hash, relative_equal, g_free, NULL),
                       .regions = g_hash_table_new(uuid_hash, uuid_equal)};
    return roster;
}

void roster_configure(Roster *roster, LinkedRuns linked) { roster->linked = linked; }

void roster_free(Roster *roster) {
    if (!roster)
        return;
    for (guint i = 0; i < roster->processes->len; i++)
        process_free(roster->processes->pdata[i]);
    g_ptr_array_unref(roster->processes);
    g_queue_clear(&roster->unsampled);
    g_queue_clear(&roster->run_order);
    g_hash_table_unref(roster->runs);
    g_hash_table_unref(roster->relatives);
    g_hash_table_unref(roster->regions);
    symbol_cache_free(roster->symbols);
    g_free(roster);
}

/* A recorder is stored under its run's uuid, as a linked program's first process is. */
static bool has_stored_recorder(Roster *roster, const WireUuid *run) {
    StoredProcess first = {.region = *run};
    return processes_find_region(roster->database, &first) && !first.is_root;
}

static RosterRun *find_or_add_run(Roster *roster, const WireUuid *uuid, const WireIdentity *first) {
    RosterRun *entry = g_hash_table_lookup(roster->runs, uuid);
    if (entry)
        return entry;
    g_autoptr(Run) run = run_new(uuid, first->started_at_ns);
    writer_recall_run(roster->database, run);
    int64_t stored_until_ns = database_integer(roster->database, "SELECT duration_ns FROM run_records WHERE uuid = ?",
                                               SQL_BLOB(uuid, sizeof *uuid));
    bool has_recorder = first->run_is_given || has_stored_recorder(roster, uuid);
    if (!database_check(roster->database, NULL))
        return NULL;
    describe_run(run, first, roster->linked.tags);
    entry = g_new0(RosterRun, 1);
    entry->stored_until_ns = stored_until_ns;
    entry->has_recorder = has_recorder;
    entry->run = g_steal_pointer(&run);
    g_hash_table_insert(roster->runs, &entry->run->uuid, entry);
    g_queue_push_tail(&roster->run_order, entry);
    return entry;
}

static void forget_run(Roster *roster, RosterRun *entry) {
    g_queue_remove(&roster->run_order, entry);
    g_hash_table_remove(roster->runs, &entry->run->uuid);
}

static void add_relative(Roster *roster, const WireIdentity *identity, Relative relative) {
    relative.key = (RelativeKey){identity->pid_namespace, identity->lineage[0]};
    g_hash_table_add(roster->relatives, g_memdup2(&relative, sizeof relative));
}

static bool find_relative(Roster *roster, RelativeKey key, Relative *found) {
    const Relative *known = g_hash_table_lookup(roster->relatives, &key);
    StoredProcess stored = {.pid_namespace = key.pid_namespace, .self = key.id};
    if (!key.id.start_time || (!known && !processes_find_pid(roster->database, &stored)))
        return false;
    *found = known ? *known : (Relative){.run = stored.run, .is_root = stored.is_root};
    return true;
}

static void choose_run(Roster *roster, const WireIdentity *identity, StoredProcess *process) {
    process->run = identity->run;
    process->is_root = uuid_equal(&identity->id, &identity->run);
    for (size_t i = 0; i < WIRE_LINEAGE_LENGTH && !identity->run_is_given; i++) {
        Relative relative;
        if (find_relative(roster, (RelativeKey){identity->pid_namespace, identity->lineage[i]}, &relative)) {
            process->run = relative.run;
            process->is_root = relative.is_root && i == 0; /* the same process, after exec */
            return;
        }
    }
}

bool roster_add_region(Roster *roster, Region *region) {
    const WireIdentity *identity = &region->identity;
    if (g_hash_table_contains(roster->regions, &identity->id))
        return true;
    StoredProcess stored = {.region = identity->id,
                            .pid_namespace = identity->pid_namespace,
                            .self = identity->lineage[0],
                            .visible_pid = region->pid};
    if (!processes_find_region(roster->database, &stored))
        choose_run(roster, identity, &stored);
    if (!database_check(roster->database, NULL))
        return false;
    if (stored.has_ended)
        return true;
    RosterRun *entry = find_or_add_run(roster, &stored.run, identity);
    if (!entry)
        return false;
    if (roster->linked.are_left_out && !entry->has_recorder) {
        forget_run(roster, entry);
        return true;
    }
    Process *process = process_new(region, entry->run, &stored, roster->symbols);
    g_ptr_array_add(roster->processes, process);
    g_hash_table_add(roster->regions, &process->stored.region);
    add_relative(roster, identity, (Relative){.run = stored.run, .is_root = stored.is_root});
    entry->live_processes++;
    if (entry->recording)
        recording_note_region(entry->recording, region);
    if (roster->linked.rate_hz && !entry->has_recorder && !(identity->modes & WIRE_MODE_COUNT_ONLY))
        g_queue_push_tail(&roster->unsampled, process);
    return true;
}

static RosterRun *run_of(const Roster *roster, const Process *process) {
    return g_hash_table_lookup(roster->runs, &process->stored.run);
}

static void join_recording(Roster *roster, RosterRun *entry, Recording *recording) {
    entry->recording = recording;
    entry->is_changed = true;
    recording_join(recording, entry->run, roster->symbols, roster->clock);
    for (guint i = 0; i < roster->processes->len; i++) {
        const Process *process = roster->processes->pdata[i];
        if (process->run == entry->run && process->region)
            recording_note_region(recording, process->region);
    }
}

static void sample_linked(Roster *roster, RosterRun *entry, const Region *region, int64_t now_ns) {
    if (entry->recording) {
        recording_add_linked(entry->recording, (uint32_t)region->pid);
        return;
    }
    join_recording(roster, entry, recording_start_linked((uint32_t)region->pid, roster->linked.rate_hz));
    int64_t started_at_ns = region->identity.started_at_ns;
    int64_t from_ns = MAX(entry->stored_until_ns, started_at_ns - entry->run->started_at_ns);
    if (started_at_ns < roster->began_at_ns)
        recording_note_late_start(entry->recording, from_ns, NO_DAEMON);
    else if (started_at_ns < now_ns - LATE_START_NS)
        recording_note_late_start(entry->recording, from_ns, "profd was held up");
}

void roster_sample_linked(Roster *roster) {
    int64_t now_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME);
    for (const Process *process; (process = g_queue_peek_head(&roster->unsampled));) {
        const Region *region = process->region;
        if (region && region->identity.started_at_ns > now_ns - SAMPLED_FROM_NS &&
            region->identity.started_at_ns <= now_ns)
            return;
        g_queue_pop_head(&roster->unsampled);
        RosterRun *entry = run_of(roster, process);
        if (region && !region->gone_ticks && !entry->has_recorder &&
            control_is_same_process(
                (WireProcessId){.pid = (uint64_t)region->pid, .start_time = region->identity.lineage[0].start_time}))
            sample_linked(roster, entry, region, now_ns);
    }
}

bool roster_note_recorder(Roster *roster, const RecorderOrder *order, Recording **recording) {
    const WireIdentity *recorder = &order->run.recorder;
    RosterRun *entry = find_or_add_run(roster, &recorder->run, recorder);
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
    add_relative(roster, recorder, (Relative){.run = recorder->run});
    if (*recording && !entry->recording) {
        join_recording(roster, entry, g_steal_pointer(recording));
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
    }
    return true;
}

void roster_move(Roster *from, Roster *to) {
    to->linked = from->linked;
    for (GList *link = from->run_order.head; link; link = link->next)
        if (((RosterRun *)link->data)->order)
            roster_note_recorder(to, ((RosterRun *)link->data)->order, &((RosterRun *)link->data)->recording);
    for (guint i = 0; i < from->processes->len; i++) {
        Region *region = ((Process *)from->processes->pdata[i])->region;
        if (region) {
            region_release_tables(region);
            roster_add_region(to, region);
        }
    }
}

static bool is_active(const Roster *roster, const Process *process) {
    return process->idle_rounds < IDLE_ROUNDS || roster->regular_rounds % IDLE_ROUNDS == 0;
}

static bool has_finished(const RosterRun *entry) {
    return entry->order ? !is_recording(entry) : !entry->has_living_process;
}

/* A sampled run is read whole or not at all, since its samples are matched against all its processes' times. */
static void choose_due_recordings(Roster *roster, Round round) {
    for (GList *link = roster->run_order.head; link; link = link->next)
        ((RosterRun *)link->data)->has_active_process = ((RosterRun *)link->data)->has_living_process = false;
    for (guint i = 0; i < roster->processes->len; i++) {
        Process *process = roster->processes->pdata[i];
        if (!process->region)
            continue;
        if (round == ROUND_REGULAR)
            process->idle_rounds = process_has_run(process) ? 0 : process->idle_rounds + 1;
        RosterRun *entry = run_of(roster, process);
        entry->has_active_process |= process->region->has_ended || is_active(roster, process);
        entry->has_living_process |= !process->region->has_ended;
    }
    for (GList *link = roster->run_order.head; link; link = link->next) {
        RosterRun *entry = link->data;
        entry->is_due = entry->recording && (round == ROUND_EVERYTHING || has_finished(entry) ||
                                             (round == ROUND_REGULAR && (entry->order || entry->has_active_process)));
    }
}

static bool is_due(const Roster *roster, const Process *process, Round round) {
    const RosterRun *entry = run_of(roster, process);
    if (!process->region)
        return false;
    if (entry->is_due || recording_is_sampling(entry->recording))
        return entry->is_due;
    return round == ROUND_EVERYTHING || process->region->has_ended ||
           (round == ROUND_REGULAR && is_active(roster, process));
}

static void harvest_processes(Roster *roster, Round round) {
    for (guint i = 0; i < roster->processes->len; i++) {
        Process *process = roster->processes->pdata[i];
        RosterRun *entry = run_of(roster, process);
        bool takes_all = round == ROUND_EVERYTHING || has_finished(entry);
        if (!is_due(roster, process, round) ||
            !process_harvest(process, roster->clock, roster->database, recording_sink(entry->recording),
                             recording_slow_calls(entry->recording), takes_all))
            continue;
        entry->is_changed = true;
        entry->live_processes -= process->stored.has_ended;
        if (process->stored.has_ended && entry->recording)
            recording_note_ended_region(entry->recording, process->stored.visible_pid);
    }
}

static bool needs_advice(const Process *process) { return process->region && process->run->rules->len; }

bool roster_needs_attention(const Roster *roster) {
    for (const GList *link = roster->run_order.head; link; link = link->next)
        if (((const RosterRun *)link->data)->run->rules->len)
            return true;
    return roster->unsampled.length;
}

void roster_advise(Roster *roster) {
    for (guint i = 0; i < roster->processes->len; i++)
        if (needs_advice(roster->processes->pdata[i]))
            process_advise(roster->processes->pdata[i]);
}

static void finish_round(Roster *roster, RosterRun *entry) {
    recording_after_harvest(entry->recording, roster->clock);
    entry->is_changed = true;
    if (!has_finished(entry))
        return;
    recording_add_unsampled(entry->recording, roster->database);
    entry->stored_until_ns = entry->run->duration_ns;
    g_clear_pointer(&entry->recording, recording_free);
}

void roster_harvest(Roster *roster, Round round) {
    roster->regular_rounds += round == ROUND_REGULAR;
    choose_due_recordings(roster, round);
    /* Naming new nodes takes long, and samples and counters must be read at nearly the same moment. */
    for (guint i = 0; i < roster->processes->len; i++) {
        Process *process = roster->processes->pdata[i];
        if (process->region && run_of(roster, process)->is_due)
            process_advise(process);
    }
    for (GList *link = roster->run_order.head; link; link = link->next) {
        const RosterRun *entry = link->data;
        if (entry->is_due && has_finished(entry))
            recording_stop(entry->recording);
        if (entry->is_due)
            recording_before_harvest(entry->recording);
    }
    harvest_processes(roster, round);
    for (GList *link = roster->run_order.head; link; link = link->next)
        if (((RosterRun *)link->data)->is_due)
            finish_round(roster, link->data);
}

/* A run's id is given when it is first stored, so an older run must not wait for a newer one. */
static bool needs_storing(const RosterRun *entry) { return entry->is_changed || !entry->run->id; }

static void decide_on_calls(RosterRun *entry, Round round) {
    Run *run = entry->run;
    entry->rounds_holding_calls += round == ROUND_REGULAR;
    run->holds_calls_back = round != ROUND_EVERYTHING && !run->has_ended &&
                            run->functions_with_calls->len > FEW_FUNCTIONS &&
                            entry->rounds_holding_calls < KEPT_CALL_ROUNDS;
    if (!run->holds_calls_back)
        entry->rounds_holding_calls = 0;
}

static bool write_all(Roster *roster, Round round, GError **error) {
    Writer writer = writer_begin(roster->database);
    GArray *calibrations = clock_unstored(roster->clock);
    for (guint i = 0; i < calibrations->len; i++) {
        const Calibration *one = &g_array_index(calibrations, Calibration, i);
        writer_add_calibration(&writer, one->source, one->ticks_per_second, one->error_ppm, one->measured_at_ns);
    }
    int64_t dropped_events = roster->dropped_events;
    for (GList *link = roster->run_order.head; link; link = link->next) {
        RosterRun *entry = link->data;
        if (!needs_storing(entry))
            continue;
        entry->run->has_ended = !entry->live_processes && !is_recording(entry);
        dropped_events = add_capped(dropped_events, entry->run->unstored.dropped_events);
        decide_on_calls(entry, round);
        writer_add_run(&writer, entry->run);
        if (entry->order)
            processes_write(&writer, &entry->recorder, entry->run->id);
    }
    for (guint i = 0; i < roster->processes->len; i++) {
        Process *process = roster->processes->pdata[i];
        if (process->is_changed || !process->stored.id)
            process_write(process, &writer);
    }
    for (guint i = 0; i < writer.runs->len; i++)
        processes_settle_run(roster->database, ((Run *)writer.runs->pdata[i])->id);
    if (!writer_commit(&writer, error))
        return false;
    g_array_set_size(calibrations, 0);
    roster->dropped_events = dropped_events;
    return true;
}

static void forget_what_has_ended(Roster *roster) {
    guint kept = 0;
    for (guint i = 0; i < roster->processes->len; i++) {
        Process *process = roster->processes->pdata[i];
        process_mark_stored(process);
        if (process->stored.has_ended) {
            g_hash_table_remove(roster->regions, &process->stored.region);
            g_queue_remove(&roster->unsampled, process);
            process_free(process);
        } else {
            roster->processes->pdata[kept++] = process;
        }
    }
    g_ptr_array_set_size(roster->processes, (gint)kept);
    for (GList *link = roster->run_order.head, *next; link; link = next) {
        RosterRun *entry = link->data;
        next = link->next;
        entry->is_changed = false;
        if (!entry->live_processes && !is_recording(entry) && !entry->recording)
            forget_run(roster, entry);
    }
    g_hash_table_remove_all(roster->relatives);
}

bool roster_store(Roster *roster, Round round, GError **error) {
    bool has_news = clock_unstored(roster->clock)->len;
    for (GList *link = roster->run_order.head; link && !has_news; link = link->next)
        has_news = needs_storing(link->data);
    if (!has_news)
        return true;
    if (!write_all(roster, round, error))
        return false;
    forget_what_has_ended(roster);
    return true;
}

bool roster_is_empty(const Roster *roster) { return roster->run_order.length == 0; }

static bool is_watched(const WireUuid *region, void *data) {
    const Roster *roster = data;
    const RosterRun *recorded = g_hash_table_lookup(roster->runs, region);
    return g_hash_table_contains(roster->regions, region) || (recorded && recorded->order);
}

bool roster_end_lost_runs(Roster *roster, GError **error) {
    return processes_end_lost_runs(roster->database, is_watched, roster, error);
}

int64_t roster_dropped_events(const Roster *roster) { return roster->dropped_events; }

bool roster_expire_symbols(Roster *roster) { return symbol_cache_expire(roster->symbols); }
