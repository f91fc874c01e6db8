/* FrameRules: one file's rules for unwinding, from its tables or else from its code. One thread at a time. */
#pragma once

#include "daemon/symbols/unwinding/code_reader.h"

typedef struct FrameRules FrameRules;

FrameRules *frame_rules_new(Elf *elf, int fd); /* borrows both */
void frame_rules_free(FrameRules *rules);      /* accepts NULL */

/* `address` is the ELF file's, and within the call instruction if `is_in_call`. The rule lasts until the next call. */
const FrameRule *frame_rules_find(FrameRules *rules, uint64_t address, bool is_in_call);
/* Whether the function that makes this call never returns, because it is a thread's first. */
bool frame_rules_is_outermost(FrameRules *rules, uint64_t address_in_call);
void frame_rules_forget(FrameRules *rules); /* those found so far, to save memory */
CodeReader *frame_rules_code(FrameRules *rules);
