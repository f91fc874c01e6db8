#include "daemon/tracer/process/safe_point.h"

#include "daemon/symbols/unwinding/unwind.h"
#include "schema/common/process_tree.h"
#include "schema/wire/environment.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    SPARE_STACK_BYTES = 64 << 10,
    MOST_STACK_BYTES = 1 << 20,
    START_FRAMES = 2, /* in libc, beneath main() or a thread's function */
    RETRY_US = 500,
    CHOOSY_US = G_USEC_PER_SEC, /* some programs never ask for a message */
    GIVING_UP_US = 5 * G_USEC_PER_SEC,
};

/* An allocator may sleep or wait for a futex with its lock held, but does not wait for input. */
typedef enum { NOT_WAITING, WAITS_FOR_TIME_OR_FUTEX, WAITS_FOR_EVENT } Waiting;

static Waiting kind_of_wait(SystemCall call) {
    static const long for_events[] = {
        SYS_read,          SYS_readv,          SYS_recvfrom,     SYS_recvmsg, SYS_recvmmsg,   SYS_accept,
        SYS_accept4,       SYS_poll,           SYS_ppoll,        SYS_select,  SYS_pselect6,   SYS_epoll_wait,
        SYS_epoll_pwait,   SYS_pause,          SYS_epoll_pwait2, SYS_wait4,   SYS_waitid,     SYS_rt_sigtimedwait,
        SYS_rt_sigsuspend, SYS_msgrcv,         SYS_semop,        SYS_flock,   SYS_semtimedop, SYS_io_uring_enter,
        SYS_io_getevents,  SYS_mq_timedreceive};
    for (size_t i = 0; i < G_N_ELEMENTS(for_events); i++)
        if (call.number == for_events[i])
            return WAITS_FOR_EVENT;
    /* glibc waits like this for conditions, semaphores and threads, but not for its own locks. */
    if (call.number == SYS_futex && (call.arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET)
        return WAITS_FOR_EVENT;
    return call.number == SYS_futex || call.number == SYS_nanosleep || call.number == SYS_clock_nanosleep ||
                   call.number == SYS_restart_syscall
               ? WAITS_FOR_TIME_OR_FUTEX
               : NOT_WAITING;
}

static Waiting wait_of(const Target *target, const Runtime *runtime, const Registers *registers) {
    SystemCall call = registers_system_call(registers);
    if (!system_call_was_interrupted(call))
        return NOT_WAITING;
    call.number = registers_first_system_call(registers, target->memory);
    Waiting waiting = kind_of_wait(call);
    Export own = runtime->system_call_function;
    bool may_be_libcs_lock =
        call.number == SYS_futex && waiting != WAITS_FOR_EVENT && registers_place(registers) - own.address >= own.size;
    return may_be_libcs_lock ? NOT_WAITING : waiting;
}

/* Its holder may be running a library's constructor, and that may want a lock which the thread holds. */
static bool loader_is_locked(const Target *target, const Runtime *runtime) {
    size_t size = runtime->loader_state.size;
    g_autofree char *state = g_malloc0(size + 1);
    target_read(target, runtime->loader_state.address, state, size);
    for (size_t at = 0; at + sizeof(pthread_mutex_t) <= size; at += alignof(pthread_mutex_t)) {
        const struct __pthread_mutex_s *lock = &((const pthread_mutex_t *)(state + at))->__data;
        if (lock->__kind == PTHREAD_MUTEX_RECURSIVE && (lock->__lock == 1 || lock->__lock == 2) && lock->__count &&
            lock->__owner > 0 && lock->__nusers == 1)
            return true;
    }
    return false;
}

/* How much of the stack is in use; 0 unless it is the one that the thread began with, and has room. */
static size_t used_stack(int pid, const GArray *areas, const Registers *registers) {
    uint64_t sp = registers_stack_pointer(registers), top = registers_thread_pointer(registers);
    for (guint i = 0; i < areas->len; i++) {
        const TargetArea *area = &g_array_index(areas, TargetArea, i);
        struct rlimit limit;
        if (sp < area->start || sp >= area->end)
            continue;
        bool has_room = sp - area->start >= SPARE_STACK_BYTES;
        if (!area->is_first_stack)
            return has_room && area->has_guard_below && sp < top && top < area->end ? top - sp : 0;
        has_room |=
            prlimit(pid, RLIMIT_STACK, NULL, &limit) == 0 && area->end - sp + SPARE_STACK_BYTES < limit.rlim_cur;
        return has_room ? area->end - sp : 0;
    }
    return 0;
}

static bool is_shim(const Image *image) { return image && strstr(image->module.path, "/" WIRE_SHIM_NAME); }

static bool frames_are_safe(const Runtime *runtime, const GArray *places, Waiting waiting) {
    const Place *inner = (const Place *)places->data, *outer = inner + places->len;
    if (outer > inner && outer[-1].image != runtime->libc) /* _start */
        outer--;
    for (int i = 0; i < START_FRAMES; i++)
        if (outer == inner || (--outer)->image != runtime->libc)
            return false;
    while (waiting && inner < outer && inner->image == runtime->libc)
        inner++;
    for (const Place *place = inner; place < outer; place++)
        if (place->image == runtime->libc || place->image == runtime->loader ||
            (place->image && place->image == runtime->allocator) || (is_shim(place->image) && !waiting))
            return false;
    return true;
}

static bool is_safe(const Target *target, const Runtime *runtime, const GArray *areas, const StoppedThread *thread) {
    Waiting waiting = wait_of(target, runtime, &thread->registers);
    size_t used = used_stack(target->pid, areas, &thread->registers);
    if (!used || used > MOST_STACK_BYTES || (runtime->allocator_is_built_in && waiting != WAITS_FOR_EVENT))
        return false;
    g_autofree unsigned char *stack = g_malloc(used);
    Snapshot snapshot = registers_snapshot(&thread->registers);
    snapshot.stack = stack;
    snapshot.stack_size = target_read_stack(thread->tid, registers_stack_pointer(&thread->registers), stack, used);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    return unwind_unless_in_handler(target->space, &snapshot, places) && frames_are_safe(runtime, places, waiting) &&
           !loader_is_locked(target, runtime);
}

/* Loading wipes the message. We put it back, but not if we are killed. */
static bool may_be_about_to_call_dlerror(const Target *target, const Runtime *runtime, const Registers *registers) {
    uint64_t pending = 0;
    if (runtime->dlerror_offset && !system_call_was_interrupted(registers_system_call(registers)))
        target_read(target, registers_thread_pointer(registers) + (uint64_t)runtime->dlerror_offset, &pending,
                    sizeof pending);
    return pending;
}

/* So that no thread stands still while they are read. */
static void load_unwind_tables(const Target *target) {
    for (guint i = 0; i < target->modules->len; i++) {
        const TargetModule *module = &g_array_index(target->modules, TargetModule, i);
        if (module->image->rules)
            frame_rules_find(module->image->rules, module->code.start + module->code.size / 2 - module->bias, false);
    }
}

/* Those that wait come first, since nothing is held up by borrowing one. One that was no good, and still waits in the
 * same way, is not stopped again: each stop begins some timeouts anew. */
static GArray *choose_threads(int pid, GHashTable *unsafe_waits) {
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) tids = process_threads((uint32_t)pid);
    for (guint i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        SystemCall call = stop_peek(pid, tid);
        g_autofree char *switches = call.number < 0 ? NULL : target_status(tid, "voluntary_ctxt_switches");
        if (call.number < 0)
            g_array_append_val(chosen, tid);
        else if (kind_of_wait(call) && !stop_would_cut_short(pid, call) &&
                 g_strcmp0(switches, g_hash_table_lookup(unsafe_waits, GINT_TO_POINTER(tid))) != 0)
            g_array_prepend_val(chosen, tid);
    }
    return chosen;
}

