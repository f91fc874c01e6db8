#include "client/shim/trace/stubs.h"

#include "client/shim/core/count_table.h"
#include "client/shim/core/memory.h"
#include "client/shim/probes/hooks.h"
#include "client/shim/probes/process.h"
#include "client/shim/trace/record.h"
#include "client/shim/trace/unwinders.h"

#include <sys/mman.h>

/* Never freed, since a thread may be reading one. */
typedef struct KeptCapture {
    struct KeptCapture *next;
    WireCapture capture;
} KeptCapture;

static size_t records_size(const WirePlan *plan) {
    return whole_pages((size_t)-wire_stub_record(plan->functions.count));
}

static size_t whole_size(const WirePlan *plan) { return records_size(plan) + whole_pages(plan->size); }

static Span module_of(const WirePlan *plan, uintptr_t bias) {
    return (Span){bias + plan->lowest_address, bias + plan->highest_address};
}

static bool is_of_unloaded_module(const MappedPlan *mapped, Span loaded, uintptr_t bias) {
    Span own = module_of(mapped->plan, mapped->position.bias);
    bool is_displaced = own.start < loaded.end && loaded.start < own.end;
    return is_displaced ? mapped->position.bias != bias || own.end != loaded.end
                        : _dl_find_object((void *)own.start, &(struct dl_find_object){0}) != 0;
}

/* Returns the record that has this plan for this place, or else an unused one. */
static MappedPlan *find_record(const WirePlan *header, uintptr_t bias, WireFileStamp file) {
    MappedPlan *found = NULL;
    for (MappedPlan *mapped = plans_newest; mapped; mapped = mapped->next) {
        if (mapped->plan && is_of_unloaded_module(mapped, module_of(header, bias), bias)) {
            unwinders_remove(mapped);
            memory_unmap((char *)mapped->plan - records_size(mapped->plan), whole_size(mapped->plan));
            mapped->plan = NULL;
        }
        if (mapped->plan ? mapped->position.bias == bias && memcmp(&mapped->file, &file, sizeof file) == 0 : !found)
            found = mapped;
    }
    if (!found && (found = memory_for_good(sizeof *found))) {
        found->next = plans_newest;
        plans_newest = found;
    }
    return found;
}

static WireTraceStatus map_plan(MappedPlan *mapped, const WirePlan *header, int fd, uintptr_t bias) {
    if (!memory_reserve(whole_size(header)))
        return WIRE_TRACE_NO_ROOM;
    uintptr_t start = code_reserve_near(module_of(header, bias), whole_size(header)),
              base = start + records_size(header);
    if (!start || system_call(SYS_mmap, base, header->size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0L) == -1) {
        memory_unmap((void *)start, whole_size(header));
        return start ? WIRE_TRACE_REFUSED : WIRE_TRACE_NO_ROOM;
    }
    mapped->plan = (const WirePlan *)base;
    mapped->position = (WirePlanPosition){bias, base};
    *(void (**)(void))(base + WIRE_STUB_ENTER) = profshim_enter_patched;
    *(void (**)(void))(base + WIRE_STUB_EXIT) = profshim_exit_patched;
    *(void (**)(void))(base + WIRE_STUB_TAIL_CALL) = profshim_enter_by_tail_call;
    return WIRE_TRACED;
}

