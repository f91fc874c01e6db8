/* How the kernel and glibc save a thread's registers, for a signal and for longjmp(). */
#pragma once

#include "schema/arch/machine.h"

#ifdef __x86_64__
#include "schema/arch/x86_64/contexts.h"
#endif
