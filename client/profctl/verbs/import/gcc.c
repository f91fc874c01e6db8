/* The bb.out of old GCC's block profiler. Each run appends up to three sections, each under a heading: the functions
 * that were asked for and never ran, the jumps, and the blocks of each translation unit. */
#include "client/profctl/verbs/import/formats.h"
#include "client/profctl/verbs/import/jumps.h"

#include <stdio.h>
#include <string.h>

#define UNUSED_HEADING "Functions in `bb.in' not executed"
#define JUMPS_HEADING "Basic block jump tracing"
#define BLOCKS_HEADING "Basic block profiling finished on"

enum { ADDRESS, FUNCTION, LINE, SOURCE, FIELDS };

typedef struct {
    Import *import;
    GHashTable *blocks;
    Jumps *jumps;
    bool lacks_names, has_idle_function;
    /* Of the current unit: */
    const char *unit;
    GHashTable *started;          /* the functions whose first block has been read */
    const char *previous[FIELDS]; /* the last row's */
} Reader;

bool gcc_recognises(const Import *import) {
    const char *line = import->line;
    return g_str_has_prefix(line, UNUSED_HEADING) || g_str_has_prefix(line, JUMPS_HEADING) ||
           g_str_has_prefix(line, BLOCKS_HEADING);
}

static bool is_at(const Import *import, const char *prefix) {
    return import->line && g_str_has_prefix(import->line, prefix);
}

static bool refuse(const Import *import, const char *expected, GError **error) {
    if (!import->line || import->lacks_line_end)
        return import_fail(import, error, "bb.out is cut off before the end of %s; copy or record it again", expected);
    return import_fail(import, error, "expected %s, not '%.60s'; is bb.out damaged?", expected, import->line);
}

static bool parse_address(const char *text, uint64_t *address) {
    return g_str_has_prefix(text, "0x") && g_ascii_string_to_unsigned(text + 2, 16, 0, UINT64_MAX, address, NULL);
}

static bool read_jumps(Reader *reader, GError **error) {
    Import *import = reader->import;
    JumpMode mode = strstr(import->line, "(with call)")         ? JUMPS_SHOW_CALLS
                    : strstr(import->line, "(with call & ret)") ? JUMPS_SHOW_CALLS_AND_RETURNS
                                                                : JUMPS_HIDE_CALLS;
    while (import_next_line(import) && is_at(import, "Jump ")) {
        char from_text[32], to_text[32], count_text[32];
        int end = 0;
        uint64_t from, to;
        int64_t count;
        sscanf(import->line, "Jump from block %31s to block %31s executed %31s time(s)%n", from_text, to_text,
               count_text, &end);
        if (!end || import->line[end] || !parse_address(from_text, &from) || !parse_address(to_text, &to))
            return refuse(import, "a jump", error);
        if (!import_count(import, count_text, &count, error) || !import_check_rows(import, error))
            return false;
        jumps_add(reader->jumps, from, to, mode, count);
    }
    return true;
}

/* Each field is optional, and a name may have blanks in it. False if there is other text. */
static bool split_fields(char *text, const char *fields[FIELDS]) {
    static const char *const keys[] = {" address=", " function=", " line=", " file="};
    char *values[FIELDS] = {0}, *rest = text;
    for (int i = 0; i < FIELDS; i++) {
        char *key = strstr(rest, keys[i]);
        if (!key)
            continue;
        *key = '\0';
        values[i] = rest = key + strlen(keys[i]);
    }
    for (int i = 0; i < FIELDS; i++)
        if ((fields[i] = values[i] ? g_strstrip(values[i]) : NULL) && !*fields[i])
            return false;
    return !*g_strstrip(text);
}

/* The rows of a unit have the same fields, so a last one that is a beginning of the one before was cut. */
static bool seems_cut(const Reader *reader, const char *fields[FIELDS]) {
    for (int i = 0; i < FIELDS; i++)
        if (reader->previous[i] && !fields[i])
            return true;
    return reader->previous[SOURCE] && g_str_has_prefix(reader->previous[SOURCE], fields[SOURCE]) &&
           !g_str_equal(reader->previous[SOURCE], fields[SOURCE]);
}

static const char *known(const char *name) { return g_strcmp0(name, "<none>") == 0 ? NULL : name; }

