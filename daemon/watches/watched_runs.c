#include "daemon/watches/watched_runs.h"

#include "daemon/attribute/attribution.h"
#include "daemon/rss/reader.h"
#include "schema/model/gaps.h"

#include <errno.h>
#include <sys/random.h>

#define OTHER_SERVICES "[other]"

enum { MOST_OPEN_RUNS = 200, MOST_STACKS = 150000 /* of all open runs; each takes some 300 bytes */ };
static const int64_t LONGEST_EMPTY_NS = 300 * INT64_C(1000000000); /* a run outlasts a restart of its service */

typedef struct {
    Run *run;
    Attribution *attribution; /* NULL once it has ended */
    StoredProcess daemon;     /* by which a run is known to have lost its daemon */
    int64_t had_threads_at_ns;
} WatchedRun;

struct WatchedRuns {
    Source source; /* only describes it */
    const char *tags;
    SymbolCache *symbols;
    GPtrArray *all;   /* oldest first */
    GHashTable *open; /* by label */
};

static void free_run(void *data) {
    WatchedRun *watched = data;
    attribution_free(watched->attribution);
    run_free(watched->run);
    g_free(watched);
}

WatchedRuns *watched_runs_new(uint32_t rate_hz, const char *tags) {
    WatchedRuns *runs = g_new(WatchedRuns, 1);
    *runs = (WatchedRuns){.source = {.clock_name = "cpu-clock", .rate_hz = rate_hz},
                          .tags = tags,
                          .symbols = symbol_cache_new(),
                          .all = g_ptr_array_new_with_free_func(free_run),
                          .open = g_hash_table_new(g_str_hash, g_str_equal)};
    return runs;
}

void watched_runs_free(WatchedRuns *runs) {
    g_hash_table_unref(runs->open);
    g_ptr_array_unref(runs->all);
    symbol_cache_free(runs->symbols);
    g_free(runs);
}

static WatchedRun *add_run(WatchedRuns *runs, const char *label, int64_t started_at_ns) {
    WireUuid uuid = {0};
    while (getrandom(&uuid, sizeof uuid, 0) != sizeof uuid && errno == EINTR) {
    }
    Run *run = run_new(&uuid, started_at_ns);
    run->command = run->label = run_text(run, label);
    run->tags = run_text(run, runs->tags);
    run->is_watched = true;
    run->rss->joined_at_ns = started_at_ns;
    run->sampling = (RunSampling){.event = run_text(run, runs->source.clock_name), .rate_hz = runs->source.rate_hz};
    WireProcessId self = watch_list_daemon();
    WatchedRun *watched = g_new(WatchedRun, 1);
    *watched = (WatchedRun){.run = run, .daemon = {.region = uuid, .run = uuid, .visible_pid = (int)self.pid}};
    watched->daemon.self.start_time = self.start_time; /* but not its pid, or a process could join the run by it */
    g_ptr_array_add(runs->all, watched);
    return watched;
}

static WatchedRun *open_run(WatchedRuns *runs, const char *label, const Stretch *stretch) {
    if (!g_hash_table_contains(runs->open, label) && g_hash_table_size(runs->open) >= MOST_OPEN_RUNS)
        label = OTHER_SERVICES;
    WatchedRun *watched = g_hash_table_lookup(runs->open, label);
    if (watched)
        return watched;
    watched = add_run(runs, label, stretch->from_ns);
    static const WireSampling attached = {.is_attached = true};
    watched->attribution = attribution_new(watched->run, &attached, &runs->source, runs->symbols);
    g_hash_table_insert(runs->open, (char *)watched->run->label, watched);
    return watched;
}

static void add_batch(WatchedRun *watched, Batch *batch, bool is_last) {
    attribution_begin_round(watched->attribution, batch);
    attribution_finish_round(watched->attribution, g_get_monotonic_time(), is_last);
}

static void end_run(WatchedRuns *runs, WatchedRun *watched) {
    add_batch(watched, batch_new(), true);
    g_clear_pointer(&watched->attribution, attribution_free);
    watched->run->has_ended = watched->daemon.has_ended = true;
    g_hash_table_remove(runs->open, watched->run->label);
}

