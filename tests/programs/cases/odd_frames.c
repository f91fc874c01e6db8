// exit: 0
// edge: driver with_alloca 120000
// edge: driver with_array 120000
// edge: driver over_aligned 120000
// edge: driver aligned_array 120000
// edge: driver huge 120000
// edge: driver many_arguments 120000
// edge: with_alloca leaf 240000
// edge: with_array leaf 120000
// edge: over_aligned leaf 120000
// edge: aligned_array leaf 120000
// edge: huge leaf 120000
// edge: many_arguments leaf 120000
// edge: main finish 1
/* Frames whose size varies, or is large, or whose stack is realigned. Some of the calls are jumped out of. */
#include "case.h"

#include <alloca.h>
#include <setjmp.h>

static jmp_buf landing;
static volatile long work;
static int round_number;

OUTLINED void finish(void) { work++; }

OUTLINED void leaf(volatile char *memory) {
    *memory = 1;
    if (round_number % 7 == 0)
        _longjmp(landing, 1);
}

OUTLINED void with_alloca(int size) {
    if (_setjmp(landing) == 0)
        leaf(alloca(size));
    if (_setjmp(landing) == 0)
        leaf(alloca(size));
}

OUTLINED void with_array(int size) {
    char memory[size];
    leaf(memory);
}

OUTLINED void over_aligned(int size) {
    _Alignas(256) char memory[256];
    leaf(memory + size % 256);
}

OUTLINED void aligned_array(int size) {
    _Alignas(128) char fixed[128];
    char memory[size];
    leaf(size % 2 ? fixed : memory);
}

OUTLINED void huge(int size) {
    char memory[2 << 20];
    leaf(memory + size);
}

typedef struct {
    char bytes[2000];
} Bulk;

OUTLINED void many_arguments(Bulk bulk) { leaf(bulk.bytes); }

OUTLINED void driver(int size) {
    static void (*const functions[])(int) = {with_alloca, with_array, over_aligned, aligned_array, huge};
    static Bulk bulk;
    for (volatile int i = 0; i < 5; i++)
        if (_setjmp(landing) == 0)
            functions[i](size);
    if (_setjmp(landing) == 0)
        many_arguments(bulk);
}

int main(void) {
    for (round_number = 0; round_number < HOT; round_number++)
        driver(1 + round_number * 37 % 9000);
    finish();
}
