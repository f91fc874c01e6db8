/* lcov's tracefile, for genhtml: each source file's functions, branches and lines. */
#pragma once

#include <sqlite3.h>
#include <stdio.h>

typedef struct Lcov Lcov;
Lcov *lcov_begin(FILE *output);
/* Rows come in the order of their file, line and kind, which are their first columns. The others are:
 *   0, a function: its calls, the last line of its code, and its name
 *   1, a line:     its count
 *   2, a branch:   how often it was taken, and how often not */
void lcov_add(Lcov *lcov, sqlite3_stmt *row);
void lcov_end(Lcov *lcov); /* remarks on what was left out, and frees it */
