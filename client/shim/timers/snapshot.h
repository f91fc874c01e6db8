/* Copies an interrupted thread's registers and stack into a record. For the signal handler: it cannot fault. */
#pragma once

#include "client/shim/timers/sampled_thread.h"
#include "schema/wire/timers.h"

#include <ucontext.h>

void snapshot_take(WireRecord *record, const SampledThread *thread, const ucontext_t *context);
