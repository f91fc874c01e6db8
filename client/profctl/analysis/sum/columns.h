/* How the rows of several runs become one: which tables take part, and what is done with each column. */
#pragma once

#include "schema/store/tables.h"

/* False for tables that stay empty in a sum, and for those that sum.c fills in a way of their own. */
bool columns_are_summed(const StoreTable *table);
/* An aggregate over the rows `t` that become one, for a column that is no key and refers to nothing. NULL if there is
 * no rule for it, so that the sum does not know it. */
const char *columns_aggregate(const StoreTable *table, const StoreColumn *column);
