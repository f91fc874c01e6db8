/* Three stages of known work: pipeline ROUNDS STEPS [CALLS% [STEPS% [SLEEP_US]]].
 * The percentages scale how often transform() is called and what each of its calls does. */
#include <stdlib.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define WORK(steps)                                                       \
    do {                                                                  \
        unsigned long value = chain;                                      \
        for (long step = 0; step < (steps); step++)                       \
            __asm__ volatile("imul %0, %0\n\timul %0, %0" : "+r"(value)); \
        chain = value;                                                    \
    } while (0)
#define ARGUMENT(index, otherwise) (argc > (index) ? atol(argv[index]) : (otherwise))

static volatile unsigned long chain; /* so that one call's work cannot overlap the next one's */

KEEP void parse(long steps) { WORK(steps); }
KEEP void transform(long steps) { WORK(2 * steps); }
KEEP void emit(long steps) { WORK(steps / 2); }
KEEP void flush(long microseconds) { usleep(microseconds); }

int main(int argc, char **argv) {
    long rounds = ARGUMENT(1, 10), steps = ARGUMENT(2, 1000), calls_percent = ARGUMENT(3, 100);
    long transform_steps = steps * ARGUMENT(4, 100) / 100, sleep_us = ARGUMENT(5, 0), owed = 0;
    for (long round = 0; round < rounds; round++) {
        parse(steps);
        for (owed += calls_percent; owed >= 100; owed -= 100)
            transform(transform_steps);
        emit(steps);
        if (sleep_us)
            flush(sleep_us);
    }
    return 0;
}
