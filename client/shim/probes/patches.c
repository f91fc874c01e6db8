#include "client/shim/probes/patches.h"

#include "client/shim/probes/hook_call.h"
#include "client/shim/probes/process.h"

#include <linux/membarrier.h>
#include <sys/mman.h>

typedef struct RemovedExit {
    struct RemovedExit *next;
    HookCall call;
} RemovedExit;

void patches_prepare(void) { system_call(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0); }

bool patches_lock(void) { return !atomic_exchange(&process_page.is_patching, true); }

void patches_unlock(void) { process_page.is_patching = false; }

/* Afterwards this thread sees all that the others have written, and they run the code as it is now. */
static bool synchronise_threads(void) {
    return system_call(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0) == 0;
}

/* The page stays executable throughout. One that the program has made writable itself is left so. */
static bool write_code(uint8_t *at, uint8_t byte) {
    uintptr_t page = (uintptr_t)at & ~(uintptr_t)(PAGE_BYTES - 1);
    bool is_writable = system_call(SYS_madvise, page, PAGE_BYTES, MADV_POPULATE_WRITE) == 0;
    if (!is_writable && system_call(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    *(volatile uint8_t *)at = byte;
    if (!is_writable)
        system_call(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_EXEC);
    return true;
}

/* A hook takes the calls of counted functions off the top of its lane before it leaves, so only a top can need the
 * exit. A lane that has stopped for a pause finds out by itself which of its calls have ended. */
static bool is_awaited(const Probe *probe, const Region *region, const Lane *own_lane) {
    for (const Lane *lane = region->newest_lane; lane; lane = lane->previous_in_region) {
        if (lane == own_lane)
            continue;
        if (PEEK(lane->is_in_hook))
            return true;
        const Frame *top = *(Frame *const volatile *)&lane->top;
        if (!lane->is_frozen && top->node->probe == probe)
            return true;
    }
    return false;
}

static PatchOutcome remove_exit(Probe *probe, HookCall call, const Region *region, const Lane *own_lane) {
    if (!synchronise_threads())
        return PATCH_NEVER;
    if (probe->state != PROBE_COUNTED || is_awaited(probe, region, own_lane))
        return PATCH_NOT_NOW;
    RemovedExit *removed = memory_for_good(sizeof *removed);
    if (!removed)
        return PATCH_NEVER;
    *removed = (RemovedExit){probe->removed_exits, call};
    probe->removed_exits = removed; /* first, since another thread may fork */
    return write_code(call.opcode, call.idle_opcode) ? PATCH_DONE : PATCH_NEVER;
}

PatchOutcome patches_remove_exit(Probe *probe, uintptr_t hook, const Region *region, const Lane *own_lane) {
    if (!patches_lock())
        return PATCH_NOT_NOW;
    HookCall call;
    PatchOutcome outcome = hook_call_find_exit(hook, &call) ? remove_exit(probe, call, region, own_lane) : PATCH_NEVER;
    patches_unlock();
    return outcome;
}

/* A debugger's breakpoint in place of the opcode would later be turned back into the idle one. */
bool patches_restore_exits(Probe *probe) {
    if (!probe->removed_exits)
        return true;
    for (const RemovedExit *removed = probe->removed_exits; removed; removed = removed->next) {
        const HookCall *call = &removed->call;
        if (!hook_call_is_there(call) || *call->opcode == call->calling_opcode)
            continue;
        if (*call->opcode != call->idle_opcode || !write_code(call->opcode, call->calling_opcode))
            return false;
    }
    probe->removed_exits = NULL;
    return synchronise_threads();
}
