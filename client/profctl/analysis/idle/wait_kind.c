#include "client/profctl/analysis/idle/wait_kind.h"

#include "schema/model/run.h"

#include <string.h>

static const char *const calls_by_kind[] = {
    [WAIT_SLEEP] = "sleep usleep nanosleep clock_nanosleep runtime.usleep",
    [WAIT_READ] = "read readv read_nocancel recv recvfrom recvmsg recvmmsg"
                  " runtime/internal/syscall.Syscall6 internal/runtime/syscall.Syscall6",
    [WAIT_SIGNAL] =
        "poll ppoll select pselect pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait sem_wait"
        " sem_timedwait sem_clockwait semop semtimedop msgrcv mq_receive mq_timedreceive syscall"
        " sem_wait_slow64 pthread_barrier_wait gomp_barrier_wait_end gomp_team_barrier_wait_end runtime.futex"
        " futex_abstimed_wait_common futex_wait futex io_getevents io_uring_enter io_uring_get_cqe "
        "io_uring_submit_and_wait",
    [WAIT_EVENT] =
        "epoll_wait epoll_pwait epoll_pwait2 accept accept4 sigwait sigwaitinfo sigtimedwait sigsuspend pause"
        " runtime.netpoll runtime.stopm runtime.sysmon runtime.findRunnable",
    [WAIT_CHILD] = "pthread_join pthread_clockjoin_ex wait wait3 wait4 waitpid waitid vfork",
    [WAIT_RESOURCE] =
        "pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock pthread_rwlock_rdlock"
        " pthread_rwlock_wrlock lll_lock_wait lll_lock_wait_private flock lockf fcntl fcntl64 fsync"
        " fdatasync sync syncfs sync_file_range msync fallocate posix_fallocate ftruncate ftruncate64 rename"
        " unlink mmap mmap64 munmap mprotect madvise write writev pwrite pwrite64 pwritev pread pread64"
        " preadv send sendto sendmsg sendfile connect getaddrinfo io_schedule take_gil"
        " ObjectMonitor::enter runtime.lock2 std::sys::sync::mutex::futex::Mutex::lock_contended"
        " std::sys::unix::locks::futex_mutex::Mutex::lock_contended",
};

static GHashTable *kinds_by_call(void) {
    static GHashTable *kinds;
    if (kinds)
        return kinds;
    kinds = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(kinds, RUN_UNKNOWN_WAIT, GINT_TO_POINTER(WAIT_UNSEEN));
    for (WaitKind kind = WAIT_SLEEP; kind <= WAIT_RESOURCE; kind++) {
        g_autofree char **names = g_strsplit(calls_by_kind[kind], " ", 0); /* the table keeps the texts */
        for (char **name = names; *name; name++)
            g_hash_table_insert(kinds, *name, GINT_TO_POINTER(kind));
    }
    return kinds;
}

WaitKind wait_kind_of_call(const char *name) {
    static const char *const prefixes[] = {"GI_", "libc_", "new_"}; /* of glibc's own names for them */
    name += strspn(name, "_");
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            name += strlen(prefixes[i]) + strspn(name + strlen(prefixes[i]), "_");
    g_autofree char *bare = g_strndup(name, strcspn(name, "@("));
    return GPOINTER_TO_INT(g_hash_table_lookup(kinds_by_call(), bare));
}

WaitKind wait_kind_of_stack(const TreeStack *stack) {
    WaitKind kind = WAIT_UNKNOWN;
    for (; stack->function; stack = stack->parent) {
        WaitKind of_call = wait_kind_of_call(stack->function->name);
        kind = MAX(kind, of_call);
    }
    return kind;
}

const TreeStack *wait_call_of_stack(const TreeStack *stack) {
    const TreeStack *call = stack;
    for (; stack->function; stack = stack->parent)
        call = wait_kind_of_call(stack->function->name) ? stack : call;
    return call;
}
