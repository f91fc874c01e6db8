/* CodeReader: works out a frame's layout from machine code that has no unwind tables, such as assembly, musl, and the
 * linkage tables of lld and mold. Addresses are the ELF file's. One thread at a time. */
#pragma once

#include "daemon/symbols/unwinding/frame_rule.h"

typedef struct CodeReader CodeReader;

CodeReader *code_reader_new(Elf *elf, int fd); /* borrows both */
void code_reader_free(CodeReader *reader);     /* accepts NULL */

/* `address` is that of the next instruction to run. */
FrameRule code_reader_rule(CodeReader *reader, uint64_t address, bool follows_call);
bool code_reader_is_return_address(CodeReader *reader, uint64_t address);
