#include "daemon/tracer/process/registers.h"

#include <cpuid.h>
#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

enum { SYSCALL_BYTES = 2, CODE_SEGMENT = 0x33, DIRECTION_FLAG = 0x400 };

bool registers_read(int tid, Registers *registers) { return ptrace(PTRACE_GETREGS, tid, NULL, registers) == 0; }

bool registers_write(int tid, const Registers *registers) { return ptrace(PTRACE_SETREGS, tid, NULL, registers) == 0; }

uint64_t registers_stack_pointer(const Registers *registers) { return registers->rsp; }

uint64_t registers_thread_pointer(const Registers *registers) { return registers->fs_base; }

Snapshot registers_snapshot(const Registers *r) {
    return (Snapshot){.registers = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8, r->r9,
                                    r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip}};
}

SystemCall registers_system_call(const Registers *r) {
    return (SystemCall){(long)r->orig_rax, {r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9}, (long)r->rax};
}

uint64_t registers_place(const Registers *registers) {
    return registers->rip - (system_call_was_interrupted(registers_system_call(registers)) ? SYSCALL_BYTES : 0);
}

void registers_move(Registers *registers, uint64_t place) { registers->rip += place - registers_place(registers); }

void registers_set_result(Registers *registers, long result) { registers->rax = (uint64_t)result; }

long registers_first_system_call(const Registers *registers, int memory) {
    struct __attribute__((packed)) {
        uint8_t opcode;
        uint32_t number;
    } move;
    enum { MOVE_TO_EAX = 0xb8 };
    bool is_shown = registers->orig_rax == SYS_restart_syscall &&
                    pread(memory, &move, sizeof move, (off_t)(registers_place(registers) - sizeof move)) > 0 &&
                    move.opcode == MOVE_TO_EAX &&
                    (move.number == SYS_poll || move.number == SYS_futex || move.number == SYS_nanosleep ||
                     move.number == SYS_clock_nanosleep);
    return is_shown ? move.number : (long)registers->orig_rax;
}

Registers registers_for_retry(const Registers *registers, long number) {
    Registers retry = *registers;
    retry.rip = registers_place(registers);
    retry.rax = retry.rip == registers->rip ? retry.rax : (uint64_t)number;
    retry.orig_rax = UINT64_MAX;
    return retry;
}

/* The layout of XSAVE's area. */
enum { XSAVE_LEAF = 13, KERNEL_NOTES_AT = 464, FEATURES_IN_USE_AT = 512, FIRST_PART_BYTES = 576, TILE_DATA = 18 };

GBytes *registers_read_extended(int tid) {
    unsigned unused, most = 0;
    __get_cpuid_count(XSAVE_LEAF, 0, &unused, &unused, &most, &unused);
    g_autofree void *bytes = g_malloc0(most);
    struct iovec area = {bytes, most};
    bool is_read = ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &area) == 0 && area.iov_len >= FIRST_PART_BYTES;
    return is_read ? g_bytes_new(bytes, area.iov_len) : NULL;
}

bool registers_write_extended(int tid, GBytes *extended) {
    struct iovec area = {(void *)g_bytes_get_data(extended, NULL), g_bytes_get_size(extended)};
    return ptrace(PTRACE_SETREGSET, tid, NT_X86_XSTATE, &area) == 0;
}

const uint8_t *registers_find_signal_return(const uint8_t *code, size_t size) {
    static const uint8_t by_rax[] = {0x48, 0xc7, 0xc0, SYS_rt_sigreturn, 0, 0, 0, 0x0f, 0x05};
    static const uint8_t by_eax[] = {0xb8, SYS_rt_sigreturn, 0, 0, 0, 0x0f, 0x05};
    const uint8_t *found = memmem(code, size, by_rax, sizeof by_rax);
    return found ? found : memmem(code, size, by_eax, sizeof by_eax);
}

static uint32_t size_with(uint64_t features) {
    uint32_t size = FIRST_PART_BYTES;
    for (unsigned feature = 2, bytes, offset, unused; feature < 64; feature++)
        if (features >> feature & 1 && __get_cpuid_count(XSAVE_LEAF, feature, &bytes, &offset, &unused, &unused))
            size = MAX(size, offset + bytes);
    return size;
}

/* The kernel gives a thread room for AMX's tiles only once it uses them, and takes no frame that is larger. Some
 * versions look for the closing word at the end of that room, and others where the notes say. */
