/* Histogram: draws the durations of one function's calls, in few enough rows for a screen. */
#pragma once

#include "client/profctl/verbs/common/listing.h"

void histogram_draw(const Question *question, int64_t function_id);
