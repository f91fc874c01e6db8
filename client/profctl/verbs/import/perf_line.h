/* Perf line: takes apart one line of `perf script`. Its -F option may leave out any field, so each is known by its
 * shape: COMMAND PID/TID [CPU] TIME: PERIOD EVENT: TRACE ADDRESS SYMBOL+OFFSET (MODULE) With a call graph, the last
 * three are instead on a line for each frame. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *start; /* NULL if the line has no such field */
    size_t length;
} PerfField;

typedef struct {
    bool has_time;
    PerfField period, event;
    char *frame; /* from its address on; may be NULL */
} PerfHeading;

typedef struct {
    const char *address, *symbol, *module; /* the last two are empty if unknown */
} PerfFrame;

/* `indent` blanks come before the line. */
PerfHeading perf_line_heading(char *line, size_t indent);
bool perf_line_starts_with_address(const char *line);
PerfFrame perf_line_frame(char *text); /* cuts up the text, which starts with an address */
