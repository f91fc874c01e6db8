/* Turns the moments of one batch into those of timelines, whose stacks are the run's functions. */
#pragma once

#include "daemon/attribute/frames.h"
#include "daemon/attribute/timeline.h"

/* The caller owns the reference to its chain. */
Moment moment_from_batch(Frames *frames, const BatchMoment *moment);
