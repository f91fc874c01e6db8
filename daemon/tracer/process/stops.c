#include "daemon/tracer/process/stops.h"

#include "daemon/tracer/process/target.h"
#include "schema/common/process_tree.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    SHORTEST_NAP_US = 500,
    LONGEST_NAP_US = 2000,
    ZOMBIE_CHECK_US = 5000,
    FIRST_PATIENCE_US = 10000, /* of the threads that have stopped, for those that have not */
    MOST_PATIENCE_US = 320000,
    RETRY_US = 2000,
    GIVING_UP_US = 5 * G_USEC_PER_SEC,
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
};

/* These fail with EINTR after any stop, even with no signal handler, and have done nothing by then. See signal(7). */
static bool fails_after_stop(long number) {
    static const long numbers[] = {
        SYS_epoll_wait, SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,   SYS_semtimedop,
        SYS_accept,     SYS_accept4,      SYS_connect,        SYS_recvfrom,        SYS_recvmsg, SYS_recvmmsg,
        SYS_sendto,     SYS_sendmsg,      SYS_sendmmsg,       SYS_sendfile,        SYS_splice,  SYS_read,
        SYS_readv,      SYS_io_getevents, SYS_io_uring_enter, SYS_write,           SYS_writev};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (numbers[i] == number)
            return true;
    return false;
}

/* If a signal of the program's has a handler to run, the kernel still makes it EINTR. */
static void keep_system_call_going(StoppedThread *thread) {
    SystemCall call = registers_system_call(&thread->registers);
    if (call.result == -EINTR && fails_after_stop(call.number)) {
        registers_set_result(&thread->registers, RESTART_UNLESS_HANDLED);
        registers_write(thread->tid, &thread->registers);
    }
}

static bool is_zombie(int tid) {
    g_autofree char *state = target_status(tid, "State");
    return !state || *state == 'Z' || *state == 'X';
}

/* Returns why it has stopped, or 0. The news is left with the kernel, which then delivers a signal even if we die. */
static int look_for_stop(StoppedThread *thread) {
    siginfo_t news = {0};
    if (waitid(P_PID, (id_t)thread->tid, &news, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0) {
        thread->state = THREAD_GONE;
    } else if (news.si_pid && news.si_code != CLD_TRAPPED && news.si_code != CLD_STOPPED) {
        waitid(P_PID, (id_t)thread->tid, &news, WEXITED | WNOHANG | __WALL);
        thread->state = THREAD_GONE;
    } else if (news.si_pid && registers_read(thread->tid, &thread->registers)) {
        return news.si_status;
    }
    return 0;
}

static bool is_signal(int cause) { return cause && cause >> 8 == 0 && cause != SYSTEM_CALL_STOP; }

static void wait_a_little(gint64 waited_us) {
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    sigtimedwait(&news, NULL,
                 &(struct timespec){.tv_nsec = 1000 * MIN(SHORTEST_NAP_US + waited_us / 8, LONGEST_NAP_US)});
}

/* A first thread that ends before the others is never reported. */
static void note_if_zombie(StoppedThread *thread, gint64 waited_us) {
    if (thread->state == THREAD_STOPPING && waited_us > ZOMBIE_CHECK_US && is_zombie(thread->tid)) {
        look_for_stop(thread);
        thread->state = THREAD_GONE;
    }
}

static void advance(StoppedThread *thread, gint64 waited_us) {
    int cause = thread->state == THREAD_STOPPING ? look_for_stop(thread) : 0;
    if (cause)
        keep_system_call_going(thread);
    if (is_signal(cause)) { /* any stop uses the request up */
        ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
        ptrace(PTRACE_CONT, thread->tid, NULL, (long)cause);
    } else if (cause) {
        thread->state = THREAD_STOPPED;
    }
    note_if_zombie(thread, waited_us);
}

static bool await_stops(StoppedThread *threads, guint count, gint64 patience_us) {
    for (gint64 start_us = g_get_monotonic_time();;) {
        gint64 waited_us = g_get_monotonic_time() - start_us;
        bool are_stopped = true;
        for (guint i = 0; i < count; i++) {
            advance(&threads[i], waited_us);
            are_stopped &= threads[i].state != THREAD_STOPPING;
        }
        if (are_stopped || waited_us > patience_us)
            return are_stopped;
        wait_a_little(waited_us);
    }
}

static bool ask_to_stop(int pid, int tid, StoppedThread *thread, GError **error) {
    *thread = (StoppedThread){.tid = tid, .state = THREAD_GONE};
    /* Without this option, a thread that we leave behind at a system call would get SIGTRAP. */
    if (ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD) != 0)
        return errno == ESRCH || is_zombie(tid) || target_explain_refusal(pid, tid, error);
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    thread->state = THREAD_STOPPING;
    return true;
}

bool stop_thread(int pid, int tid, StoppedThread *thread, GError **error) {
    return ask_to_stop(pid, tid, thread, error) && await_stops(thread, 1, G_MAXINT64);
}

void stop_release(StoppedThread *thread) {
    await_stops(thread, 1, G_MAXINT64);
    if (thread->state == THREAD_STOPPED && ptrace(PTRACE_DETACH, thread->tid, NULL, NULL) != 0) {
        thread->state = THREAD_STOPPING; /* it was killed, and its parent hears of that only after us */
        await_stops(thread, 1, G_MAXINT64);
    }
    thread->state = THREAD_GONE;
}

