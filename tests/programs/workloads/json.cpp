// Parses the JSON file that the first argument names, with nlohmann's library, and prints how many records it has.
#include <nlohmann/json.hpp>

#include <fstream>
#include <iostream>

int main(int argc, char **argv) try {
    std::ifstream file(argc > 1 ? argv[1] : "/dev/stdin");
    std::cout << nlohmann::json::parse(file).size() << '\n';
} catch (const std::exception &trouble) {
    std::cerr << trouble.what() << '\n';
    return 1;
}
