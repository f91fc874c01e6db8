/* libprofshim: the part of profd that lives in the profiled program.
 *
 * A program needs no call to be profiled: build it with the flags that `profctl flags` prints. What is here adds to
 * that, and also works without -finstrument-functions. Any thread or signal handler may call it, and errno is kept.
 * With -DPROFSHIM_DISABLE it all compiles to nothing, its arguments are not evaluated, and no library is needed. */
#ifndef PROFSHIM_H
#define PROFSHIM_H

#include <stdint.h>

/* Put before a function to leave it without hooks. Its time then counts as its caller's. */
#define PROFSHIM_SKIP __attribute__((no_instrument_function))

typedef const struct ProfshimName *ProfshimRegion;

#ifndef PROFSHIM_DISABLE

#ifdef __cplusplus
extern "C" {
#endif

/* A region is counted and timed as if it were a function, called where it begins. It ends, with all that is open
 * inside it, on the same thread, and at the latest when the function with hooks that began it returns.
 * All names are copied, and cut to 127 bytes. */
ProfshimRegion profshim_region_begin(const char *name);
void profshim_region_end(ProfshimRegion region);

/* Tags the innermost open call or region, and those that end inside it from now on. Text is cut to 96 bytes. */
void profshim_tag(const char *name, const char *text);
void profshim_tag_integer(const char *name, int64_t number);

/* Adds a finite number to the statistics of its name, and tags the innermost call with it. */
void profshim_value(const char *name, double number);
void profshim_value_integer(const char *name, int64_t number);

/* For all threads of the process. They do not nest. */
void profshim_pause(void);
void profshim_resume(void);

#ifdef __cplusplus
}
#endif

PROFSHIM_SKIP __attribute__((always_inline, unused)) static __inline__ void
profshim_leave_scope(const ProfshimRegion *region) {
    profshim_region_end(*region);
}

#define PROFSHIM_JOIN_NOW(one, other) one##other
#define PROFSHIM_JOIN(one, other) PROFSHIM_JOIN_NOW(one, other)

/* A region from here to the end of the enclosing block, however that is left. */
#define PROFSHIM_REGION(name)                                       \
    const ProfshimRegion PROFSHIM_JOIN(profshim_scope, __COUNTER__) \
        __attribute__((cleanup(profshim_leave_scope), unused)) = profshim_region_begin(name)

#else

/* The arguments are still checked, and count as used. Nothing defines these two. */
int profshim_unused_text(const char *name, const char *text);
int profshim_unused_number(const char *name, double number);

PROFSHIM_SKIP __attribute__((always_inline, unused)) static __inline__ ProfshimRegion profshim_no_region(void) {
    return 0;
}

#define profshim_region_begin(name) (profshim_tag(name, ""), profshim_no_region())
#define profshim_region_end(region) ((void)sizeof((region) == 0))
#define profshim_tag(name, text) ((void)sizeof profshim_unused_text(name, text))
#define profshim_value(name, number) ((void)sizeof profshim_unused_number(name, (double)(number)))
#define profshim_value_integer(name, number) profshim_value(name, number)
#define profshim_tag_integer(name, number) profshim_value(name, number)
#define profshim_pause() ((void)0)
#define profshim_resume() ((void)0)
#define PROFSHIM_REGION(name) profshim_tag(name, "")

#endif
#endif
