#include "client/profctl/analysis/sum/differences.h"

#include "client/profctl/analysis/sum/differences.sql.h"
#include "schema/store/id_ranges.h"

void differences_tell_of_runs(Database *database, const char *runs, guint run_count) {
    static const struct {
        const char *lack, *text;
    } differences[] = {
        {sql_no_times, "times, so the sum has none"},
        {sql_no_samples, "samples, so the sum has none, and its uncounted functions come from the other runs only"},
        {sql_no_calls, "counts of calls, so the sum has only those of the other runs"},
        {sql_no_counted_lines, "counts of lines and blocks, so the sum has only those of the other runs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++) {
        g_autoptr(GArray) lacking = g_array_new(FALSE, FALSE, sizeof(int64_t));
        sqlite3_stmt *row =
            database_query(database, sql_fill(sql_runs_that_lack, "runs", runs, "lack", differences[i].lack));
        while (database_next_row(database, row))
            g_array_append_vals(lacking, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
        g_autofree char *ids = id_ranges(lacking);
        if (lacking->len && lacking->len < run_count)
            remark("run%s %s %s no %s", lacking->len > 1 ? "s" : "", ids, lacking->len > 1 ? "have" : "has",
                   differences[i].text);
    }
    if (database_integer(database, sql_fill(sql_events_differ, "runs", runs)))
        remark("the runs were sampled by different events, so the sum has their times but no samples");
    if (database_integer(database, sql_fill(sql_units_differ, "runs", runs)))
        remark("the runs are in different units, so the sum has only their calls; import with --clock-rate for times");
    if (database_integer(database, sql_builds_differ))
        remark("the runs are of different builds: their lines are added by number, and their blocks stay apart");
}

void differences_tell_of_metrics(Database *database, const char *runs, const char *source) {
    sqlite3_stmt *row = database_query(database, sql_fill(sql_unshared_metrics, "runs", runs, "source", source));
    while (database_next_row(database, row))
        remark(sqlite3_column_int(row, 0) ? "the runs have %s in different units, so the sum leaves that out"
                                          : "only some of the runs have %s, so the sum of that covers only them",
               (const char *)sqlite3_column_text(row, 1));
}
