/* lcc's prof.out. Each run appends a section for each translation unit, of three lists that begin with their length:
 *   file names
 *   calls:  function, file number, x, y, count, caller, the call's file name, x, y
 *   points: file number, x, y, count
 * y is the line, and x counts the characters before the place. */
#include "client/profctl/verbs/import/blocks.h"
#include "client/profctl/verbs/import/formats.h"
#include "client/profctl/verbs/import/lcc.sql.h"
#include "schema/store/pending.h"

#include <string.h>

enum { COLUMN_BITS = 20, MOST_X = (1 << COLUMN_BITS) - 2 };

typedef struct {
    const char *file; /* from run_text(); NULL if unknown */
    int x, y;
} Place;

typedef struct {
    Place place;
    RunFunction *function;
} Start;

typedef struct {
    RunFunction *callee;
    const char *caller; /* from run_text(); NULL if unknown */
    Place place;
    int64_t calls;
} Site;

typedef struct {
    Import *import;
    char *rest;       /* of the line */
    GPtrArray *files; /* these two of the current section */
    GArray *starts;
    GHashTable *blocks, *sites;
    GHashTable *by_name; /* to the function, or to NULL if several have the name */
} Reader;

static uint64_t address_of(Place place) { return (uint64_t)place.y << COLUMN_BITS | (uint64_t)(place.x + 1); }

static guint hash_site(const void *key) {
    const Site *site = key;
    return run_hash(run_hash((uintptr_t)site->callee, (uintptr_t)site->caller),
                    (uintptr_t)site->place.file + address_of(site->place));
}

