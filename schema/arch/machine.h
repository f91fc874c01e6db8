/* What the shim and the daemon need of the processor and its ABI. A port gives each of these names its own meaning. */
#pragma once

#ifdef __x86_64__
#include "schema/arch/x86_64/abi.h"
#include "schema/arch/x86_64/instructions.h"
#else
#error "profd runs only on x86-64"
#endif
