/* Print: a comparison's rows on standard output, and on standard error what a reader must know to trust them. */
#pragma once

#include "client/profctl/analysis/diff/compare.h"
#include "client/profctl/analysis/diff/side.h"
#include "client/profctl/output/render.h"

/* The first `count` changes. They pass through a temporary table of A's database, which may be read-only. */
bool print_changes(const Side sides[2], const GArray *changes, size_t count, Metric metric, Format format,
                   GError **error);
void print_caveats(const Side sides[2], Metric metric);
typedef enum { GATE_PASSED = 0, GATE_UNDECIDED = 1, GATE_FAILED = 3 } Gate; /* as exit statuses */
/* Names the regressions. Runs with gaps can fail the gate, but not pass it. */
Gate print_gate(const Side sides[2], const GArray *changes, const Criteria *criteria);
