/* The machine's calling convention for C and C++: where a caller puts arguments, and where it finds the result. */
#pragma once

#include "daemon/tracer/capture/location.h"
#include "daemon/tracer/capture/types.h"

enum { CONVENTION_INTEGER_REGISTERS = 6 };

/* What the arguments so far have used. It starts as zeroes. */
typedef struct {
    unsigned integers, vectors;
    int64_t stack_bytes;
    bool is_lost; /* after a type that is not understood, all locations are unknown */
} Convention;

/* The result comes first, since a hidden argument may say where to put it. */
Location convention_place_result(Convention *convention, Type type);
Location convention_place_argument(Convention *convention, Type type);
Location convention_place_by_reference(Convention *convention);

bool convention_passes_in(uint64_t register_number);
WirePath convention_stack_argument(int64_t offset); /* the address of what lies so far above the first of them */
