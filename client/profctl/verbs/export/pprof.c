/* pprof's format, gzipped. Messages that follow each other read as one, so the profile is written in small pieces. */
#include "client/profctl/verbs/export/walk.h"
#include "pprof.pb-c.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

enum {
    CALLS = 1,
    COUNT,
    CPU,
    WAIT,
    BLOCKED,
    PREEMPTED,
    WALL,
    NANOSECONDS,
    AMOUNT,
    AMOUNT_UNIT,
    BYTES,
    FIRST_HEAP_TYPE
};
enum {
    FIRST_NAME = FIRST_HEAP_TYPE + EXPORT_HEAP_METRICS,
    MAPPING_ID = 1,
    MOST_VALUES = TIME_KINDS + 1 + EXPORT_HEAP_METRICS
};

typedef struct {
    ProtobufCBuffer buffer;
    gzFile file;
    GArray *locations;
} Stream;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    gzfwrite(bytes, 1, size, ((Stream *)buffer)->file);
}

/* The place of the chosen metric among the heap's, or -1. */
static int heap_index(const Export *export) {
    for (int i = 0; i < EXPORT_HEAP_METRICS; i++)
        if (export->heap[i].name && export->heap[i].id == export->metric.id)
            return i;
    return -1;
}

/* The last is the one that pprof shows at first, unless the profile names another. */
static size_t values_of(const Export *export, int64_t values[MOST_VALUES], const WalkedStack *stack) {
    size_t count = 0;
    if (export->has_calls)
        values[count++] = stack->calls;
    if (export->is_sampled) {
        values[count++] = stack->ns[TIME_CPU];
        values[count++] = stack->ns[TIME_WAIT];
    }
    if (export->is_split) {
        values[count++] = stack->ns[TIME_BLOCKED];
        values[count++] = stack->ns[TIME_PREEMPTED];
    }
    if (export->is_timed)
        values[count++] = stack->ns[TIME_WALL];
    else if (export->metric.name && heap_index(export) < 0)
        values[count++] = stack->amount;
    for (size_t i = 0; i < EXPORT_HEAP_METRICS && export->heap[i].name; i++)
        values[count++] = stack->heap[i];
    return count;
}

static int64_t unit_of(int64_t name) {
    if (name >= FIRST_HEAP_TYPE)
        return (name - FIRST_HEAP_TYPE) % 2 ? BYTES : COUNT;
    return name == CALLS ? COUNT : name == AMOUNT ? AMOUNT_UNIT : NANOSECONDS;
}

