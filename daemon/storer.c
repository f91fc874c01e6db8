#include "daemon/storer.h"

#include "schema/common/control.h"
#include "schema/store/format.h"
#include "schema/store/prune.h"
#include "schema/store/removals.h"

#include <glib/gstdio.h>
#include <malloc.h>
#include <sys/eventfd.h>

enum {
    COMMIT_US = G_USEC_PER_SEC,
    AFTER_END_US = 20000,         /* so that many short processes share a commit */
    FIRST_COLLECTION_US = 100000, /* so that symbols are read while a short command runs, and not after it */
    ADVICE_US = 20000,
    UPKEEP_US = 30 * G_USEC_PER_SEC,
    LOCK_PATIENCE_MS = 250,
    REMOTE_LOCK_PATIENCE_MS = 10000, /* where a commit also waits for readers, and for other hosts */
    /* While a reader holds a transaction the log cannot be reused. Commits then slow down as it grows. */
    LONG_LOG_BYTES = 32 << 20,
    LOG_BYTES_PER_DOUBLING = 4 << 20,
    MOST_DOUBLINGS = 12,
};

typedef struct {
    Region *region; /* or else: */
    RecorderOrder *order;
    Recording *recording;
} Arrival;

struct Storer {
    GThread *thread;
    int synced_fd;
    int64_t size_cap;
    LinkedRuns linked;

    /* The thread's own. */
    Database *database;
    Clock *clock;
    LiveRuns *live_runs;
    Watches *watches; /* NULL in a private daemon */
    GQueue admitting, due_watch_orders;
    gint64 next_advice_us; /* or 0 */
    gint64 next_collection_us, next_upkeep_us, stored_at_us;
    bool is_over_cap, owes_space;
    int64_t pruned_at_milestone, told_removal_ns;
    char *upgrade_warning;

    GMutex lock; /* guards the rest */
    GCond wake;
    GQueue arrivals, watch_orders;
    gint64 ended_at_us;
    uint64_t sync_wanted, synced;
    bool is_stopping;
    char *database_path; /* the thread, which alone changes it, reads it without the lock */
    char *problem, *warning, *clock_text, *removals_text;
    bool is_remote;
    int64_t dropped_events;
};

static void free_arrival(void *data) {
    Arrival *arrival = data;
    g_clear_pointer(&arrival->region, region_unref);
    g_free(arrival->order);
    recording_free(arrival->recording);
    g_free(arrival);
}

static bool admit_arrivals(Storer *storer, GError **error) {
    for (Arrival *arrival; (arrival = g_queue_peek_head(&storer->admitting));) {
        if (recording_is_sampling(arrival->recording))
            storer->next_collection_us = MIN(storer->next_collection_us, g_get_monotonic_time() + FIRST_COLLECTION_US);
        if (arrival->region ? !live_runs_add_region(storer->live_runs, arrival->region)
                            : !live_runs_note_recorder(storer->live_runs, arrival->order, &arrival->recording))
            return fail(error, "cannot read %s; check its disk and its permissions", storer->database_path);
        free_arrival(g_queue_pop_head(&storer->admitting));
    }
    live_runs_sample_linked(storer->live_runs);
    return true;
}

static void replace_text(char **text, const char *value) {
    g_free(*text);
    *text = g_strdup(value);
}

static void set_patience(Database *database) {
    database_set_patience(database, database_is_remote(database) ? REMOTE_LOCK_PATIENCE_MS : LOCK_PATIENCE_MS);
}

static bool move_to(Storer *storer, const char *path, GError **error) {
    Database *database = database_open_for_writing(path, error);
    if (!database)
        return false;
    set_patience(database);
    LiveRuns *live_runs = live_runs_new(database, storer->clock);
    live_runs_move(storer->live_runs, live_runs);
    live_runs_free(storer->live_runs);
    if (storer->watches)
        watches_leave_database(storer->watches);
    database_close(storer->database);
    storer->live_runs = live_runs;
    storer->database = database;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&storer->lock);
    replace_text(&storer->database_path, database_path(database));
    return true;
}

/* Otherwise everything would go on being stored where nobody can read it. */
static bool replace_deleted_database(Storer *storer, GError **error) {
    if (!database_has_moved(storer->database))
        return true;
    database_give_up_path(storer->database);
    if (!move_to(storer, storer->database_path, error))
        return false;
    g_message("%s was deleted or replaced; storing in the new file", storer->database_path);
    return true;
}

