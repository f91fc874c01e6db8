/* `profctl record` loads the shared shim into programs that bring a glibc of their own, of any age. So it asks for no
 * symbol's version, and can do without all that an old libc.so.6 lacks. */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/auxv.h>
#include <sys/platform/x86.h>
#include <time.h>

#ifdef PROFSHIM_SHARED
#pragma weak _dl_find_object
#pragma weak __x86_get_cpuid_feature_leaf
#pragma weak pthread_key_create
#pragma weak pthread_key_delete
#pragma weak pthread_setspecific
#pragma weak getauxval
#pragma weak clock_gettime

static inline bool libc_can_count(void) { return _dl_find_object; }               /* 2.35, which has all of the above */
static inline bool libc_can_identify(void) { return getauxval && clock_gettime; } /* 2.17 */
static inline bool libc_can_time(void) { return libc_can_identify() && pthread_key_create; } /* 2.34, or libpthread */
#else
static inline bool libc_can_count(void) { return true; }
static inline bool libc_can_identify(void) { return true; }
#endif
