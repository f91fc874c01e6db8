/* What the shim exports, under the names by which it can reach them itself, and the hooks' slow paths. */
#pragma once

#include <stdint.h>

/* The hooks of -finstrument-functions, in assembly. */
void profshim_enter(void *function, void *site);
void profshim_exit(void *function, void *site);

void profshim_exit_bare(void); /* gcc's __return__ */
void profshim_with_bare_hooks(void);

void profshim_finalize(void *dso_handle); /* __cxa_finalize(), in unload.c */

/* syscall() and prctl(), in seccomp/watch.c */
long profshim_syscall(long number, long a, long b, long c, long d, long e, long f);
int profshim_prctl(int option, long b, long c, long d, long e);

/* The hooks go on to these, and profd knows a sample in the shim by their prefix. */
void profshim_enter_slowly(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer);
void profshim_exit_slowly(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer);
void profshim_enter_bare_slowly(const uintptr_t *sp, uintptr_t frame_pointer);
void profshim_exit_bare_slowly(const uintptr_t *sp, uintptr_t frame_pointer);
int hooks_choose_vector_query(void); /* touches no vector register */
