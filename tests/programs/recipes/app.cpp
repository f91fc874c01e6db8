#include <algorithm>
#include <vector>

__attribute__((noinline)) void work(std::vector<int> &numbers) { std::sort(numbers.begin(), numbers.end()); }

int main() {
    for (int i = 0; i < 100; i++) {
        std::vector<int> numbers{3, 1, i};
        work(numbers);
    }
}
