/* The vDSO is the kernel's library, which every process has mapped and which no file holds. */
#pragma once

#include "daemon/symbols/unwinding/images.h"

#define VDSO_NAME "[vdso]"

static inline bool vdso_is_32_bit(const Mapping *mapping) { return mapping->start <= UINT32_MAX; }
/* A descriptor of a copy, or -1. That of a 32-bit process is to be had only with the right to ptrace it. */
int vdso_copy(uint32_t pid, const Mapping *mapping);
