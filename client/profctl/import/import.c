#include "client/profctl/import/import.h"

#include <string.h>

static const int64_t LARGEST_SUM = INT64_C(4000000000000000000);

typedef struct {
    const char *scope, *name;
} Key;

static guint hash_key(const void *key) {
    return run_hash((uintptr_t)((const Key *)key)->scope, g_str_hash(((const Key *)key)->name));
}

static gboolean same_key(const void *one, const void *other) {
    const Key *a = one, *b = other;
    return a->scope == b->scope && g_str_equal(a->name, b->name);
}

Import import_begin(Run *run, GString *bytes, double clock_rate) {
    return (Import){.run = run,
                    .bytes = bytes,
                    .clock_rate = clock_rate,
                    .functions = g_hash_table_new_full(hash_key, same_key, g_free, NULL),
                    .note = g_string_new(NULL)};
}

void import_clear(Import *import) {
    g_hash_table_unref(import->functions);
    g_string_free(import->note, TRUE);
}

bool import_next_line(Import *import) {
    while (import->offset < import->bytes->len) {
        char *start = import->bytes->str + import->offset, *end = start + strcspn(start, "\r\n");
        bool has_end = *end || g_ascii_isspace(end[-1]); /* a blank shows that the last word is whole */
        import->offset += (size_t)(end - start) + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
        import->lines_passed++;
        *end = '\0';
        if (!*g_strstrip(start))
            continue;
        import->line = start;
        import->line_number = import->lines_passed;
        import->lacks_line_end = !has_end;
        return true;
    }
    import->line = NULL;
    import->line_number = MAX(import->line_number, 1);
    return false;
}

void import_set_error(const Import *import, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    (void)fail(error, "%s, %s %zu: %s", import->run->command, import->line_number ? "line" : "offset",
               import->line_number ? import->line_number : import->offset, text);
}

void import_note(Import *import, const char *remark) {
    g_string_append(g_string_append(import->note, import->note->len ? "; " : ""), remark);
}

bool import_count(Import *import, const char *text, int64_t *count, GError **error) {
    if (text[0] == '-' && g_ascii_isdigit(text[1]))
        return import_fail(import, error, "the count %.40s is negative; if it overflowed, profile a shorter run", text);
    if (!*text || text[strspn(text, "0123456789")])
        return import_fail(import, error, "a count must be a whole number in plain digits, not '%.40s'", text);
    guint64 number = g_ascii_strtoull(text, NULL, 10);
    if (number > (guint64)(LARGEST_SUM - import->counted))
        return import_fail(import, error, "the counts add up to more than the limit of 4e18; scale them down");
    import->counted += *count = (int64_t)number;
    return true;
}

bool import_check_rows(const Import *import, GError **error) {
    const Run *run = import->run;
    size_t rows = import->other_rows + g_hash_table_size(run->functions) + g_hash_table_size(run->stacks) +
                  g_hash_table_size(run->edges);
    return rows <= IMPORT_MOST_ROWS ||
           import_fail(import, error, "more than the limit of %d functions, stacks, edges and blocks; split the file",
                       IMPORT_MOST_ROWS);
}

bool import_check_name(const Import *import, const char *name, GError **error) {
    return strlen(name) <= IMPORT_LONGEST_NAME ||
           import_fail(import, error, "a name is longer than the limit of %d bytes; is the file damaged?",
                       IMPORT_LONGEST_NAME);
}

void import_set_unit(Import *import, const char *unit) {
    Run *run = import->run;
    run->clock_rate = import->clock_rate;
    run->is_untimed = import->clock_rate == 0;
    run->amount_unit = run->is_untimed ? unit : NULL;
    g_autofree char *remark =
        run->is_untimed ? g_strdup_printf("figures are %s, not time; import with --clock-rate for times", unit)
                        : g_strdup_printf("times assume %.10g %s a second", import->clock_rate, unit);
    import_note(import, remark);
}

bool import_amount(const Import *import, uint64_t in_unit, int64_t *amount, GError **error) {
    long double exact = import->clock_rate > 0 ? in_unit * 1e9L / import->clock_rate : in_unit;
    if (exact > LARGEST_SUM)
        return import_fail(import, error, "the time is beyond the limit of 4e18 cycles or ns; check --clock-rate");
    *amount = (int64_t)(exact + 0.5L);
    return true;
}

RunFunction *import_find_function(const Import *import, const char *scope, const char *name) {
    g_autofree char *valid = g_utf8_validate(name, -1, NULL) ? NULL : g_utf8_make_valid(name, -1); /* as it is kept */
    return g_hash_table_lookup(import->functions, &(Key){scope, valid ? valid : name});
}

RunFunction *import_function(Import *import, const char *scope, const char *name, SourceLine defined_at) {
    RunFunction *function = import_find_function(import, scope, name);
    if (function)
        return function;
    Run *run = import->run;
    function = run_function(run, run_module(run, "", NULL), g_hash_table_size(run->functions), name, defined_at);
    g_hash_table_insert(import->functions, g_memdup2(&(Key){scope, function->name}, sizeof(Key)), function);
    return function;
}
