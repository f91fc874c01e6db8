/* Program: a run's functions, stacks and waits, read once so that an analysis can walk them.
 * It borrows the database, whose error the caller checks. All that it points to lasts until program_free(). */
#pragma once

#include "schema/store/database.h"

typedef enum { STATE_RUNNING, STATE_SLEEPING, STATE_LOCK, STATE_PREEMPTED, STATES, STATE_BRIEF, STATE_UNKNOWN } State;

typedef struct {
    int64_t id, calls, total_ns, max_ns; /* no calls if it has no hooks */
    const char *name;
    bool is_estimated, is_region, is_kernel;
    bool is_library; /* the C++ standard library's, which says little about the program */
} Function;

typedef struct Stack {
    const Function *function;
    struct Stack *parent, *first_child, *next_sibling;
    int64_t calls, total_ns;
    int64_t running_ns, preempted_ns; /* in its own code */
    int64_t off_core_ns, all_off_ns;  /* the rest of the waiting, from samples: without its callees, and with them */
    int64_t waited_ns;                /* as the hooks measured it */
} Stack;

/* All the waits of the run with one stack and cause. */
typedef struct {
    const Stack *stack, *holder; /* each may be NULL */
    State state, holder_state;
    int64_t lock_id;
    const char *lock;
    bool is_condition;
    int64_t count, ns, max_ns; /* a window does not know the longest, so the mean stands in */
} Wait;

typedef struct {
    Database *database;
    int64_t run, duration_ns;
    bool is_timed, has_hooks, is_imported, is_window;
    bool is_sampled; /* if not, what stands here as running is only time in which no wait was seen */
    bool is_split;   /* it tells blocked from preempted time */
    GHashTable *functions, *stacks, *waits; /* by id */
    GPtrArray *all_stacks, *all_waits;
    GStringChunk *texts;
} Program;

Program *program_read(Database *database, int64_t run);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

const Function *program_function(const Program *program, int64_t id); /* [truncated] if there is none */
const Stack *program_stack(const Program *program, int64_t id);       /* these two may be NULL */
const Wait *program_wait(const Program *program, int64_t id);

/* It is known only by its offset in a stripped library, which tells the reader nothing. */
bool function_is_unnamed(const Function *function);

/* Each accepts NULL. */
bool stack_has(const Stack *stack, const Function *function);
const Function *stack_own_function(const Stack *stack); /* the innermost that is not the library's */
const Function *stack_sleeps_in(const Stack *stack);    /* the callee without hooks, if samples tell */

const char *state_name(State state); /* as in the views; NULL if unknown */
