/* The tests state this file's line numbers. */
static volatile int work;

__attribute__((noinline)) static void helper(void) { work++; }

int in_other_file(void) {
    for (int i = 0; i < 5; i++)
        helper();
    return 0;
}