static int await_next_stop(StoppedThread *thread, gint64 deadline_us) {
    int cause;
    for (gint64 start_us = g_get_monotonic_time(); !(cause = look_for_stop(thread)) && thread->state != THREAD_GONE;) {
        gint64 now_us = g_get_monotonic_time();
        if (now_us > deadline_us && registers_system_call(&thread->registers).number == SYS_futex)
            ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
        note_if_zombie(thread, now_us - start_us);
        wait_a_little(now_us - start_us);
    }
    return cause;
}

bool stop_at_system_call(StoppedThread *thread, gint64 deadline_us) {
    thread->state = THREAD_STOPPING;
    for (int cause = 0; thread->state == THREAD_STOPPING;) {
        ptrace(PTRACE_SYSCALL, thread->tid, NULL, is_signal(cause) ? (long)cause : 0L);
        if ((cause = await_next_stop(thread, deadline_us)) == SYSTEM_CALL_STOP)
            thread->state = THREAD_STOPPED;
    }
    return thread->state == THREAD_STOPPED;
}

bool stop_again(StoppedThread *thread) {
    ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
    ptrace(PTRACE_CONT, thread->tid, NULL, NULL);
    thread->state = THREAD_STOPPING;
    await_stops(thread, 1, G_MAXINT64);
    return thread->state == THREAD_STOPPED;
}

SystemCall stop_peek(int pid, int tid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/syscall", pid, tid);
    g_autofree char *text = NULL;
    SystemCall call = {0};
    uint64_t *a = call.arguments;
    bool is_read = g_file_get_contents(path, &text, NULL, NULL) &&
                   sscanf(text, "%ld %lx %lx %lx %lx %lx %lx", &call.number, a, a + 1, a + 2, a + 3, a + 4, a + 5) == 7;
    return is_read ? call : (SystemCall){.number = -1};
}

static bool is_pipe(int pid, uint64_t fd) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, (int)fd);
    struct stat file;
    return stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
}

bool stop_would_cut_short(int pid, SystemCall call) {
    switch (call.number) {
    case SYS_write:
        return call.arguments[2] > PIPE_BUF || !is_pipe(pid, call.arguments[0]);
    case SYS_recvfrom:
        return call.arguments[3] & MSG_WAITALL;
    case SYS_recvmsg:
        return call.arguments[2] & MSG_WAITALL;
    default:
        return call.number == SYS_writev || call.number == SYS_sendto || call.number == SYS_sendmsg ||
               call.number == SYS_sendfile;
    }
}

static int find_thread_in_transfer(int pid) {
    g_autoptr(GArray) tids = process_threads((uint32_t)pid);
    for (guint i = 0; i < tids->len; i++)
        if (stop_would_cut_short(pid, stop_peek(pid, g_array_index(tids, int, i))))
            return g_array_index(tids, int, i);
    return 0;
}

/* A thread that has not stopped yet may be starting another. */
static bool stop_all(int pid, GArray *threads, gint64 patience_us, bool *have_stopped, GError **error) {
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint before = G_MAXUINT; before != threads->len;) {
        before = threads->len;
        g_autoptr(GArray) tids = process_threads((uint32_t)pid);
        for (guint i = 0; i < tids->len; i++) {
            StoppedThread thread;
            if (!g_hash_table_add(known, GINT_TO_POINTER(g_array_index(tids, int, i))))
                continue;
            if (!ask_to_stop(pid, g_array_index(tids, int, i), &thread, error))
                return false;
            g_array_append_val(threads, thread);
        }
        if (!(*have_stopped = await_stops((StoppedThread *)threads->data, threads->len, patience_us)))
            break;
    }
    return true;
}

/* None waits for one that is slow to stop. */
static void release_as_they_stop(GArray *threads) {
    for (bool are_gone = false; !are_gone;) {
        are_gone = await_stops((StoppedThread *)threads->data, threads->len, 0);
        for (guint i = 0; i < threads->len; i++)
            if (g_array_index(threads, StoppedThread, i).state == THREAD_STOPPED)
                stop_release(&g_array_index(threads, StoppedThread, i));
        await_stops((StoppedThread *)threads->data, threads->len, FIRST_PATIENCE_US);
    }
    g_array_set_size(threads, 0);
}

GArray *stop_process(int pid, GError **error) {
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(StoppedThread));
    g_array_set_clear_func(threads, (GDestroyNotify)stop_release);
    int busy = 0;
    for (gint64 patience_us = FIRST_PATIENCE_US, end_us = g_get_monotonic_time() + GIVING_UP_US;
         g_get_monotonic_time() < end_us; g_usleep(RETRY_US)) {
        if ((busy = find_thread_in_transfer(pid)))
            continue;
        bool have_stopped = false, is_allowed = stop_all(pid, threads, patience_us, &have_stopped, error);
        if (is_allowed && have_stopped)
            return g_steal_pointer(&threads);
        release_as_they_stop(threads);
        if (!is_allowed)
            return NULL;
        patience_us = MIN(2 * patience_us, MOST_PATIENCE_US);
    }
    if (busy)
        (void)fail(error,
                   "its thread %d keeps waiting in the middle of a write or read, which a stop would cut "
                   "short; try again later",
                   busy);
    else
        (void)fail(error, "its threads would not all stop at once, as when one waits for a disk; try again later");
    return NULL;
}
