/* ProcessCode: unwinds the stacks of a process whose mappings nobody reports as they change. They come from the process
 * itself as it starts, unloads a library or ends, and in between from /proc, when a stack leads somewhere unknown. */
#pragma once

#include "daemon/sampling/batch.h"
#include "schema/wire/timers.h"

typedef struct {
    Images *images; /* borrowed */
    uint32_t pid;
    AddressSpace *space;
    char *text;    /* that the space was made from; may be NULL */
    bool is_given; /* the mappings are known to fit the samples that come next */
    bool is_stale; /* other code may have taken the place of what is known */
    gint64 read_at_us;
    bool was_in_vain; /* that reading found nothing new */
} ProcessCode;

ProcessCode process_code_new(Images *images, uint32_t pid);
void process_code_clear(ProcessCode *code);

void process_code_give_maps(ProcessCode *code, const char *text);
void process_code_end_maps(ProcessCode *code);

RawStack *process_code_unwind(ProcessCode *code, uint32_t tid, const WireRecord *sample);
RawStack *process_code_unwind_blocked(ProcessCode *code, uint32_t tid); /* as blocked_stack() */