static void mark_as_the_kernel_does(uint8_t *area, size_t whole_size) {
    uint64_t features, in_use;
    memcpy(&features, area + KERNEL_NOTES_AT, sizeof features);
    memcpy(&in_use, area + FEATURES_IN_USE_AT, sizeof in_use);
    features &= in_use | ~(UINT64_C(1) << TILE_DATA);
    uint32_t size = MIN(size_with(features), (uint32_t)whole_size), closing = FP_XSTATE_MAGIC2;
    struct _fpx_sw_bytes notes = {
        .magic1 = FP_XSTATE_MAGIC1, .extended_size = size + sizeof closing, .xstate_bv = features, .xstate_size = size};
    memcpy(area + KERNEL_NOTES_AT, &notes, sizeof notes);
    memcpy(area + size, &closing, sizeof closing);
    memcpy(area + whole_size, &closing, sizeof closing);
}

typedef struct {
    uint64_t return_address;
    ucontext_t context;
} SignalFrame;

static SignalFrame describe_frame(const WayBack *way, uint64_t area) {
    enum { HAS_XSTATE = 1, HAS_STACK_SEGMENT = 2, RESTORES_STACK_SEGMENT = 4 };
    const Registers *r = &way->registers;
    const uint64_t words[NGREG] = {[REG_R8] = r->r8,   [REG_R9] = r->r9,      [REG_R10] = r->r10,
                                   [REG_R11] = r->r11, [REG_R12] = r->r12,    [REG_R13] = r->r13,
                                   [REG_R14] = r->r14, [REG_R15] = r->r15,    [REG_RDI] = r->rdi,
                                   [REG_RSI] = r->rsi, [REG_RBP] = r->rbp,    [REG_RBX] = r->rbx,
                                   [REG_RDX] = r->rdx, [REG_RAX] = r->rax,    [REG_RCX] = r->rcx,
                                   [REG_RSP] = r->rsp, [REG_EFL] = r->eflags, [REG_CSGSFS] = r->cs | r->ss << 48,
                                   [REG_RIP] = r->rip};
    /* The kernel ignores a signal stack with flags that make no sense, so the thread keeps its own. */
    SignalFrame frame = {way->signal_return,
                         {.uc_flags = HAS_XSTATE | HAS_STACK_SEGMENT | RESTORES_STACK_SEGMENT,
                          .uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
                          .uc_mcontext.fpregs = (fpregset_t)area}};
    memcpy(frame.context.uc_mcontext.gregs, words, sizeof words);
    memcpy(&frame.context.uc_sigmask, &way->signal_mask, sizeof way->signal_mask);
    return frame;
}

GBytes *registers_signal_frame(const WayBack *way, uint64_t below, uint64_t *start) {
    size_t area_size = g_bytes_get_size(way->extended);
    uint64_t area = (below - area_size - sizeof(uint32_t)) & ~UINT64_C(63);
    *start = ((area - sizeof(SignalFrame)) & ~UINT64_C(15)) - sizeof(uint64_t);
    uint8_t *bytes = g_malloc0(below - *start);
    SignalFrame frame = describe_frame(way, area);
    memcpy(bytes, &frame, sizeof frame);
    memcpy(bytes + (area - *start), g_bytes_get_data(way->extended, NULL), area_size);
    mark_as_the_kernel_does(bytes + (area - *start), area_size);
    return g_bytes_new_take(bytes, below - *start);
}

Registers registers_for_call(const Registers *registers, uint64_t function, const uint64_t arguments[2],
                             uint64_t frame) {
    Registers call = *registers;
    call.rip = function;
    call.rdi = arguments[0];
    call.rsi = arguments[1];
    call.rsp = frame;
    call.rax = 0;
    call.orig_rax = UINT64_MAX;
    call.eflags &= ~(uint64_t)DIRECTION_FLAG;
    return call;
}

bool registers_are_leaving(const Registers *registers, uint64_t frame) {
    return registers->orig_rax == SYS_rt_sigreturn && registers->rsp == frame + sizeof(uint64_t);
}

void registers_find_signal_frames(const uint64_t *words, size_t count, GArray *found) {
    for (const uint64_t *saved = words; saved + REG_CSGSFS < words + count; saved++)
        if ((saved[REG_CSGSFS] & UINT64_C(0xffffffffffff)) == CODE_SEGMENT && (saved[REG_EFL] & 0x202) == 0x202 &&
            saved[REG_EFL] <= UINT32_MAX)
            g_array_append_vals(found, &(Interrupted){(uint64_t)saved[REG_RIP], (uint64_t)saved[REG_RSP]}, 1);
}