/* Its tables are no longer those that we know, but the newer profctl can merge a file of our format. */
static bool leave_upgraded_database(Storer *storer, GError **error) {
    if (!format_is_newer(storer->database))
        return database_check(storer->database, error);
    g_autofree char *upgraded = g_strdup(storer->database_path);
    g_autofree char *spare = g_strdup_printf("%s.format%d", upgraded, format_version);
    if (!move_to(storer, spare, error))
        return false;
    g_free(storer->upgrade_warning);
    storer->upgrade_warning = g_strdup_printf(
        "a newer profd has upgraded %s, so this one stores in %s; restart profd, and run 'profctl merge %s'", upgraded,
        spare, spare);
    g_warning("%s", storer->upgrade_warning);
    return true;
}

static int log_doublings(const Storer *storer) {
    int64_t excess = database_log_bytes(storer->database) - LONG_LOG_BYTES;
    return excess < 0 ? 0 : (int)MIN(1 + excess / LOG_BYTES_PER_DOUBLING, MOST_DOUBLINGS);
}

static bool keep_up(Storer *storer, gint64 now_us, GError **error) {
    bool is_due = now_us >= storer->next_upkeep_us;
    if (is_due)
        storer->next_upkeep_us = now_us + UPKEEP_US;
    if (!live_runs_end_lost_runs(storer->live_runs, error))
        return false;
    bool is_stuck = storer->is_over_cap && prune_milestone(storer->database) == storer->pruned_at_milestone;
    if (!is_due && (is_stuck || database_used_bytes(storer->database) <= storer->size_cap))
        return database_check(storer->database, error);
    malloc_trim(0);
    PruneReport report;
    if (!prune_database(storer->database, storer->size_cap, (int64_t)wire_clock_ns(CLOCK_REALTIME), &report, error))
        return false;
    if (report.runs_thinned || report.runs_deleted)
        prune_return_space(storer->database);
    storer->is_over_cap = report.is_over_cap;
    storer->pruned_at_milestone = prune_milestone(storer->database);
    return true;
}

/* Pages also fall free without pruning, as when a process ends, and a reader can keep the file from shrinking. */
static bool owes_space(const Storer *storer) {
    int64_t file_bytes = database_file_bytes(storer->database);
    return file_bytes > storer->size_cap && file_bytes > database_used_bytes(storer->database) &&
           database_check(storer->database, NULL);
}

/* They are read from the database, since `profctl prune` or another daemon may have made them. */
static void tell_removals(Storer *storer, bool logs) {
    int64_t latest_ns = removals_latest_ns(storer->database);
    if (!database_check(storer->database, NULL) || latest_ns == storer->told_removal_ns)
        return;
    g_autofree char *news =
        logs ? removals_describe(storer->database, MIN(storer->told_removal_ns + 1, latest_ns)) : NULL;
    g_autofree char *all = removals_describe(storer->database, 0);
    if (!database_check(storer->database, NULL))
        return;
    if (news)
        g_message("%s", news);
    storer->told_removal_ns = latest_ns;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&storer->lock);
    replace_text(&storer->removals_text, all);
}

static void publish(Storer *storer, uint64_t synced, const GError *error, const char *warning) {
    g_autofree char *clock_text = clock_describe(storer->clock);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&storer->lock);
    if (error && !storer->problem)
        g_warning("%s; totals are kept in memory until they can be stored", error->message);
    else if (!error && storer->problem)
        g_message("storing again");
    replace_text(&storer->problem, error ? error->message : NULL);
    replace_text(&storer->warning, warning);
    replace_text(&storer->clock_text, clock_text);
    storer->dropped_events = live_runs_dropped_events(storer->live_runs);
    if (synced != storer->synced)
        eventfd_write(storer->synced_fd, 1);
    storer->synced = synced;
}

static void tend_watches(Storer *storer, bool is_sync) {
    if (storer->watches)
        watches_tend(storer->watches, storer->database, is_sync);
    for (WatchOrder *order; (order = g_queue_pop_head(&storer->due_watch_orders)); watch_order_unref(order))
        if (storer->watches)
            watches_obey(storer->watches, order);
        else
            (void)fail(&order->refusal, "that daemon serves one recording; start one that stays with 'profd start'");
}

/* Collections drift towards the clock's whole seconds, so that merged intervals end on its round times. */
static gint64 next_collection_us(gint64 now_us) {
    enum { MOST_DRIFT_US = COMMIT_US / 20 };
    gint64 late_us = (g_get_real_time() + MOST_DRIFT_US) % COMMIT_US - MOST_DRIFT_US;
    return now_us + COMMIT_US - MIN(late_us, MOST_DRIFT_US);
}

