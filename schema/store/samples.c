#include "schema/store/samples.h"

static void write_counts(Database *database, const Run *run, const SampleCounts *counts) {
    database_run(
        database,
        "INSERT INTO samples (run_id, function_id, event, self_samples, total_samples,"
        " self_events, total_events)"
        " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
        " self_samples = self_samples + excluded.self_samples, self_events = self_events + excluded.self_events,"
        " total_samples = total_samples + excluded.total_samples, total_events = total_events + excluded.total_events",
        SQL_INT(run->id), SQL_INT(counts->function->row.id), SQL_TEXT(run->sampling.event),
        SQL_INT(counts->self_samples), SQL_INT(counts->total_samples), SQL_INT(counts->self_events),
        SQL_INT(counts->total_events));
}

static void write_line(Database *database, const Run *run, const SampledLine *line) {
    database_run(
        database,
        "INSERT INTO sampled_lines (run_id, function_id, line, file, samples, cpu_ns, self_samples,"
        " self_cpu_ns, inlined_cpu_ns) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
        " samples = samples + excluded.samples, cpu_ns = cpu_ns + excluded.cpu_ns,"
        " self_samples = self_samples + excluded.self_samples, self_cpu_ns = self_cpu_ns + excluded.self_cpu_ns,"
        " inlined_cpu_ns = inlined_cpu_ns + excluded.inlined_cpu_ns",
        SQL_INT(run->id), SQL_INT(line->function->row.id), SQL_INT(line->place.line), SQL_TEXT(line->place.file ?: ""),
        SQL_INT(line->samples), SQL_INT(line->cpu_ns), SQL_INT(line->self_samples), SQL_INT(line->self_cpu_ns),
        SQL_INT(line->inlined_cpu_ns));
}

void samples_write(Database *database, const Run *run) {
    if (run->sampling.note)
        database_run(database, "UPDATE run_records SET sampling_note = ? WHERE id = ?", SQL_TEXT(run->sampling.note),
                     SQL_INT(run->id));
    if (!run->sampling.event)
        return;
    const RunSums *sums = &run->unstored;
    database_run(database,
                 "UPDATE run_records SET sample_event = ?, sample_rate_hz = ?, samples = samples + ?,"
                 " lost_samples = lost_samples + ?, cut_samples = cut_samples + ?, on_cpu_ns = on_cpu_ns + ?,"
                 " sampled_cpu_ns = sampled_cpu_ns + ? WHERE id = ?",
                 SQL_TEXT(run->sampling.event), SQL_INT(run->sampling.rate_hz), SQL_INT(sums->samples),
                 SQL_INT(sums->lost_samples), SQL_INT(sums->cut_samples), SQL_INT(sums->on_cpu_ns),
                 SQL_INT(sums->sampled_ns), SQL_INT(run->id));
    GHashTableIter all;
    g_hash_table_iter_init(&all, run->unstored_counts);
    for (const SampleCounts *counts; g_hash_table_iter_next(&all, NULL, (void **)&counts);)
        write_counts(database, run, counts);
    g_hash_table_iter_init(&all, run->unstored_lines);
    for (const SampledLine *line; g_hash_table_iter_next(&all, (void **)&line, NULL);)
        write_line(database, run, line);
}
