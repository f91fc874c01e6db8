/* The tracer's way into a process that was running already. */
#include "schema/wire/attach.h"

#include "client/shim/core/next_symbol.h"
#include "client/shim/probes/threads.h"
#include "client/shim/trace/loading.h"

PUBLIC void profshim_attach(WireAttach *attach);

static WireAttachOutcome prepare(WireAttach *attach) {
    const Region *region = process_begin_visit(attach->budget_per_million);
    if (!region)
        return WIRE_ATTACH_NO_REGION;
    attach->needs_stand_ins = (region->identity.modes & WIRE_MODE_VISITED) && !symbol_after_shim("__libc_start_main");
    return loading_prepare_all(&attach->key) ? WIRE_ATTACHED : WIRE_ATTACH_NO_TRACER;
}

void profshim_attach(WireAttach *attach) {
    static _Atomic long busy_pid; /* so that a child that is forked meanwhile is not busy for good */
    if (attach->version != WIRE_REGION_VERSION)
        return;
    Quiet quiet = quiet_begin();
    threads_shut_gate();
    long pid = system_call(SYS_getpid);
    attach->outcome = WIRE_ATTACH_BUSY;
    if (atomic_exchange(&busy_pid, pid) != pid) {
        attach->outcome = prepare(attach);
        busy_pid = 0;
    }
    quiet_end(quiet);
}
