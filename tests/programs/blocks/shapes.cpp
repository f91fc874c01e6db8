// A line that ends in a number is entered so often.
static volatile int sink;

// Like a function of the standard library, it has no hooks.
__attribute__((no_instrument_function)) void drain(int left) { // 2
    while (left > 0) {                                         // [bare] 9
        sink = sink + 1;                                       // 7
        left--;                                                // 7
    }
}

struct Cursor {
    int at;
    int operator*() const { return at; }
    void operator++() { at++; }
    bool operator!=(const Cursor &other) const { return at != other.at; }
};

struct Five {
    static Cursor begin() { return {0}; }
    static Cursor end() { return {5}; }
};

void choose(int number) {
    if (number > 0 && (number == 1 || number == 4)) // [either] 5
        sink = number;                              // 2
}

int main() {
    drain(3);
    drain(4);
    for (int number : Five()) // [range] 6
        choose(number);       // 5
    return 0;
}
