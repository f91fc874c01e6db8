/* Stays: how often each loop went round between its entry and its exit. A loop has one stay open for each frame that
 * is in it, which is known to be over only when the loop is next met at that depth of the stack, or above. */
#pragma once

#include "client/shim/blocks/graph.h"

/* For a watched jump, with the stack pointer of its callback. */
void stays_note_jump(Coverage *coverage, const Jump *jump, uintptr_t sp);

/* These need a quiet section. */
void stays_close_all(Coverage *coverage);
void stays_interrupt(Coverage *coverage); /* some jumps have gone uncounted */
void stays_disown(Coverage *coverage);    /* their records are another process's */
