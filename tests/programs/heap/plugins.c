/* Loads two libraries in turn, which get the same address. */
#include <dlfcn.h>

__attribute__((noinline)) static void use(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_NOW);
    ((void *(*)(void))dlsym(library, name))();
    dlclose(library);
}

int main(void) {
    for (int i = 0; i < 3; i++) {
        use("./one.so", "by_one");
        use("./two.so", "by_two");
    }
}
