#include "client/shim/trace/loading.h"

#include "client/shim/core/code.h"
#include "client/shim/core/identity.h"
#include "client/shim/core/memory.h"
#include "client/shim/core/modules.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/threads.h"
#include "client/shim/trace/stubs.h"
#include "client/shim/trace/tracer_link.h"

#include <link.h>
#include <sys/mman.h>

typedef struct {
    int connection;
    bool patches;
    uintptr_t only_around; /* 0 for all modules */
    size_t modules_passed;
    WireTraceRequest request;
} Loading;

static size_t modules_at_start; /* which come first in the loader's list, and stay */

/* False, with nothing written, if a debugger or the loader has changed its code. */
static bool patch_function(const MappedPlan *mapped, uint32_t index) {
    WirePlanRange range = WIRE_PLAN_PART(mapped->plan, WirePlanFunction, functions)[index].patches;
    const WirePatch *first = WIRE_PLAN_PART(mapped->plan, WirePatch, patches) + range.first;
    for (const WirePatch *patch = first; patch < first + range.count; patch++)
        if (memcmp((const char *)mapped->position.bias + patch->address, patch->original, patch->size) != 0)
            return false;
    for (const WirePatch *patch = first; patch < first + range.count; patch++) {
        uint8_t bytes[WIRE_PATCH_BYTES];
        wire_patch_bytes(patch, mapped->position, bytes);
        for (uint8_t i = 0; i < patch->size; i++)
            ((volatile uint8_t *)mapped->position.bias)[patch->address + i] = bytes[i];
    }
    return true;
}

static void keep_hooked_functions_timed(const Chosen *chosen, uintptr_t bias) {
    for (const WireTraceChoice *choice = chosen->choices; choice < chosen->choices + chosen->count; choice++) {
        Probe *probe = choice->function == WIRE_NONE ? probes_find_or_add_function(bias + choice->address) : NULL;
        if (probe) {
            probe->stays_timed = true;
            probes_time_again(probe);
        }
    }
}

/* No other thread can be in the module yet, if this one is to patch it. */
static WireTraceResult trace_module(const Loading *loading, const struct dl_phdr_info *module, const Chosen *chosen,
                                    uint32_t *changed) {
    const MappedPlan *mapped = NULL;
    WireTraceResult result = {.status = process_attach() ? WIRE_TRACED : WIRE_TRACE_NO_REGION};
    if (result.status == WIRE_TRACED)
        keep_hooked_functions_timed(chosen, module->dlpi_addr);
    if (result.status == WIRE_TRACED && chosen->plan_fd >= 0)
        result.status = stubs_prepare(chosen, module->dlpi_addr, loading->patches, &mapped);
    if (mapped)
        result.position = mapped->position;
    if (!mapped || !loading->patches)
        return result;
    result.status = code_protect(module, true) ? WIRE_TRACED : WIRE_TRACE_REFUSED;
    for (uint32_t i = 0; result.status == WIRE_TRACED && i < chosen->count; i++)
        if (chosen->choices[i].function != WIRE_NONE && !patch_function(mapped, chosen->choices[i].function))
            changed[result.changed_functions++] = i;
    code_protect(module, false);
    return result;
}

static bool take_reply(const Loading *loading, const struct dl_phdr_info *module, WireTraceReply reply, int plan_fd) {
    size_t choices_size = reply.choices * sizeof(WireTraceChoice), captures_size = reply.captures * sizeof(WireCapture);
    size_t size = captures_size + choices_size + reply.choices * sizeof(uint32_t);
    char *memory = memory_map(size);
    Chosen chosen = {plan_fd, reply.choices, (WireTraceChoice *)(memory + captures_size), (WireCapture *)memory};
    bool is_done = memory && tracer_receive(loading->connection, memory + captures_size, choices_size, NULL) &&
                   tracer_receive(loading->connection, memory, captures_size, NULL);
    if (is_done) {
        uint32_t *changed = (uint32_t *)(memory + captures_size + choices_size);
        WireTraceResult result = trace_module(loading, module, &chosen, changed);
        is_done = tracer_send(loading->connection, &result, sizeof result, -1) &&
                  tracer_send(loading->connection, changed, result.changed_functions * sizeof *changed, -1);
    }
    if (memory)
        memory_unmap(memory, size);
    return is_done;
}

/* The probes need the shim and the loader, and the kernel's own code has no file. */
static bool is_off_limits(const struct dl_phdr_info *module) {
    return code_segment_around(module, (uintptr_t)is_off_limits) || strstr(module->dlpi_name, "/libprofshim") ||
           code_segment_around(module, _r_debug.r_brk) || code_segment_around(module, getauxval(AT_SYSINFO_EHDR));
}

static int ask_about(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    Loading *loading = data;
    bool is_executable = loading->modules_passed++ == 0;
    if (is_off_limits(module) || (loading->only_around && !code_segment_around(module, loading->only_around)))
        return 0;
    memset(&loading->request, 0, sizeof loading->request);
    loading->request.is_executable = is_executable;
    int file = modules_open(code_span(module).start, &loading->request.module), plan_fd = -1;
    bool is_answered = tracer_send(loading->connection, &loading->request, sizeof loading->request, file);
    system_close(file);
    WireTraceReply reply;
    is_answered = is_answered && tracer_receive(loading->connection, &reply, sizeof reply, &plan_fd) &&
                  (!reply.choices || take_reply(loading, module, reply, plan_fd));
    system_close(plan_fd);
    return !is_answered;
}

static bool ask(const WireKey *key, bool patches, uintptr_t only_around) {
    Loading *loading = memory_map(sizeof *loading);
    if (!loading)
        return false;
    threads_shut_gate();
    loading->patches = patches;
    loading->only_around = only_around;
    loading->connection = tracer_connect(key);
    bool is_done = loading->connection >= 0 && dl_iterate_phdr(ask_about, loading) == 0;
    system_close(loading->connection);
    memory_unmap(loading, sizeof *loading);
    return is_done;
}

bool loading_prepare_all(const WireKey *key) {
    bool is_done = ask(key, false, 0);
    process_forget_counted_hooks();
    return is_done;
}

static int count_up_to(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    uintptr_t *address_and_count = data;
    address_and_count[1]++;
    return code_segment_around(module, address_and_count[0]) != NULL;
}

static size_t modules_up_to(uintptr_t address) {
    uintptr_t address_and_count[] = {address, 0};
    dl_iterate_phdr(count_up_to, address_and_count);
    return address_and_count[1];
}

static void patch_or_note_gap(const WireKey *key, uintptr_t only_around) {
    Region *region = ask(key, true, only_around) ? NULL : process_attach();
    if (region)
        region_note_gap(region, WIRE_GAP_NO_TRACER);
}

void loading_trace_new_modules(uintptr_t starting, char **environment) {
    static WireKey key;
    static bool has_looked;
    if (!has_looked && libc_can_identify()) {
        const char *text = getauxval(AT_SECURE) ? NULL : identity_variable_in(environment, WIRE_TRACE_VARIABLE);
        if (text && strlen(text) == sizeof key)
            memcpy(&key, text, sizeof key);
        has_looked = true;
    }
    if (!*key.name)
        return;
    Quiet quiet = quiet_begin();
    if (!libc_can_count()) {
        process_attach(); /* which tells profd why it cannot */
    } else if (!modules_at_start) {
        modules_at_start = modules_up_to(0);
        process_is_traced = true;
        patch_or_note_gap(&key, 0);
    } else if (starting && modules_up_to(starting) > modules_at_start) {
        patch_or_note_gap(&key, starting);
    }
    quiet_end(quiet);
}
