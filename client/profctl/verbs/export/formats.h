/* Formats: each hands the rows of an analysis to a writer. One that cannot be made of the run fails before it writes.
 * The caller checks the database and the output for errors. */
#pragma once

#include "client/profctl/analysis/export/subject.h"

#include <stdio.h>

bool export_pprof(const ExportSubject *subject, FILE *output, GError **error);
bool export_chrome(const ExportSubject *subject, FILE *output, GError **error);
bool export_speedscope(const ExportSubject *subject, FILE *output, GError **error);
bool export_folded(const ExportSubject *subject, FILE *output, GError **error);
bool export_callgrind(const ExportSubject *subject, FILE *output, GError **error);
bool export_lcov(const ExportSubject *subject, FILE *output, GError **error);
bool export_llvm_sample(const ExportSubject *subject, FILE *output, GError **error);
