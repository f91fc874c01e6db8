/* What the cases share. Their header lines are explained in tests/support/case.h. */
#pragma once

#define OUTLINED __attribute__((noinline)) static
#define INLINED __attribute__((always_inline)) static inline
#define UNHOOKED __attribute__((noinline, no_instrument_function)) static

/* Enough calls for a tiny function to be timed at first and then, on the fast path, only counted. */
enum { HOT = 120000 };