static int compare_places(const void *one, const void *other) {
    const Place *a = one, *b = other;
    if (a->file != b->file)
        return (uintptr_t)a->file < (uintptr_t)b->file ? -1 : 1;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

static gboolean same_site(const void *one, const void *other) {
    const Site *a = one, *b = other;
    return a->callee == b->callee && a->caller == b->caller && compare_places(&a->place, &b->place) == 0;
}

bool lcc_recognises(const Import *import) {
    const char *line = import->line;
    return !line[strspn(line, "0123456789")];
}

static bool has_more(Reader *reader) {
    reader->rest += strspn(reader->rest, " \t");
    if (!*reader->rest && import_next_line(reader->import))
        reader->rest = reader->import->line;
    return *reader->rest;
}

static const char *take_word(Reader *reader, const char *what, GError **error) {
    if (!has_more(reader)) {
        import_set_error(reader->import, error, "prof.out is cut off before %s; copy or record it again", what);
        return NULL;
    }
    char *word = reader->rest;
    reader->rest += strcspn(word, " \t");
    if (*reader->rest)
        *reader->rest++ = '\0';
    return import_check_name(reader->import, word, error) ? word : NULL;
}

static bool take_name(Reader *reader, const char *what, const char **name, GError **error) {
    const char *word = take_word(reader, what, error);
    *name = word && !g_str_equal(word, "?") ? run_text(reader->import->run, word) : NULL;
    return word;
}

static bool take_number(Reader *reader, const char *what, guint most, int *number, GError **error) {
    const char *word = take_word(reader, what, error);
    guint64 value;
    if (!word)
        return false;
    if (!g_ascii_string_to_unsigned(word, 10, 0, most, &value, NULL))
        return import_fail(reader->import, error,
                           "expected %s, from 0 to %u, not '%.40s'; is the file damaged, or not lcc's prof.out?", what,
                           most, word);
    *number = (int)value;
    return true;
}

static bool take_x_and_y(Reader *reader, Place *place, GError **error) {
    return take_number(reader, "a column", MOST_X, &place->x, error) &&
           take_number(reader, "a line number", G_MAXINT, &place->y, error);
}

static bool take_place_and_count(Reader *reader, Place *place, int64_t *count, GError **error) {
    int file;
    if (!take_number(reader, "a file's number", reader->files->len, &file, error) ||
        !take_x_and_y(reader, place, error))
        return false;
    place->file = file ? reader->files->pdata[file - 1] : NULL;
    const char *word = take_word(reader, "a count", error);
    return word && import_count(reader->import, word, count, error);
}

static bool read_file_name(Reader *reader, GError **error) {
    const char *name;
    if (!take_name(reader, "a file name", &name, error))
        return false;
    g_ptr_array_add(reader->files, (void *)name);
    return true;
}

static bool read_call(Reader *reader, GError **error) {
    Import *import = reader->import;
    const char *name = take_word(reader, "a function", error);
    Start start;
    Site site = {0};
    int64_t calls;
    if (!name || !take_place_and_count(reader, &start.place, &calls, error) ||
        !take_name(reader, "a caller", &site.caller, error) ||
        !take_name(reader, "a caller's file", &site.place.file, error) || !take_x_and_y(reader, &site.place, error))
        return false;
    RunFunction *function = site.callee = start.function =
        import_function(import, start.place.file, name, (SourceLine){start.place.file, start.place.y});
    g_array_append_val(reader->starts, start);
    void *namesake = function;
    g_hash_table_lookup_extended(reader->by_name, function->name, NULL, &namesake);
    g_hash_table_insert(reader->by_name, (void *)function->name, namesake == function ? function : NULL);
    run_add_to_function(import->run, NULL, function, (Totals){.calls = calls}, 0);
    import->other_rows += !g_hash_table_contains(reader->sites, &site);
    ((Site *)run_find_or_copy(reader->sites, &site, sizeof site))->calls += calls;
    return true;
}

/* The last function that starts before it in its file. Code that was included into a function's body has none. */
static RunFunction *function_around(Reader *reader, Place place) {
    const Start *starts = (const Start *)reader->starts->data;
    guint low = 0, high = reader->starts->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (compare_places(&starts[middle].place, &place) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && starts[low - 1].place.file == place.file)
        return starts[low - 1].function;
    return import_function(reader->import, place.file, "[unknown]", (SourceLine){place.file, 0});
}

static bool read_point(Reader *reader, GError **error) {
    Place place;
    int64_t count;
    if (!take_place_and_count(reader, &place, &count, error))
        return false;
    if (place.file)
        blocks_add(reader->import, reader->blocks,
                   (ImportedBlock){
                       function_around(reader, place), address_of(place), {place.file, place.y}, place.x + 1, count});
    return true;
}

static bool read_list(Reader *reader, const char *what, bool (*read_row)(Reader *, GError **), GError **error) {
    int length;
    if (!take_number(reader, what, IMPORT_MOST_ROWS, &length, error))
        return false;
    for (int i = 0; i < length; i++)
        if (!read_row(reader, error) || !import_check_rows(reader->import, error))
            return false;
    return true;
}

static bool read_section(Reader *reader, GError **error) {
    g_ptr_array_set_size(reader->files, 0);
    g_array_set_size(reader->starts, 0);
    if (!read_list(reader, "the number of files", read_file_name, error) ||
        !read_list(reader, "the number of functions", read_call, error))
        return false;
    g_array_sort(reader->starts, compare_places);
    return read_list(reader, "the number of points", read_point, error);
}

/* After a #line directive, a call may be in another file than its function's start. */
static RunFunction *caller_of(Reader *reader, const Site *site) {
    if (!site->caller)
        return NULL;
    RunFunction *caller = import_find_function(reader->import, site->place.file, site->caller);
    caller = caller ? caller : g_hash_table_lookup(reader->by_name, site->caller);
    return caller ? caller
                  : import_function(reader->import, site->place.file, site->caller, (SourceLine){site->place.file, 0});
}

/* The same in every run, so that runs can be summed. A call through a pointer has several callees at one place. */
static uint64_t address_of_call(const Site *site) {
    guint names = run_hash(g_str_hash(site->callee->name), g_str_hash(site->place.file ? site->place.file : ""));
    return address_of(site->place) ^ (uint64_t)(names >> 3) << 33;
}

/* Edges go by the line, so the columns are kept in call_sites. */
static void store_sites(Reader *reader) {
    Run *run = reader->import->run;
    GHashTableIter all;
    g_hash_table_iter_init(&all, reader->sites);
    for (const Site *site; g_hash_table_iter_next(&all, (void **)&site, NULL);) {
        if (!site->calls)
            continue;
        RunFunction *caller = caller_of(reader, site);
        Place at = site->place;
        run_add_to_edge(run, NULL, run_edge(run, caller, site->callee, (SourceLine){at.file, at.y}),
                        (Totals){.calls = site->calls});
        if (caller)
            pending_add(run, caller, sql_add_call_site, sql_named(":address", SQL_INT(address_of_call(site))),
                        sql_named(":file", SQL_TEXT(at.file)), sql_named(":line", SQL_KNOWN(at.y)),
                        sql_named(":column", SQL_KNOWN(at.y ? at.x + 1 : 0)),
                        sql_named(":callee", SQL_TEXT(site->callee->name)), sql_named(":calls", SQL_INT(site->calls)));
    }
}

bool lcc_read(Import *import, GError **error) {
    import_add_run(import, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(Start));
    g_autoptr(GHashTable) blocks = blocks_new();
    g_autoptr(GHashTable) sites = g_hash_table_new_full(hash_site, same_site, g_free, NULL);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    Reader reader = {import, import->line, files, starts, blocks, sites, by_name};
    while (has_more(&reader))
        if (!read_section(&reader, error))
            return false;
    if (!g_hash_table_size(import->run->functions))
        return import_fail(import, error, "no functions; is the file lcc's prof.out?");
    store_sites(&reader);
    blocks_store(import->run, blocks);
    import_note(import, "it has counts but no times or stacks");
    return true;
}
