/* pprof's profile, already unzipped. Each sample has a stack, and a value for each of the file's sample types. */
#include "client/profctl/verbs/import/formats.h"
#include "client/profctl/verbs/import/samples.h"
#include "pprof.pb-c.h"

#include <math.h>
#include <string.h>

/* A small file can refer to the same frames many times, so its size bounds neither memory nor work. */
enum { MOST_DECODED_BYTES = 2000000000, MOST_FRAMES = 200000000 };

#define DAMAGED "; is this pprof file damaged or cut off?"

typedef struct {
    Import *import;
    const Pprof__Profile *profile;
    GHashTable *mappings, *locations, *functions; /* the profile's, by their ids */
    GHashTable *made;                             /* the current run's RunFunctions, by line or lineless location */
    Samples *samples;
    GPtrArray *stack;
} Reader;

/* It has no magic number, but starts with one of its fields, and its empty text makes a zero byte. */
bool pprof_recognises(const GString *bytes) {
    return *bytes->str && strchr("\x0a\x12\x1a\x22\x2a\x32\x38\x40\x48\x50\x5a\x60\x68\x6a\x70\x78", *bytes->str) &&
           memmem(bytes->str, bytes->len, "\x32", 2);
}

static void *allocate(void *allocated, size_t size) {
    enum { OVERHEAD = 16 };
    return (*(size_t *)allocated += size + OVERHEAD) <= MOST_DECODED_BYTES ? g_malloc(MAX(size, 1)) : NULL;
}

static void release(void *allocated, void *memory) {
    (void)allocated;
    g_free(memory);
}

static const char *text_at(const Reader *reader, int64_t index) {
    return (uint64_t)index < reader->profile->n_strings ? reader->profile->strings[index] : NULL;
}

static void *by_id(GHashTable *table, uint64_t id) { return g_hash_table_lookup(table, &id); }

/* Checks every reference, so that nothing after it has to. */
static bool index_tables(Reader *reader) {
    const Pprof__Profile *profile = reader->profile;
    bool is_sound = profile->n_sample_types && text_at(reader, 0) && !*text_at(reader, 0);
    for (size_t i = 0; i < profile->n_sample_types; i++)
        is_sound &= text_at(reader, profile->sample_types[i]->name) && text_at(reader, profile->sample_types[i]->unit);
    for (size_t i = 0; i < profile->n_mappings; i++) {
        Pprof__Mapping *mapping = profile->mappings[i];
        is_sound &= g_hash_table_insert(reader->mappings, &mapping->id, mapping) && text_at(reader, mapping->file);
    }
    for (size_t i = 0; i < profile->n_functions; i++) {
        Pprof__Function *function = profile->functions[i];
        is_sound &= g_hash_table_insert(reader->functions, &function->id, function) &&
                    text_at(reader, function->name) && text_at(reader, function->symbol) &&
                    text_at(reader, function->file);
    }
    for (size_t i = 0; i < profile->n_locations; i++) {
        Pprof__Location *location = profile->locations[i];
        is_sound &= g_hash_table_insert(reader->locations, &location->id, location);
        for (size_t line = 0; line < location->n_lines; line++)
            is_sound &=
                !location->lines[line]->function_id || by_id(reader->functions, location->lines[line]->function_id);
    }
    return is_sound;
}

static bool check_samples(const Reader *reader, GError **error) {
    const Pprof__Profile *profile = reader->profile;
    size_t frames = 0;
    for (size_t i = 0; i < profile->n_samples; i++) {
        const Pprof__Sample *sample = profile->samples[i];
        if (sample->n_values != profile->n_sample_types)
            return import_fail(reader->import, error, "sample %zu lacks a value for some sample type" DAMAGED, i + 1);
        for (size_t type = 0; type < sample->n_values; type++)
            if (sample->values[type] < 0)
                return import_fail(
                    reader->import, error,
                    "sample %zu is negative, as in a difference of two profiles; import each alone, and use 'diff'",
                    i + 1);
        for (size_t depth = 0; depth < sample->n_location_ids; depth++) {
            const Pprof__Location *location = by_id(reader->locations, sample->location_ids[depth]);
            if (!location)
                return import_fail(reader->import, error, "sample %zu has an unknown location" DAMAGED, i + 1);
            if ((frames += MAX(location->n_lines, 1) * sample->n_values) > MOST_FRAMES)
                return import_fail(reader->import, error, "more than the limit of %d frames; profile a shorter run",
                                   MOST_FRAMES);
        }
    }
    return true;
}

