/* Under a sanitizer, a new thread gets here before the sanitizer knows of it. So this calls no function of libc that
 * one might stand in for. */
#include "client/shim/timers/sampled_thread.h"

#include "client/shim/memory.h"
#include "client/shim/timers/buffer.h"
#include "client/shim/timers/handler.h"
#include "client/shim/timers/machine_x86_64.h"
#include "client/shim/timers/readings.h"

enum {
    MOST_THREADS = 16384,
    SIGNAL_STACK_SIZE = 256 << 10, /* the program's handlers run there too, if they ask for an alternate stack */
    HANDLER_STACK_USE = 1024,
    KEYS_WITHOUT_MALLOC = 32,
    /* The calling thread's user and system time. It rises at each tick that finds the thread running, so each such tick
     * is a sample, whether the thread has just started or wakes only briefly. */
    TICKED_THREAD_CLOCK = -4,
};

uint64_t sampled_threads_period_ns;

static SampledThread *threads;
static _Atomic uint64_t taken[MOST_THREADS / 64];
static _Atomic bool have_stopped;
static size_t least_signal_stack;
static pthread_key_t ending_key;
static THREAD_LOCAL SampledThread *own;

SampledThread *sampled_thread_at(int index) { return index >= 0 && index < MOST_THREADS ? &threads[index] : NULL; }

static SampledThread *take_unused(void) {
    for (size_t word = 0; word < MOST_THREADS / 64; word++)
        for (uint64_t bits = taken[word]; ~bits;)
            if (atomic_compare_exchange_weak(&taken[word], &bits, bits | (bits + 1)))
                return &threads[word * 64 + (size_t)__builtin_ctzll(~bits)];
    return NULL;
}

void sampled_thread_release(SampledThread *thread) {
    size_t index = (size_t)(thread - threads);
    taken[index / 64] &= ~(UINT64_C(1) << index % 64);
}

SampledThread *sampled_thread_prepare(ThreadStart start) {
    SampledThread *thread = buffer_is_open() && !have_stopped ? take_unused() : NULL;
    if (!thread)
        return NULL;
    if (!thread->signal_stack) {
        Quiet quiet = quiet_begin();
        thread->signal_stack = memory_map(SIGNAL_STACK_SIZE);
        quiet_end(quiet);
    }
    if (!thread->signal_stack) {
        sampled_thread_release(thread);
        return NULL;
    }
    thread->start = start;
    thread->created_ns = readings_now_ns();
    thread->timer_plus_one = 0;
    return thread;
}

static void stop_timer(SampledThread *thread) {
    int timer_plus_one = atomic_exchange(&thread->timer_plus_one, 0);
    if (timer_plus_one && buffer_is_open()) /* in a forked child the number may be a timer of the program's */
        handler_call(SYS_timer_delete, timer_plus_one - 1);
}

static struct timespec timespec_of(uint64_t ns) {
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

/* The first sample comes anywhere within the first period, so that a short thread has its fair chance of one. */
static void start_timer(SampledThread *thread) {
    struct sigevent event = {.sigev_value.sival_int = (int)(thread - threads),
                             .sigev_signo = TIMER_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = (pid_t)thread->tid};
    uint64_t period_ns = sampled_threads_period_ns;
    struct itimerspec times = {timespec_of(period_ns), timespec_of(1 + (hash_word(thread->tid) >> 16) % period_ns)};
    int timer = 0;
    if (thread->timer_plus_one || have_stopped || !buffer_is_open() ||
        handler_call(SYS_timer_create, TICKED_THREAD_CLOCK, (long)&event, (long)&timer) != 0)
        return;
    thread->timer_plus_one = timer + 1;
    if (have_stopped || handler_call(SYS_timer_settime, timer, 0, (long)&times) != 0)
        stop_timer(thread);
}

/* A thread has one alternate stack, and the program's comes first. Returns whether it can take the signal. */
static bool ensure_signal_stack(const SampledThread *thread) {
    stack_t current = {0}, ours = {.ss_sp = thread->signal_stack, .ss_size = SIGNAL_STACK_SIZE};
    if (handler_call(SYS_sigaltstack, 0, (long)&current) != 0)
        return false;
    return current.ss_flags & SS_DISABLE ? handler_call(SYS_sigaltstack, (long)&ours) == 0
                                         : current.ss_size >= least_signal_stack;
}

int sampled_thread_set_stack(int (*perform)(const stack_t *, stack_t *), const stack_t *wanted, stack_t *earlier) {
    SampledThread *thread = own;
    if (!thread)
        return perform(wanted, earlier);
    bool changes = wanted && handler_call(SYS_gettid, 0) == thread->tid; /* a vfork() child has its parent's thread */
    if (changes)
        stop_timer(thread);
    int result = perform(wanted, earlier);
    if (result == 0 && earlier && earlier->ss_sp == thread->signal_stack)
        *earlier = (stack_t){.ss_flags = SS_DISABLE};
    if (changes && ensure_signal_stack(thread))
        start_timer(thread);
    return result;
}

/* Named so that profd leaves it out of stacks. */
static void interposed_thread_end(void *data) {
    SampledThread *thread = data;
    stop_timer(thread);
    readings_publish_now(false);
    own = NULL;
    stack_t current = {0}, none = {.ss_flags = SS_DISABLE};
    if (handler_call(SYS_sigaltstack, 0, (long)&current) == 0 &&
        (current.ss_sp != thread->signal_stack || handler_call(SYS_sigaltstack, (long)&none) == 0))
        sampled_thread_release(thread);
}

static void sample_own_thread(SampledThread *thread) {
    static const uint64_t signal = TIMER_SIGNAL_BIT;
    own = thread;
    thread->tid = (uint32_t)handler_call(SYS_gettid, 0);
    thread->stack_top = (uintptr_t)__builtin_thread_pointer(); /* which glibc puts just above a thread's stack */
    pthread_setspecific(ending_key, thread);
    handler_call(SYS_rt_sigprocmask, SIG_UNBLOCK, (long)&signal, 0, sizeof signal);
    if (handler_install() && ensure_signal_stack(thread))
        start_timer(thread);
}

ThreadStart sampled_thread_begin(SampledThread *thread) {
    sample_own_thread(thread);
    readings_publish_start(thread->tid, thread->created_ns);
    return thread->start;
}

static bool set_up(void) {
    if (pthread_key_create(&ending_key, interposed_thread_end) != 0)
        return false;
    least_signal_stack = machine_signal_frame_size() + HANDLER_STACK_USE;
    threads = ending_key < KEYS_WITHOUT_MALLOC ? memory_map(MOST_THREADS * sizeof *threads) : NULL;
    if (!threads)
        pthread_key_delete(ending_key);
    return threads;
}

/* A forked child has no timers, and of the threads only the one that forked. */
static void forget_other_threads(void) {
    for (size_t word = 0; word < MOST_THREADS / 64; word++)
        if (taken[word])
            taken[word] = 0;
    if (own) {
        taken[(own - threads) / 64] = UINT64_C(1) << (own - threads) % 64;
        own->timer_plus_one = 0;
    }
}

void sampled_threads_start(uint64_t period_ns) {
    sampled_threads_period_ns = period_ns;
    if (!threads && !set_up())
        return;
    forget_other_threads();
    SampledThread *thread = own ? own : sampled_thread_prepare((ThreadStart){0});
    if (thread)
        sample_own_thread(thread);
}

void sampled_threads_stop(void) {
    have_stopped = true;
    for (size_t i = 0; i < MOST_THREADS; i++)
        if (taken[i / 64] >> i % 64 & 1)
            stop_timer(&threads[i]);
}
