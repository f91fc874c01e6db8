#include "daemon/watches/watches.h"

#include "daemon/watches/discovery.h"
#include "daemon/watches/matching.h"
#include "daemon/watches/watched_runs.h"
#include "schema/arch/ticks.h"
#include "schema/common/settings.h"

#define SECOND_NS INT64_C(1000000000)
#define COLLECTION_NS (10 * SECOND_NS)
#define NO_DAEMON "profd was not running"

struct Watches {
    const WatchSettings *settings;
    uint32_t rate_hz;
    GPtrArray *list;
    WatchedRuns *runs;
    bool has_recalled, is_changed;
    gint64 next_us;
    /* NULL while nothing is watched, or for this reason. */
    PolledSource *source;
    Discovery *discovery;
    char *trouble;
    Interrupted interrupted; /* until sampling has begun, and the gap is marked */
    /* On the monotonic clock, which with this offset gives the runs' times. */
    int64_t unix_offset_ns, collected_at_ns, runs_began_at_ns;
    int64_t costed_at_ns, cpu_when_costed_ns;
};

static int64_t clock_ns(clockid_t clock) { return (int64_t)wire_clock_ns(clock); }
static int64_t unix_offset_ns(void) { return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC); }
static Watch *watch_at(const Watches *watches, guint index) { return watches->list->pdata[index]; }

Watches *watches_new(const WatchSettings *settings, const char *tags) {
    Watches *watches = g_new(Watches, 1);
    uint32_t rate_hz = MIN(settings->rate_hz, settings_highest_rate_hz());
    *watches = (Watches){.settings = settings,
                         .rate_hz = rate_hz,
                         .list = watch_list_new(),
                         .interrupted.labels = g_ptr_array_new_with_free_func(g_free),
                         .runs = watched_runs_new(rate_hz, tags)};
    for (guint i = 0; i < settings->standing->len; i++) {
        const WireWatch *wanted = &g_array_index(settings->standing, WireWatch, i);
        if (!watch_list_find(watches->list, wanted))
            watch_list_add(watches->list, wanted)->is_in_settings = true;
    }
    return watches;
}

static void stop_sampling(Watches *watches) {
    watched_runs_end(watches->runs, NULL);
    g_clear_pointer(&watches->discovery, discovery_free);
    g_clear_pointer(&watches->source, polled_source_free);
}

void watches_free(Watches *watches) {
    if (!watches)
        return;
    stop_sampling(watches);
    watched_runs_free(watches->runs);
    g_ptr_array_unref(watches->list);
    g_ptr_array_unref(watches->interrupted.labels);
    g_free(watches->trouble);
    g_free(watches);
}

