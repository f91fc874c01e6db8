#include "daemon/sampling/blocked.h"

#include "daemon/symbols/unwinding/unwind.h"

#include <errno.h>
#include <sys/uio.h>

enum { STACK_BYTES = 256 << 10 };

static char *read_proc(uint32_t tid, const char *name) {
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/%s", tid, tid, name);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strdup(text) : NULL;
}

bool blocked_now(uint32_t tid) {
    g_autofree char *stat = read_proc(tid, "stat");
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    return name_end && name_end[1] && name_end[2] && strchr("SDTt", name_end[2]);
}

/* The right is checked before the address. */
bool blocked_stack_is_denied(uint32_t pid) {
    char byte;
    return process_vm_readv((pid_t)pid, &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0) < 0 &&
           errno == EPERM;
}

RawStack *blocked_stack(const AddressSpace *space, uint32_t tid) {
    /* "running", or a system call's number and arguments followed by the stack pointer and the instruction pointer. */
    g_autofree char *call = read_proc(tid, "syscall");
    g_auto(GStrv) words = g_strsplit(call ? call : "", " ", -1);
    guint count = g_strv_length(words);
    if (count < 3)
        return NULL;
    g_autofree unsigned char *memory = g_malloc(STACK_BYTES);
    Snapshot snapshot = {.stack = memory};
    snapshot.registers[REGISTER_SP] = g_ascii_strtoull(words[count - 2], NULL, 16);
    snapshot.registers[REGISTER_IP] = g_ascii_strtoull(words[count - 1], NULL, 16);
    ssize_t size = process_vm_readv((pid_t)tid, &(struct iovec){memory, STACK_BYTES}, 1,
                                    &(struct iovec){(void *)snapshot.registers[REGISTER_SP], STACK_BYTES}, 1, 0);
    g_autofree char *call_afterwards = read_proc(tid, "syscall");
    if (size <= 0 || g_strcmp0(call, call_afterwards) != 0)
        return NULL;
    snapshot.stack_size = (size_t)size;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    bool is_whole = unwind(space, &snapshot, places);
    return raw_stack_new(places, is_whole);
}
