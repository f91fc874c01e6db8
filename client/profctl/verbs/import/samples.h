/* Samples: takes the weighted stacks of every sampled format. Each event or sample type is a measure, and gets a run
 * of its own, since figures in different units cannot be added. */
#pragma once

#include "client/profctl/verbs/import/import.h"

typedef struct Samples Samples;

typedef enum {
    UNIT_NANOSECONDS,
    UNIT_TICKS, /* cycles or counts of samples, which --clock-rate turns into time */
    UNIT_OTHER,
} UnitKind;

typedef struct {
    UnitKind kind;
    const char *name;    /* not needed for nanoseconds */
    const char *measure; /* what the metric of UNIT_OTHER is named after; NULL for the unit itself */
} Unit;

Samples *samples_new(Import *import);
void samples_free(Samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Samples, samples_free)

/* Each makes the measure's run the import's, and the one that stacks go to. A file's only measure may be named NULL. */
bool samples_add_measure(Samples *samples, const char *name, Unit unit, GError **error);
bool samples_use_measure(Samples *samples, const char *name); /* false if there is none of that name */

/* `stack` has the run's RunFunctions, innermost first. The weight must have passed import_count() or its like.
 * Its variance goes with it into a metric, and is 0 if it is exact or the file does not tell. */
bool samples_add(Samples *samples, const GPtrArray *stack, int64_t weight, double variance, GError **error);

/* Puts the main run last, since queries take the latest run, and gives it the others' metrics too. */
void samples_finish(Samples *samples, Run *main_run);
