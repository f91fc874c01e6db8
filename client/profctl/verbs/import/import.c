#include "client/profctl/verbs/import/import.h"

#include <string.h>
#include <sys/random.h>

static const int64_t LARGEST_SUM = INT64_C(4000000000000000000);

typedef struct {
    const Run *run;
    const char *scope, *name;
} Key;

static guint hash_key(const void *key) {
    return run_hash((uintptr_t)((const Key *)key)->scope, g_str_hash(((const Key *)key)->name));
}

static gboolean same_key(const void *one, const void *other) {
    const Key *a = one, *b = other;
    return a->run == b->run && a->scope == b->scope && g_str_equal(a->name, b->name);
}

static void clear_run(void *imported) { run_free(((ImportedRun *)imported)->run); }

Import import_begin(const char *path, GString *bytes, double clock_rate) {
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(ImportedRun));
    g_array_set_clear_func(runs, clear_run);
    return (Import){.path = path,
                    .bytes = bytes,
                    .runs = runs,
                    .clock_rate = clock_rate,
                    .functions = g_hash_table_new_full(hash_key, same_key, g_free, NULL)};
}

void import_clear(Import *import) {
    g_hash_table_unref(import->functions);
    g_array_unref(import->runs);
}

static size_t rows_of(const Run *run) {
    return run ? g_hash_table_size(run->functions) + g_hash_table_size(run->stacks) + g_hash_table_size(run->edges) : 0;
}

void import_use_run(Import *import, Run *run) {
    import->other_rows = import->other_rows + rows_of(import->run) - rows_of(run);
    import->run = run;
}

Run *import_add_run(Import *import, const char *measure) {
    WireUuid uuid;
    if (getrandom(&uuid, sizeof uuid, 0) != sizeof uuid)
        g_error("the kernel gives no random bytes");
    Run *run = run_new(&uuid, g_get_real_time() * 1000);
    run->command = run_text(run, import->path);
    run->import.format = import->format;
    run->is_recorded = run->has_ended = run->is_untimed = true;
    g_array_append_val(import->runs, ((ImportedRun){run, run_text(run, measure)}));
    import_use_run(import, run);
    return run;
}

bool import_next_line(Import *import) {
    while (import->offset < import->bytes->len) {
        char *start = import->bytes->str + import->offset, *end = start + strcspn(start, "\r\n");
        bool has_end = *end || g_ascii_isspace(end[-1]); /* a blank shows that the last word is whole */
        import->offset += (size_t)(end - start) + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
        import->lines_passed++;
        *end = '\0';
        if (!*g_strchomp(start))
            continue;
        import->indent = strspn(start, " \t\f\v");
        import->line = start + import->indent;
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
    (void)fail(error, "%s, %s %zu: %s", import->path, import->line_number ? "line" : "offset",
               import->line_number ? import->line_number : import->offset, text);
}

void import_note(Import *import, const char *remark) {
    Run *run = import->run;
    g_autofree char *joined = run->import.note ? g_strconcat(run->import.note, "; ", remark, NULL) : NULL;
    run->import.note = run_text(run, joined ? joined : remark);
}

bool import_add_count(Import *import, uint64_t count, GError **error) {
    if (count > (uint64_t)(LARGEST_SUM - import->counted))
        return import_fail(import, error, "the counts add up to more than the limit of 4e18; scale them down");
    import->counted += (int64_t)count;
    return true;
}

bool import_count(Import *import, const char *text, int64_t *count, GError **error) {
    if (text[0] == '-' && g_ascii_isdigit(text[1]))
        return import_fail(import, error, "the count %.40s is negative; if it overflowed, profile a shorter run", text);
    if (!*text || text[strspn(text, "0123456789")])
        return import_fail(import, error, "a count must be a whole number in plain digits, not '%.40s'", text);
    guint64 number = g_ascii_strtoull(text, NULL, 10);
    *count = (int64_t)number;
    return import_add_count(import, number, error);
}

bool import_check_rows(const Import *import, GError **error) {
    return import->other_rows + rows_of(import->run) <= IMPORT_MOST_ROWS ||
           import_fail(import, error, "more than the limit of %d functions, stacks, edges and blocks; split the file",
                       IMPORT_MOST_ROWS);
}

bool import_check_name(const Import *import, const char *name, GError **error) {
    return strlen(name) <= IMPORT_LONGEST_NAME ||
           import_fail(import, error, "a name is longer than the limit of %d bytes; is the file damaged?",
                       IMPORT_LONGEST_NAME);
}

/* pprof's heap profiles get the names and rules that a recorded heap has. */
void import_set_metric(Import *import, const char *measure, const char *unit) {
    static const struct {
        const char *measure, *name;
        MetricRule rule;
    } heap[] = {{"alloc_objects", "allocations", METRIC_SUM},
                {"alloc_space", "allocated_bytes", METRIC_SUM},
                {"inuse_objects", "live_allocations", METRIC_LEVEL},
                {"inuse_space", "live_bytes", METRIC_LEVEL}};
    Run *run = import->run;
    RunMetric *metric = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(heap); i++)
        if (g_strcmp0(measure, heap[i].measure) == 0) {
            metric = metrics_declare(run, heap[i].name, unit, heap[i].rule);
            metric->event = heap[i].measure;
        }
    (metric ? metric : metrics_declare_event(run, measure && *measure ? measure : unit, unit))->is_default = true;
}

