#include "daemon/tracer/process/shim_loading.h"

#include "daemon/tracer/process/remote_call.h"
#include "daemon/tracer/process/safe_point.h"
#include "schema/wire/environment.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/stat.h>

static char *find_shim(int pid, GError **error) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_canonicalize_filename("../../lib/" WIRE_SHIM_NAME, program);
    g_autofree char *as_seen = g_strdup_printf("/proc/%d/root%s", pid, path);
    g_autofree char *state = target_status(pid, "State");
    struct stat file;
    if (stat(path, &file) != 0)
        (void)fail(error, "%s is missing; install profd again", path);
    else if (stat(as_seen, &file) != 0 && state && *state != 'Z')
        (void)fail(error, "it has a root folder of its own, without %s; copy or mount that file there", path);
    else
        return g_steal_pointer(&path);
    return NULL;
}

/* The thread may be about to look at errno, or to call dlerror(). */
static bool load(Target *target, const Runtime *runtime, StoppedThread *thread, char *path, GError **error) {
    uint64_t base = registers_thread_pointer(&thread->registers), pending = 0;
    uint64_t errno_at = base + (uint64_t)runtime->errno_offset, pending_at = base + (uint64_t)runtime->dlerror_offset;
    size_t pending_size = runtime->dlerror_offset ? sizeof pending : 0;
    int saved_errno;
    if (!target_read(target, errno_at, &saved_errno, sizeof saved_errno) ||
        !target_read(target, pending_at, &pending, pending_size) ||
        !target_write(target, pending_at, &(uint64_t){0}, pending_size))
        return fail(error, "its memory cannot be written from outside");
    bool is_called =
        remote_call(target, runtime, thread, (RemoteCall){runtime->dlopen, path, strlen(path) + 1, RTLD_NOW});
    target_read_modules(target);
    bool is_loaded = target_module_named(target, WIRE_SHIM_NAME);
    for (int i = 0; i < 2 && is_called && !is_loaded; i++) /* the second call frees the message */
        remote_call(target, runtime, thread, (RemoteCall){.function = runtime->dlerror});
    target_write(target, pending_at, &pending, pending_size);
    target_write(target, errno_at, &saved_errno, sizeof saved_errno);
    return (is_called && is_loaded) ||
           fail(error, "it could not load %s; see that its user may read that file and the folders above it", path);
}

static bool call_entry(const Target *target, const Runtime *runtime, StoppedThread *thread, WireAttach *attach,
                       GError **error) {
    uint64_t entry = exports_find(target_module_named(target, WIRE_SHIM_NAME), WIRE_ATTACH_ENTRY).address;
    attach->outcome = WIRE_ATTACH_OTHER_VERSION;
    return !entry || remote_call(target, runtime, thread, (RemoteCall){entry, attach, sizeof *attach, 0}) ||
           fail(error, "it has ended");
}

bool shim_load_and_call(Target *target, const Runtime *runtime, WireAttach *attach, GError **error) {
    g_autofree char *path = NULL;
    if (!target_module_named(target, WIRE_SHIM_NAME) && !(path = find_shim(target->pid, error)))
        return false;
    StoppedThread thread;
    if (!safe_point_stop(target, runtime, &thread, error))
        return false;
    bool is_done =
        (!path || load(target, runtime, &thread, path, error)) && call_entry(target, runtime, &thread, attach, error);
    stop_release(&thread);
    return is_done;
}