static void relocate(const MappedPlan *mapped, WirePlanRange range) {
    WirePlanPosition at = mapped->position;
    const uint64_t values[] = {[WIRE_RELOCATE_DISTANCE] = at.bias - at.base,
                               [WIRE_RELOCATE_SLOT] = at.bias << COUNT_SLOT_BITS,
                               [WIRE_RELOCATE_COUNTS] = (uintptr_t)&thread_counts - machine_thread_pointer(),
                               [WIRE_RELOCATE_BIAS] = at.bias,
                               [WIRE_RELOCATE_BASE] = at.base,
                               [WIRE_RELOCATE_ORDERS] = (uintptr_t)&process_orders_page.header.orders};
    const WireRelocation *first = WIRE_PLAN_PART(mapped->plan, WireRelocation, relocations) + range.first;
    for (const WireRelocation *one = first; one < first + range.count; one++) {
        uint64_t value = values[one->kind] + (uint64_t)one->addend;
        if (wire_relocation_size(one->kind) == sizeof value)
            memcpy((char *)at.base + one->offset, &value, sizeof value);
        else
            memcpy((char *)at.base + one->offset, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
    }
}

static const WireCapture *keep_capture(const WireCapture *capture) {
    static KeptCapture *newest;
    KeptCapture *kept = newest;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding is zeroed, and a miss only costs a copy
    while (kept && memcmp(&kept->capture, capture, sizeof *capture) != 0)
        kept = kept->next;
    if (!kept && (kept = memory_map(sizeof *kept))) {
        kept->next = newest;
        memcpy(&kept->capture, capture, sizeof *capture);
        newest = kept;
    }
    return kept ? &kept->capture : NULL;
}

static TracedFunction *record_of(const MappedPlan *mapped, uint32_t function) {
    return (TracedFunction *)(mapped->position.base + wire_stub_record(function));
}

static void prepare_function(const MappedPlan *mapped, const WireTraceChoice *choice, const WireCapture *captures) {
    const WirePlanFunction *planned = &WIRE_PLAN_PART(mapped->plan, WirePlanFunction, functions)[choice->function];
    TracedFunction *traced = record_of(mapped, choice->function);
    traced->hook = wire_patch_hook(mapped->position.bias + planned->address);
    traced->function = mapped->position.bias + planned->home;
    traced->capture = choice->capture == WIRE_NONE ? NULL : keep_capture(&captures[choice->capture]);
    traced->index = choice->function;
    traced->stays_timed = choice->stays_timed;
    traced->has_hooks = choice->has_hooks;
    traced->known_until = 0;
    relocate(mapped, planned->relocations);
    signal_fence();
    traced->is_chosen = true;
}

WireTraceStatus stubs_prepare(const Chosen *chosen, uintptr_t bias, bool will_patch, const MappedPlan **prepared) {
    WirePlan header;
    struct stat file;
    if (machine_has_shadow_stack())
        return WIRE_TRACE_SHADOW_STACK;
    if (system_call(SYS_pread64, chosen->plan_fd, &header, sizeof header, 0L) != sizeof header ||
        system_call(SYS_fstat, chosen->plan_fd, &file) != 0)
        return WIRE_TRACE_REFUSED;
    MappedPlan *mapped = find_record(&header, bias, wire_file_stamp(&file));
    WireTraceStatus status = !mapped        ? WIRE_TRACE_NO_ROOM
                             : mapped->plan ? WIRE_TRACED
                                            : map_plan(mapped, &header, chosen->plan_fd, bias);
    if (status != WIRE_TRACED)
        return status;
    mapped->owns_patches = will_patch;
    mapped->file = wire_file_stamp(&file);
    /* Threads may still be in the stubs of an earlier time. */
    if (system_call(SYS_mprotect, mapped->plan, header.size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return WIRE_TRACE_REFUSED;
    relocate(mapped, header.own_relocations);
    for (uint32_t i = 0; mapped->end && i < header.functions.count; i++)
        record_of(mapped, i)->is_chosen = false;
    for (uint32_t i = 0; i < chosen->count; i++)
        if (chosen->choices[i].function != WIRE_NONE)
            prepare_function(mapped, &chosen->choices[i], chosen->captures);
    system_call(SYS_mprotect, mapped->plan, header.size, PROT_READ | PROT_EXEC);
    if (!mapped->end)
        unwinders_add(mapped);
    *prepared = mapped;
    return WIRE_TRACED;
}

void stubs_lead_tail_calls_to(uintptr_t entry) {
    for (const MappedPlan *mapped = plans_newest; mapped; mapped = mapped->next)
        for (uint32_t i = 0; mapped->plan && i < mapped->plan->functions.count; i++)
            if (mapped->position.bias + WIRE_PLAN_PART(mapped->plan, WirePlanFunction, functions)[i].address == entry)
                record_of(mapped, i)->is_chosen = false;
}
