#include "daemon/sampling/timers/offer.h"

#include "schema/wire/timers.h"

#include <errno.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Asks for the least that sampling needs. A lack of descriptors or memory passes, so it is no refusal. */
static gpointer find_refusal(gpointer unused) {
    (void)unused;
    struct perf_event_attr clock = {.size = sizeof clock,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .disabled = true,
                                    .exclude_kernel = true,
                                    .exclude_hv = true};
    int fd = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return GINT_TO_POINTER(fd < 0 && errno != EMFILE && errno != ENFILE && errno != ENOMEM);
}

bool timer_offer_is_needed(void) {
    static GOnce once = G_ONCE_INIT; /* so that the answer agrees with what was published */
    return g_once(&once, find_refusal, NULL);
}

void timer_offer_publish(const char *socket_path, uint32_t rate_hz) {
    timer_offer_withdraw(socket_path);
    if (!timer_offer_is_needed())
        return;
    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    g_autofree char *path = g_strconcat(socket_path, WIRE_TIMERS_SUFFIX, NULL);
    g_autofree char *text = g_strdup_printf("%u %d %lu", rate_hz, getpid(), namespace.st_ino);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error))
        g_warning("programs will not be sampled: %s", error->message);
}

void timer_offer_withdraw(const char *socket_path) {
    g_autofree char *path = g_strconcat(socket_path, WIRE_TIMERS_SUFFIX, NULL);
    unlink(path);
}
