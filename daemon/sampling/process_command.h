/* ProcessCommand: the program that a sampled process runs now, and the time on a core that it has not reported yet.
 * The kernel tells only a program's name. Its arguments are read from /proc, which works only while the process lives.
 * One that is all zeroes but for its pid is ready for use. */
#pragma once

#include "daemon/sampling/batch.h"

typedef struct {
    uint32_t pid;
    char program[WIRE_THREAD_NAME_SIZE]; /* may be empty */
    char *line;                          /* a GRefString, or NULL */
    uint64_t read_at_ns;                 /* CLOCK_MONOTONIC; 0 unless the line is from /proc */
    int readings_left;
    bool is_inherited, has_waited, was_reported;
    int64_t reported_ns, unreported_ns; /* on a core; the source adds to the second */
} ProcessCommand;

void process_command_clear(ProcessCommand *command);

void process_command_adopt(ProcessCommand *command); /* of a process that is running already */
void process_command_inherit(ProcessCommand *child, const ProcessCommand *parent);
/* Ends the old command, and reports it to `batch`. `line` may be NULL; it is then read from /proc. */
void process_command_exec(ProcessCommand *command, Batch *batch, const char *program, const char *line, uint64_t at_ns);
/* Tries again if the kernel had yet to set the arguments up. */
void process_command_retry(ProcessCommand *command);
/* True once for a new child, which is better left out of this batch: most are about to run another program. */
bool process_command_wait_for_exec(ProcessCommand *command);
void process_command_report(ProcessCommand *command, Batch *batch, bool has_ended);

char *process_command_read(uint32_t pid); /* its arguments now, or NULL */
