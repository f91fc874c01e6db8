/* Tells the frames that belong to an allocator from those of the program that uses it. */
#pragma once

#include "daemon/attribute/frames.h"

/* At the end of a stack: it only passes the request on, as operator new does, so its caller is the one that asked. */
bool allocator_frames_pass_on(const Frame *frame);
/* It maps memory for an allocator, which also happens outside any call of that, as in its own threads. */
bool allocator_frames_map(const Frame *frame);
