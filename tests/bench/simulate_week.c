/* usage: simulate_week DATABASE SERVICES THREADS
 * Fills a database with a week of watched services that ended at the last 03:20 UTC, with an incident in `web` from
 * 03:12:00 to 03:12:30. Two hours of one service and the last minutes of `web` go through the daemon's own crediting,
 * writer and roll-up. The other hours, days and services are copies, since writing them all would take an hour. */
#include "daemon/attribute/credit.h"
#include "daemon/attribute/divider.h"
#include "schema/model/threads.h"
#include "schema/store/copy.h"
#include "schema/store/prune.h"
#include "schema/store/sharing.h"
#include "schema/store/writer.h"

#include <math.h>
#include <stdio.h>

#define SECOND_NS INT64_C(1000000000)
#define DAY_NS (86400 * SECOND_NS)

/* A service has FUNCTIONS in layers, and PATHS through them whose weights fall as 1/rank. */
enum { FUNCTIONS = 3000, LAYERS = 24, PATHS = 10000, RATE_HZ = 19, WAITING_THREADS = 6 };
enum { COLLECTION_S = 10, WRITTEN_S = 2 * 3600, INCIDENT_S = 30, TAIL_S = 8 * 60, END_S = 3 * 3600 + 20 * 60 };

typedef struct {
    Frame frames[LAYERS];
    size_t count;
} Path;

typedef struct {
    Run *run;
    Database *database;
    GRand *random;
    int busy_threads;
    Path paths[PATHS], incident;
} Service;

static GError *error;

static void require(bool has_succeeded) {
    if (!has_succeeded) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

/* A quarter of the functions are inlined, and one in eight calls from two lines. */
static Frame frame_of(Service *service, int number, const char *name) {
    g_autofree char *usual = g_strdup_printf("function_%d", number);
    SourceLine line = {"service.c", number * 10};
    RunModule *module = run_module(service->run, "0123", "/usr/bin/service");
    RunFunction *function = run_function(service->run, module, (uint64_t)number, name ? name : usual, line);
    line.line += number % 8 == 1 ? g_rand_int_range(service->random, 0, 2) : 0;
    return (Frame){.function = function, .line = line, .is_inlined = number % 4 == 3};
}

/* Each path branches off an earlier one. A function has a few callees, which it shares with others. */
static void make_paths(Service *service) {
    enum { WIDTH = FUNCTIONS / LAYERS, CALLEES = 6 };
    for (int i = 0; i < PATHS; i++) {
        Path *path = &service->paths[i];
        *path = service->paths[g_rand_int_range(service->random, 0, MAX(i, 1))];
        size_t kept = path->count ? path->count - (size_t)g_rand_int_range(service->random, 0, 5) : 0;
        size_t wanted = kept + (size_t)g_rand_int_range(service->random, 1, 5), count = CLAMP(wanted, 10, LAYERS);
        for (path->count = kept; path->count < count; path->count++) {
            int caller = path->count ? (int)path->frames[path->count - 1].function->address : 0;
            int place = (caller * 31 + g_rand_int_range(service->random, 0, CALLEES)) % WIDTH;
            path->frames[path->count] = frame_of(service, path->count ? (int)path->count * WIDTH + place : 0, NULL);
        }
    }
    service->incident = service->paths[0];
    service->incident.frames[service->incident.count++] = frame_of(service, FUNCTIONS, "rebuild_index");
}

static void credit(Service *service, uint32_t tid, const Path *path, StateTimes times) {
    credit_time(service->run, threads_choose(service->run, 1, tid), NULL, (SourceLine){0},
                (FrameList){path->frames, path->count, true}, times);
    service->run->unstored.on_cpu_ns += times.running_ns;
    service->run->unstored.sampled_ns += times.running_ns;
}

/* As in the daemon, a thread's time on a core and its time waiting for one are both divided among its samples. */
static void keep_busy(Service *service, uint32_t tid, bool has_incident) {
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    int samples = RATE_HZ * COLLECTION_S;
    for (int i = 0; i < samples; i++) {
        int rank = (int)pow(PATHS, g_rand_double(service->random)) - 1;
        Path *path = has_incident && i % 2 ? &service->incident : &service->paths[rank];
        g_hash_table_insert(counts, path, GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, path)) + 1));
    }
    int64_t preempted_ns = g_rand_int_range(service->random, 1000000, 200000000);
    int64_t blocked_ns = g_rand_int_range(service->random, 10000000, 500000000);
    StateTimes times = {.running_ns = COLLECTION_S * SECOND_NS - preempted_ns - blocked_ns,
                        .preempted_ns = preempted_ns};
    RunningDivider divider = running_divider(times, samples);
    GHashTableIter all;
    g_hash_table_iter_init(&all, counts);
    for (void *path, *count; g_hash_table_iter_next(&all, &path, &count);)
        credit(service, tid, path, running_divider_take(&divider, GPOINTER_TO_INT(count)));
    credit(service, tid, &service->paths[PATHS - 1], (StateTimes){.blocked_ns = blocked_ns});
    service->run->unstored.samples += samples;
}

