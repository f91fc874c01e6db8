/* Divides idle time, which is judged by stack, among threads, call sites and runs.
 * Call idle_fill_tables() first. The tables that these return have an `id`, a total_ns and perhaps a self_ns. */
#pragma once

#include "client/profctl/analysis/question.h"

const char *idle_of_functions(const Question *question);
/* A stack does not know its call sites, so a callee's idle time goes to them in proportion to their times in `edges`.
 */
const char *idle_of_edges(const StackTree *marked, const Question *question, const char *edges);

/* Fills the table idle_visits (thread_id, stack_id, ns), which the next two need. */
void idle_divide_among_threads(const Question *question);
const char *idle_of_threads(const Question *question); /* in the functions that the filter chooses */
void idle_keep_chosen_threads(StackTree *marked, const Question *question);

/* Makes the tree and the tables of idle_fill_tables() hold only a part, given as rows of a stack's id and its time. */
void idle_keep_part(StackTree *marked, Database *database, sqlite3_stmt *part);
