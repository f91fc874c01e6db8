/* Reads the resident memory of a run's processes from /proc, into the run. A process is read only if it has run since
 * the last time. Each round tells of some processes in any of these ways, and then calls rss_finish_round(). */
#pragma once

#include "daemon/sampling/batch.h"
#include "schema/model/rss.h"

void rss_read_batch(RunRss *rss, const Batch *batch);
/* For a run without samples. `roots` are of uint32_t; it adds the processes that it knows, which may be orphans. */
void rss_read_tree(RunRss *rss, const GArray *roots);
/* For a process with a region that it still writes to. */
void rss_read_process(RunRss *rss, uint32_t pid, bool has_run);
/* For one that has left its region and lives on. */
void rss_note_exec(RunRss *rss, uint32_t pid);
/* `mark_bytes` is what its shim or its parent has told, or 0. */
void rss_end_with_mark(RunRss *rss, uint32_t pid, uint64_t mark_bytes, const char *program);

/* Ends the processes that no batch has had since the last call, for a source whose batches have every thread. */
void rss_end_absent(RunRss *rss);
/* For a run that has ended: its last processes will not be read again. `were_read_last` spares those that were. */
void rss_end_unread(RunRss *rss, bool were_read_last);
