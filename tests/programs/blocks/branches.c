// Each mark has the times taken and not taken of its line's branches, in the order of the code.
static volatile int sink;

static void release(int *held) { sink = *held; }

// clang-format off
#define KEEP_IF_OVER(value, limit) if ((value) > (limit)) sink = (value)

static void skip(void) {
    for (int i = 0; i < 10; i++) {  // 7|0
        if (i == 2) continue;       // 1|6
        if (i == 3)                 // 1|5
            continue;
        if (i == 6) break;          // 1|4
        sink = i;
    }
}

static void skip_with_cleanup(void) {
    for (int i = 0; i < 10; i++) {  // 7|0
        __attribute__((cleanup(release))) int held = i;
        if (i == 2)                 // 1|6
            continue;
        if (i == 6)                 // 1|5
            break;
        sink = held;
    }
}

static int count_down(int left) {
    for (;;) {
        if (left-- == 0)            // 1|4
            return 1;
        sink = left;
    }
}

static void count_up(int done) {
    while (1) {
        if (done++ == 4)            // 1|4
            break;
        sink = done;
    }
}

static void grow(int most) {
    for (int i = 1; i <= most; i++) { // 5|1
        unsigned char text[i * 40];
        text[0] = 1;
        KEEP_IF_OVER(i, 4);         // 1|4
        if (i & 1)                  // 3|2
            sink = text[0];
    }
}

static void without_braces(const int *numbers) {
    for (int i = 0; i < 3; i++)     // 3|1
        if (numbers[i])             // 1|2
            sink = i;
}

static void run_down(int one, int other) {
    while (one > 0 || other > 0)    // [either]
        one--, other--;
}

static void choose(int number) {
    if (number == 1) return;        // 1|4
    if (number == 2) goto done;     // 1|3
    if (!(number == 3))             // 2|1
        sink = 1;
    else
        sink = 2;
done:
    switch (number) {
    case 0:
    case 4:
        sink = 3;                   // [shared]
        break;
    case 2:
        sink = 4;
    }
}
// clang-format on

int main(void) {
    skip();
    skip_with_cleanup();
    count_down(4);
    count_up(0);
    grow(5);
    without_braces((int[]){0, 1, 0});
    run_down(2, 5);
    for (int i = 0; i < 5; i++) // 5|1
        choose(i);
}
