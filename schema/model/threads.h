/* A run's threads, and each one's share of its functions, stacks and edges.
 * The first thread's share is what the others leave, so a run with one thread stores none. */
#pragma once

#include "schema/model/run.h"

/* The row that a thread's time goes to. 0 stands for several threads, or several processes, and so
 * does any new thread once there are too many. */
RunThread *threads_choose(Run *run, uint32_t pid, uint32_t tid);
void threads_name(Run *run, RunThread *thread, const char *name);
void threads_mark_partial(Run *run, RunThread *thread);
RunThread *threads_find_or_add(Run *run, RunThread wanted); /* whatever the limits */
