/* Followed: the processes and threads that a PolledSource samples, kept up to date by their perf records.
 * All with the reader's lock held. */
#pragma once

#include "daemon/sampling/polled/polled_source.h"
#include "daemon/sampling/polled/polled_thread.h"
#include "daemon/sampling/process_command.h"

/* Counted by reference: the table has one, and each thread. */
typedef struct PolledProcess {
    AddressSpace *space;
    ProcessCommand command;
    Batch *past_commands; /* which it has left since the last batch; may be NULL */
    Membership membership;
    unsigned living_threads;
} PolledProcess;

typedef struct {
    int64_t period_ns;
    Images *images;
    GHashTable *processes, *threads; /* the living ones, by pid and by tid */
    GHashTable *families;            /* by origin; they hold the threads that have ended in this batch */
    GHashTable *efforts;             /* by watch */
    GQueue turns;                    /* of threads that have run since they were last looked at */
    Batch *batch;
    GArray *places;
    bool has_lost_records;
} Followed;

void followed_init(Followed *followed, int64_t period_ns);
void followed_clear(Followed *followed); /* once it has no threads and no families */

PolledProcess *followed_process(const Followed *followed, uint32_t pid); /* or NULL */
PolledProcess *followed_add_process(Followed *followed, uint32_t pid, const PolledProcess *parent);
void followed_move_process(PolledProcess *process, Membership membership);
PolledThread *followed_thread(const Followed *followed, uint32_t tid); /* or NULL */
PolledThread *followed_add_thread(Followed *followed, uint32_t pid, uint32_t tid, Family *family, int64_t at_ns);
void followed_end_thread(Followed *followed, PolledThread *thread, int64_t at_ns);
void followed_forget_last_ended(Family *family);
void followed_free_ended(Family *family);

void followed_give_turn(Followed *followed, PolledThread *thread); /* if it needs one and has none */
void followed_add_effort(Followed *followed, const PolledThread *thread);
void followed_handle(Followed *followed, const Record *record);
