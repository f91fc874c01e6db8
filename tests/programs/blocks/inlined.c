/* A line that ends in a number is entered so often. */
static volatile int sink;

void never(void) {
    sink = 0; // 0
}

static inline __attribute__((always_inline)) int twice(int number) {
    return 2 * number; // 5
}

int main(void) {
    for (int i = 0; i < 5; i++) {
        if (i < 3) {
            sink = 1;           // 3
        } else if (sink == 1) { // 2
            sink = 2;           // 1
        }
        sink = sink + twice(0);
    }
    return 0;
}
