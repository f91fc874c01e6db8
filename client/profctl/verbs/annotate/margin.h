/* Margin: prints the rows of an excerpt as source, with the figures to its left. */
#pragma once

#include "client/profctl/analysis/source/excerpt.h"

void margin_print(Database *database, sqlite3_stmt *rows, const ChosenMetric *metric, const char *title);
