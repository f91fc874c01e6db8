/* A run's commands: each program that one of its processes ran, with its arguments and its time on a core.
 * The run owns all that these functions return. */
#pragma once

#include "schema/model/run.h"

typedef struct RunCommand {
    RunRow row;                 /* `calls` counts its processes, and `total_ns` is their time on a core */
    uint32_t pid;               /* 0 stands for several */
    const char *program;        /* as the kernel names a process */
    const char *line;           /* NULL if the arguments are not known */
    bool was_sampled;           /* a source of samples has told of it */
    struct RunCommand *earlier; /* of the same pid */
} RunCommand;

struct Commands {
    GHashTable *latest_by_pid, *several_by_program;
    GPtrArray *all;
    size_t bytes; /* roughly, in the file */
};

Commands *commands_new(void);
void commands_free(Commands *commands);

typedef struct {
    uint32_t pid;
    const char *program, *line; /* either may be NULL */
    int64_t cpu_ns;             /* since the last time */
    bool is_new;                /* this is the first time */
    bool has_ended;
} CommandNews;

/* For a source of samples. Once a run has too many commands, those of each program share a row. */
void commands_add(Run *run, CommandNews news);
/* For a process that tells its own command, as one with hooks does. It may do so any number of times. */
void commands_note(Run *run, uint32_t pid, const char *line);
/* For time that the kernel counted for the run, but for none of its processes. */
void commands_add_unclaimed(Run *run, int64_t cpu_ns);

RunCommand *commands_latest(const Run *run, uint32_t pid); /* or NULL */
RunCommand *commands_keep(Run *run, RunCommand command);   /* copies it and its texts, whatever the limits */
