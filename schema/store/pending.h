/* Statements that wait for a run's next commit, for tables whose rows nothing in memory has to find again.
 * They run in order. In each, ?1 is the run's id, ?2 the function's (NULL without one), and the values follow.
 * If the values have names, those two are :run and :function. */
#pragma once

#include "schema/model/run.h"
#include "schema/store/database.h"

/* `sql` must last as long as the program. Texts are copied. */
#define pending_add(run, function, ...) PENDING_ADD(run, function, __VA_ARGS__, {0})
#define PENDING_ADD(run, function, sql, ...) pending_add_with(run, function, sql, (const SqlValue[]){__VA_ARGS__})
void pending_add_with(Run *run, const RunFunction *function, const char *sql, const SqlValue *values);

void pending_write(Database *database, const Run *run); /* once the functions have ids */
