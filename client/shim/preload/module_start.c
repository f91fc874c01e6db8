/* Patches the program as early as the shared shim can: first the probes, and over them the allocator's entries. */
#include "client/shim/core/system.h"
#include "client/shim/heap/start.h"
#include "client/shim/trace/loading.h"
#include "client/shim/trace/stubs.h"

static void patch(uintptr_t starting, char **environment) {
    loading_trace_new_modules(starting, environment);
    heap_start(environment, stubs_lead_tail_calls_to);
}

/* Each module's start-up code calls this before its constructors, under the loader's lock. A wrapped dlopen() would
 * come too late, and change where the loader searches. The version is no default, so that no program is linked against
 * it. */
__asm__(".symver profshim_module_starts, __gmon_start__@GLIBC_2.2.5");
PUBLIC void profshim_module_starts(int count, char **arguments, char **environment);
void profshim_module_starts(int count, char **arguments, char **environment) {
    (void)count, (void)arguments;
    patch((uintptr_t)__builtin_return_address(0), environ ? environ : environment);
}

/* A program that is built for gprof has its own. */
__attribute__((constructor)) static void patch_at_start(void) { patch(0, environ); }
