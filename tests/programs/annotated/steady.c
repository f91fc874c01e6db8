/* Every batch is the same, but the first ones have their callee timed. */
static volatile int sink;

__attribute__((noinline)) void tiny(void) { sink++; }

__attribute__((noinline)) void batch(void) {
    for (int i = 0; i < 1000; i++)
        tiny();
}

int main(void) {
    for (int i = 0; i < 3000; i++)
        batch();
}
