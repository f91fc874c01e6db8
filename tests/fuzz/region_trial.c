#include "daemon/live_runs.h"
#include "schema/store/prune.h"
#include "tests/fuzz/made_region.h"
#include "tests/fuzz/trials.h"

enum { MOST_STEPS = 64, BUSY_WORDS = 128 };

static char *folder;
static Database *database;
static Clock *trial_clock;

static void tear_down(void) {
    database_close(database);
    clock_free(trial_clock);
    remove_flat_folder(folder);
    g_free(folder);
}

static void set_up(void) {
    folder = g_dir_make_tmp("profd-trial-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "profd.db", NULL);
    database = database_open_for_writing(path, NULL);
    database_run_script(database, "PRAGMA synchronous = OFF");
    trial_clock = clock_new();
    atexit(tear_down);
}

/* What one life of a daemon holds. */
typedef struct {
    LiveRuns *live_runs;
    Region *regions[2]; /* NULL if refused */
} Reader;

static Reader reader_start(const MadeRegion *made) {
    Reader reader = {.live_runs = live_runs_new(database, trial_clock)};
    for (size_t i = 0; i < G_N_ELEMENTS(reader.regions); i++)
        if ((reader.regions[i] = region_open(made[i].fd, 0, NULL)) &&
            !live_runs_add_region(reader.live_runs, reader.regions[i]))
            g_error("a region was not admitted");
    return reader;
}

static void reader_stop(Reader *reader) {
    live_runs_free(reader->live_runs);
    for (size_t i = 0; i < G_N_ELEMENTS(reader->regions); i++)
        g_clear_pointer(&reader->regions[i], region_unref);
}

static void store(const Reader *reader) {
    g_autoptr(GError) error = NULL;
    live_runs_collect(reader->live_runs, ROUND_EVERYTHING);
    if (!live_runs_store(reader->live_runs, ROUND_EVERYTHING, &error))
        g_error("%s", error->message);
}

/* Most edits fall where a block has its records, and most values are small, or few would get past the first check. */
static void spoil(const MadeRegion *region, Input *input) {
    static const uint64_t edges[] = {UINT64_MAX,       INT64_MAX,      (uint64_t)INT64_MIN,
                                     UINT32_MAX,       INT32_MAX,      (UINT64_C(1) << 53) - 1,
                                     WIRE_RING_EVENTS, WIRE_MAX_BLOCKS};
    uint64_t manner = input_take(input, 1);
    WireBlock block = input_take(input, 1) % MADE_BLOCKS;
    size_t word = input_take(input, 2) % (manner % 4 ? BUSY_WORDS : WIRE_BLOCK_SIZE / sizeof(uint32_t) - 1);
    uint64_t value = input_take(input, manner / 4 % 4 == 3 ? 8 : 1);
    if (manner / 4 % 4 < 2)
        value %= 16;
    else if (manner / 4 % 4 == 2)
        value = edges[value % G_N_ELEMENTS(edges)];
    memcpy((uint32_t *)made_region_block(region, block) + word, &value, manner & 16 ? 8 : 4);
}

static void check_and_delete_runs(const WireUuid *sound_run) {
    g_assert_cmpint(database_integer(database,
                                     "SELECT sum(calls) FROM function_stats WHERE run_id ="
                                     " (SELECT id FROM run_records WHERE uuid = ? AND has_ended AND NOT incomplete)",
                                     SQL_BLOB(sound_run, sizeof *sound_run)),
                    ==, MADE_CALLS);
    g_assert_cmpint(
        database_integer(database, "SELECT count(*) FROM function_stats WHERE min(calls, total_ns, self_ns) < 0"), ==,
        0);
    for (int64_t id; (id = database_integer(database, "SELECT max(id) FROM run_records"));)
        prune_delete_run(database, id, NULL);
    g_assert_true(database_check(database, NULL));
}

void region_trial(const uint8_t *bytes, size_t size) {
    if (!folder)
        set_up();
    MadeRegion made[] = {made_region_new(true), made_region_new(true)}, *spoilt = &made[0], *sound = &made[1];
    Input input = {bytes, size};
    Reader reader = reader_start(made);
    for (int step = 0; step < MOST_STEPS && input.size; step++) {
        uint64_t choice = input_take(&input, 1) % 32;
        if (choice == 0) {
            reader_stop(&reader);
            reader = reader_start(made);
        } else if (choice < 3) {
            store(&reader);
        } else if (choice < 9 && reader.regions[0]) {
            region_drain(reader.regions[0], false);
        } else {
            spoil(spoilt, &input);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(made); i++)
        if (reader.regions[i])
            reader.regions[i]->has_ended = true;
    store(&reader);
    reader_stop(&reader);
    check_and_delete_runs(&sound->header->identity.run);
    made_region_free(spoilt);
    made_region_free(sound);
}
