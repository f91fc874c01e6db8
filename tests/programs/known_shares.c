/* Hot, tiny functions whose times are known by construction. The first argument picks the scene. */
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define WORK(steps)                                                       \
    do {                                                                  \
        unsigned long value = chain;                                      \
        for (int step = 0; step < (steps); step++)                        \
            __asm__ volatile("imul %0, %0\n\timul %0, %0" : "+r"(value)); \
        chain = value;                                                    \
    } while (0)

static volatile unsigned long chain; /* so that one call's work cannot overlap the next one's */

KEEP void one_part(void) { WORK(100); }
KEEP void three_parts(void) { WORK(300); }

KEEP void shares(void) {
    for (int i = 0; i < 1000000; i++) {
        one_part();
        three_parts();
    }
}

KEEP void expression(int depth);

KEEP void term(int depth) {
    WORK(50);
    if (depth)
        expression(depth - 1);
}

KEEP void expression(int depth) {
    WORK(50);
    term(depth);
}

KEEP void cycle(void) {
    for (int i = 0; i < 200000; i++)
        expression(9);
}

KEEP void rarely_blocks(int i) {
    if (i == 900000)
        usleep(300000);
}

KEEP void blocking(void) {
    for (int i = 0; i < 1000000; i++)
        rarely_blocks(i);
}

KEEP void sleeps_then_calls(void) {
    usleep(400000);
    for (int i = 0; i < 2000000; i++)
        rarely_blocks(0);
}

int main(int argc, char **argv) {
    const char *scene = argc > 1 ? argv[1] : "";
    if (strcmp(scene, "shares") == 0)
        shares();
    else if (strcmp(scene, "cycle") == 0)
        cycle();
    else if (strcmp(scene, "blocking") == 0)
        blocking();
    else
        sleeps_then_calls();
    return 0;
}
