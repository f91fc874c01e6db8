#include "client/profctl/verbs/report/call_data.h"

#include "client/profctl/analysis/explain/findings.h"
#include "client/profctl/analysis/explain/slow_calls.h"
#include "client/profctl/verbs/report/call_data.sql.h"

enum { MOST_FINDINGS = 5, MOST_CALLS = 200, MOST_LOCK_WAITS = 500 };

static json_t *list_findings(Database *database, int64_t run) {
    g_autoptr(Program) program = program_read(database, run);
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    findings_of_run(program, MOST_FINDINGS, findings);
    json_t *list = json_array();
    for (const Finding *one = (const Finding *)findings->data; one < (const Finding *)findings->data + findings->len;
         one++) {
        if (one->kind == FINDING_TIME || one->kind == FINDING_IDLE) /* the overview has both in other forms */
            continue;
        database_run(database, sql_show_call, sql_named(":call", SQL_INT(one->example_id)));
        json_array_append_new(list, json_pack("{so so so sI sI}", "headline", page_text(one->headline), "details",
                                              page_text(one->details), "state", page_text(one->state), "example_id",
                                              (json_int_t)one->example_id, "function_id",
                                              (json_int_t)(one->function ? one->function->id : 0)));
    }
    return list;
}

void call_data_add(json_t *data, Database *database, int64_t run) {
    SqlValue of_run = sql_named(":run", SQL_INT(run));
    database_run_script(database, sql_make_table);
    json_object_set_new(data, "findings", list_findings(database, run));
    slow_calls_rank(database, run, NULL);
    database_run(database, sql_choose_calls, rows_most(MOST_CALLS));
    database_run(database, sql_show_their_functions);
    json_object_set_new(data, "calls", rows_query(database, sql_calls));
    json_object_set_new(data, "call_parts", rows_query(database, sql_call_parts));
    json_object_set_new(data, "call_waits", rows_query(database, sql_call_waits));
    json_object_set_new(data, "held_locks", rows_query(database, sql_held_locks, of_run));
    json_object_set_new(data, "lock_waits", rows_query(database, sql_lock_waits, of_run, rows_most(MOST_LOCK_WAITS)));
    json_object_set_new(data, "threads", rows_query(database, sql_threads, of_run));
}
