/* A run's waits, locks and named values. */
#pragma once

#include "schema/model/run.h"

typedef struct {
    int64_t id;
    const char *name, *place;
    const char *wrappers; /* their names, each between newlines; may be NULL */
    bool is_changed;      /* one of those three, since it was stored */
    WireLockKind kind;
    GArray *unstored_waits; /* of KeptWait; may be NULL */
} RunLock;

typedef struct RunWait {
    int64_t id;
    RunStack *stack, *holder; /* each may be NULL */
    RunLock *lock;            /* so may this */
    WireState state, holder_state;
    int64_t waits, wait_ns, max_ns; /* unstored */
    bool is_changed;
} RunWait;

typedef struct {
    RunWait *wait;
    uint32_t pid, tid, holder_tid;
    int64_t start_ns, duration_ns;
} KeptWait;

typedef struct {
    const char *name;
    int64_t count, last_ns;
    double sum, min, max, last;
} RunValue;

enum { KEPT_WAITS = 256 }; /* of each lock */

/* Kept calls and waits compete with those that began in the same minute of their run. */
#define KEPT_MINUTE_NS INT64_C(60000000000)
static inline int64_t kept_minute(int64_t start_ns) { return start_ns > 0 ? start_ns / KEPT_MINUTE_NS : 0; }

typedef struct LockRows LockRows;

struct Measures {
    LockRows *lock_rows;
    RunLock other_locks[WIRE_CONDITION + 1];
    GHashTable *waits, *unstored_values;
    GPtrArray *changed_waits, *locks_with_waits;
};

Measures *measures_new(void);
void measures_free(Measures *measures);

void measures_add_to_value(Run *run, RunValue added);

RunLock *measures_other_locks(Run *run, WireLockKind kind); /* the row for those that found no room */
RunWait *measures_wait(Run *run, RunWait key);              /* finds it or adds it */
void measures_add_to_wait(Run *run, RunWait *wait, int64_t waits, int64_t wait_ns, int64_t max_ns);
void measures_keep_wait(Run *run, KeptWait kept); /* for a lock */

const char *measures_kind_name(WireLockKind kind);
const char *measures_state_name(WireState state); /* NULL if it was not seen */

void measures_mark_stored(Measures *measures);
