/* Stopper: lets any thread stop a source, whether or not its owner has freed that. Counted by reference. */
#pragma once

#include "daemon/sampling/source.h"

typedef struct Stopper Stopper;

Stopper *stopper_new(Source *source);
Stopper *stopper_ref(Stopper *stopper);
void stopper_unref(Stopper *stopper);
void stopper_stop(Stopper *stopper);
void stopper_forget_source(Stopper *stopper); /* before that is freed */
