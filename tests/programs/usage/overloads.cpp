#include <vector>

static volatile double sink;

namespace shapes {
__attribute__((noinline)) void grow(int by) { sink = sink + by; }
__attribute__((noinline)) void grow(double by) { sink = sink * by; }
} // namespace shapes

int main() {
    for (int by : std::vector<int>{1, 2, 3})
        shapes::grow(by);
    shapes::grow(2.0);
}
