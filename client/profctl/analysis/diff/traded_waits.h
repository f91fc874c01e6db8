/* Idle: tells a thread's waiting for work from waiting that is part of its work. A thread has one second a second, so
 * its idle time shrinks when anything else grows, and the other way round; that change is never a cause. */
#pragma once

#include "client/profctl/analysis/diff/stack_rates.h"

/* Sets is_idle. A call such as epoll_wait or accept is idle, and one such as fsync or pthread_mutex_lock is not. Any
 * other wait is idle unless its thread rests nearer to its start, or it traded time with such a rest. A sleep, a read
 * or an unknown call that only side B has is not idle either. */
void traded_waits_mark(StackRates *rates);
/* Takes the idle waiting out of a run's rows, and returns how much that was. */
double idle_remove(StackRates *rates, const RunRows *rows);
