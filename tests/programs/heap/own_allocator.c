/* An allocator so small that its callers keep values in registers that it is known to leave alone, and a tail call of
 * it. Another under a prefix serves beside it. It exits with 1 if a value is lost. */
#include <stddef.h>

#define KEEP __attribute__((noinline))

static _Alignas(16) char arena[1 << 22];
static size_t used;
static void *volatile kept;
static volatile long whole = 3;
static volatile double real = 0.5;

KEEP void *malloc(size_t size) { return arena + (used += (size + 31) & -16UL) - ((size + 15) & -16UL); }
KEEP void free(void *block) { __asm__ volatile("" : : "r"(block)); }
KEEP void *je_mallocx(size_t size, int flags) { return (char *)malloc(size + 16) + 16 + flags; }
KEEP void je_sdallocx(void *block) { free((char *)block - 16); }

/* A name of mimalloc's, but without its prefix. */
KEEP void *zalloc(char *pool, int a, int b, int c, int d, int e) { return pool + a + b + c + d + e; }

KEEP void *passes_on(size_t size) { return malloc(size); }

KEEP int by_its_own(void) {
    long a = whole, b = whole + 1, c = whole + 2, d = whole + 3, e = whole + 4, f = whole + 5, g = whole + 6,
         h = whole + 7;
    double x = real, y = real * 2;
    for (int i = 0; i < 1000; i++) {
        free(kept = malloc(100));
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h), "+x"(x), "+x"(y));
    }
    kept = passes_on(5);
    je_sdallocx(kept = je_mallocx(84, (int)whole - 3));
    je_sdallocx(kept = je_mallocx(984, (int)whole - 3));
    kept = zalloc(arena, 1, 2, 3, 4, 5);
    return a + b + c + d + e + f + g + h == 52 && x + y == 1.5 && kept == arena + 15;
}

int main(void) { return !by_its_own(); }
