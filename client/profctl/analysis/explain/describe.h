/* Puts a cause into words. */
#pragma once

#include "client/profctl/analysis/explain/findings.h"
#include "client/profctl/analysis/explain/study.h"

/* One that stands alone also names its function and that function's typical call. */
Finding describe_cause(const Cause *cause, bool stands_alone);
/* A finding about `total`, the sum of like waits, for which no slow call was kept. */
Finding describe_waits(const Program *program, const Wait *total);
bool is_lock_told(const GArray *findings, const Wait *wait);
