/* Import: one file on its way into runs, and the steps that the formats' readers share. */
#pragma once

#include "schema/common/error.h"
#include "schema/model/metrics.h"

enum {
    IMPORT_MOST_BYTES = 256000000,
    IMPORT_MOST_ROWS = 2000000, /* functions, stacks, edges, blocks, jumps and call sites together */
    IMPORT_MOST_DEPTH = 10000,
    IMPORT_MOST_RUNS = 64,
    IMPORT_LONGEST_NAME = 1024, /* where a name is written once and then stored in many rows */
};

typedef struct {
    Run *run;
    const char *measure; /* the event or sample type that it holds, if the file names one; else NULL */
} ImportedRun;

typedef struct {
    const char *path; /* borrowed */
    GString *bytes;   /* so are these */
    const char *format;
    GArray *runs;  /* of ImportedRun */
    Run *run;      /* the one being filled in */
    size_t offset; /* of what comes next */
    char *line;    /* the current one, without blanks at its ends; NULL after the last */
    size_t indent; /* the blanks before it, which are still there */
    size_t line_number, lines_passed;
    bool lacks_line_end;
    double clock_rate; /* 0 if unknown */
    int64_t counted;   /* the sum of all counts so far */
    size_t other_rows; /* than the functions, stacks and edges of `run` */
    GHashTable *functions;
} Import;

Import import_begin(const char *path, GString *bytes, double clock_rate);
void import_clear(Import *import);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

/* Each makes it the run that is being filled in. `measure` may be NULL. */
Run *import_add_run(Import *import, const char *measure);
void import_use_run(Import *import, Run *run);

/* Passes over blank lines, and takes any line ends. False after the last. */
bool import_next_line(Import *import);

/* As fail(), after the file's name and the line, or the offset if no line was read. */
#define import_fail(import, error, ...) (import_set_error(import, error, __VA_ARGS__), false)
G_GNUC_PRINTF(3, 4) void import_set_error(const Import *import, GError **error, const char *format, ...);
/* Adds to what every query of the run will say. */
void import_note(Import *import, const char *remark);

/* Takes digits alone. Fails before all counts together could overflow, so that no sum of them needs a check. */
bool import_count(Import *import, const char *text, int64_t *count, GError **error);
bool import_add_count(Import *import, uint64_t count, GError **error); /* the same check, for a binary file */
bool import_check_rows(const Import *import, GError **error);
bool import_check_name(const Import *import, const char *name, GError **error);

/* Gives the run a metric in place of time, which is named after `measure`, or without one after the unit. */
void import_set_metric(Import *import, const char *measure, const char *unit);
RunMetric *import_metric(const Run *run); /* that one; NULL if the run has times, or only counts */
/* For a format that has cycles or counts. With a clock rate the run gets times, and else a metric in this unit. */
void import_set_unit(Import *import, const char *unit);
bool import_amount(const Import *import, uint64_t in_unit, int64_t *amount, GError **error); /* in the run's unit */

/* `scope` tells namesakes apart. It is from run_text(), or NULL. */
RunFunction *import_find_function(const Import *import, const char *scope, const char *name); /* NULL if new */
RunFunction *import_function(Import *import, const char *scope, const char *name, SourceLine defined_at);
/* The same with a module's path for the scope. Either text may be empty, if it is not known. */
RunFunction *import_module_function(Import *import, const char *path, const char *name, SourceLine defined_at);
