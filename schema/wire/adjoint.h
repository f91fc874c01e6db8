/* The meter for the checkpoints of adjoint programs. */
#pragma once

#include "schema/wire/region.h"

typedef struct {
    WireAddress name;
} WireCheckpoint;
