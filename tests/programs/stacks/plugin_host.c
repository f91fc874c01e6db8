/* Has no C++ runtime of its own, and runs `main` of each plugin that it is given, twice over. */
#include <dlfcn.h>
#include <stddef.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern void *__cxa_begin_catch(void *) __attribute__((weak));

int main(int argc, char **argv) {
    if (__cxa_begin_catch || dlsym(RTLD_DEFAULT, "__cxa_begin_catch"))
        return 2;
    for (int i = 0; i < 2 * (argc - 1); i++) {
        void *plugin = dlopen(argv[1 + i % (argc - 1)], RTLD_NOW | RTLD_LOCAL);
        if (!plugin || ((int (*)(void))dlsym(plugin, "main"))() != 0)
            return 1;
    }
}
