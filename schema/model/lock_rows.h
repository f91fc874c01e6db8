/* Lock rows: decides which locks share a row of a run, and names each row.
 *
 * A lock with a symbol has its own row. Others share one if the same code uses them, as with a cache's shards or a
 * lock for each request, and are named after the function that takes them most. Such a name may change as the run
 * goes on, but a lock stays in its row. All texts here are the run's, from run_text(). */
#pragma once

#include "schema/model/measures.h"

enum { LOCK_CALLERS = 2 };

/* A place that takes a lock and keeps it until the release, and the way there. */
typedef struct {
    const char *function, *file; /* the file may be NULL */
    int line;
    const char *callers[LOCK_CALLERS]; /* innermost first; each may be NULL */
} LockUser;

/* A lock, or several of one kind, as one process has seen it. */
typedef struct {
    WireLockKind kind;
    const char *variable, *module; /* NULL unless it lies in a variable */
    uint64_t variable_address, offset;
    GArray *candidates; /* of LockUser, innermost first: the stack of its first wait, of which one is the user */
    GHashTable *takings, *wrappers;
    struct LockRow *row; /* NULL until it is placed */
} SeenLock;

SeenLock *seen_lock_new(WireLockKind kind);
void seen_lock_free(SeenLock *lock);
void seen_lock_add_takings(SeenLock *lock, const LockUser *user, int64_t takings);
void seen_lock_add_wrapper(SeenLock *lock, const char *function);

LockRows *lock_rows_new(void);
void lock_rows_free(LockRows *rows);

/* Gives a row to each SeenLock that lacks one and whose user is known. */
void lock_rows_update(Run *run, GPtrArray *locks);
/* The lock's row. While no release has shown its user, that is the row of one of its candidates, or else a new one. */
RunLock *lock_rows_find(Run *run, SeenLock *lock);
/* Brings all names up to date. Each depends on all the others, so this is done only just before they are stored. */
void lock_rows_name(Run *run);
const GPtrArray *lock_rows_list(const LockRows *rows); /* of RunLock */
