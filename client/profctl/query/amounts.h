/* Amounts: the totals of an imported run whose unit is not time. They stand where the times would. */
#pragma once

#include "client/profctl/query/question.h"

const char *amounts_unit(Database *database, int64_t run); /* interned; NULL for any other run */

/* As question_settle_sort(), for a subject that can rank by amounts. */
bool amounts_settle_sort(Question *question, Sort usual, GError **error);

/* Each is left out of the table if `unit` is NULL. */
TableColumn amounts_total_column(const char *unit);
TableColumn amounts_self_column(const char *unit);
