#include "daemon/tracer/process/runtime.h"

#include "daemon/symbols/sections.h"
#include "daemon/tracer/process/registers.h"
#include "schema/common/process_tree.h"

#include <unistd.h>

#define START_INSTEAD "start it under 'profctl record --trace' instead"

/* A filter may kill the process for a system call of the loader's or the shim's, and cannot be read from outside. */
static bool check_threads(int pid, GError **error) {
    g_autofree char *own_mode = target_status(getpid(), "Seccomp"), *own = target_status(getpid(), "Seccomp_filters");
    g_autoptr(GArray) tids = process_threads((uint32_t)pid);
    for (guint i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        g_autofree char *mode = target_status(tid, "Seccomp"), *filters = target_status(tid, "Seccomp_filters");
        g_autofree char *features = target_status(tid, "x86_Thread_features");
        if (mode && *mode != '0' && (g_strcmp0(mode, own_mode) != 0 || g_strcmp0(filters, own) != 0))
            return fail(error, "it has a seccomp filter, which might kill it for loading the shim; " START_INSTEAD
                               ", or without the filter");
        if (features && strstr(features, "shstk"))
            return fail(error, "the processor checks its return addresses (a shadow stack); start it with "
                               "GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK");
    }
    return true;
}

static bool is_go(const TargetModule *module) {
    GElf_Shdr header;
    return module->image->elf && sections_named(module->image->elf, ".go.buildinfo", &header);
}

static bool check_kind(const Target *target, const TargetModule *libc, const TargetModule *loader, GError **error) {
    if (!target->modules->len)
        return fail(error, "it runs no program");
    if (address_space_word_size(target->space) != sizeof(uint64_t))
        return fail(error, "it is a 32-bit program");
    for (guint i = 0; i < target->modules->len; i++)
        if (g_array_index(target->modules, TargetModule, i).is_executable &&
            is_go(&g_array_index(target->modules, TargetModule, i)))
            return fail(error, "it is a Go program, whose stacks have no room for probes");
    if (target_module_named(target, "ld-musl-") || (!loader && libc))
        return fail(error, "it uses musl, and the shim needs glibc");
    if (!libc && !target_module_named(target, "libc-2."))
        return fail(error, "it is linked statically, so it cannot load the shim; rebuild it with 'profctl flags'");
    if (libc && (!libc->image->rules || !loader->image->rules))
        return fail(error, "its C library has been replaced on disk since it started; restart it, or run profctl as "
                           "root");
    return (libc && exports_find(libc, "_dl_find_object").address) || fail(error, "its glibc is older than 2.35");
}

static uint64_t find_signal_return(const Target *target, const TargetModule *libc) {
    g_autofree uint8_t *code = g_malloc(libc->code.size);
    const uint8_t *found = target_read(target, libc->code.start, code, libc->code.size)
                               ? registers_find_signal_return(code, libc->code.size)
                               : NULL;
    return found ? libc->code.start + (uint64_t)(found - code) : 0;
}

static void find_allocator(const Target *target, Runtime *runtime) {
    for (guint i = 0; i < target->modules->len; i++) {
        const TargetModule *module = &g_array_index(target->modules, TargetModule, i);
        if (module->image == runtime->libc || module->image == runtime->loader ||
            !exports_find(module, "malloc").address)
            continue;
        /* Of several, one wraps another, and no frame tells which of them a thread is in. */
        if (module->is_executable || runtime->allocator)
            runtime->allocator_is_built_in = true;
        if (!module->is_executable)
            runtime->allocator = module->image;
    }
}

bool runtime_find(const Target *target, Runtime *runtime, GError **error) {
    const TargetModule *libc = target_module_named(target, "libc.so"),
                       *loader = target_module_named(target, "ld-linux");
    if (!check_kind(target, libc, loader, error) || !check_threads(target->pid, error))
        return false;
    *runtime = (Runtime){.libc = libc->image,
                         .loader = loader->image,
                         .dlopen = exports_find(libc, "dlopen").address,
                         .dlerror = exports_find(libc, "dlerror").address,
                         .signal_return = find_signal_return(target, libc),
                         .loader_state = exports_find(loader, "_rtld_global"),
                         .system_call_function = exports_find(libc, "syscall"),
                         .errno_offset = exports_find_thread_local(target, libc, "errno"),
                         .dlerror_offset = exports_find_thread_local(target, libc, "__libc_dlerror_result")};
    find_allocator(target, runtime);
    return (runtime->dlopen && runtime->dlerror && runtime->signal_return && runtime->errno_offset) ||
           fail(error, "its C library is not built as glibc usually is; " START_INSTEAD);
}