/* `line` may be NULL. */
static RunFunction *function_at(const Reader *reader, const Pprof__Location *location, const Pprof__Line *line) {
    void *key = line ? (void *)line : (void *)location;
    RunFunction *made = g_hash_table_lookup(reader->made, key);
    if (made)
        return made;
    const Pprof__Mapping *mapping = by_id(reader->mappings, location->mapping_id);
    const Pprof__Function *function = line ? by_id(reader->functions, line->function_id) : NULL;
    const char *name = function ? text_at(reader, function->name ? function->name : function->symbol) : "";
    const char *file = function ? text_at(reader, function->file) : "";
    int first_line =
        function && function->first_line > 0 && function->first_line <= INT_MAX ? (int)function->first_line : 0;
    made = import_module_function(reader->import, mapping ? text_at(reader, mapping->file) : "", name,
                                  (SourceLine){*file ? file : NULL, first_line});
    g_hash_table_insert(reader->made, key, made);
    return made;
}

/* A location's lines are its inlined functions, innermost first, and then the one that holds them. */
static void read_stack(const Reader *reader, const Pprof__Sample *sample) {
    g_ptr_array_set_size(reader->stack, 0);
    for (size_t depth = 0; depth < sample->n_location_ids && reader->stack->len <= IMPORT_MOST_DEPTH; depth++) {
        const Pprof__Location *location = by_id(reader->locations, sample->location_ids[depth]);
        for (size_t line = 0; line < MAX(location->n_lines, 1); line++)
            g_ptr_array_add(reader->stack,
                            function_at(reader, location, location->n_lines ? location->lines[line] : NULL));
    }
}

/* 0 if it is no unit of time. */
static int64_t nanoseconds_in(const char *unit) {
    static const struct {
        const char *names[4];
        int64_t ns;
    } units[] = {{{"nanoseconds", "nanosecond", "ns"}, 1},
                 {{"microseconds", "microsecond", "us"}, 1000},
                 {{"milliseconds", "millisecond", "ms"}, 1000000},
                 {{"seconds", "second", "s"}, 1000000000}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_strv_contains(units[i].names, unit))
            return units[i].ns;
    return 0;
}

/* What is merely counted goes by its type's name, such as alloc_objects. */
static Unit unit_of(const char *type, const char *unit) {
    if (nanoseconds_in(unit))
        return (Unit){.kind = UNIT_NANOSECONDS};
    const char *name = *unit && !g_str_equal(unit, "count") ? unit : *type ? type : "samples";
    return (Unit){g_str_equal(name, "samples") || g_str_has_suffix(name, "cycles") ? UNIT_TICKS : UNIT_OTHER, name,
                  type};
}

/* A heap profile has pairs of types, for blocks and their bytes, and has taken one sample in every `period` bytes. A
 * block was then seen with a chance that depends on its size, and was scaled up by that. */
static double variance_of(const Reader *reader, const Pprof__Sample *sample, size_t index) {
    const Pprof__Profile *profile = reader->profile;
    size_t first = index - index % 2;
    if (profile->period <= 1 || first + 1 >= profile->n_sample_types ||
        !g_str_has_suffix(text_at(reader, profile->sample_types[first]->name), "_objects") ||
        !g_str_has_suffix(text_at(reader, profile->sample_types[first + 1]->name), "_space"))
        return 0;
    double blocks = (double)sample->values[first], bytes = (double)sample->values[first + 1];
    if (blocks == 0 || bytes == 0)
        return 0;
    double chance = -expm1(-bytes / blocks / (double)profile->period);
    return pow((double)sample->values[index], 2) * (1 - chance) / (blocks * chance);
}

