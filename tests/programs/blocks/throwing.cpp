// A line that ends in a number is entered so often.
static volatile int sink;

void check(int round) {
    if (round % 3 == 0) // 9
        throw round;    // 3
    sink = sink + 1;    // 6
}

void relay(int round) {
    check(round);    // [relay] 9
    sink = sink + 1; // 6
}

int main() {
    for (int round = 0; round < 9; round++) { // [rounds] 10
        try {
            relay(round);    // 9
            sink = sink + 1; // 6
        } catch (int) {
            sink = sink + 2; // 3
        }
    }
    return 0; // 1
}
