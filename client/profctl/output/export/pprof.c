/* Messages that follow each other read as one, so the profile is written in small pieces. */
#include "client/profctl/output/export/pprof.h"

#include "pprof.pb-c.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

/* Places in the table of strings. The frames' names and files follow them. */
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
    ALLOC_OBJECTS,
    ALLOC_SPACE,
    INUSE_OBJECTS,
    INUSE_SPACE,
    FIXED_STRINGS,
};
enum { MAPPING_ID = 1 };

static const struct {
    int64_t name, unit;
} value_types[PPROF_VALUES] = {
    [PPROF_CALLS] = {CALLS, COUNT},
    [PPROF_CPU] = {CPU, NANOSECONDS},
    [PPROF_WAIT] = {WAIT, NANOSECONDS},
    [PPROF_BLOCKED] = {BLOCKED, NANOSECONDS},
    [PPROF_PREEMPTED] = {PREEMPTED, NANOSECONDS},
    [PPROF_WALL] = {WALL, NANOSECONDS},
    [PPROF_AMOUNT] = {AMOUNT, AMOUNT_UNIT},
    [PPROF_ALLOC_OBJECTS] = {ALLOC_OBJECTS, COUNT},
    [PPROF_ALLOC_SPACE] = {ALLOC_SPACE, BYTES},
    [PPROF_INUSE_OBJECTS] = {INUSE_OBJECTS, COUNT},
    [PPROF_INUSE_SPACE] = {INUSE_SPACE, BYTES},
};

struct Pprof {
    ProtobufCBuffer buffer; /* first, so that append() finds the rest */
    gzFile file;
    PprofHead head;
    int64_t string_count;
    GArray *locations;
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    gzfwrite(bytes, 1, size, ((Pprof *)buffer)->file);
}

static void write_head(Pprof *pprof, const PprofHead *head) {
    char *strings[FIXED_STRINGS] = {"",
                                    [CALLS] = "calls",
                                    [COUNT] = "count",
                                    [CPU] = "cpu",
                                    [WAIT] = "wait",
                                    [BLOCKED] = "blocked",
                                    [PREEMPTED] = "preempted",
                                    [WALL] = "wall",
                                    [NANOSECONDS] = "nanoseconds",
                                    [AMOUNT] = head->amount_name ? (char *)head->amount_name : "",
                                    [AMOUNT_UNIT] = head->amount_is_bytes ? "bytes" : "count",
                                    [BYTES] = "bytes",
                                    [ALLOC_OBJECTS] = "alloc_objects",
                                    [ALLOC_SPACE] = "alloc_space",
                                    [INUSE_OBJECTS] = "inuse_objects",
                                    [INUSE_SPACE] = "inuse_space"};
    Pprof__ValueType types[PPROF_VALUES], *pointers[PPROF_VALUES];
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    for (PprofValue value = 0; value < PPROF_VALUES; value++)
        if (head->has[value]) {
            pprof__value_type__init(pointers[piece.n_sample_types++] = &types[value]);
            types[value].name = value_types[value].name;
            types[value].unit = value_types[value].unit;
        }
    piece.sample_types = pointers;
    piece.has_default_sample_type = head->names_first;
    piece.default_sample_type = value_types[head->first].name;
    piece.n_strings = FIXED_STRINGS;
    piece.strings = strings;
    /* With it, pprof does not look for a binary to take names from. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.has_functions = true;
    piece.n_mappings = 1;
    piece.mappings = &(Pprof__Mapping *){&mapping};
    piece.has_started_at_ns = piece.has_duration_ns = true;
    piece.started_at_ns = head->started_at_ns;
    piece.duration_ns = head->duration_ns;
    pprof__profile__pack_to_buffer(&piece, &pprof->buffer);
}

Pprof *pprof_begin(FILE *output, const PprofHead *head, GError **error) {
    gzFile file = gzdopen(dup(fileno(output)), "wb");
    if (!file) {
        (void)fail(error, "cannot write the profile: %s", g_strerror(errno));
        return NULL;
    }
    Pprof *pprof = g_new(Pprof, 1);
    *pprof = (Pprof){{append}, file, *head, FIXED_STRINGS, g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    write_head(pprof, head);
    return pprof;
}

/* A frame is a function with one location. pprof has no id 0, which is ours for [truncated]. */
static uint64_t id_of_frame(int64_t id) { return (uint64_t)id + 1; }

void pprof_add_frame(Pprof *pprof, sqlite3_stmt *row) {
    char *file = (char *)sqlite3_column_text(row, 2);
    char *strings[] = {(char *)sqlite3_column_text(row, 1), file ? file : ""};
    Pprof__Function function = PPROF__FUNCTION__INIT;
    Pprof__Line line = PPROF__LINE__INIT;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = line.function_id = function.id = id_of_frame(sqlite3_column_int64(row, 0));
    line.line = function.first_line = sqlite3_column_int64(row, 3);
    location.mapping_id = MAPPING_ID;
    function.name = pprof->string_count++;
    function.file = pprof->string_count++;
    location.lines = &(Pprof__Line *){&line};
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    location.n_lines = piece.n_locations = piece.n_functions = 1;
    piece.locations = &(Pprof__Location *){&location};
    piece.functions = &(Pprof__Function *){&function};
    piece.n_strings = G_N_ELEMENTS(strings);
    piece.strings = strings;
    pprof__profile__pack_to_buffer(&piece, &pprof->buffer);
}

void pprof_add_stack(Pprof *pprof, const int64_t *frames, size_t depth, const int64_t values[PPROF_VALUES]) {
    int64_t wanted[PPROF_VALUES];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    bool is_empty = true;
    for (PprofValue value = 0; value < PPROF_VALUES; value++)
        if (pprof->head.has[value]) {
            wanted[sample.n_values++] = values[value];
            is_empty &= !values[value];
        }
    if (is_empty)
        return;
    sample.values = wanted;
    sample.n_location_ids = depth;
    sample.location_ids = (uint64_t *)g_array_set_size(pprof->locations, (guint)depth)->data;
    for (size_t i = 0; i < depth; i++)
        sample.location_ids[depth - 1 - i] = id_of_frame(frames[i]);
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_samples = 1;
    piece.samples = &(Pprof__Sample *){&sample};
    pprof__profile__pack_to_buffer(&piece, &pprof->buffer);
}

bool pprof_end(Pprof *pprof, GError **error) {
    gzFile file = pprof->file;
    g_array_unref(pprof->locations);
    g_free(pprof);
    int status;
    gzerror(file, &status);
    return (gzclose(file) == Z_OK && status == Z_OK) || fail(error, "cannot write the profile: %s", g_strerror(errno));
}