static void restart_costs(Watches *watches) {
    watches->costed_at_ns = clock_ns(CLOCK_MONOTONIC);
    watches->cpu_when_costed_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static void mark_interruption(Watches *watches) {
    Interrupted *interrupted = &watches->interrupted;
    int64_t resumed_at_ns = watches->collected_at_ns + watches->unix_offset_ns;
    for (guint i = 0; i < interrupted->labels->len && interrupted->until_ns && interrupted->until_ns < resumed_at_ns;
         i++)
        watched_runs_add_gap(watches->runs, interrupted->labels->pdata[i],
                             watches->trouble ? watches->trouble : NO_DAEMON, interrupted->until_ns, resumed_at_ns);
    g_ptr_array_set_size(interrupted->labels, 0);
    interrupted->until_ns = 0;
}

static bool start_sampling(Watches *watches) {
    if (watches->source)
        return true;
    g_autoptr(GError) error = NULL;
    if (!(watches->source = polled_source_new(watches->rate_hz, &error))) {
        g_free(watches->trouble);
        watches->trouble = g_strdup(error->message);
        return false;
    }
    watches->discovery = discovery_new(watches->list, watches->source);
    watches->unix_offset_ns = unix_offset_ns();
    watches->collected_at_ns = watches->runs_began_at_ns = clock_ns(CLOCK_MONOTONIC);
    restart_costs(watches);
    mark_interruption(watches);
    g_clear_pointer(&watches->trouble, g_free);
    return true;
}

/* The daemon's CPU time is divided by how many samples and readings each watch has needed. */
static void update_costs(Watches *watches) {
    int64_t elapsed_ns = clock_ns(CLOCK_MONOTONIC) - watches->costed_at_ns;
    if (elapsed_ns < COLLECTION_NS - SECOND_NS)
        return;
    double share = (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - watches->cpu_when_costed_ns) / (double)elapsed_ns;
    double efforts = 0;
    for (guint i = 0; i < watches->list->len; i++) {
        watch_at(watches, i)->cpu_share = 1.0 + polled_source_take_effort(watches->source, watch_at(watches, i)->id);
        efforts += watch_at(watches, i)->cpu_share;
    }
    for (guint i = 0; i < watches->list->len; i++)
        watch_at(watches, i)->cpu_share *= share / efforts;
    restart_costs(watches);
}

static void update_counts(Watches *watches) {
    watches->is_changed = true;
    for (guint i = 0; i < watches->list->len; i++) {
        Watch *watch = watch_at(watches, i);
        watch->count = watches->source ? polled_source_count(watches->source, watch->id) : (Headcount){0};
        watch->refused_processes = 0;
        g_free(watch->problem);
        watch->problem = g_strdup(watches->trouble);
    }
    g_autoptr(GList) refusals = watches->discovery ? discovery_refusals(watches->discovery) : NULL;
    for (const GList *link = refusals; link; link = link->next) {
        const Refusal *refusal = link->data;
        Watch *watch = watch_list_by_id(watches->list, refusal->membership.watch);
        watch->refused_processes++;
        g_free(watch->problem);
        watch->problem = discovery_explain(refusal->cause);
        watched_runs_note_refusal(watches->runs, refusal->membership.label, watch->problem);
    }
}

static bool has_label(const Watches *watches, const char *label) {
    for (guint i = 0; i < watches->list->len; i++)
        if (g_str_equal(watch_at(watches, i)->wanted.name, label))
            return true;
    return false;
}

/* Its processes may now be another watch's. */
static void remove_watch(Watches *watches, Watch *watch) {
    WireWatch wanted = watch->wanted;
    if (watches->source)
        polled_source_drop(watches->source, watch->id);
    g_ptr_array_remove(watches->list, watch);
    if (wanted.kind == WIRE_WATCH_ALL || !has_label(watches, wanted.name))
        watched_runs_end(watches->runs, wanted.kind == WIRE_WATCH_ALL ? NULL : wanted.name);
    if (!watches->list->len)
        stop_sampling(watches);
    else if (watches->source)
        discovery_search(watches->discovery, true);
    update_counts(watches);
}

static void remove_ended_pids(Watches *watches) {
    for (guint i = watches->list->len; i-- > 0;) {
        Watch *watch = watch_at(watches, i);
        if (watch->wanted.kind == WIRE_WATCH_PID && !watch->count.processes && !watch->refused_processes)
            remove_watch(watches, watch);
    }
}

/* A run's times count on from its start, so it cannot go on when the clock is set or the machine has slept. */
static void collect(Watches *watches) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC), offset_ns = unix_offset_ns();
    bool has_clock_jumped = ABS(offset_ns - watches->unix_offset_ns) > SECOND_NS;
    bool rotates = has_clock_jumped || watched_runs_are_full(watches->runs) ||
                   now_ns + SECOND_NS / 2 - watches->runs_began_at_ns >= watches->settings->rotate_s * SECOND_NS;
    g_autoptr(GHashTable) batches = polled_source_take(watches->source, now_ns);
    g_autofree char *note = polled_source_describe_shortfalls(watches->source);
    watched_runs_add(watches->runs, &(Stretch){.from_ns = watches->collected_at_ns + watches->unix_offset_ns,
                                               .until_ns = now_ns + watches->unix_offset_ns,
                                               .batches = batches,
                                               .note = note,
                                               .ends_runs = rotates});
    watches->collected_at_ns = now_ns;
    if (rotates)
        watches->runs_began_at_ns = now_ns;
    if (has_clock_jumped)
        watches->unix_offset_ns = offset_ns;
    update_costs(watches);
    update_counts(watches);
}

static void take_up(Watches *watches, Database *database) {
    bool is_first_try = !watches->has_recalled;
    if (is_first_try && !watch_list_recall(watches->list, database, &watches->interrupted, NULL))
        return;
    watches->has_recalled = true;
    if (watches->list->len && start_sampling(watches))
        discovery_search(watches->discovery, true);
    else if (watches->list->len && is_first_try)
        g_warning("cannot watch anything: %s", watches->trouble);
    if (watches->list->len || (is_first_try && database_integer(database, "SELECT count(*) FROM watch_records")))
        update_counts(watches);
}

static void plan_next_round(Watches *watches) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC), period_ns = watches->trouble ? COLLECTION_NS : SECOND_NS;
    int64_t next_ns = now_ns + period_ns - (now_ns + watches->unix_offset_ns) % period_ns;
    watches->next_us = watches->list->len || !watches->has_recalled ? next_ns / 1000 + 1 : G_MAXINT64;
}

gint64 watches_next_us(const Watches *watches) { return watches->next_us; }

static bool has_passed_round_ten(const Watches *watches) {
    return (clock_ns(CLOCK_MONOTONIC) + watches->unix_offset_ns) / COLLECTION_NS !=
           (watches->collected_at_ns + watches->unix_offset_ns) / COLLECTION_NS;
}

void watches_tend(Watches *watches, Database *database, bool is_sync) {
    if (!is_sync && g_get_monotonic_time() < watches->next_us)
        return;
    if (watches->source)
        discovery_search(watches->discovery, false);
    else
        take_up(watches, database);
    if (watches->source && (is_sync || has_passed_round_ten(watches))) {
        watched_runs_drop_deleted(watches->runs, database);
        collect(watches);
        remove_ended_pids(watches);
    } else if (watches->source) {
        polled_source_look(watches->source);
    }
    plan_next_round(watches);
}

