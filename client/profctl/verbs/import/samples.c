#include "client/profctl/verbs/import/samples.h"

#include "client/profctl/verbs/import/nesting.h"
#include "client/profctl/verbs/import/samples.sql.h"
#include "schema/model/stacks.h"
#include "schema/store/pending.h"

typedef struct {
    char *name;
    Run *run;
    Nesting *nesting;
    int64_t weight; /* of all its stacks */
} Measure;

struct Samples {
    Import *import;
    Measure measures[IMPORT_MOST_RUNS], *current;
    guint count;
};

Samples *samples_new(Import *import) {
    Samples *samples = g_new0(Samples, 1);
    samples->import = import;
    return samples;
}

void samples_free(Samples *samples) {
    for (guint i = 0; i < samples->count; i++) {
        g_free(samples->measures[i].name);
        nesting_free(samples->measures[i].nesting);
    }
    g_free(samples);
}

/* perf's clocks, with any modifiers, and pprof's. */
static char *describe_times(const char *measure) {
    if (measure && g_regex_match_simple("^(cpu|cpu-clock|task-clock)([:/]|$)", measure, 0, 0))
        return g_strdup("the times are CPU time, so waiting is left out");
    return g_strdup_printf("the times are what the file calls '%s'", measure);
}

static void set_unit(Import *import, const char *measure, Unit unit) {
    if (unit.kind == UNIT_TICKS) {
        import_set_unit(import, unit.name);
        return;
    }
    Run *run = import->run;
    run->is_untimed = unit.kind != UNIT_NANOSECONDS;
    if (run->is_untimed)
        import_set_metric(import, unit.measure, unit.name);
    /* Also true where another metric is shown. */
    g_autofree char *remark = run->is_untimed
                                  ? g_strdup_printf("the file has no times, so lists show %s by default", measure)
                                  : describe_times(measure);
    import_note(import, remark);
}

bool samples_add_measure(Samples *samples, const char *name, Unit unit, GError **error) {
    Import *import = samples->import;
    if (samples->count == IMPORT_MOST_RUNS)
        return import_fail(import, error, "more than the limit of %d events or sample types; record fewer at a time",
                           IMPORT_MOST_RUNS);
    Run *run = import_add_run(import, name);
    set_unit(import, name, unit);
    samples->current = &samples->measures[samples->count++];
    *samples->current = (Measure){.name = g_strdup(name), .run = run, .nesting = nesting_new(import)};
    return true;
}

bool samples_use_measure(Samples *samples, const char *name) {
    for (guint i = 0; i < samples->count; i++) {
        if (g_strcmp0(samples->measures[i].name, name) != 0)
            continue;
        samples->current = &samples->measures[i];
        import_use_run(samples->import, samples->current->run);
        return true;
    }
    return false;
}

bool samples_add(Samples *samples, const GPtrArray *stack, int64_t weight, double variance, GError **error) {
    Import *import = samples->import;
    Measure *measure = samples->current;
    int64_t amount;
    if (!import_amount(import, (uint64_t)(measure->weight += weight), &amount, error) || /* the sum must fit too */
        !import_amount(import, (uint64_t)weight, &amount, error))
        return false;
    if (stack->len)
        return nesting_add_sample(measure->nesting, (RunFunction **)stack->pdata, stack->len, amount, variance, error);
    RunFunction *unknown = import_module_function(import, "", "", (SourceLine){0});
    return nesting_add_sample(measure->nesting, &unknown, 1, amount, variance, error);
}

static int compare_runs(const void *one, const void *other, void *main_run) {
    return (((const ImportedRun *)one)->run == main_run) - (((const ImportedRun *)other)->run == main_run);
}

/* Finds or adds the stack of the import's run that has the same functions as another run's. */
static RunStack *copy_stack(Import *import, const RunStack *stack, GHashTable *copies) {
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    RunStack *copy = NULL;
    for (; stack && !(copy = g_hash_table_lookup(copies, stack)); stack = stack->parent)
        g_ptr_array_add(missing, (void *)stack);
    for (guint i = missing->len; i-- > 0;) {
        const RunFunction *own = (stack = missing->pdata[i])->function;
        RunFunction *function =
            own ? import_module_function(import, own->module->build_id, own->name, own->defined_at) : NULL;
        copy = run_stack_for_metrics(import->run, copy, &function, 1);
        g_hash_table_insert(copies, (void *)stack, copy);
    }
    return copy;
}

/* Two measures may have one name, as cycles:u and cycles:k do, and then the first has it. */
static void copy_metric(Import *import, const RunMetric *own) {
    guint known = import->run->metrics->all->len;
    RunMetric *metric = metrics_declare(import->run, own->name, own->unit, own->rule);
    if (import->run->metrics->all->len == known)
        return;
    metric->event = run_text(import->run, own->event);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, own->unstored);
    for (const MetricEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        metrics_add(import->run, metric,
                    (MetricEntry){.stack = copy_stack(import, entry->stack, copies),
                                  .amount = entry->amount,
                                  .variance = entry->variance});
}

void samples_finish(Samples *samples, Run *main_run) {
    for (guint i = 0; i < samples->count; i++) {
        import_use_run(samples->import, samples->measures[i].run);
        nesting_finish(samples->measures[i].nesting);
        Run *run = samples->measures[i].run;
        if (run->unstored.samples) /* for `diff` to tell what is noise */
            pending_add(run, NULL, sql_set_samples, sql_named(":samples", SQL_INT(run->unstored.samples)));
    }
    import_use_run(samples->import, main_run);
    for (guint i = 0; i < samples->count; i++)
        if (samples->measures[i].run != main_run && import_metric(samples->measures[i].run))
            copy_metric(samples->import, import_metric(samples->measures[i].run));
    g_array_sort_with_data(samples->import->runs, compare_runs, main_run);
}
