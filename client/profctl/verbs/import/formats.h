/* Formats: tells by its content which profiler a file is from, and makes runs of it. */
#pragma once

#include "client/profctl/verbs/import/import.h"

#define IMPORT_FORMATS "perf script's text, pprof, folded stacks, lcc's prof.out, GCC's bb.out or tapenade.prof"

/* Returns an ImportedRun for each event or sample type, with the main one last. Overwrites `bytes`. The rate is in
 * cycles or counts a second, or 0 if unknown. An error names the file and the line or offset. */
GArray *formats_read(const char *path, GString *bytes, double clock_rate, GError **error);

/* One pair for each format. A text format is known by its first line that is neither blank nor a comment. */
bool lcc_recognises(const Import *import);
bool lcc_read(Import *import, GError **error);
bool gcc_recognises(const Import *import);
bool gcc_read(Import *import, GError **error);
bool perf_recognises(const Import *import);
bool perf_read(Import *import, GError **error);
bool folded_recognises(const Import *import);
bool folded_read(Import *import, GError **error);
bool tapenade_recognises(const GString *bytes);
bool tapenade_read(Import *import, GError **error);
bool pprof_recognises(const GString *bytes);
bool pprof_read(Import *import, GError **error);
