/* Margin: prints the rows of an excerpt as source, with the figures to its left. */
#pragma once

#include "client/profctl/analysis/source/excerpt.h"

/* Returns whether it has a column for what the lines add to other functions. */
bool margin_print(Database *database, sqlite3_stmt *rows, const ChosenMetric *metric, const char *title);