static bool identify_process(WireWatch *wanted, GError **error) {
    g_auto(Candidate) process = {0};
    uint32_t pid = (uint32_t)g_ascii_strtoull(wanted->target, NULL, 10);
    g_autofree char *own_thread = g_strdup_printf("/proc/%u/status", pid);
    g_autofree char *own_line = g_strdup_printf("\nTgid:\t%u\n", pid);
    g_autofree char *status = NULL;
    if (pid == watch_list_daemon().pid)
        return fail(error, "%u is the daemon, which cannot watch itself; use 'profctl record -p'", pid);
    if (!candidate_read(&process, pid) || !g_file_get_contents(own_thread, &status, NULL, NULL) ||
        !strstr(status, own_line))
        return fail(error, "the daemon sees no process %u; give the id of a running process, as 'ps' shows it", pid);
    wanted->start_time = process.start_time;
    g_autofree char *name = g_utf8_make_valid(process.name, -1);
    if (!*wanted->name)
        g_strlcpy(wanted->name, name, sizeof wanted->name);
    return true;
}

static char *describe_start(const Watch *watch, bool is_new) {
    GString *text = g_string_new(NULL);
    unsigned count = watch->count.processes;
    g_string_printf(text, "%swatching %s: ", is_new ? "" : "already ", watch->wanted.name);
    if (count)
        g_string_append_printf(text, "%u process%s now", count, count == 1 ? "" : "es");
    else
        g_string_append(text, "no process now, but any that starts later");
    if (watch->refused_processes)
        g_string_append_printf(text, "\n%u more cannot be watched: %s", watch->refused_processes, watch->problem);
    return g_string_free(text, FALSE);
}

static char *begin_watch(Watches *watches, WireWatch *wanted, GError **error) {
    if (wanted->kind == WIRE_WATCH_PID && !identify_process(wanted, error))
        return NULL;
    Watch *watch = watch_list_find(watches->list, wanted);
    bool is_new = !watch;
    if (!start_sampling(watches)) {
        (void)fail(error, "cannot watch %s: %s", wanted->name, watches->trouble);
        return NULL;
    }
    if (is_new)
        watch = watch_list_add(watches->list, wanted);
    discovery_search(watches->discovery, true);
    update_counts(watches);
    if (!is_new || watch->count.processes || !watch->refused_processes)
        return describe_start(watch, is_new);
    (void)fail(error, "cannot watch %s: %s", wanted->name, watch->problem);
    remove_watch(watches, watch);
    return NULL;
}

/* A plain word also stands for the watches that are listed under that name. */
static bool is_meant(const Watch *watch, const WireWatch *wanted) {
    return watch_has_same_target(&watch->wanted, wanted) ||
           (wanted->kind == WIRE_WATCH_NAME && g_str_equal(watch->wanted.name, wanted->target));
}

static char *end_watch(Watches *watches, const WireWatch *wanted, GError **error) {
    for (guint i = 0; i < watches->list->len; i++)
        if (is_meant(watch_at(watches, i), wanted) && watch_at(watches, i)->is_in_settings) {
            (void)fail(error, "%s is watched because %s/profd/profd.conf says so; take it out there, and restart profd",
                       watch_at(watches, i)->wanted.name, g_get_user_config_dir());
            return NULL;
        }
    char *answer = NULL;
    for (guint i = watches->list->len; i-- > 0;)
        if (is_meant(watch_at(watches, i), wanted)) {
            g_free(answer);
            answer = g_strdup_printf("no longer watching %s; its runs are kept", watch_at(watches, i)->wanted.name);
            remove_watch(watches, watch_at(watches, i));
        }
    if (!answer)
        (void)fail(error, "there is no watch of %s; 'profctl watch' lists them",
                   *wanted->target ? wanted->target : wanted->name);
    return answer;
}

void watches_obey(Watches *watches, WatchOrder *order) {
    if (!watches->has_recalled) {
        (void)fail(&order->refusal, "the daemon cannot read its database; see 'profd status'");
        return;
    }
    if (watches->source)
        collect(watches);
    order->answer = order->ends_watch ? end_watch(watches, &order->watch, &order->refusal)
                                      : begin_watch(watches, &order->watch, &order->refusal);
    plan_next_round(watches);
}

bool watches_store(Watches *watches, Database *database, GError **error) {
    if (!watches->is_changed)
        return true;
    Writer writer = writer_begin(database);
    watched_runs_write(watches->runs, &writer);
    int64_t collected_at_ns = watches->collected_at_ns + watches->unix_offset_ns;
    watch_list_write(watches->list, database, watches->trouble ? watches->interrupted.until_ns : collected_at_ns);
    if (!writer_commit(&writer, error))
        return false;
    watched_runs_mark_stored(watches->runs);
    watches->is_changed = false;
    return true;
}

void watches_leave_database(Watches *watches) {
    watched_runs_drop_deleted(watches->runs, NULL);
    watches->is_changed = watches->list->len;
}

void watches_end(Watches *watches, Database *database) {
    if (!watches->source)
        return;
    stop_sampling(watches);
    update_counts(watches);
    watches_store(watches, database, NULL); /* if it fails, the next daemon ends them */
}
