/* Batch: all that a source of samples has learnt since the last batch was taken. It is plain data, which a test can
 * write down.
 *
 * The kernel's account says for how long each thread ran, was blocked and was preempted. The entries say where it was
 * seen, and only ever divide those times. The moments say when, for the sake of single calls. */
#pragma once

#include "daemon/symbols/unwinding/address_space.h"
#include "schema/wire/meters.h"
#include "schema/wire/sampling.h"

/* Immutable, and shared by counted references. It keeps its images open. With no places, nothing is known of it. */
typedef struct {
    guint hash, count;
    bool is_whole;
    Place places[]; /* innermost first */
} RawStack;

RawStack *raw_stack_new(const GArray *places, bool is_whole); /* accepts NULL */
RawStack *raw_stack_ref(RawStack *stack);                     /* these two as well */
void raw_stack_unref(RawStack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RawStack, raw_stack_unref)

static inline bool place_is_in_kernel(Place place) { return !place.image && (int64_t)place.address < 0; }

typedef struct {
    uint32_t pid, tid;
    char name[WIRE_THREAD_NAME_SIZE]; /* may be empty */
    uint32_t renamings;
} ThreadLabel;

typedef struct {
    int64_t running_ns, blocked_ns;
    int64_t preempted_ns; /* ready to run, and waiting for a core */
} StateTimes;

static inline int64_t state_times_sum(StateTimes times) {
    return times.running_ns + times.blocked_ns + times.preempted_ns;
}

static inline void state_times_add(StateTimes *sum, StateTimes more) {
    sum->running_ns += more.running_ns;
    sum->blocked_ns += more.blocked_ns;
    sum->preempted_ns += more.preempted_ns;
}

typedef struct {
    ThreadLabel thread;
    StateTimes times;
    bool has_ended;
} BatchThread;

/* A thread is short if in all its life it runs for fewer than so many periods of the usual clock. */
enum { SHORT_THREAD_PERIODS = 3 };

typedef enum {
    SEEN_RUNNING,
    SEEN_QUICKLY, /* running, by the quicker clock that is turned on for threads too short for the usual one */
    SEEN_BLOCKED, /* `samples` counts switches */
    SEEN_EVENT,   /* by counter 1 or a later one, which measure no time */
    SEEN_NOWHERE, /* attribution's, for time on a core that has no samples; `stack` is the thread's last */
} SampleKind;

typedef struct {
    int64_t samples, events;
    int64_t ns; /* that they stand for, by which a thread's time is divided */
} Amount;

typedef struct {
    ThreadLabel thread;
    SampleKind seen;
    unsigned counter;
    RawStack *stack; /* NULL if it is not known */
    /* The kernel withheld these samples because the thread was in the kernel. `stack` is then that of the sample before
     * them, and `next_stack`, which may be NULL too, that of the one after. */
    bool is_withheld;
    RawStack *next_stack;
    Amount amount;
    StateTimes times; /* its part of the thread's time, which attribution fills in */
} BatchEntry;

static inline bool batch_entry_has_own_stack(const BatchEntry *entry) {
    return entry->stack && entry->stack->count && !entry->is_withheld && entry->seen != SEEN_NOWHERE;
}

/* A sample of a running thread, or some that were withheld, or a wait or a part of one. Times are CLOCK_MONOTONIC. */
typedef struct {
    uint32_t pid, tid;
    uint64_t start_ns, end_ns;
    int64_t ns; /* that it stands for */
    WireState state;
    uint32_t count; /* of samples or waits; 0 for the rest of a wait */
    bool is_withheld;
    RawStack *stack, *next_stack; /* as an entry's */
} BatchMoment;

/* A program that a process ran, and its threads' time on a core since it was last in a batch. */
typedef struct {
    uint32_t pid;
    char program[WIRE_THREAD_NAME_SIZE]; /* may be empty */
    char *line;                          /* a GRefString, or NULL */
    int64_t running_ns;
    bool is_new, has_ended;
} BatchCommand;

typedef struct {
    GHashTable *threads; /* of BatchThread, by tid */
    GHashTable *entries; /* a set of BatchEntry */
    GArray *moments;     /* of BatchMoment; each thread's are in order */
    GArray *commands;    /* of BatchCommand; each process's are in order */
    uint64_t until_ns;   /* no later batch has an earlier moment */
    int64_t lost_samples;
    double scales[WIRE_MAX_COUNTERS]; /* by how much each counter's events fall short; 1 to begin with */
} Batch;

Batch *batch_new(void);
void batch_free(Batch *batch); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Finds the thread or adds it, and gives it this label. Each thread that has entries must be added. */
BatchThread *batch_thread(Batch *batch, const ThreadLabel *label);
/* Adds the amount to an equal entry, or else copies the entry and takes references to its stacks. */
void batch_add(Batch *batch, const BatchEntry *entry);
/* Takes references to its stacks. When there are very many, short waits are left out, and at last all. */
void batch_add_moment(Batch *batch, BatchMoment moment);
void batch_add_command(Batch *batch, BatchCommand command); /* takes a reference to its line */

typedef bool BatchFilter(const ThreadLabel *thread, void *data);
/* Moves the threads that `chooses`, or all if that is NULL, with their entries. */
void batch_move(Batch *from, Batch *to, BatchFilter *chooses, void *data);
