/* Writes down runs that have metrics, with no program. */
#pragma once

#include "schema/model/metrics.h"
#include "schema/model/stacks.h"
#include "schema/store/writer.h"
#include "tests/support/query_steps.h"

#define SECOND_NS INT64_C(1000000000)

static inline Run *new_run(uint8_t number) {
    Run *run = run_new(&(WireUuid){{number}}, (1728000000 + 1000 * number) * SECOND_NS);
    run->has_ended = true;
    return run;
}

static inline RunFunction *function_named(Run *run, const char *name) {
    return run_function(run, run_module(run, "id", "app"), g_str_hash(name), name, (SourceLine){"app.c", 1});
}

/* Each frame of the chain is NAME or NAME:LINE. */
static inline MetricEntry at(Run *run, const char *chain, int64_t amount, double variance) {
    g_auto(GStrv) names = g_strsplit(chain, ";", 0);
    g_autofree MetricFrame *frames = g_new0(MetricFrame, g_strv_length(names));
    for (int i = 0; names[i]; i++) {
        char *colon = strchr(names[i], ':');
        if (colon)
            frames[i].line = (SourceLine){"app.c", colon[1] - '0'}, *colon = '\0';
        frames[i].function = function_named(run, names[i]);
    }
    MetricEntry entry = metrics_entry(run, frames, g_strv_length(names), true);
    entry.amount = amount;
    entry.variance = variance;
    return entry;
}

static inline void release(Run *run, const char *chain, int64_t bytes, double variance) {
    metrics_add(run, metrics_declare(run, "live_bytes", "bytes", METRIC_LEVEL), at(run, chain, -bytes, -variance));
}

static inline void allocate(Run *run, const char *chain, int64_t bytes, double variance) {
    metrics_add(run, metrics_declare(run, "allocations", "count", METRIC_SUM), at(run, chain, 1, 0));
    metrics_add(run, metrics_declare(run, "allocated_bytes", "bytes", METRIC_SUM), at(run, chain, bytes, variance));
    release(run, chain, -bytes, -variance);
}

static inline void set_peak(Run *run, int64_t process, int64_t of_load, int64_t of_parse, bool is_final) {
    MetricEntry entries[] = {at(run, "main:1;load:4", of_load, (double)of_load),
                             at(run, "main:2;parse:7", of_parse, 0)};
    metrics_set_peak(run, metrics_declare(run, "peak_bytes", "bytes", METRIC_PEAK), process, entries, 2, is_final);
}

static inline void spend(Run *run, const char *name, int64_t ns) {
    RunFunction *function = function_named(run, name);
    Totals totals = {.calls = 1, .total_ns = ns, .self_ns = ns};
    run_add_to_function(run, NULL, function, totals, ns);
    run_add_to_stack(run, NULL, run_stack(run, NULL, function), totals);
}

static inline void store_after(Run *run, int64_t seconds) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Database) database = database_open_for_writing(g_getenv("PROFD_DB"), NULL);
    database_run_script(database, "PRAGMA synchronous = OFF");
    run->duration_ns += seconds * SECOND_NS;
    Writer writer = writer_begin(database);
    writer_add_run(&writer, run);
    cr_assert(writer_commit(&writer, &error), "%s", error->message);
}
