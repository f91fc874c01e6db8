/* Functions with arguments of every kind, each called once. tests/e2e/capture.c says what they must show. */
#include <complex.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define KEEP __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

typedef enum { READ, WRITE = 200, FAILED = -3 } Mode;
typedef struct {
    long count;
    double share;
} Mixed;
typedef struct {
    float x, y;
    int z;
} Point;
typedef struct {
    long a, b, c;
} Large;
typedef struct __attribute__((packed)) {
    char c;
    int i;
} Packed;
struct Hidden;
struct Hidden *hidden_new(void);

typedef struct Item {
    unsigned kind : 4;
    int delta : 7;
    union {
        void *ptr;
        long number;
    };
    char code[4];
    short grid[2][3];
    struct Item *next;
    char rest[];
} Item;
typedef struct {
    int argc;
    Item **argv;
} Client;

KEEP int integers(signed char c, unsigned short s, int i, uint64_t u, bool b, Mode mode, long seventh, Mode eighth) {
    USE(c);
    USE(s);
    USE(i);
    USE(u);
    USE(b);
    USE(mode);
    USE(seventh);
    USE(eighth);
    return i - 1;
}

KEEP float reals(float f, int i, double d, double missing) {
    USE(f);
    USE(i);
    USE(d);
    USE(missing);
    return 2 * f;
}

KEEP Large structs(Mixed mixed, Large large, Point point, Packed packed, int last) {
    USE(mixed.count);
    USE(mixed.share);
    USE(large.c);
    USE(point.y);
    USE(point.z);
    USE(packed.i);
    return (Large){1, 2, last};
}

KEEP Mixed wide(long double l, __int128 w, double complex z, int i, double d, long a, long b, Mixed fits, Mixed spilt,
                int last) {
    USE((double)l);
    USE((long)w);
    USE(creal(z));
    USE(i);
    USE(d);
    USE(a);
    USE(b);
    USE(fits.count);
    USE(spilt.share);
    USE(last);
    return (Mixed){8, 0.5};
}

KEEP int variadic(int result, double d, ...) {
    USE(d);
    return result + 1;
}

KEEP int reassigned(int n, int m) {
    USE(&m);
    n++;
    USE(n);
    return 0;
}

KEEP void fields(Client *c, struct Hidden *hidden) {
    USE(c);
    USE(hidden);
}

KEEP void strings(const char *name, const char *lengthy, const char *at_edge, const char *null, const char *wild,
                  const int *gone) {
    USE(name);
    USE(lengthy);
    USE(at_edge);
    USE(null);
    USE(wild);
    USE(gone);
}

KEEP __attribute__((ms_abi)) void foreign(int a, int b) {
    USE(a);
    USE(b);
}

static volatile int one = 1, sink;

/* Compilers drop `unused`, make `fixed` a constant, and pass what `pointer` points to. */
static KEEP int reshaped(int unused, int fixed, const int *pointer, int size) {
    (void)unused;
    sink = *pointer + fixed * size;
    return size + 1;
}

/* They drop this result. */
static KEEP int ignored(int n) {
    USE(n);
    return 3 * n;
}

KEEP int descend(int depth) {
    int below = depth ? descend(depth - 1) : 0;
    USE(below);
    return below + 2;
}

int main(void) {
    integers(-5, 65535, -70000, UINT64_MAX, true, FAILED, -7, (Mode)9);
    reals(0.1f, 3, -2.5, NAN);
    structs((Mixed){11, 0.25}, (Large){21, 22, 23}, (Point){1.5f, 2.5f, -4}, (Packed){1, 77}, 99);
    wide(1, 2, 3, 4, 5.5, 6, 7, (Mixed){31, 1}, (Mixed){41, 4.5}, 51);
    variadic(5, 1.5, 2, 3.0);
    reassigned(10, 20);
    foreign(1, 2);
    int four = 4 * one;
    sink = reshaped(one, 5, &four, 10 * one);
    ignored(7 * one);

    static Item second = {.kind = 9,
                          .delta = -33,
                          .ptr = "key:1",
                          .code = {'a', 'b', 'c', 'd'},
                          .grid = {{1, 2, 3}, {4, 5, 6}},
                          .rest = "tail"};
    static Item first = {.number = 42, .next = &second};
    fields(&(Client){2, (Item *[]){&first, &second}}, hidden_new());

    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page + 4096, 4096, PROT_NONE);
    memset(page, 'x', 4095);
    errno = EDOM;
    strings("caf\xc3\xa9", page, page + 4092, NULL, (char *)8, (int *)(page + 4094));
    if (errno != EDOM)
        return 1;
    return descend(100 * one) != 202;
}
