// All the time of each hot function is in calls that are inlined into it.
#include <algorithm>
#include <numeric>
#include <vector>

static inline __attribute__((always_inline)) unsigned mix(unsigned value) {
    for (int i = 0; i < 40; i++)
        value = (value ^ value >> 7) * 2654435761U + 1; // inside mix
    return value;
}

extern "C" __attribute__((noinline)) unsigned scramble(unsigned rounds) {
    unsigned value = 1;
    for (unsigned i = 0; i < rounds; i++)
        value = mix(value + i); // the call of mix
    return value;
}

extern "C" __attribute__((noinline)) unsigned fold(const std::vector<unsigned> &values) {
    return std::accumulate(values.begin(), values.end(), 1U,
                           [](unsigned sum, unsigned next) { return sum * 31 ^ next; });
}

int main(int argc, char **) {
    std::vector<unsigned> values(100000);
    std::iota(values.begin(), values.end(), scramble(1500000 * argc));
    volatile unsigned sink = 0;
    for (int i = 0; i < 500 * argc; i++) {
        values[i]++;
        sink = sink + fold(values);
    }
}
