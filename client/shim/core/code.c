#include "client/shim/core/code.h"

#include <sys/mman.h>

enum { SEARCH_STEP = 1 << 20, REACH = INT32_MAX - PAGE_BYTES, LOWEST_ADDRESS = 1 << 16 };

Span code_span(const struct dl_phdr_info *module) {
    Span span = {UINTPTR_MAX, 0};
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD) {
            span.start = span.end ? span.start : module->dlpi_addr + part->p_vaddr;
            span.end = module->dlpi_addr + part->p_vaddr + part->p_memsz;
        }
    return span;
}

const ElfW(Phdr) * code_segment_around(const struct dl_phdr_info *module, uintptr_t address) {
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && address - module->dlpi_addr - part->p_vaddr < part->p_memsz)
            return part;
    return NULL;
}

bool code_protect(const struct dl_phdr_info *module, bool is_writable) {
    bool is_done = true;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        uintptr_t start = module->dlpi_addr + part->p_vaddr, page = start & -(uintptr_t)PAGE_BYTES;
        int rights = PROT_READ | PROT_EXEC | (is_writable || part->p_flags & PF_W ? PROT_WRITE : 0);
        if (part->p_type == PT_LOAD && part->p_flags & PF_X)
            is_done &= system_call(SYS_mprotect, page, start + part->p_memsz - page, rights) == 0;
    }
    return is_done;
}

/* Returns 0 unless the kernel gives room within reach of all of the module. */
static uintptr_t reserve_at(uintptr_t hint, size_t size, Span module) {
    long start = system_call(SYS_mmap, hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    if (start == -1)
        return 0;
    if ((intptr_t)(start + size - module.start) < REACH && (intptr_t)(module.end - start) < REACH)
        return (uintptr_t)start;
    system_call(SYS_munmap, start, size);
    return 0;
}

/* An executable's heap grows upward from its end, so the search is below it first, and then from far above. */
uintptr_t code_reserve_near(Span module, size_t size) {
    uintptr_t start = reserve_at(0, size, module), page = module.start & -(uintptr_t)PAGE_BYTES;
    for (uintptr_t away = size; !start && away < REACH && page >= away + LOWEST_ADDRESS; away += SEARCH_STEP)
        start = reserve_at(page - away, size, module);
    for (intptr_t away = (REACH & -SEARCH_STEP) - (intptr_t)size; !start && away > 0; away -= SEARCH_STEP)
        start = reserve_at(page + (uintptr_t)away, size, module);
    return start;
}
