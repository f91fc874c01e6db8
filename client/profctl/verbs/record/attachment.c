#include "client/profctl/verbs/record/attachment.h"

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

static bool add_process(Attachment *attachment, const char *text, GError **error) {
    WireProcessId process = {0};
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &process.pid, NULL))
        return fail_usage(error, "-p cannot be '%s'; give the id of a process, or several with commas between", text);
    if (attachment->processes->len == WIRE_MAX_TARGETS)
        return fail_usage(error, "-p takes at most %d processes; name their parent, which brings in its descendants",
                          WIRE_MAX_TARGETS);
    struct pollfd ending = {.fd = (int)syscall(SYS_pidfd_open, process.pid, 0), .events = POLLIN};
    if (ending.fd < 0)
        return fail(error, "cannot attach to %s: %s; give the id of a running process, as 'ps' shows it", text,
                    errno == EINVAL || errno == ENOENT ? "it is a thread's id" : g_strerror(errno));
    control_identify_process(&process);
    g_array_append_val(attachment->processes, process);
    g_array_append_val(attachment->endings, ending);
    return true;
}

bool attachment_open(Attachment *attachment, char **lists, GError **error) {
    *attachment = (Attachment){.processes = g_array_new(FALSE, FALSE, sizeof(WireProcessId)),
                               .endings = g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
                               .signals = -1};
    g_autofree char *all = g_strjoinv(",", lists);
    g_auto(GStrv) pids = g_strsplit_set(all, ", \n", -1); /* as pidof and pgrep part them */
    for (char **pid = pids; *pid; pid++)
        if (**pid && !add_process(attachment, *pid, error))
            return false;
    if (!attachment->processes->len)
        return add_process(attachment, all, error); /* which says what is wrong with it */
    attachment->command = read_command((int)g_array_index(attachment->processes, WireProcessId, 0).pid);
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
    for (guint i = 0; i < attachment->endings->len; i++)
        close(g_array_index(attachment->endings, struct pollfd, i).fd);
    g_array_unref(attachment->endings);
    g_array_unref(attachment->processes);
    close(attachment->signals);
    g_strfreev(attachment->command);
}

void attachment_wait(const Attachment *attachment, Session *session, gint64 deadline_us) {
    for (guint ended = 0; ended < attachment->endings->len;) {
        struct pollfd news[] = {g_array_index(attachment->endings, struct pollfd, ended),
                                {.fd = attachment->signals, .events = POLLIN},
                                {.fd = session_fd(session), .events = POLLIN}};
        gint64 now_us = g_get_monotonic_time(), left_us = MAX(0, deadline_us - now_us);
        struct timespec timeout = {.tv_sec = left_us / G_USEC_PER_SEC, .tv_nsec = left_us % G_USEC_PER_SEC * 1000};
        if (ppoll(news, G_N_ELEMENTS(news), deadline_us ? &timeout : NULL, NULL) == 0 || news[1].revents)
            return;
        if (news[0].revents)
            ended++;
        else if (news[2].revents)
            session_resume(session);
    }
}
