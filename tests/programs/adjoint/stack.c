/* A small AD runtime: a stack of doubles that knows its own peak. -DCLASSIC and -DSILENT choose how it tells its size.
 */
#include <stdint.h>
#include <stdio.h>

static _Thread_local double stack[1 << 16];
static _Thread_local long depth, peak;

#ifdef CLASSIC
long bigStackSize;
long smallstacksize_(void) { return depth % 16 * 8; }
static void count_blocks(void) { bigStackSize = depth / 16 * 128; }
#else
static void count_blocks(void) {}
#ifndef SILENT
uint64_t adStack_getCurrentStackSize(void) { return 8 * (uint64_t)depth; }
#endif
#endif

void push_(const double *number) {
    stack[depth++] = *number;
    peak = depth > peak ? depth : peak;
    count_blocks();
}

void pop_(double *number) {
    *number = stack[--depth];
    count_blocks();
}

void report_(const double *gradient) { printf("%ld %a\n", 8 * peak, *gradient); }
