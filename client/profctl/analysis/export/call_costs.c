#include "client/profctl/analysis/export/call_costs.h"

#include "client/profctl/analysis/export/call_costs.sql.h"

static void add_costs(const ExportSubject *subject, const char *stacks, const char *self, const char *edges,
                      const char *total) {
    export_subject_integer(subject, sql_fill(sql_add_functions, "stacks", stacks, "cost", self));
    export_subject_integer(subject, sql_fill(sql_add_calls, "edges", edges, "cost", total));
    export_subject_integer(subject, sql_add_callers);
}

CallCosts call_costs_gather(const ExportSubject *subject) {
    database_run_script(subject->database, sql_make_tables);
    const ChosenMetric *metric = &subject->metric;
    if (metric->name)
        add_costs(subject, metric_rows(metric, METRIC_OF_STACKS), "self_amount", metric_rows(metric, METRIC_OF_EDGES),
                  "total_amount");
    else
        add_costs(subject, sql_timed_stacks, "self_ns", sql_timed_edges, "total_ns");
    int64_t own = export_subject_integer(subject, sql_own_cost);
    int64_t whole = subject->is_timed ? export_subject_integer(subject, sql_whole_time) : own;
    return (CallCosts){own, MAX(whole - own, 0)};
}

sqlite3_stmt *call_costs_functions(const ExportSubject *subject) {
    return export_subject_query(subject, sql_functions);
}

sqlite3_stmt *call_costs_calls(const ExportSubject *subject, int64_t caller_id) {
    return database_query(subject->database, sql_calls, sql_named(":caller", SQL_INT(caller_id)));
}
