#include "client/shim/timers/timers.h"

#include "client/shim/core/identity.h"
#include "client/shim/core/next_symbol.h"
#include "client/shim/timers/buffer.h"
#include "client/shim/timers/handler.h"
#include "client/shim/timers/readings.h"
#include "client/shim/timers/sampled_thread.h"
#include "schema/wire/environment.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#pragma weak __register_atfork
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module); // NOLINT

typedef struct {
    uint64_t rate_hz, daemon_pid, pid_namespace;
} Offer;

static Offer offer;
static WireIdentity identity;

static uint64_t parse_number(const char **text) {
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    *text += **text == ' ';
    return number;
}

static void find_offer(void) {
    char path[WIRE_SOCKET_PATH_SIZE + sizeof WIRE_TIMERS_SUFFIX] = "", in_file[64] = "";
    const char *text = identity_find_variable(WIRE_TIMERS_VARIABLE);
    if (!text && identity_find_socket(path, WIRE_SOCKET_PATH_SIZE) &&
        text_append(path, sizeof path, WIRE_TIMERS_SUFFIX))
        system_read_file(path, in_file, sizeof in_file);
    text = text ? text : in_file;
    offer.rate_hz = parse_number(&text);
    offer.daemon_pid = parse_number(&text);
    offer.pid_namespace = parse_number(&text);
}

static bool start_process(const WireIdentity *parent) {
    struct timespec tick = {0};
    if (confinement_forbids_clock || system_call(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick) != 0 ||
        !identity_describe(&identity, parent) || !buffer_open(&identity))
        return false;
    /* Under Yama, profd may otherwise not read the stacks of sleeping threads. */
    if (offer.pid_namespace == identity.pid_namespace)
        system_call(SYS_prctl, PR_SET_PTRACER, offer.daemon_pid);
    readings_publish_now(true);
    readings_publish_maps();
    sampled_threads_start(wire_timer_period_ns(offer.rate_hz, (uint64_t)tick.tv_nsec));
    return true;
}

static void start_child(void) {
    static WireIdentity parent;
    Quiet quiet = quiet_begin();
    parent = identity;
    start_process(&parent);
    quiet_end(quiet);
}

/* A shim that came with a plugin stands in for nothing, so it would see neither new threads nor seccomp filters. */
__attribute__((constructor)) static void start(void) {
    if (!libc_can_time() || !__register_atfork)
        return;
    Quiet quiet = quiet_begin();
    if (!getauxval(AT_SECURE))
        find_offer();
    if (offer.rate_hz && symbol_after_shim("sigaltstack") && start_process(NULL))
        __register_atfork(NULL, NULL, start_child, NULL);
    quiet_end(quiet);
}

/* A child of vfork() has its parent's memory. */
static bool is_sampled_process(void) {
    int saved_errno = errno;
    bool is_sampled = buffer_is_open() && (uint64_t)system_call(SYS_getpid) == identity.lineage[0].pid;
    errno = saved_errno;
    return is_sampled;
}

__attribute__((destructor)) void timers_note_leaving(void) {
    if (!is_sampled_process())
        return;
    Quiet quiet = quiet_begin();
    if (handler_take_news())
        readings_publish_maps();
    readings_publish_now(false);
    quiet_end(quiet);
}

void timers_stop(void) {
    if (is_sampled_process())
        sampled_threads_stop();
}

/* The new program's shim cannot read the filters that it inherits. */
static bool filters_allow_timers(void) {
    static const short calls[] = {SYS_clock_getres, SYS_clock_gettime, SYS_getrandom,     SYS_getrusage,
                                  SYS_getpid,       SYS_gettid,        SYS_geteuid,       SYS_stat,
                                  SYS_prctl,        SYS_prlimit64,     SYS_madvise,       SYS_sched_getaffinity,
                                  SYS_memfd_create, SYS_ftruncate,     SYS_fcntl,         SYS_socket,
                                  SYS_connect,      SYS_getsockopt,    SYS_sendmsg,       SYS_sigaltstack,
                                  SYS_timer_create, SYS_timer_settime, SYS_timer_delete,  SYS_process_vm_readv,
                                  SYS_rt_sigaction, SYS_rt_sigpending, SYS_rt_sigprocmask};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (!confinement_allows(calls[i], (const long[6]){0}))
            return false;
    return confinement_allows(SYS_socket, (const long[6]){AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC}) &&
           confinement_lets_succeed(SYS_rt_sigreturn);
}

void timers_prepare_environment(char **environment) {
    if (!offer.rate_hz || !confinement_limits_calls || filters_allow_timers())
        return;
    for (char **entry = environment; entry && *entry; entry++)
        if (strncmp(*entry, WIRE_TIMERS_VARIABLE "=", sizeof WIRE_TIMERS_VARIABLE) == 0 &&
            (*entry)[sizeof WIRE_TIMERS_VARIABLE])
            (*entry)[sizeof WIRE_TIMERS_VARIABLE] = '-';
}
