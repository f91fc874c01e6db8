#include "client/profctl/analysis/totals/idle_parts.h"

#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/totals/idle_parts.sql.h"

const char *idle_of_functions(const Question *question) {
    return question->splits_inlined ? sql_of_inlined_functions : "idle_functions";
}

/* The edge to a function with hooks comes from the nearest caller that has them. */
static void add_call(const Question *question, const TreeStack *stack) {
    for (const TreeStack *caller = stack->parent; caller; caller = caller->parent)
        if (database_run(question->database, sql_add_call, sql_named(":run", SQL_INT(question->run)),
                         sql_named(":caller", SQL_INT(caller->function ? caller->function->id : 0)),
                         sql_named(":callee", SQL_INT(stack->function->id)),
                         sql_named(":ns", SQL_INT(stack->total.idle))))
            return;
}

const char *idle_of_edges(const StackTree *marked, const Question *question, const char *edges) {
    database_run_script(question->database, sql_make_calls);
    for (guint i = 1; i < marked->stacks->len; i++) {
        const TreeStack *stack = marked->stacks->pdata[i];
        if (stack->total.idle && stack_tree_is_outermost(stack))
            add_call(question, stack);
    }
    return sql_fill(sql_of_edges, "edges", edges);
}

void idle_divide_among_threads(const Question *question) {
    bool is_sum = question->run == RUN_SUM;
    /* SQLite looks only at the named runs of a view if their ids are written out. */
    const char *runs = is_sum ? question_text(question, sql_summed_runs) : sql_format("%ld", question->run);
    database_run_script(question->database, sql_fill(sql_make_visits, "runs",
                                                     runs && question_count(question, sql_has_idle_time) ? runs : "",
                                                     "stack", is_sum ? sql_summed_stack : "v.stack_id"));
}

const char *idle_of_threads(const Question *question) {
    return filter_chooses_functions(&question->filter) ? sql_fill(sql_of_threads_in_functions, "functions",
                                                                  filter_functions(&question->filter, "v.function_id"))
                                                       : sql_of_threads;
}

void idle_keep_chosen_threads(StackTree *marked, const Question *question) {
    const char *sql = sql_fill(sql_part_of_threads, "threads", filter_threads(&question->filter, "thread_id"));
    idle_keep_part(marked, question->database, question_ask(question, sql));
}

void idle_keep_part(StackTree *marked, Database *database, sqlite3_stmt *part) {
    for (guint i = 0; i < marked->stacks->len; i++) {
        TreeStack *stack = marked->stacks->pdata[i];
        stack->total.idle = stack->self.idle = 0;
    }
    for (guint i = 0; i < marked->functions->len; i++) {
        TreeFunction *function = marked->functions->pdata[i];
        function->total.idle = function->self.idle = 0;
    }
    while (database_next_row(database, part)) {
        TreeStack *stack = stack_tree_find(marked, sqlite3_column_int64(part, 0));
        if (stack)
            stack->self.idle = sqlite3_column_int64(part, 1);
    }
    idle_add_up(marked);
    idle_fill_tables(marked, database);
}
