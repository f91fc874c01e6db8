/* Formats: tells by its content which profiler a file is from, and makes a run of it. */
#pragma once

#include "client/profctl/import/import.h"

#define IMPORT_FORMATS "lcc's prof.out, GCC's bb.out, tapenade.prof or folded stacks"

/* Overwrites `bytes`. The rate is in cycles or counts a second, or 0 if unknown. An error names the file and the line
 * or offset. */
Run *formats_read(const char *path, GString *bytes, double clock_rate, GError **error);

/* One pair for each format. A text format is known by its first line that is not blank. */
bool lcc_recognises(const char *line);
bool lcc_read(Import *import, GError **error);
bool gcc_recognises(const char *line);
bool gcc_read(Import *import, GError **error);
bool folded_recognises(const char *line);
bool folded_read(Import *import, GError **error);
bool tapenade_recognises(const GString *bytes);
bool tapenade_read(Import *import, GError **error);
