#include "client/profctl/record/attachment.h"

#include "schema/control/control.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static char **read_command(int pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    g_autofree char *words = NULL;
    gsize size = 0;
    g_file_get_contents(path, &words, &size, NULL);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    for (gsize at = 0; at < size; at += strlen(words + at) + 1)
        g_strv_builder_add(command, words + at);
    return g_strv_builder_end(command);
}

bool attachment_open(Attachment *attachment, int pid, GError **error) {
    *attachment =
        (Attachment){.process = {.pid = (uint64_t)pid}, .pidfd = (int)syscall(SYS_pidfd_open, pid, 0), .signals = -1};
    if (attachment->pidfd < 0)
        return fail(error, "cannot attach to %d: %s; give the id of a running process, as 'ps' shows it", pid,
                    errno == EINVAL || errno == ENOENT ? "it is a thread's id" : g_strerror(errno));
    control_identify_process(&attachment->process);
    attachment->command = read_command(pid);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    attachment->signals = signalfd(-1, &signals, SFD_CLOEXEC);
    return true;
}

void attachment_close(Attachment *attachment) {
    close(attachment->pidfd);
    close(attachment->signals);
    g_strfreev(attachment->command);
}

void attachment_wait(const Attachment *attachment, gint64 deadline_us) {
    struct pollfd endings[] = {{.fd = attachment->pidfd, .events = POLLIN},
                               {.fd = attachment->signals, .events = POLLIN}};
    gint64 now_us = g_get_monotonic_time(), left_us = MAX(0, deadline_us - now_us);
    struct timespec timeout = {.tv_sec = left_us / G_USEC_PER_SEC, .tv_nsec = left_us % G_USEC_PER_SEC * 1000};
    ppoll(endings, G_N_ELEMENTS(endings), deadline_us ? &timeout : NULL, NULL);
}
