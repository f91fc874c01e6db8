/* Measures the TSC's rate with a perf counter. */
#pragma once

#include "daemon/clock/clock.h"

bool perf_rate_measure(Calibration *calibration, GError **error);
