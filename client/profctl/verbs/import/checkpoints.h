/* Checkpoints: runs a file's events through the arithmetic that the shim uses for a running adjoint program. */
#pragma once

#include "client/profctl/verbs/import/import.h"
#include "schema/wire/classic_events.h"

typedef struct Checkpoints Checkpoints;

Checkpoints *checkpoints_new(void);
void checkpoints_free(Checkpoints *checkpoints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkpoints, checkpoints_free)

/* `routine` is from run_text(). */
void checkpoints_add_event(Checkpoints *checkpoints, ClassicEvent event, const char *routine, CheckpointMoment now);
void checkpoints_store(const Checkpoints *checkpoints, const Import *import);
