/* What the database remembers of processes, so that a restarted daemon counts nothing twice and a late child finds
 * its run. Writing needs a Writer; an error shows when it commits. */
#pragma once

#include "schema/store/writer.h"

typedef struct {
    int64_t id; /* 0 until stored */
    WireUuid region, run;
    uint64_t pid_namespace;
    WireProcessId self;
    int visible_pid;
    bool is_root, has_ended;
} StoredProcess;

SqlValue processes_this_boot(void);

/* Both fill in `id`, `run`, `is_root` and `has_ended`, and return false if there is no such process. */
bool processes_find_region(Database *database, StoredProcess *process);
bool processes_find_pid(Database *database, StoredProcess *process);
void processes_write(Writer *writer, StoredProcess *process, int64_t run_id);
/* A run has ended when none of its processes runs, whichever daemon stored them. Call after writing them. */
void processes_settle_run(Database *database, int64_t run_id);

/* A checkpoint is bytes that only the daemon understands. They go when the process has ended. */
void processes_write_checkpoint(Writer *writer, const StoredProcess *process, int64_t lane, int64_t part,
                                const void *bytes, size_t size);
/* Copies at most `size` bytes, and nothing if there is no such part. */
void processes_read_checkpoint(Database *database, const StoredProcess *process, int64_t lane, int64_t part,
                               void *bytes, size_t size);

/* Marks the processes that went while no daemon watched as lost, which makes their runs incomplete. They keep their
 * checkpoints, since a region may still be on its way or in another daemon's hands: writing one takes the mark back.
 * `is_watched` may be NULL. */
typedef bool RegionPredicate(const WireUuid *region, void *data);
bool processes_end_lost_runs(Database *database, RegionPredicate *is_watched, void *data, GError **error);