RunMetric *import_metric(const Run *run) { return run->metrics->all->len ? run->metrics->all->pdata[0] : NULL; }

void import_set_unit(Import *import, const char *unit) {
    Run *run = import->run;
    run->import.clock_rate = import->clock_rate;
    run->is_untimed = import->clock_rate == 0;
    if (run->is_untimed)
        import_set_metric(import, NULL, unit);
    g_autofree char *remark =
        run->is_untimed ? g_strdup_printf("figures are %s, not time; import with --clock-rate for times", unit)
                        : g_strdup_printf("times assume %.10g %s a second", import->clock_rate, unit);
    import_note(import, remark);
}

bool import_amount(const Import *import, uint64_t in_unit, int64_t *amount, GError **error) {
    long double exact = import->run->import.clock_rate > 0 ? in_unit * 1e9L / import->run->import.clock_rate : in_unit;
    if (exact > LARGEST_SUM)
        return import_fail(import, error, "the time is beyond the limit of 4e18 cycles or ns; check --clock-rate");
    *amount = (int64_t)(exact + 0.5L);
    return true;
}

RunFunction *import_find_function(const Import *import, const char *scope, const char *name) {
    g_autofree char *valid = g_utf8_validate(name, -1, NULL) ? NULL : g_utf8_make_valid(name, -1); /* as it is kept */
    return g_hash_table_lookup(import->functions, &(Key){import->run, scope, valid ? valid : name});
}

static RunFunction *add_function(Import *import, RunModule *module, const char *scope, const char *name,
                                 SourceLine defined_at) {
    Run *run = import->run;
    RunFunction *function = run_function(run, module, g_hash_table_size(run->functions), name, defined_at);
    g_hash_table_insert(import->functions, g_memdup2(&(Key){run, scope, function->name}, sizeof(Key)), function);
    return function;
}

RunFunction *import_function(Import *import, const char *scope, const char *name, SourceLine defined_at) {
    RunFunction *function = import_find_function(import, scope, name);
    return function ? function : add_function(import, run_module(import->run, "", NULL), scope, name, defined_at);
}

/* Code without a name goes by its module's, as in [libc.so.6]. */
static char *name_of_unknown(const RunModule *module) {
    const char *name = module->name ? module->name : "unknown";
    return *name == '[' ? g_strdup(name) : g_strdup_printf("[%s]", name);
}

RunFunction *import_module_function(Import *import, const char *path, const char *name, SourceLine defined_at) {
    g_autofree char *valid = g_utf8_validate(path, -1, NULL) ? NULL : g_utf8_make_valid(path, -1);
    RunModule *module = run_module(import->run, valid ? valid : path, *path ? path : NULL);
    g_autofree char *made_up = *name ? NULL : name_of_unknown(module);
    name = made_up ? made_up : name;
    RunFunction *function = import_find_function(import, module->path, name);
    return function ? function : add_function(import, module, module->path, name, defined_at);
}
