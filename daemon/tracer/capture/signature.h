/* Signature: the arguments and the result of one machine-code copy of a function, and where each of them is. */
#pragma once

#include "daemon/symbols/symbols.h"
#include "daemon/tracer/capture/location.h"
#include "daemon/tracer/capture/types.h"

typedef struct {
    char name[WIRE_NAME_SIZE];
    Type type;
    Location location;
    bool is_result;
} Variable;

/* Of Variable, with the result last, if there is one. It borrows from the Symbols. */
GArray *signature_read(Symbols *symbols, uint64_t address);
