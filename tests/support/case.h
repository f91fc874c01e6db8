/* A case is a program that states what its profile must show, in header lines that it starts with or prints:
 *
 *   // flags: FLAG...            further compiler flags
 *   // lib: NAME.c               also build libNAME.so, from beside the case
 *   // exit: STATUS              as a shell reports it
 *   // calls: FUNCTION N
 *   // edge: CALLER CALLEE N     summed over call sites
 *   // stack: main;outer;leaf N */
#pragma once

#include "tests/support/sandbox.h"

/* Builds $PROGRAMS/cases/FILE with "gcc" or "clang" and `flags`, records it, and asserts all that it states. */
void case_check(const char *file, const char *compiler, const char *flags);
/* Asserts the counts that `text` states, of which there must be some, for the latest run. */
void case_check_counts(const char *name, const char *text);
/* With the flags of `profctl flags --cc`, and so without the counts that inlined functions change. */
void case_check_as_recommended(const char *file, const char *compiler);
/* The same, but built without hooks and recorded with --trace. */
void case_check_traced(const char *file, const char *compiler, const char *flags);
