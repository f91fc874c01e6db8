// Uses members of libstdc++ that are always inlined and have no copy in the library.
#include <sstream>
#include <string>

int main(int, char **argv) {
    std::string text = argv[0];
    std::wstring wide(100, L'x');
    std::ostringstream stream;
    stream << text + "x" << wide.size();
    return !stream.str().ends_with("x100");
}
