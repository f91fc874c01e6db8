/* The resident memory of a sum or a window. Call both once the tables are hidden and the sum's run has its row. */
#pragma once

#include "schema/store/database.h"

void sum_rss_of_runs(Database *database, const char *runs); /* their ids, with commas between */
void sum_rss_of_window(Database *database);                 /* after cut_window() */
