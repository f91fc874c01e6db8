/* Machine: decodes a module's functions, as far as the flow of control and the calls go. */
#pragma once

#include "daemon/symbols/symbols.h"

typedef enum {
    STEP_PLAIN,
    STEP_CALLBACK,       /* of a block */
    STEP_PROFILING_CALL, /* of any other callback, or a hook */
    STEP_CALL,
    STEP_JUMP,
    STEP_BRANCH,
    STEP_INDIRECT_JUMP,
    STEP_RETURN,
    STEP_STOP,
} StepKind;

/* One instruction. */
typedef struct {
    uint64_t address, target;
    uint8_t size;
    StepKind kind;
    bool moves_stack;   /* by an amount that is not fixed */
    const char *symbol; /* of a call's target; NULL if it is indirect */
    GArray *targets;    /* of uint64_t, from a jump table; may be NULL */
} Step;

typedef struct Machine Machine;

Machine *machine_new(Symbols *symbols);
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

/* Of Step, by address: the function, and the cold parts that it jumps to. Symbols last as long as the Machine. */
GArray *machine_decode(Machine *machine, const Symbol *function);
const Step *machine_find_step(GArray *steps, uint64_t address); /* may be NULL */
