// Templates whose lines have branches that only an exception reaches, and a lambda that never runs.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

int main(int argc, char **) {
    std::map<std::string, int> seen;
    std::vector<int> numbers;
    for (int i = 0; i < 100; i++) {
        seen[std::to_string(i % 7)]++;
        numbers.push_back(i * 37 % 11);
    }
    auto complain = [](int count) { std::exit(count); };
    if (argc > 5)
        complain(argc);
    std::sort(numbers.begin(), numbers.end(), [](int a, int b) { return a > b; });
    return seen.empty();
}