static void work(Storer *storer, uint64_t sync_wanted, bool is_sync) {
    gint64 now_us = g_get_monotonic_time();
    bool is_due = now_us >= storer->next_collection_us;
    if (is_due)
        storer->next_collection_us = next_collection_us(now_us);
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) upkeep_error = NULL;
    clock_refine(storer->clock);
    bool is_admitted = replace_deleted_database(storer, &error) && leave_upgraded_database(storer, &error) &&
                       admit_arrivals(storer, &error);
    Round round = is_sync ? ROUND_EVERYTHING : is_due ? ROUND_REGULAR : ROUND_OF_ENDED;
    live_runs_collect(storer->live_runs, round);
    live_runs_expire_symbols(storer->live_runs);
    tend_watches(storer, is_sync);
    if (log_doublings(storer))
        prune_return_space(storer->database);
    int doublings = log_doublings(storer);
    bool may_commit = is_sync || !doublings || now_us >= storer->stored_at_us + ((gint64)COMMIT_US << doublings);
    if (is_admitted && may_commit && live_runs_store(storer->live_runs, round, &error) &&
        (!storer->watches || watches_store(storer->watches, storer->database, &error))) {
        storer->stored_at_us = now_us;
        keep_up(storer, now_us, &upkeep_error);
        tell_removals(storer, true);
        if (owes_space(storer))
            prune_return_space(storer->database);
        storer->owes_space = owes_space(storer);
    }
    const char *warning = upkeep_error ? upkeep_error->message : NULL;
    if (storer->upgrade_warning)
        warning = storer->upgrade_warning;
    else if (doublings)
        warning = "a reader holds a transaction open, so commits have slowed down; end it";
    else if (storer->is_over_cap)
        warning = PRUNE_OVER_CAP;
    publish(storer, sync_wanted, error, warning);
}

static void take_arrivals(Storer *storer) {
    while (storer->arrivals.length)
        g_queue_push_tail_link(&storer->admitting, g_queue_pop_head_link(&storer->arrivals));
}

/* Returns with the lock held again, perhaps early. */
static void advise_and_wait(Storer *storer, gint64 wake_us) {
    if (!storer->next_advice_us && (live_runs_needs_attention(storer->live_runs) || storer->arrivals.length))
        storer->next_advice_us = g_get_monotonic_time() + ADVICE_US;
    if (storer->next_advice_us)
        wake_us = MIN(wake_us, storer->next_advice_us);
    if (g_cond_wait_until(&storer->wake, &storer->lock, wake_us))
        return;
    storer->next_advice_us = 0;
    take_arrivals(storer);
    g_mutex_unlock(&storer->lock);
    if (!database_has_moved(storer->database) && admit_arrivals(storer, NULL))
        live_runs_advise(storer->live_runs);
    g_mutex_lock(&storer->lock);
}

static gint64 next_wake_us(const Storer *storer) {
    bool is_idle = live_runs_is_empty(storer->live_runs) && !storer->arrivals.length && !storer->admitting.length &&
                   !storer->problem && !storer->owes_space;
    gint64 wake_us = is_idle ? MAX(storer->next_upkeep_us, storer->next_collection_us) : storer->next_collection_us;
    if (storer->watches)
        wake_us = MIN(wake_us, watches_next_us(storer->watches));
    return storer->ended_at_us ? MIN(wake_us, storer->ended_at_us + AFTER_END_US) : wake_us;
}

static void *keep_storing(void *data) {
    Storer *storer = data;
    g_mutex_lock(&storer->lock);
    while (!storer->is_stopping) {
        bool is_sync = storer->sync_wanted != storer->synced;
        if (!is_sync && g_get_monotonic_time() < next_wake_us(storer)) {
            advise_and_wait(storer, next_wake_us(storer));
            continue;
        }
        uint64_t sync_wanted = storer->sync_wanted;
        storer->ended_at_us = 0;
        take_arrivals(storer);
        storer->due_watch_orders = storer->watch_orders;
        g_queue_init(&storer->watch_orders);
        g_mutex_unlock(&storer->lock);
        work(storer, sync_wanted, is_sync);
        g_mutex_lock(&storer->lock);
    }
    g_mutex_unlock(&storer->lock);
    if (storer->watches)
        watches_end(storer->watches, storer->database);
    return NULL;
}

Storer *storer_new(Database *database, int64_t size_cap) {
    Storer *storer = g_new0(Storer, 1);
    storer->database = database;
    storer->database_path = g_strdup(database_path(database));
    storer->is_remote = database_is_remote(database);
    storer->size_cap = size_cap;
    storer->synced_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    storer->clock = clock_new();
    storer->clock_text = clock_describe(storer->clock);
    storer->live_runs = live_runs_new(database, storer->clock);
    set_patience(database);
    g_mutex_init(&storer->lock);
    g_cond_init(&storer->wake);
    tell_removals(storer, false);
    return storer;
}

