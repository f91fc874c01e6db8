/* One call site, which is in no region, or in either of two. */
#include <profshim.h>
#include <stddef.h>

static volatile int sink;

__attribute__((noinline)) static void leaf(void) { sink++; }

__attribute__((noinline)) static void work(const char *name, int calls) {
    ProfshimRegion region = name ? profshim_region_begin(name) : NULL;
    for (int i = 0; i < calls; i++)
        leaf();
    profshim_region_end(region);
}

int main(void) {
    for (int round = 0; round < 10; round++) {
        work(NULL, 100000);
        work("red", 20000);
        work("blue", 30000);
    }
}
