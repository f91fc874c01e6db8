#include "client/shim/timers/handler.h"

#include "client/shim/timers/buffer.h"
#include "client/shim/timers/handler_call.h"
#include "client/shim/timers/readings.h"
#include "client/shim/timers/snapshot.h"

#include <linux/futex.h>

typedef void Handler(int number, siginfo_t *info, void *context);

static _Atomic(Handler *) earlier_handler;
static _Atomic bool has_news;

static long set_action(int number, const KernelAction *action, KernelAction *earlier) {
    return handler_call(SYS_rt_sigaction, number, (long)action, (long)earlier, sizeof(uint64_t));
}

static bool is_function(Handler *handler) { return (uintptr_t)handler > (uintptr_t)SIG_IGN; }

static void pass_on(int number, siginfo_t *info, void *context) {
    Handler *handler = earlier_handler;
    if (is_function(handler)) {
        handler(number, info, context);
    } else if (!handler) { /* the default, which ends the process */
        set_action(number, &(KernelAction){0}, NULL);
        handler_call(SYS_tkill, handler_call(SYS_gettid, 0), number);
    }
}

/* The calls that a handler without SA_RESTART makes fail. Others, such as fork(), are always made again. */
static bool is_interruptible(long call, const ucontext_t *context) {
    static const short calls[] = {SYS_read,    SYS_write,    SYS_readv,    SYS_writev,       SYS_ioctl,
                                  SYS_open,    SYS_openat,   SYS_wait4,    SYS_waitid,       SYS_accept,
                                  SYS_accept4, SYS_connect,  SYS_recvfrom, SYS_recvmsg,      SYS_recvmmsg,
                                  SYS_sendto,  SYS_sendmsg,  SYS_sendmmsg, SYS_flock,        SYS_fcntl,
                                  SYS_splice,  SYS_sendfile, SYS_tee,      SYS_mq_timedsend, SYS_mq_timedreceive};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (call == calls[i])
            return true;
    long operation = machine_second_argument(context) & FUTEX_CMD_MASK;
    return call == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

/* When a signal of the program's ends a system call, ours may be due too and be delivered first. The kernel then goes
 * by our SA_RESTART, and a read() that an alarm should have ended would go on waiting. */
static void keep_interruption(ucontext_t *context) {
    uint64_t pending = 0;
    if (!is_interruptible(machine_restarted_call(context), context) ||
        handler_call(SYS_rt_sigpending, (long)&pending, sizeof pending) != 0)
        return;
    for (pending &= ~context->uc_sigmask.__val[0] & ~TIMER_SIGNAL_BIT; pending; pending &= pending - 1) {
        KernelAction action = {0};
        set_action(__builtin_ctzll(pending) + 1, NULL, &action);
        if (!is_function(action.handler))
            continue;
        if (!(action.flags & SA_RESTART))
            machine_fail_restarted_call(context, EINTR);
        return;
    }
}

static void take_sample(SampledThread *thread, int missed, const ucontext_t *context) {
    WireRecord *record = buffer_take_record(WIRE_RECORD_SAMPLE);
    if (!record)
        return;
    record->tid = thread->tid;
    record->at_ns = readings_now_ns();
    record->ns = (1 + (uint64_t)missed) * sampled_threads_period_ns; /* a long system call gets one signal */
    snapshot_take(record, thread, context);
    buffer_publish_record(record);
    POKE(has_news, true);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code != SI_TIMER) {
        pass_on(number, info, context);
        return;
    }
    SampledThread *thread = sampled_thread_at(info->si_value.sival_int);
    if (thread && buffer_is_read())
        take_sample(thread, info->si_overrun, context);
    keep_interruption(context);
}

bool handler_install(void) {
    KernelAction earlier = {0};
    if (set_action(TIMER_SIGNAL, NULL, &earlier) != 0)
        return false;
    if (earlier.handler == on_signal)
        return true;
    earlier_handler = earlier.handler;
    /* With all signals held back, no handler of the program's runs on top of this one. */
    KernelAction action = {on_signal, SA_SIGINFO | SA_ONSTACK | SA_RESTART | KERNEL_ACTION_HAS_RESTORER,
                           timers_return_from_signal, UINT64_MAX};
    return set_action(TIMER_SIGNAL, &action, NULL) == 0;
}

bool handler_take_news(void) { return PEEK(has_news) && atomic_exchange(&has_news, false); }
