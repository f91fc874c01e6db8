/* Jumps: the pairs of consecutive blocks in a bb.out, and the branches and callers that can be told from them. */
#pragma once

#include "client/profctl/verbs/import/blocks.h"

/* What a jump to a function's first block may be, by the mode that it was traced in. */
typedef enum { JUMPS_HIDE_CALLS, JUMPS_SHOW_CALLS, JUMPS_SHOW_CALLS_AND_RETURNS, JUMP_MODES } JumpMode;

typedef struct Jumps Jumps;

Jumps *jumps_new(Import *import);
void jumps_free(Jumps *jumps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Jumps, jumps_free)

void jumps_add(Jumps *jumps, uint64_t from, uint64_t to, JumpMode mode, int64_t count); /* address 0 is outside */
/* For a block with a real address. False if that address is another block's. */
bool jumps_add_block(Jumps *jumps, const ImportedBlock *block, bool starts_function);
/* Call once the functions have their calls. Those that no jump explains get an edge without a caller. */
void jumps_store(Jumps *jumps);
