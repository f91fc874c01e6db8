/* One of two libraries with the same layout, loaded by dlopen_reuse.c. */
static volatile long steps;

__attribute__((noinline)) static void berry_step(void) { steps++; }

__attribute__((noinline)) long berry_run(long count) {
    steps = 0;
    for (long i = 0; i < count; i++)
        berry_step();
    return steps;
}
