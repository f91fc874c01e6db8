/* The handler of the timers' signal. glibc keeps that signal for itself, to make setuid() reach all threads, so a
 * program cannot block it, wait for it or claim it through libc. What glibc sends is passed on to its own handler.
 *
 * The kernel raises a CPU-time timer's signal as its thread returns to user mode, so it interrupts no system call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TIMER_SIGNAL = 33 };
#define TIMER_SIGNAL_BIT (UINT64_C(1) << (TIMER_SIGNAL - 1))

/* Call it again whenever glibc may have installed its own, which it does as it starts its first thread. */
bool handler_install(void);
bool handler_take_news(void); /* whether it has taken a sample since this was last asked */
