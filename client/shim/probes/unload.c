/* Notices that a library is being unloaded, after which its addresses may name other functions.
 *
 * Each library's last destructor calls __cxa_finalize(). Unlike a wrapped dlclose(), this is reached while the loader
 * still holds its lock, for dependencies too, and in a plain executable whose plugins alone link the shim. */
#include "client/shim/core/next_symbol.h"
#include "client/shim/probes/hooks.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/threads.h"

typedef void Finalize(void *dso_handle);

static Finalize *libc_finalize;

void profshim_finalize(void *dso_handle) {
    if (!libc_finalize)
        libc_finalize = (Finalize *)next_symbol("__cxa_finalize");
    if (libc_finalize) /* otherwise there is no loader, and so nothing to unload */
        libc_finalize(dso_handle);
    if (!process_has_attached())
        return;
    Quiet quiet = quiet_begin();
    threads_shut_gate();
    process_note_unload(dso_handle);
    thread_tell_listener(false);
    quiet_end(quiet);
}