static void note_unsafe_wait(GHashTable *unsafe_waits, int tid) {
    g_usleep(RETRY_US); /* for it to go back to its wait */
    g_hash_table_insert(unsafe_waits, GINT_TO_POINTER(tid), target_status(tid, "voluntary_ctxt_switches"));
}

bool safe_point_stop(Target *target, const Runtime *runtime, StoppedThread *thread, GError **error) {
    load_unwind_tables(target);
    g_autoptr(GHashTable) unsafe_waits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (gint64 end_us = g_get_monotonic_time() + GIVING_UP_US; g_get_monotonic_time() < end_us; g_usleep(RETRY_US)) {
        g_autoptr(GArray) areas = target_areas(target);
        g_autoptr(GArray) tids = choose_threads(target->pid, unsafe_waits);
        if (!target_is_running(target))
            return fail(error, "it has ended, or started another program");
        for (guint i = 0; i < tids->len && !loader_is_locked(target, runtime); i++) {
            if (!stop_thread(target->pid, g_array_index(tids, int, i), thread, error))
                return false;
            bool is_choosy = g_get_monotonic_time() < end_us - GIVING_UP_US + CHOOSY_US;
            if (thread->state == THREAD_STOPPED && is_safe(target, runtime, areas, thread) &&
                !(is_choosy && may_be_about_to_call_dlerror(target, runtime, &thread->registers)))
                return true;
            bool was_waiting = system_call_was_interrupted(registers_system_call(&thread->registers));
            bool may_be_for_now = loader_is_locked(target, runtime);
            stop_release(thread);
            if (was_waiting && !may_be_for_now)
                note_unsafe_wait(unsafe_waits, thread->tid);
        }
    }
    return fail(error,
                "in %d seconds none of its threads came to a place where it could safely load the shim; start "
                "it under 'profctl record --trace' instead",
                GIVING_UP_US / G_USEC_PER_SEC);
}
