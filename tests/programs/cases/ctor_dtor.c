// exit: 0
// calls: before_libraries 1
// calls: before_main 1
// calls: on_exit_list 1
// calls: after_main 1
// calls: leaf 5
// edge: before_libraries leaf 1
// edge: before_main leaf 1
// edge: main leaf 1
// edge: on_exit_list leaf 1
// edge: after_main leaf 1
/* Calls outside main. The .preinit_array entry runs before the constructor of any
 * shared library, a tracer's included. */
#include <stdlib.h>
#include <unistd.h>

static volatile long leaves;

__attribute__((noinline)) static void leaf(void) { leaves++; }
__attribute__((noinline)) static void before_libraries(void) { leaf(); }
__attribute__((noinline)) static void on_exit_list(void) { leaf(); }

__attribute__((used, section(".preinit_array"))) static void (*const preinit)(void) = before_libraries;

__attribute__((noinline, constructor(101))) static void before_main(void) {
    leaf();
    atexit(on_exit_list);
}

__attribute__((noinline, destructor(101))) static void after_main(void) {
    leaf();
    if (leaves != 5)
        _exit(1);
}

int main(void) {
    leaf();
    return leaves != 3;
}
