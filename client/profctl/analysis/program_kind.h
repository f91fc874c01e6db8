/* What kind of program a run spent its time in, which decides what advice can be followed. */
#pragma once

#include "client/profctl/analysis/question.h"

typedef enum {
    PROGRAM_OWN,       /* native, and built by the user, who can build it again */
    PROGRAM_INSTALLED, /* native, so that --trace works */
    PROGRAM_OTHER,     /* an interpreter or a virtual machine, whose native calls are not the user's; or Go or static */
} ProgramKind;

ProgramKind program_kind(const Question *question);

/* How to have its calls counted: "--trace", with the compiler's flags where they can be used. NULL if calls were
 * counted already, or if that would not help. */
const char *program_ways_to_count(const Question *question);
/* The remark, followed by those ways if there are any. It lasts as long as the program. */
const char *program_with_advice_on_calls(const Question *question, const char *remark);
/* The command that would give names to a JIT compiler's code; NULL if not much time was in code without them. */
const char *program_way_to_name_jit_code(const Question *question);
/* Whether this executable or library has the hooks of gcc's -finstrument-functions, and no others. */
bool program_has_gcc_function_hooks(const char *path);
