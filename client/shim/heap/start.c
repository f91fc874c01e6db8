#include "client/shim/heap/start.h"

#include "client/shim/core/identity.h"
#include "client/shim/heap/allocators.h"
#include "client/shim/heap/backtrace.h"
#include "client/shim/heap/entry_patch.h"
#include "client/shim/heap/shadow.h"
#include "client/shim/heap/state.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#pragma weak __libc_single_threaded
__attribute__((weak)) void *__sanitizer_get_allocated_size(const void *block); // NOLINT(bugprone-reserved-identifier)

enum { COPY_BYTES = 2 * PAGE_BYTES, ROOM_BYTES = 2 * COPY_BYTES /* for each function */ };

typedef struct {
    Allocators found;
    struct {
        uint8_t *at;
        const void *target; /* NULL if the function gets none */
    } patches[HEAP_ENTRIES];
} Patching;

/* Maps the entry's part of the file at `room`, and returns the entry's place in that, or NULL. */
static uint8_t *map_copy(const AllocatorModule *module, const uint8_t *entry, uintptr_t room) {
    const ElfW(Phdr) *segment = code_segment_around(&module->loaded, (uintptr_t)entry);
    if (!segment || !(segment->p_flags & PF_X))
        return NULL;
    uintptr_t offset = (uintptr_t)entry - module->loaded.dlpi_addr - segment->p_vaddr + segment->p_offset;
    long mapped = system_call(SYS_mmap, room, COPY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, module->file,
                              offset - offset % PAGE_BYTES);
    uint8_t *copy = (uint8_t *)room + offset % PAGE_BYTES;
    return mapped != -1 && system_can_read((uintptr_t)copy + ENTRY_COPY_BYTES) ? copy : NULL;
}

static bool seal_copy(uintptr_t room) {
    return system_call(SYS_mprotect, room, COPY_BYTES, PROT_READ | PROT_EXEC) == 0;
}

/* A traced function differs from its file, and every call passes its probe's jump. So that is all there is to move. */
static AllocatorFunction code_to_patch(const AllocatorModule *module, AllocatorFunction function, uintptr_t room) {
    const uint8_t *in_file = map_copy(module, function.entry, room);
    uint8_t *jump = entry_patch_first_jump(function.entry);
    size_t compared = function.size < ENTRY_PATCH_BYTES ? function.size : ENTRY_PATCH_BYTES;
    return in_file && jump && memcmp(function.entry, in_file, compared) != 0
               ? (AllocatorFunction){jump, ENTRY_PATCH_BYTES, function.kind}
               : function;
}

static bool prepare_function(Patching *patching, const AllocatorModule *module, const AllocatorFunction *function,
                             uintptr_t room, WireGap *cause) {
    size_t index = (size_t)(function - patching->found.functions);
    bool keeps_registers = module->is_executable || function->kind == WRAP_MMAP;
    const void *target = keeps_registers ? profshim_heap_keeping_entries[index] : profshim_heap_entries[index];
    AllocatorFunction code = code_to_patch(module, *function, room);
    uint8_t *copy = map_copy(module, code.entry, room);
    if (copy && !entry_patch_copy(code.entry, code.size, copy)) {
        *cause = WIRE_GAP_HEAP_UNMOVABLE_CODE;
        return entry_patch_is_only_a_jump(code.entry, code.size); /* to another, which has a patch */
    }
    *cause = WIRE_GAP_HEAP_UNWRITABLE_CODE;
    if (!copy || !seal_copy(room))
        return false;
    heap_entries[index] = (HeapEntry){heap_wrappers[function->kind], copy, .has_result = function->kind != WRAP_FREE};
    if (!entry_patch_reaches(code.entry, target)) {
        uint8_t *far_jump = map_copy(module, code.entry, room + COPY_BYTES);
        if (far_jump)
            entry_patch_jump(far_jump, target);
        if (!far_jump || !seal_copy(room + COPY_BYTES))
            return false;
        target = far_jump;
    }
    patching->patches[index].at = code.entry;
    patching->patches[index].target = target;
    return true;
}

static bool prepare_module(Patching *patching, const AllocatorModule *module, WireGap *cause) {
    size_t size = module->count * ROOM_BYTES;
    Span span = heap_allocator_modules[module - patching->found.modules] = code_span(&module->loaded);
    uintptr_t room = memory_reserve(size) ? code_reserve_near(span, size) : 0;
    *cause = WIRE_GAP_HEAP_NO_MEMORY;
    for (size_t i = 0; room && i < module->count; i++)
        if (!prepare_function(patching, module, &module->functions[i], room + i * ROOM_BYTES, cause))
            return false;
    return room;
}

