/* What the tracer says to the shim in a process that was running already. It has one of the process's threads call the
 * shim's entry with the address of a WireAttach. */
#pragma once

#include "schema/wire/key.h"

#include <stdint.h>

#define WIRE_ATTACH_ENTRY "profshim_attach"

typedef enum {
    WIRE_ATTACH_OTHER_VERSION,
    WIRE_ATTACHED,
    WIRE_ATTACH_BUSY,      /* with the call of a tracer that was killed */
    WIRE_ATTACH_NO_REGION, /* a limit of the process's forbids one */
    WIRE_ATTACH_NO_TRACER, /* it could not reach the tracer's socket */
} WireAttachOutcome;

typedef struct {
    uint32_t version; /* WIRE_REGION_VERSION */
    uint32_t budget_per_million;
    WireKey key;
    /* The shim's answer. */
    uint32_t outcome;
    uint32_t needs_stand_ins; /* the loader has not bound the program's calls to it */
} WireAttach;
