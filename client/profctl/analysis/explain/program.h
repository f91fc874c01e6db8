/* Program: a run's stack tree, with the waits that its hooks measured and with its idle time marked in both.
 * It borrows the database, whose error the caller checks. All that it points to lasts until program_free(). */
#pragma once

#include "client/profctl/analysis/own_code.h"

typedef enum { STATE_RUNNING, STATE_SLEEPING, STATE_LOCK, STATE_PREEMPTED, STATES, STATE_BRIEF, STATE_UNKNOWN } State;

/* All the waits of the run with one stack and cause. */
typedef struct {
    const TreeStack *stack, *holder;             /* each may be NULL */
    const TreeFunction *place, *holder_function; /* stack_own_function() of those two, outside a lock's wrappers */
    State state, holder_state;
    int64_t lock_id;
    const char *lock;
    bool is_condition, is_idle;
    int64_t count, ns, max_ns; /* a window does not know the longest, so the mean stands in */
} Wait;

typedef struct {
    Database *database;
    int64_t run;
    bool is_timed, has_hooks, is_imported, is_window;
    bool is_command; /* which ends when its work is done, unlike a watched service or a window */
    bool
        is_sampled; /* if not, the tree's waiting is the hooks', and its CPU time only time in which they saw no wait */
    bool is_split;  /* it tells blocked from preempted time */
    StackTree *tree;
    GPtrArray *waits; /* the most time first */
    GHashTable *waits_by_id;
    GStringChunk *texts;
} Program;

Program *program_read(Database *database, int64_t run);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

const TreeFunction *program_function(const Program *program, int64_t id); /* [truncated] if there is none */
const Wait *program_wait(const Program *program, int64_t id);             /* may be NULL */
int64_t program_work_ns(const Program *program);                          /* of all threads, without preemption */
bool program_is_worth_tracing(const Program *program); /* so that advice to use --trace can be followed */

static inline bool function_has_hooks(const TreeFunction *function) { return function->calls > 0; }

/* Each accepts NULL. */
bool stack_has(const TreeStack *stack, const TreeFunction *function);
const TreeFunction *stack_own_function(const TreeStack *stack); /* the innermost that is not the C++ library's */
const TreeFunction *stack_sleeps_in(const TreeStack *stack);    /* the callee without hooks, if samples tell */

static inline bool wait_is_for_mutex(const Wait *wait) { return wait->state == STATE_LOCK && !wait->is_condition; }
bool waits_agree(const Wait *one, const Wait *other); /* in place, lock and holder */

State state_named(const char *name);
const char *state_name(State state); /* as in the views; NULL if unknown */
