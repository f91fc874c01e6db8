/* The process's region: attaches on the first hook, again in a forked child, and keeps it within profd's reach. */
#pragma once

#include "client/shim/core/code.h"
#include "client/shim/probes/lane.h"

/* Lives in a page that the kernel wipes in a child, however it was forked. */
typedef struct {
    /* Odd, and raised whenever lanes must catch up: a new region, or an unloaded module. 0 before attaching. */
    alignas(PAGE_BYTES) _Atomic uintptr_t generation;
    _Atomic(Region *) region;
    _Atomic bool is_refused; /* the process runs unprofiled */
    _Atomic bool is_patching;
} ProcessPage;

extern ProcessPage process_page;
/* The region's header once more, at an address that the hooks know. Zeroes before attaching. */
extern union OrdersPage {
    alignas(PAGE_BYTES) char bytes[PAGE_BYTES];
    WireHeader header;
} process_orders_page;

static inline uint64_t process_orders(void) { return process_orders_page.header.orders & ~WIRE_ORDERS_PAUSED; }

extern _Atomic unsigned process_unloads;
extern bool process_is_traced; /* since its start, as the programs that it starts should be */

/* The addresses of the module that was unloaded when `process_unloads` was this; all, if that is long ago. */
Span process_unloaded_span(unsigned unload);

bool process_has_attached(void); /* or a process that it was forked from */

/* The rest need a quiet section. */

Region *process_attach(void); /* NULL if the process runs unprofiled */
/* In a child, lets go of the parent's shared memory. The parent's lanes stay readable until the next fork, because the
 * fork may have come from a handler that interrupted a hook. */
void process_retire_parent_region(const Region *in_use);
/* Call every TENDING_NS: offers the region again if no daemon is reading it. */
void process_tend(Region *region, uint64_t now);
void process_forget_counted_hooks(void); /* in all threads' tables */
/* For the tracer. A process without a region gets one, which stays paused until the tracer says otherwise. */
Region *process_begin_visit(uint32_t budget_per_million);
void process_set_paused(bool is_paused);
void process_note_unload(const void *address);

enum { TENDING_NS = 350000000 };

/* Before a step that may cut descendants off from profd. Given the environment of a program that is about to start, it
 * acts only if that program would be. Keeps errno. */
void process_pass_on_connection(char **environment);
/* Notes a gap if a program that starts with this environment will not be traced as this one is, or lack its heap. */
void process_note_missing_variables(char **environment);