static bool protect_all(const Allocators *found, bool is_writable) {
    bool is_done = true;
    for (size_t i = 0; i < found->module_count; i++)
        is_done &= code_protect(&found->modules[i].loaded, is_writable);
    return is_done;
}

/* All or none, since a free that went unseen would look like a leak. */
static bool patch_all(Patching *patching, void (*on_patch)(uintptr_t entry), WireGap *cause) {
    const Allocators *found = &patching->found;
    *cause = WIRE_GAP_HEAP_NO_ALLOCATOR;
    if (found->is_incomplete || !found->module_count)
        return false;
    for (size_t i = 0; i < found->module_count; i++)
        if (!prepare_module(patching, &found->modules[i], cause))
            return false;
    *cause = WIRE_GAP_HEAP_UNWRITABLE_CODE;
    bool is_writable = protect_all(found, true);
    for (size_t i = 0; is_writable && i < found->function_count; i++) {
        if (!patching->patches[i].target)
            continue;
        entry_patch_jump(patching->patches[i].at, patching->patches[i].target);
        if (on_patch)
            on_patch((uintptr_t)found->functions[i].entry);
    }
    protect_all(found, false);
    return is_writable;
}

static bool may_patch(const char *setting, WireGap *cause) {
    if (!wire_parse_heap(setting, &heap_sample_bytes))
        *cause = WIRE_GAP_HEAP_BAD_SETTING;
    else if (__sanitizer_get_allocated_size)
        *cause = WIRE_GAP_HEAP_SANITIZER;
    else if (!__libc_single_threaded)
        *cause = WIRE_GAP_HEAP_HAS_THREADS;
    else if (machine_has_shadow_stack()) /* which a displaced call would breach */
        *cause = WIRE_GAP_HEAP_UNWRITABLE_CODE;
    else if (!heap_prepare() || !shadow_prepare() || !backtrace_prepare())
        *cause = WIRE_GAP_HEAP_NO_MEMORY;
    else
        return true;
    return false;
}

static bool has_mark(const uint8_t *piece) {
    const uint64_t *mark = (const uint64_t *)(piece + HEAP_ENTRY_CODE_BYTES) - 1;
    return (uintptr_t)piece % HEAP_ENTRY_CODE_BYTES == 0 && *mark == HEAP_ENTRY_MARK;
}

static bool has_other_shims_patches(const Allocators *found) {
    for (size_t i = 0; i < found->function_count; i++) {
        const uint8_t *jump = entry_patch_first_jump(found->functions[i].entry);
        const uint8_t *near = jump ? entry_patch_target(jump) : NULL, *far = near ? entry_patch_target(near) : NULL;
        if (near && has_mark(far ?: near))
            return true;
    }
    return false;
}

/* `patching` is NULL if there was no memory for it. */
static void begin(Patching *patching, const char *setting, void (*on_patch)(uintptr_t entry)) {
    Region *region = heap_attach_process();
    WireGap cause = WIRE_GAP_HEAP_NO_MEMORY;
    if (region && patching && may_patch(setting, &cause) && patch_all(patching, on_patch, &cause))
        heap_join_quietly();
    else if (region)
        region_note_gap(region, cause);
}

void heap_start(char **environment, void (*on_patch)(uintptr_t entry)) {
    static bool has_looked;
    if (has_looked || !libc_can_identify())
        return;
    has_looked = true;
    const char *setting = getauxval(AT_SECURE) ? NULL : identity_variable_in(environment, WIRE_HEAP_VARIABLE);
    if (!wire_heap_is_wanted(setting))
        return;
    Quiet quiet = quiet_begin();
    Patching *patching = libc_can_count() ? memory_map(sizeof *patching) : NULL;
    if (patching)
        allocators_find(&patching->found);
    if (!patching || !has_other_shims_patches(&patching->found))
        begin(patching, setting, on_patch);
    if (patching) {
        allocators_close(&patching->found);
        memory_unmap(patching, sizeof *patching);
    }
    quiet_end(quiet);
}

void heap_start_linked(void) { heap_start(environ, NULL); }
