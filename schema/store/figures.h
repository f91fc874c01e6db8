/* Figures: what the parts of a run added to their totals in a stretch of time, and the packed form that is stored.
 *
 * What follows from the stacks is left out of it, so that a sample costs one row and not three for each caller:
 *  - a stack's total has its self time and its children's totals taken off;
 *  - the stack's edge_id, if it has one, and then also its function, have the stack's calls and total taken off;
 *  - its host_id, the function that has its self time, has that taken off.
 * Whatever is left over is stored, so nothing is lost where the stacks are a poor guide. Packed figures can be added up
 * as they are. The view interval_rows undoes all this in plain SQL, and must agree with this file. */
#pragma once

#include "schema/store/database.h"

typedef enum {
    OF_FUNCTION = 1,
    OF_STACK,
    OF_EDGE, /* all of its time is under TOTAL_CPU */
    OF_THREAD,
    OF_WAIT,               /* CALLS is its waits, and TOTAL_CPU their time */
    OF_COMMAND,            /* CALLS is the processes that began it, and TOTAL_CPU their time */
    OF_RUN,                /* CALLS is one of the run's own sums, and the id its place in FIGURES_OF_RUN */
    OF_BUCKET = 1000,      /* plus a bucket's number; the id is a function's */
    OF_LONG_BUCKET = 2000, /* the same for the long calls that samples found */
} Subject;

/* Those that a sample has come early, since zeros at the end take no room. */
enum { CALLS, SELF_CPU, SELF_PREEMPTED, SELF_BLOCKED, TOTAL_CPU, TOTAL_PREEMPTED, TOTAL_BLOCKED, INLINE_SHIFT };
enum { FIGURE_STATES = 3, FIGURES_PER_ROW = INLINE_SHIFT + 1 };

/* Columns of run_records, in the order of RunSums. */
#define FIGURES_OF_RUN                                                                                     \
    "dropped_events dropped_calls uncounted_calls overhead_ns samples lost_samples cut_samples on_cpu_ns " \
    "sampled_cpu_ns"

typedef struct {
    int64_t subject, id;
    uint64_t values[FIGURES_PER_ROW]; /* signed, but they may wrap on the way */
} FigureRow;

typedef GHashTable Figures; /* a set of FigureRow */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Figures, g_hash_table_unref)

Figures *figures_new(void);
uint64_t *figures_of(Figures *figures, int64_t subject, int64_t id); /* its values, which are 0 at first */

int figures_count_values(const FigureRow *row); /* up to the last that is not 0 */

/* Whom a stack's figures also go to. Each id may be 0. */
typedef struct {
    int64_t function_id, edge_id, host_id;
} StackLinks;

/* Adds a stack's full figures, times 1 or -1, to its function, edge and host. */
void figures_pass_on(Figures *figures, StackLinks links, const uint64_t *values, int sign);

GByteArray *figures_pack(Figures *figures);
void figures_add_packed(Figures *figures, sqlite3_value *packed);
/* For SQL: moved(packed, functions, stacks, edges, threads, waits, commands) adds an amount to each kind of id. */
void figures_move_ids(sqlite3_context *context, int count, sqlite3_value **arguments);
