/* What kind of program a run spent its time in, which decides what advice can be followed. */
#pragma once

#include "client/profctl/analysis/question.h"

typedef enum {
    PROGRAM_OWN,       /* native, and built by the user, who can build it again */
    PROGRAM_INSTALLED, /* native, so that --trace works */
    PROGRAM_OTHER,     /* an interpreter or a virtual machine, whose native calls are not the user's; or Go or static */
} ProgramKind;

ProgramKind program_kind(const Question *question);
bool program_is_interpreter(const char *executable); /* by its name, such as python3.11 */
/* Whether this executable or library has the hooks of gcc's -finstrument-functions, and no others. */
bool program_has_gcc_function_hooks(const char *path);
