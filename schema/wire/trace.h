/* What a shim and the tracer say to each other. The tracer is a `profd` that `profctl record --trace` starts.
 *
 * The shim connects to the keyed socket of the tracer's key, and sends that key. Then, for each module, it sends a
 * request, reads a reply, and sends a result if the reply chose any function. */
#pragma once

#include "schema/wire/capture.h"
#include "schema/wire/key.h"
#include "schema/wire/plan.h"

#define WIRE_TRACE_VARIABLE "PROFD_TRACE" /* set by `profctl record`: the tracer's WireKey */

/* With the module's file, if the shim could open it. */
typedef struct {
    WireModule module;
    uint32_t is_executable;
} WireTraceRequest;

/* With the plan's file, unless no choice has a function in it. The choices follow, and then the captures. */
typedef struct {
    uint32_t choices, captures;
} WireTraceReply;

#define WIRE_NONE UINT32_MAX

typedef struct {
    uint32_t function; /* its index in the plan; WIRE_NONE for one that has hooks and needs no patch */
    uint32_t address;
    uint32_t capture; /* its index among those that follow, or WIRE_NONE */
    uint8_t stays_timed;
    uint8_t has_hooks; /* which the patches then stand in for */
} WireTraceChoice;

typedef enum {
    WIRE_TRACED,
    WIRE_TRACE_NO_ROOM,      /* within reach of the module */
    WIRE_TRACE_REFUSED,      /* by the kernel, to make or change code */
    WIRE_TRACE_SHADOW_STACK, /* the processor checks return addresses */
    WIRE_TRACE_NO_REGION,
    WIRE_TRACE_STATUSES
} WireTraceStatus;

/* The indexes follow of the choices that were left alone, because their code is not as the file has it. */
typedef struct {
    uint32_t status, changed_functions;
    WirePlanPosition position;
} WireTraceResult;

/* The first letters of the lines between profctl and the tracer. */
enum {
    WIRE_TRACER_PATCH = 'p', /* the running processes */
    WIRE_TRACER_RELEASE = 'r',
    WIRE_TRACER_STORE = 's',  /* with the run's id */
    WIRE_TRACER_FAILED = '!', /* an answer, with an exit status */
};