static bool add_block(Reader *reader, ImportedBlock block, const char *name, bool has_address, GError **error) {
    Import *import = reader->import;
    block.function = import_function(import, reader->unit, name ? name : "[unknown]", block.at);
    bool starts_function = name && g_hash_table_add(reader->started, block.function);
    if (starts_function)
        run_add_to_function(import->run, NULL, block.function, (Totals){.calls = block.count}, 0);
    reader->lacks_names |= !name;
    reader->has_idle_function |= starts_function && !block.count;
    const ImportedBlock *sum = blocks_add(import, reader->blocks, block);
    if (sum->at.line != block.at.line || sum->at.file != block.at.file ||
        (has_address && !jumps_add_block(reader->jumps, sum, starts_function)))
        return import_fail(import, error,
                           "this block was other code in an earlier run; split bb.out where the program was rebuilt");
    return import_check_rows(import, error);
}

static bool read_block(Reader *reader, guint64 index, GError **error) {
    Import *import = reader->import;
    char index_text[32], count_text[32], expected[48];
    int end = 0;
    g_snprintf(expected, sizeof expected, "block %lu", index);
    if (import_next_line(import))
        sscanf(import->line, "Block # %31[0-9]: executed %31s time(s)%n", index_text, count_text, &end);
    const char *fields[FIELDS];
    uint64_t address = 0, line = 0;
    if (!end || g_ascii_strtoull(index_text, NULL, 10) != index || !split_fields(import->line + end, fields) ||
        (import->lacks_line_end && seems_cut(reader, fields)) ||
        (fields[ADDRESS] && !parse_address(fields[ADDRESS], &address)) ||
        (fields[LINE] && !g_ascii_string_to_unsigned(fields[LINE], 10, 0, G_MAXINT, &line, NULL)))
        return refuse(import, expected, error);
    memcpy(reader->previous, fields, sizeof fields);
    ImportedBlock block = {.address = address ? address : index,
                           .at = {run_text(import->run, known(fields[SOURCE])), (int)line}};
    return import_count(import, count_text, &block.count, error) &&
           (!block.at.file || import_check_name(import, block.at.file, error)) &&
           add_block(reader, block, known(fields[FUNCTION]), address != 0, error);
}

static bool read_unit(Reader *reader, GError **error) {
    Import *import = reader->import;
    char *comma = is_at(import, "File ") ? strrchr(import->line, ',') : NULL, count_text[16];
    int end = 0;
    if (comma)
        sscanf(comma, ", %15[0-9] basic blocks%n", count_text, &end);
    if (!end || comma[end])
        return refuse(import, "'File NAME, N basic blocks'", error);
    *comma = '\0';
    reader->unit = run_text(import->run, import->line + strlen("File "));
    memset(reader->previous, 0, sizeof reader->previous);
    g_hash_table_remove_all(reader->started);
    for (guint64 index = 1, count = g_ascii_strtoull(count_text, NULL, 10); index <= count; index++)
        if (!read_block(reader, index, error))
            return false;
    return true;
}

static bool read_run(Reader *reader, GError **error) {
    Import *import = reader->import;
    if (is_at(import, UNUSED_HEADING))
        while (import_next_line(import) && is_at(import, "Function "))
            continue;
    if (is_at(import, JUMPS_HEADING) && !read_jumps(reader, error))
        return false;
    if (!is_at(import, BLOCKS_HEADING))
        return refuse(import, "the heading 'Basic block profiling'", error);
    import_next_line(import);
    do {
        if (!read_unit(reader, error))
            return false;
    } while (import_next_line(import) && is_at(import, "File "));
    return true;
}

bool gcc_read(Import *import, GError **error) {
    import_add_run(import, NULL);
    g_autoptr(GHashTable) blocks = blocks_new();
    g_autoptr(GHashTable) started = g_hash_table_new(NULL, NULL);
    g_autoptr(Jumps) jumps = jumps_new(import);
    Reader reader = {.import = import, .blocks = blocks, .jumps = jumps, .started = started};
    while (import->line)
        if (!read_run(&reader, error))
            return false;
    import_note(import, "it has counts but no times or stacks, and a function's calls are its first block's count");
    if (reader.lacks_names)
        import_note(import, "blocks without a function's name are only in block_counts");
    if (reader.has_idle_function)
        import_note(import, "a function that bb.in left out has counts of 0, like one that never ran");
    blocks_store(import->run, blocks);
    jumps_store(jumps);
    return true;
}