void storer_configure(Storer *storer, LinkedRuns linked) {
    storer->linked = linked;
    live_runs_configure(storer->live_runs, linked);
}

void storer_allow_watches(Storer *storer, const WatchSettings *settings, const char *tags) {
    storer->watches = watches_new(settings, tags);
}

void storer_start(Storer *storer) { storer->thread = g_thread_new("storer", keep_storing, storer); }

void storer_stop(Storer *storer) {
    g_mutex_lock(&storer->lock);
    storer->is_stopping = true;
    g_cond_signal(&storer->wake);
    g_mutex_unlock(&storer->lock);
    g_thread_join(storer->thread);
    g_queue_clear_full(&storer->arrivals, free_arrival);
    g_queue_clear_full(&storer->admitting, free_arrival);
    g_queue_clear_full(&storer->watch_orders, (GDestroyNotify)watch_order_unref);
    watches_free(storer->watches);
    live_runs_free(storer->live_runs);
    clock_free(storer->clock);
    prune_return_space(storer->database);
    database_close(storer->database);
    g_close(storer->synced_fd, NULL);
    g_cond_clear(&storer->wake);
    g_mutex_clear(&storer->lock);
    g_free(storer->database_path);
    g_free(storer->upgrade_warning);
    g_free(storer->problem);
    g_free(storer->warning);
    g_free(storer->clock_text);
    g_free(storer->removals_text);
    g_free(storer);
}

static void add_arrival(Storer *storer, Arrival arrival) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&storer->lock);
    g_queue_push_tail(&storer->arrivals, g_memdup2(&arrival, sizeof arrival));
    g_cond_signal(&storer->wake);
}

void storer_add_region(Storer *storer, Region *region) { add_arrival(storer, (Arrival){.region = region_ref(region)}); }

void storer_note_recorder(Storer *storer, const RecorderOrder *order, Recording *recording) {
    add_arrival(storer, (Arrival){.order = g_memdup2(order, sizeof *order), .recording = recording});
}

void storer_add_watch_order(Storer *storer, WatchOrder *order) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&storer->lock);
    g_queue_push_tail(&storer->watch_orders, watch_order_ref(order));
}

void storer_note_ended_region(Storer *storer) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&storer->lock);
    if (!storer->ended_at_us)
        storer->ended_at_us = g_get_monotonic_time();
    g_cond_signal(&storer->wake);
}

uint64_t storer_sync(Storer *storer) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&storer->lock);
    g_cond_signal(&storer->wake);
    return ++storer->sync_wanted;
}

int storer_synced_fd(const Storer *storer) { return storer->synced_fd; }

uint64_t storer_synced(Storer *storer, char **problem) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&storer->lock);
    eventfd_t count;
    eventfd_read(storer->synced_fd, &count);
    *problem = g_strdup(storer->problem);
    return storer->synced;
}

static int64_t file_size(const char *path, const char *suffix) {
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    GStatBuf status;
    return g_stat(name, &status) == 0 ? status.st_size : 0;
}

void storer_describe(Storer *storer, GKeyFile *status) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&storer->lock);
    g_autofree char *uri = g_filename_to_uri(storer->database_path, NULL, NULL);
    g_key_file_set_string(status, STATUS_GROUP, "database", uri);
    g_key_file_set_int64(status, STATUS_GROUP, "database_bytes", file_size(storer->database_path, ""));
    g_key_file_set_int64(status, STATUS_GROUP, "log_bytes", file_size(storer->database_path, "-wal"));
    g_key_file_set_int64(status, STATUS_GROUP, "size_cap", storer->size_cap);
    g_key_file_set_string(status, STATUS_GROUP, "clock", storer->clock_text);
    g_key_file_set_int64(status, STATUS_GROUP, "dropped_events", storer->dropped_events);
    g_key_file_set_boolean(status, STATUS_GROUP, "is_remote", storer->is_remote);
    g_key_file_set_boolean(status, STATUS_GROUP, "stands_in", storer->linked.are_left_out);
    g_key_file_set_int64(status, STATUS_GROUP, "rate_hz", storer->linked.rate_hz);
    if (storer->removals_text)
        g_key_file_set_string(status, STATUS_GROUP, "removals", storer->removals_text);
    if (storer->problem || storer->warning) {
        g_autofree char *text = g_utf8_make_valid(storer->problem ? storer->problem : storer->warning, -1);
        g_key_file_set_string(status, STATUS_GROUP, storer->problem ? "problem" : "warning", text);
    }
}