static bool read_type(const Reader *reader, size_t index, GError **error) {
    const Pprof__Profile *profile = reader->profile;
    const Pprof__ValueType *type = profile->sample_types[index];
    const char *name = text_at(reader, type->name), *unit = text_at(reader, type->unit);
    if (!samples_add_measure(reader->samples, name, unit_of(name, unit), error))
        return false;
    g_hash_table_remove_all(reader->made);
    int64_t scale = MAX(nanoseconds_in(unit), 1), total = 0;
    for (size_t i = 0; i < profile->n_samples; i++) {
        int64_t value = profile->samples[i]->values[index];
        if (!value)
            continue;
        if (!import_add_count(reader->import, value > INT64_MAX / scale ? UINT64_MAX : (uint64_t)(value * scale),
                              error))
            return false;
        read_stack(reader, profile->samples[i]);
        if (!samples_add(reader->samples, reader->stack, value * scale, variance_of(reader, profile->samples[i], index),
                         error))
            return false;
        total += value;
    }
    Run *run = reader->import->run;
    if (profile->period > 0 && profile->period_type && profile->period_type->unit == type->unit)
        run->unstored.samples = total / profile->period;
    run->duration_ns = profile->duration_ns > 0 && profile->duration_ns < run->started_at_ns ? profile->duration_ns : 0;
    return true;
}

/* A count of samples beside their time says nothing new. */
static bool is_worth_a_run(const Reader *reader, size_t index) {
    bool has_values = false;
    for (size_t i = 0; i < reader->profile->n_samples; i++)
        has_values |= reader->profile->samples[i]->values[index] != 0;
    return has_values && !g_str_equal(text_at(reader, reader->profile->sample_types[index]->name), "samples");
}

/* As pprof chooses it. */
static size_t main_type(const Pprof__Profile *profile) {
    for (size_t i = 0; profile->default_sample_type && i < profile->n_sample_types; i++)
        if (profile->sample_types[i]->name == profile->default_sample_type)
            return i;
    return profile->n_sample_types - 1;
}

static bool read_profile(Import *import, const Pprof__Profile *profile, GError **error) {
    g_autoptr(GHashTable) mappings = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) locations = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) made = g_hash_table_new(NULL, NULL);
    g_autoptr(Samples) samples = samples_new(import);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    Reader reader = {import, profile, mappings, locations, functions, made, samples, stack};
    if (!index_tables(&reader))
        return import_fail(import, error, "a sample type, function or text is missing or doubled" DAMAGED);
    if (!check_samples(&reader, error))
        return false;
    size_t last = main_type(profile);
    for (size_t i = 0; i < profile->n_sample_types; i++)
        if (i != last && is_worth_a_run(&reader, i) && !read_type(&reader, i, error))
            return false;
    if (!read_type(&reader, last, error))
        return false;
    samples_finish(samples, import->run);
    return true;
}

bool pprof_read(Import *import, GError **error) {
    size_t allocated = 0;
    ProtobufCAllocator allocator = {allocate, release, &allocated};
    Pprof__Profile *profile =
        pprof__profile__unpack(&allocator, import->bytes->len, (const uint8_t *)import->bytes->str);
    if (!profile && allocated > MOST_DECODED_BYTES)
        return import_fail(import, error, "decoding it takes more than the limit of %d MB; profile a shorter run",
                           MOST_DECODED_BYTES / 1000000);
    if (!profile)
        return import_fail(import, error,
                           "it starts like a pprof file but cannot be decoded; is it damaged or cut off?");
    bool is_read = read_profile(import, profile, error);
    pprof__profile__free_unpacked(profile, &allocator);
    return is_read;
}
