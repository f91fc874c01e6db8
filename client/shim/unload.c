/* Notices that a library is being unloaded, after which its addresses may name other functions.
 *
 * Each library's last destructor calls __cxa_finalize(). Unlike a wrapped dlclose(), this is reached while the loader
 * still holds its lock, for dependencies too, and in a plain executable whose plugins alone link the shim. */
#include "client/shim/hooks.h"
#include "client/shim/process.h"
#include "client/shim/threads.h"

#include <dlfcn.h>

typedef void Finalize(void *dso_handle);

static Finalize *libc_finalize;

static void find_libc_finalize(void) {
    libc_finalize = (Finalize *)dlsym(RTLD_NEXT, "__cxa_finalize");
    if (!libc_finalize) /* libc was loaded ahead of the shim, or there is no loader and so nothing to unload */
        libc_finalize = (Finalize *)dlsym(RTLD_DEFAULT, "__cxa_finalize");
}

void profshim_finalize(void *dso_handle) {
    if (!libc_finalize)
        find_libc_finalize();
    if (libc_finalize)
        libc_finalize(dso_handle);
    Quiet quiet = quiet_begin();
    threads_shut_gate();
    process_note_unload(dso_handle);
    quiet_end(quiet);
}
