/* A run's threads, and each one's share of its functions, stacks and edges.
 * The first thread's share is what the others leave, so a run with one thread stores none. */
#pragma once

#include "schema/store/writer.h"

/* What is added to the run from now on is this thread's. 0 stands for several threads, or several processes, and so
 * does any new thread once there are too many. */
RunThread *threads_choose(Run *run, uint32_t pid, uint32_t tid);
void threads_name(Run *run, RunThread *thread, const char *name);
void threads_mark_partial(Run *run, RunThread *thread);

void threads_recall(Database *database, Run *run, int64_t run_id);
void threads_write(Writer *writer, Run *run); /* once the functions, stacks and edges have ids */
