/* Timers: the shim samples its own process, if profd asks for that because the kernel refuses it perf events.
 * Each thread has a timer on its CPU time, whose signal handler copies the registers and the stack for profd to unwind.
 * This is what the rest of the shim tells them. All of it does nothing while they are off, and keeps errno. */
#pragma once

#ifdef PROFSHIM_SHARED
void timers_note_leaving(void); /* the process may be about to exec, exit or unload a library */
void timers_stop(void);         /* for good */
/* Keeps the timers off in a new program, if it would inherit a filter that punishes their system calls. */
void timers_prepare_environment(char **environment);
#else /* A static program has no way to see its threads start. */
static inline void timers_stop(void) {}
#endif