static void prune(Database *database, int64_t now_ns) {
    require(prune_database(database, INT64_MAX, now_ns, &(PruneReport){0}, &error));
}

static void live(Service *service, int seconds, bool has_incident) {
    Run *run = service->run;
    for (int second = 0; second < seconds; second += COLLECTION_S) {
        for (uint32_t tid = 1; tid <= (uint32_t)service->busy_threads; tid++)
            keep_busy(service, tid, has_incident);
        for (uint32_t i = 0; i < WAITING_THREADS; i++)
            credit(
                service, 100 + i, &service->paths[PATHS - 2 - i],
                (StateTimes){.blocked_ns = COLLECTION_S * SECOND_NS + g_rand_int_range(service->random, -9999, 9999)});
        run->duration_ns += COLLECTION_S * SECOND_NS;
        Writer writer = writer_begin(service->database);
        writer_add_run(&writer, run);
        require(writer_commit(&writer, &error));
        if (second % 30 == 0)
            prune(service->database, run->started_at_ns + run->duration_ns);
    }
}

/* Only intervals are repeated, so the run's totals stay those of the time that was written. */
static void repeat_for_a_day(Service *service) {
    Database *database = service->database;
    Run *run = service->run;
    int64_t last_id = database_integer(database, "SELECT max(id) FROM intervals");
    for (int64_t round = 1; round < DAY_NS / run->duration_ns; round++) {
        SqlValue ids = SQL_INT(round * last_id), later = SQL_INT(round * run->duration_ns);
        database_run(database,
                     "INSERT INTO intervals SELECT id + ?1, run_id, start_ns + ?3, end_ns + ?3, middle_at_ns + ?3,"
                     " grain_s, total_ns, wait_ns, preempted_ns, rss_bytes, most_rss_bytes FROM intervals"
                     " WHERE id <= ?2",
                     ids, SQL_INT(last_id), later);
        database_run(database,
                     "INSERT INTO interval_figures SELECT interval_id + ?, packed FROM interval_figures"
                     " WHERE interval_id <= ?",
                     ids, SQL_INT(last_id));
    }
    database_run(database, "UPDATE run_records SET duration_ns = ?", SQL_INT(run->duration_ns = DAY_NS));
    prune(database, run->started_at_ns + DAY_NS);
}

static Database *open_database(const char *path, const char *suffix) {
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    Database *database = database_open_for_writing(name, &error);
    require(database);
    database_run_script(database, "PRAGMA synchronous = OFF");
    sharing_choose(database, true);
    return database;
}

static void add_copy(Database *source, Database *target, int service, int days_earlier) {
    g_autofree char *label = service ? g_strdup_printf("service%d", service) : g_strdup("web");
    require(copy_run(source, 1, target, &(CopyOutcome){0}, &error));
    SqlValue id = SQL_INT(database_integer(target, "SELECT max(id) FROM run_records"));
    SqlValue earlier = SQL_INT(days_earlier * DAY_NS);
    database_run(target,
                 "UPDATE run_records SET uuid = randomblob(16), was_merged = 0, has_ended = 1, label = ?,"
                 " started_at_ns = started_at_ns - ? WHERE id = ?",
                 SQL_TEXT(label), earlier, id);
    database_run(target, "UPDATE intervals SET middle_at_ns = middle_at_ns - ? WHERE run_id = ?", earlier, id);
    require(database_check(target, &error));
}

int main(int argc, char **argv) {
    if (argc != 4)
        return fputs("usage: simulate_week DATABASE SERVICES THREADS\n", stderr), 2;
    int services = (int)g_ascii_strtoll(argv[2], NULL, 10);
    int64_t end_ns = (g_get_real_time() * 1000 - END_S * SECOND_NS) / DAY_NS * DAY_NS + END_S * SECOND_NS;
    g_autoptr(Run) run = run_new(&(WireUuid){{1}}, end_ns - TAIL_S * SECOND_NS - DAY_NS);
    run->is_watched = true;
    run->sampling = (RunSampling){.event = "cpu-clock", .rate_hz = RATE_HZ};
    g_autoptr(Database) today = open_database(argv[1], ".today");
    g_autoptr(Database) earlier = open_database(argv[1], ".earlier");
    g_autoptr(Database) week = open_database(argv[1], "");
    static Service service;
    service.run = run;
    service.database = today;
    service.random = g_rand_new_with_seed(17);
    service.busy_threads = (int)g_ascii_strtoll(argv[3], NULL, 10);
    make_paths(&service);

    live(&service, WRITTEN_S, false);
    repeat_for_a_day(&service);
    add_copy(today, earlier, 0, 0);
    prune(earlier, end_ns + DAY_NS);
    for (int day = 6; day > 0; day--)
        for (int number = 0; number < services; number++)
            add_copy(earlier, week, number, day);
    for (int number = 1; number < services; number++)
        add_copy(today, week, number, 0);
    live(&service, INCIDENT_S, true);
    live(&service, TAIL_S - INCIDENT_S, false);
    add_copy(today, week, 0, 0);
    printf("%ld\n", end_ns / SECOND_NS);
    return 0;
}