static void write_head(const Export *export, Stream *stream) {
    const ChosenMetric *metric = &export->metric;
    char *amount = (char *)(!metric->name ? "" : metric->is_default ? metric->unit : metric->name);
    char *strings[FIRST_NAME] = {"",
                                 "calls",
                                 "count",
                                 "cpu",
                                 "wait",
                                 "blocked",
                                 "preempted",
                                 "wall",
                                 "nanoseconds",
                                 amount,
                                 metric_is_bytes(metric) ? "bytes" : "count",
                                 "bytes",
                                 "alloc_objects",
                                 "alloc_space",
                                 "inuse_objects",
                                 "inuse_space"};
    static const WalkedStack names_of_values = {
        .calls = CALLS,
        .amount = AMOUNT,
        .heap = {FIRST_HEAP_TYPE, FIRST_HEAP_TYPE + 1, FIRST_HEAP_TYPE + 2, FIRST_HEAP_TYPE + 3},
        .ns = {[TIME_WALL] = WALL,
               [TIME_CPU] = CPU,
               [TIME_WAIT] = WAIT,
               [TIME_BLOCKED] = BLOCKED,
               [TIME_PREEMPTED] = PREEMPTED}};
    int64_t names[MOST_VALUES];
    Pprof__ValueType types[MOST_VALUES], *pointers[MOST_VALUES];
    Pprof__Profile head = PPROF__PROFILE__INIT;
    head.n_sample_types = values_of(export, names, &names_of_values);
    for (size_t i = 0; i < head.n_sample_types; i++) {
        pprof__value_type__init(pointers[i] = &types[i]);
        types[i].name = names[i];
        types[i].unit = unit_of(names[i]);
    }
    head.has_default_sample_type = heap_index(export) >= 0;
    head.default_sample_type = FIRST_HEAP_TYPE + heap_index(export);
    head.sample_types = pointers;
    head.n_strings = FIRST_NAME;
    head.strings = strings;
    /* With it, pprof does not look for a binary to take names from. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.has_functions = true;
    head.n_mappings = 1;
    head.mappings = &(Pprof__Mapping *){&mapping};
    head.has_started_at_ns = head.has_duration_ns = true;
    head.started_at_ns =
        database_integer(export->database, "SELECT started_at_ns FROM run_records WHERE id = ?", SQL_INT(export->run));
    head.duration_ns = export_run(export, "SELECT duration_ns FROM runs WHERE id = ?1");
    pprof__profile__pack_to_buffer(&head, &stream->buffer);
}

/* A function has one location. The id of both is one more than ours, since pprof has no id 0 for [truncated]. */
static void write_function(Stream *stream, sqlite3_stmt *row, int64_t first_string) {
    char *strings[] = {(char *)sqlite3_column_text(row, 1), (char *)sqlite3_column_text(row, 2)};
    Pprof__Function function = PPROF__FUNCTION__INIT;
    Pprof__Line line = PPROF__LINE__INIT;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = line.function_id = function.id = (uint64_t)sqlite3_column_int64(row, 0) + 1;
    line.line = function.first_line = sqlite3_column_int64(row, 3);
    location.mapping_id = MAPPING_ID;
    function.name = first_string;
    function.file = first_string + 1;
    location.lines = &(Pprof__Line *){&line};
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    location.n_lines = piece.n_locations = piece.n_functions = 1;
    piece.locations = &(Pprof__Location *){&location};
    piece.functions = &(Pprof__Function *){&function};
    piece.n_strings = G_N_ELEMENTS(strings);
    piece.strings = strings;
    pprof__profile__pack_to_buffer(&piece, &stream->buffer);
}

static void write_sample(const Export *export, const WalkedStack *stack, void *data) {
    Stream *stream = data;
    int64_t values[MOST_VALUES];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_values = values_of(export, sample.values = values, stack);
    if (!memcmp(values, (int64_t[MOST_VALUES]){0}, sample.n_values * sizeof *values))
        return;
    sample.n_location_ids = stack->depth;
    sample.location_ids = (uint64_t *)g_array_set_size(stream->locations, (guint)stack->depth)->data;
    for (size_t i = 0; i < stack->depth; i++)
        sample.location_ids[stack->depth - 1 - i] = (uint64_t)stack->steps[i].function_id + 1;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_samples = 1;
    piece.samples = &(Pprof__Sample *){&sample};
    pprof__profile__pack_to_buffer(&piece, &stream->buffer);
}

bool export_pprof(const Export *export, GError **error) {
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Stream stream = {{append}, gzdopen(dup(fileno(export->output)), "wb"), locations};
    if (!stream.file)
        return fail(error, "cannot write the profile: %s", g_strerror(errno));
    write_head(export, &stream);
    sqlite3_stmt *row = database_query(export->database,
                                       "SELECT 0, '[truncated]', '', 0 UNION ALL SELECT ?, '" WALK_HOOKS_NAME "', '', 0"
                                       " UNION ALL SELECT id, name, coalesce(file, ''), line FROM functions"
                                       " WHERE run_id = ?",
                                       SQL_INT(WALK_HOOKS_ID), SQL_INT(export->run));
    for (int64_t string = FIRST_NAME; database_next_row(export->database, row); string += 2)
        write_function(&stream, row, string);
    walk_stacks(export, write_sample, &stream);
    int status;
    gzerror(stream.file, &status);
    if (gzclose(stream.file) != Z_OK || status != Z_OK)
        return fail(error, "cannot write the profile: %s", g_strerror(errno));
    return database_check(export->database, error);
}
