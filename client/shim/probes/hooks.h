/* What the shim exports, under the names by which it can reach them itself, and the hooks' slow paths. */
#pragma once

#include "client/shim/probes/call_key.h"

/* The hooks of -finstrument-functions, in assembly. */
void profshim_enter(void *function, void *site);
void profshim_exit(void *function, void *site);

void profshim_exit_bare(void); /* gcc's __return__ */
void profshim_with_bare_hooks(void);

/* What the stubs of patched functions call. Only the shared shim has them. */
void profshim_enter_patched(void);
void profshim_enter_by_tail_call(void);
void profshim_exit_patched(void);
void hooks_enter_patched(const Hook *hook);
/* The site is the jump. Returns whether the jumping call has been seen to, so that its exit probe is to be skipped. */
bool hooks_enter_by_tail_call(const Hook *hook);
void hooks_leave_patched(const Hook *hook, uintptr_t returns_to);

void profshim_finalize(void *dso_handle); /* __cxa_finalize(), in unload.c */

/* syscall() and prctl(), in seccomp/watch.c */
long profshim_syscall(long number, long a, long b, long c, long d, long e, long f);
int profshim_prctl(int option, long b, long c, long d, long e);

/* The hooks go on to these, and profd knows a sample in the shim by their prefix. */
void profshim_enter_slowly(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer);
void profshim_exit_slowly(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer);
void profshim_enter_bare_slowly(const uintptr_t *sp, uintptr_t frame_pointer);
void profshim_exit_bare_slowly(const uintptr_t *sp, uintptr_t frame_pointer);
void profshim_enter_by_tail_call_slowly(uintptr_t *sp, uintptr_t frame_pointer, const uint64_t *general,
                                        const uint8_t *vectors);
void profshim_enter_patched_slowly(uintptr_t *sp, uintptr_t frame_pointer, const uint64_t *general,
                                   const uint8_t *vectors);
void profshim_exit_patched_slowly(const uintptr_t *sp, uintptr_t frame_pointer, const uint64_t *general,
                                  const uint8_t *vectors);
int hooks_choose_vector_query(void); /* touches no vector register */
