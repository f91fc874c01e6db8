/* Gives a kept call the moments of its thread that lie within it, each as a stack beneath the call's. */
#pragma once

#include "daemon/attribute/timeline.h"
#include "schema/model/calls.h"

/* `start_ns` is the call's start on the timeline's clock. */
void call_samples_add(Run *run, KeptCall *call, const GArray *timeline, int64_t start_ns);