void watched_runs_add(WatchedRuns *runs, const Stretch *stretch) {
    GHashTableIter batches;
    g_hash_table_iter_init(&batches, stretch->batches);
    for (void *label, *batch; g_hash_table_iter_next(&batches, &label, &batch);) {
        WatchedRun *watched = open_run(runs, label, stretch);
        g_hash_table_iter_steal(&batches);
        g_ref_string_release(label);
        rss_read_batch(watched->run->rss, batch);
        add_batch(watched, batch, false);
        watched->run->sampling.note = run_text(watched->run, stretch->note);
        watched->had_threads_at_ns = stretch->until_ns;
    }
    for (guint i = 0; i < runs->all->len; i++) {
        WatchedRun *watched = runs->all->pdata[i];
        if (!watched->attribution)
            continue;
        rss_end_absent(watched->run->rss);
        rss_finish_round(watched->run->rss);
        watched->run->duration_ns = stretch->until_ns - watched->run->started_at_ns;
        if (stretch->ends_runs || stretch->until_ns - watched->had_threads_at_ns > LONGEST_EMPTY_NS)
            end_run(runs, watched);
    }
    symbol_cache_expire(runs->symbols);
}

void watched_runs_end(WatchedRuns *runs, const char *label) {
    for (guint i = 0; i < runs->all->len; i++) {
        WatchedRun *watched = runs->all->pdata[i];
        if (watched->attribution && (!label || g_str_equal(label, watched->run->label)))
            end_run(runs, watched);
    }
}

void watched_runs_note_refusal(WatchedRuns *runs, const char *label, const char *cause) {
    WatchedRun *watched = g_hash_table_lookup(runs->open, label);
    if (!watched)
        return;
    gaps_note(watched->run, "samples", cause, 0, GAP_UNTIL_UNKNOWN);
    watched->run->is_incomplete = true;
}

void watched_runs_add_gap(WatchedRuns *runs, const char *label, const char *cause, int64_t from_ns, int64_t until_ns) {
    WatchedRun *watched = add_run(runs, label, from_ns);
    Run *run = watched->run;
    run->duration_ns = until_ns - from_ns;
    run->is_incomplete = run->has_ended = watched->daemon.has_ended = true;
    gaps_note(run, "samples", cause, 0, run->duration_ns);
}

bool watched_runs_are_full(const WatchedRuns *runs) {
    guint stacks = 0;
    for (guint i = 0; i < runs->all->len; i++) {
        const WatchedRun *watched = runs->all->pdata[i];
        stacks += watched->attribution ? g_hash_table_size(watched->run->stacks) : 0;
    }
    return stacks > MOST_STACKS;
}

static bool is_deleted(const Run *run, Database *database) {
    if (!run->id || !database)
        return run->id;
    bool is_there = database_integer(database, "SELECT 1 FROM run_records WHERE id = ?", SQL_INT(run->id));
    return database_check(database, NULL) && !is_there;
}

void watched_runs_drop_deleted(WatchedRuns *runs, Database *database) {
    for (guint i = runs->all->len; i-- > 0;) {
        const WatchedRun *watched = runs->all->pdata[i];
        if (!is_deleted(watched->run, database))
            continue;
        if (watched->attribution)
            g_hash_table_remove(runs->open, watched->run->label);
        g_ptr_array_remove_index(runs->all, i);
    }
}

void watched_runs_write(WatchedRuns *runs, Writer *writer) {
    for (guint i = 0; i < runs->all->len; i++) {
        WatchedRun *watched = runs->all->pdata[i];
        writer_add_run(writer, watched->run);
        processes_write(writer, &watched->daemon, watched->run->id);
    }
}

void watched_runs_mark_stored(WatchedRuns *runs) {
    for (guint i = runs->all->len; i-- > 0;)
        if (!((WatchedRun *)runs->all->pdata[i])->attribution)
            g_ptr_array_remove_index(runs->all, i);
}
