/* Object: what an expression has reached so far. One whose location is unknown still has a type, so that a mistake in
 * the expression is found in every copy of a function. */
#pragma once

#include "daemon/tracer/capture/expression.h"
#include "daemon/tracer/capture/signature.h"

typedef struct {
    Type type;
    Location location; /* of what it is a part of */
    int64_t first_bit; /* within that */
    unsigned bits;     /* 0 unless it is a bit-field */
} Object;

Object object_of(const Variable *variable);
Object object_referred_to(Object object); /* itself, unless it is a C++ reference */
bool object_take_step(Object *object, const Step *step, GError **error);

/* How to read it. Neither fills in the name or the constants. */
WireCaptured object_as_number(const Object *object); /* of a scalar */
WireCaptured object_as_string(const Object *object); /* of a pointer, a word or an array */
