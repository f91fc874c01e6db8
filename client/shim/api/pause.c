#include "client/shim/probes/detail/names.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/visit.h"
#include "client/shim/profshim.h"

static void set_paused(bool is_paused, const Hook *hook) {
    Quiet quiet = quiet_begin();
    threads_shut_gate();
    process_set_paused(is_paused);
    quiet_end(quiet);
    Visit visit; /* so that this thread's clocks stop or start now, and not at its next hook */
    if (visit_begin(&visit, hook))
        visit_end(visit);
}

PUBLIC void profshim_pause(void) {
    Hook hook = HOOK_HERE;
    set_paused(true, &hook);
}

PUBLIC void profshim_resume(void) {
    Hook hook = HOOK_HERE;
    set_paused(false, &hook);
}
