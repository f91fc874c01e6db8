#include "client/profctl/verbs/record/launch.h"

#include "client/profctl/verbs/record/environment.h"
#include "schema/common/process_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127, SIGNALLED = 128, QUIET_WAIT_MS = 3000, RUNNING = -1 };

int launch_check(const char *program) {
    g_autofree char *path = g_find_program_in_path(program);
    if (path)
        return 0;
    bool exists = g_file_test(program, G_FILE_TEST_EXISTS);
    if (exists && strchr(program, '/')) {
        remark("profctl record: cannot run %s: it is not an executable file", program);
        return NOT_EXECUTABLE;
    }
    remark("profctl record: cannot run %s: command not found%s", program, exists ? "; put ./ before its name" : "");
    return NOT_FOUND;
}

static int64_t in_ns(struct timeval time) { return time.tv_sec * INT64_C(1000000000) + time.tv_usec * 1000; }

static bool has_descendants_besides(GHashTable *daemons) {
    g_autoptr(GArray) self = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) family = process_tree(g_array_append_vals(self, &(uint32_t){(uint32_t)getpid()}, 1));
    return family->len > self->len + g_hash_table_size(daemons);
}

/* The kernel adds the page faults of each child that a process has waited for to field 11 of its stat. */
static bool has_waited_for_children(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    return !g_file_get_contents(path, &text, NULL, NULL) ||
           !g_regex_match_simple("\\)( [^ )]+){8} 0 [^)]*$", text, G_REGEX_RAW, 0);
}

/* The kernel's figure is the highest among a process and the children that it has waited for. */
static void add_usage(Launch *launch, const struct rusage *usage, bool is_own) {
    launch->cpu_ns += in_ns(usage->ru_utime) + in_ns(usage->ru_stime);
    launch->peak_rss_bytes = MAX(launch->peak_rss_bytes, usage->ru_maxrss * 1024);
    if (is_own)
        launch->own_peak_rss_bytes = usage->ru_maxrss * 1024;
}

/* A process keeps its peak across exec, so one that is hardly above this program's tells nothing of the command.
 * The child touches some more pages after it has looked, hence the half. */
static int64_t unless_inherited(const Launch *launch, int64_t bytes) {
    return bytes > *launch->inherited_rss_bytes / 2 * 3 ? bytes : 0;
}

/* Leaves it to be reaped. 0 if none has ended, and -1 if there is no child. */
static pid_t ended_child(void) {
    siginfo_t info = {0};
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 ? info.si_pid : -1;
}

/* Returns whether the command or any descendant of it is left. */
static bool reap(Launch *launch, GHashTable *daemons, int *status) {
    int raw;
    pid_t pid;
    struct rusage usage;
    while ((pid = ended_child()) > 0) {
        bool is_own = pid == launch->pid && !has_waited_for_children(pid);
        if (wait4(pid, &raw, __WALL, &usage) != pid)
            break;
        if (!g_hash_table_remove(daemons, GINT_TO_POINTER(pid)))
            add_usage(launch, &usage, is_own);
        if (pid == launch->pid) {
            *status = WIFSIGNALED(raw) ? SIGNALLED + WTERMSIG(raw) : WEXITSTATUS(raw);
            launch->was_interrupted = WIFSIGNALED(raw) && WTERMSIG(raw) == SIGINT;
        }
    }
    return pid == 0 && (*status == RUNNING || !g_hash_table_size(daemons) || has_descendants_besides(daemons));
}

/* As under nohup. A blocked signal arrives even so. */
static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* Returns whether the wait goes on. */
static bool take_signal(const Launch *launch, int signals, int status) {
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info || info.ssi_signo == SIGCHLD)
        return true;
    if (status == RUNNING && info.ssi_code != SI_KERNEL) /* what the terminal sends, the command gets anyway */
        kill(launch->pid, (int)info.ssi_signo);
    return status == RUNNING || is_ignored((int)info.ssi_signo);
}

static int wait_for_all(Launch *launch, Session *session, int signals) {
    int status = RUNNING;
    for (bool has_explained = false; reap(launch, session->child_daemons, &status);) {
        struct pollfd news[] = {{.fd = signals, .events = POLLIN}, {.fd = session_fd(session), .events = POLLIN}};
        if (poll(news, G_N_ELEMENTS(news), status == RUNNING || has_explained ? -1 : QUIET_WAIT_MS) == 0) {
            remark("profctl record: the command has ended, but not all that it started; Ctrl-C stops the wait");
            has_explained = true;
        } else if (news[0].revents && !take_signal(launch, signals, status)) {
            launch->cpu_ns = launch->peak_rss_bytes = 0;
            break;
        } else if (news[1].revents) {
            session_resume(session);
        }
    }
    return status;
}

static _Noreturn void become_command(char **command, char **environment, int starter, int64_t *inherited_rss_bytes) {
    char byte;
    if (read(starter, &byte, 1) != 1)
        _exit(1);
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    *inherited_rss_bytes = usage.ru_maxrss * 1024;
    execvpe(command[0], command, environment);
    int cause = errno;
    remark("profctl record: cannot run %s: %s", command[0], g_strerror(cause));
    _exit(cause == ENOENT ? NOT_FOUND : NOT_EXECUTABLE);
}

bool launch_prepare(Launch *launch, char **command, const char *socket_path, const WireRun *run, GError **error) {
    g_auto(GStrv) environment = environment_for_command(socket_path, run, error);
    if (!environment)
        return false;
    int starter[2];
    launch->inherited_rss_bytes =
        mmap(NULL, sizeof(int64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    launch->pid = launch->inherited_rss_bytes != MAP_FAILED && pipe2(starter, O_CLOEXEC) == 0 ? fork() : -1;
    if (launch->pid < 0)
        return fail(error, "cannot start a process: %s", g_strerror(errno));
    if (launch->pid == 0) {
        close(starter[1]);
        become_command(command, environment, starter[0], launch->inherited_rss_bytes);
    }
    close(starter[0]);
    launch->starter = starter[1];
    signal(SIGCHLD, SIG_DFL); /* if it were ignored there would be no status to wait for */
    signal(SIGPIPE, SIG_IGN); /* a remark that nobody reads must cost neither the run nor its exit status */
    return true;
}

void launch_cancel(const Launch *launch) {
    close(launch->starter);
    waitpid(launch->pid, NULL, 0);
}

int launch_and_wait(Launch *launch, Session *session) {
    static const int awaited[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t signals, inherited_mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
        sigaddset(&signals, awaited[i]);
    sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    dprintf(launch->starter, "!");
    close(launch->starter);
    int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK); /* in the place that this has freed */
    int status = wait_for_all(launch, session, signal_fd);
    close(signal_fd);
    launch->peak_rss_bytes = unless_inherited(launch, launch->peak_rss_bytes);
    launch->own_peak_rss_bytes = unless_inherited(launch, launch->own_peak_rss_bytes);
    prctl(PR_SET_CHILD_SUBREAPER, 0UL);
    /* A signal that came with the command's end must not cut the storing short. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0) {
    }
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    return status;
}

void launch_pass_on_interrupt(const Launch *launch) {
    if (!launch->was_interrupted)
        return;
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    signal(SIGINT, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
    raise(SIGINT);
}
