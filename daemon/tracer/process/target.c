#include "daemon/tracer/process/target.h"

#include "schema/common/process_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

char *target_status(int tid, const char *field) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", tid), *label = g_strdup_printf("\n%s:", field);
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    line = line ? line + strlen(label) : NULL;
    return line ? g_strstrip(g_strndup(line, strcspn(line, "\n"))) : NULL;
}

bool target_explain_refusal(int pid, int tid, GError **error) {
    g_autofree char *tracer = target_status(tid, "TracerPid"), *path = g_strdup_printf("/proc/%d/mem", pid);
    g_autofree char *scope = NULL;
    g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL);
    struct stat file;
    if (tracer && *tracer != '0')
        return fail(error, "process %s is debugging or tracing it; end that first", tracer);
    if (scope && *scope == '3')
        return fail(error, "ptrace is turned off (kernel.yama.ptrace_scope is 3); start the program under "
                           "'profctl record --trace' instead");
    if (geteuid() && stat(path, &file) == 0 && file.st_uid != geteuid())
        return fail(error, "it is another user's, or has changed its user; run profctl as root");
    if (geteuid() && scope && *scope != '0')
        return fail(error, "only root may use ptrace on it; run profctl as root, or run "
                           "'sysctl kernel.yama.ptrace_scope=0'");
    return fail(error, "ptrace is not allowed here; give a container --cap-add=SYS_PTRACE, or start the program "
                       "under 'profctl record --trace' instead");
}

/* Once the first thread has ended, /proc shows the memory only under the others. */
static char *path_of(int pid, const char *name) {
    g_autoptr(GArray) tids = process_threads((uint32_t)pid);
    g_autofree char *state = target_status(pid, "State");
    bool has_first = tids->len < 2 || !state || *state != 'Z';
    return g_strdup_printf("/proc/%d/%s", has_first ? pid : g_array_index(tids, int, 1), name);
}

Target *target_open(int pid, Images *images, GError **error) {
    g_autofree char *path = path_of(pid, "mem");
    int memory = open(path, O_RDWR | O_CLOEXEC);
    if (memory < 0) {
        (void)(errno == EACCES || errno == EPERM ? target_explain_refusal(pid, pid, error)
                                                 : fail(error, "it has ended"));
        return NULL;
    }
    Target *target = g_new(Target, 1);
    *target = (Target){pid, memory, images, address_space_new(NULL), g_array_new(FALSE, FALSE, sizeof(TargetModule))};
    return target;
}

void target_free(Target *target) {
    close(target->memory);
    address_space_free(target->space);
    g_array_unref(target->modules);
    g_free(target);
}

static char **read_maps(const Target *target) {
    g_autofree char *path = path_of(target->pid, "maps");
    g_autofree char *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", -1);
}

static bool has_module(const Target *target, const TargetModule *module) {
    const TargetModule *last = (TargetModule *)target->modules->data + target->modules->len - 1;
    return target->modules->len && last->image == module->image && last->bias == module->bias;
}

void target_read_modules(Target *target) {
    g_auto(GStrv) lines = read_maps(target);
    g_autofree char *link = path_of(target->pid, "exe");
    struct stat executable = {0};
    stat(link, &executable);
    address_space_free(target->space);
    target->space = address_space_new(NULL);
    g_array_set_size(target->modules, 0);
    for (char **line = lines; *line; line++) {
        Mapping mapping;
        char permissions[5];
        if (!mapping_parse(*line, &mapping, permissions) || permissions[2] != 'x')
            continue;
        address_space_map(target->space, target->images, (uint32_t)target->pid, &mapping);
        Place place;
        TargetModule module = {.code = mapping, .is_executable = mapping.inode == executable.st_ino};
        address_space_find(target->space, mapping.start, &place, &module.image);
        module.bias = mapping.start - place.address;
        module.code.path = NULL;
        if (module.image && !module.image->is_vdso && !has_module(target, &module))
            g_array_append_val(target->modules, module);
    }
}

const TargetModule *target_module_named(const Target *target, const char *prefix) {
    for (guint i = 0; i < target->modules->len; i++) {
        const TargetModule *module = &g_array_index(target->modules, TargetModule, i);
        const char *slash = strrchr(module->image->module.path, '/');
        if (slash && g_str_has_prefix(slash + 1, prefix))
            return module;
    }
    return NULL;
}

GArray *target_areas(const Target *target) {
    GArray *areas = g_array_new(FALSE, FALSE, sizeof(TargetArea));
    g_auto(GStrv) lines = read_maps(target);
    uint64_t guard_end = 0;
    for (char **line = lines; *line; line++) {
        Mapping mapping;
        char permissions[5];
        if (!mapping_parse(*line, &mapping, permissions))
            continue;
        TargetArea area = {mapping.start, mapping.start + mapping.size, g_str_equal(mapping.path, "[stack]"),
                           guard_end == mapping.start};
        if (permissions[1] == 'w')
            g_array_append_val(areas, area);
        guard_end = g_str_has_prefix(permissions, "---") ? area.end : 0;
    }
    return areas;
}

/* Nothing is mapped at 0, but only a program that is there can say so. */
bool target_is_running(const Target *target) { return pread(target->memory, &(char){0}, 1, 0) != 0; }

bool target_read(const Target *target, uint64_t address, void *bytes, size_t size) {
    return pread(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool target_write(const Target *target, uint64_t address, const void *bytes, size_t size) {
    return pwrite(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

size_t target_read_stack(int tid, uint64_t address, void *bytes, size_t most) {
    ssize_t size = process_vm_readv(tid, &(struct iovec){bytes, most}, 1, &(struct iovec){(void *)address, most}, 1, 0);
    return size < 0 ? 0 : (size_t)size;
}
