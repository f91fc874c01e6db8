#include "client/shim/timers/snapshot.h"

#include "client/shim/timers/handler_call.h"

#include <sys/uio.h>

/* As system_can_read(). */
static bool can_read(uintptr_t address) {
    return address && handler_call(SYS_rt_sigprocmask, -1, (long)address, 0, sizeof(uint64_t)) == -EINVAL;
}

/* Nobody knows where a coroutine's stack ends, so the kernel copies until it meets a page that cannot be read. Where a
 * seccomp filter forbids that, it is asked about each page. Returns how much was copied. */
static size_t read_memory(const SampledThread *thread, void *to, uintptr_t from, size_t size) {
    struct iovec local = {to, size}, remote = {(void *)from, size};
    long result = handler_call(SYS_process_vm_readv, thread->tid, (long)&local, 1, (long)&remote, 1);
    if (result >= 0 || result == -EFAULT)
        return result < 0 ? 0 : (size_t)result;
    size_t done = 0;
    while (done < size && can_read((from + done) & -(uintptr_t)PAGE_BYTES)) {
        size_t part = PAGE_BYTES - (from + done) % PAGE_BYTES;
        part = part < size - done ? part : size - done;
        machine_copy((char *)to + done, (const void *)(from + done), part);
        done += part;
    }
    return done;
}

/* The chain leads beyond the copy in a deep stack, and to another stack where Go calls C. The register may as well hold
 * a pointer to anything, so a chain that keeps going down is given up. */
static void follow_frame_pointers(WireRecord *record, const SampledThread *thread, size_t copied) {
    enum { MOST_DESCENTS = 2, USUAL_LENGTH = 127 /* as the kernel's */ };
    uintptr_t bottom = record->registers[MACHINE_STACK_POINTER], frame = record->registers[MACHINE_FRAME_POINTER];
    uint32_t length = 0, most = copied == sizeof record->bytes ? WIRE_TIMER_CHAIN_LENGTH : USUAL_LENGTH;
    for (unsigned descents = 0; frame >= PAGE_BYTES && length < most && descents <= MOST_DESCENTS;) {
        uint64_t link[2] = {0};
        if (copied >= sizeof link && frame - bottom <= copied - sizeof link)
            machine_copy(link, record->bytes + (frame - bottom), sizeof link);
        else if (read_memory(thread, link, frame, sizeof link) != sizeof link)
            break;
        record->chain[length++] = link[1];
        descents += link[0] <= frame;
        frame = link[0];
    }
    record->chain_length = length;
}

void snapshot_take(WireRecord *record, const SampledThread *thread, const ucontext_t *context) {
    machine_read_registers(context, record->registers);
    uintptr_t bottom = record->registers[MACHINE_STACK_POINTER], to_top = thread->stack_top - bottom;
    size_t size =
        read_memory(thread, record->bytes, bottom, to_top < sizeof record->bytes ? to_top : sizeof record->bytes);
    record->size = (uint32_t)size;
    follow_frame_pointers(record, thread, size);
}
