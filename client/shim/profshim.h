/* libprofshim: the part of profd that lives in the profiled program.
 *
 * A program needs no call to be profiled: build it with the flags that `profctl flags` prints. */
#ifndef PROFSHIM_H
#define PROFSHIM_H

/* Put before a function to leave it without hooks. Its time then counts as its caller's. */
#define PROFSHIM_SKIP __attribute__((no_instrument_function))

#endif
