// flags: -ldl
// lib: dlopen_reuse_a_lib.c
// lib: dlopen_reuse_b_lib.c
// exit: 0
// calls: apple_run 2
// calls: apple_step 200
// calls: berry_run 2
// calls: berry_step 60
// edge: visit apple_run 2
// edge: visit berry_run 2
// edge: apple_run apple_step 200
// edge: berry_run berry_step 60
/* Two libraries of the same shape are loaded and unloaded in turn, so one address
 * names different functions at different times. Address reuse is up to the loader;
 * the program prints a note if it did not happen. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) static uintptr_t visit(const char *path, const char *name, long steps) {
    void *library = dlopen(path, RTLD_NOW);

    if (!library)
        return 0;
    long (*run)(long) = (long (*)(long))dlsym(library, name);
    uintptr_t address = run && run(steps) == steps ? (uintptr_t)run : 0;
    dlclose(library);
    return address;
}

int main(void) {
    for (int i = 0; i < 2; i++) {
        uintptr_t apple = visit("./libdlopen_reuse_a_lib.so", "apple_run", 100);
        uintptr_t berry = visit("./libdlopen_reuse_b_lib.so", "berry_run", 30);

        if (!apple || !berry)
            return 1;
        if (apple != berry)
            puts("note: the address was not reused");
    }
    return 0;
}
