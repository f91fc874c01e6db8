/* Turns what --capture asks for into the steps by which the shim reads it. */
#pragma once

#include "daemon/symbols/symbols.h"
#include "schema/common/error.h"
#include "schema/wire/capture.h"

/* Adds to `capture`, which starts as zeroes, for the function whose code starts at `address`. Without an `expression`
 * that is its scalar arguments and its result. */
bool capture_add(WireCapture *capture, Symbols *symbols, uint64_t address, const char *expression, GError **error);
