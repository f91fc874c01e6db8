/* Times: the kinds of time that a run's figures split into, and which of them a run knows.
 * Wall time is CPU time and waiting. Waiting is blocked time and preempted time. Work is wall time less the
 * blocked time that is idle, as idle/rule.h defines it. */
#pragma once

#include "client/profctl/analysis/stack_tree.h"

typedef enum { TIME_WALL, TIME_CPU, TIME_WAIT, TIME_BLOCKED, TIME_PREEMPTED, TIME_WORK, TIME_KINDS } TimeKind;
#define TIME_KIND_CHOICES "work|wall|cpu|wait|blocked|preempted"

bool time_kind_parse(const char *text, TimeKind *time, GError **error); /* NULL is wall time */

/* A run without samples has no idle time, so that its work is its wall time. */
static inline bool time_needs_samples(TimeKind time) { return time != TIME_WALL && time != TIME_WORK; }
int64_t time_of(TreeTime time, TimeKind kind);
const char *time_kind_noun(TimeKind time); /* as in "1.2 s of CPU time" */

/* The views' columns. Only the rows of totals/totals.h have those of work. */
const char *time_total_column(TimeKind time);
const char *time_self_column(TimeKind time);

/* Whether it has waiting that is not split into blocked and preempted time. */
bool times_have_unsplit_waiting(Database *database, int64_t run);
/* Whether the run tells blocked from preempted time. */
bool times_are_split(Database *database, int64_t run);
/* Of a sampled run. Fails if it lacks that kind. */
bool times_check_split(Database *database, int64_t run, TimeKind time, GError **error);

/* Nearly every thread is preempted for a moment, which is not worth a column. */
static inline bool times_preemption_is_notable(double preempted_ns, double cpu_ns) {
    return preempted_ns > cpu_ns / 100;
}
