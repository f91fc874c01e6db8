#include "daemon/service.h"

#include "schema/common/error.h"

#include <stdio.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

static void write_log(const char *domain, GLogLevelFlags level, const char *message, void *unused) {
    (void)domain, (void)unused;
    if (level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))
        return;
    g_autofree char *text = text_for_terminal(message);
    if (g_getenv("JOURNAL_STREAM") && g_log_writer_is_journald(STDERR_FILENO)) {
        sd_journal_print(level & G_LOG_LEVEL_MESSAGE ? LOG_INFO : LOG_WARNING, "%s", text);
        return;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    fprintf(stderr, "%s profd: %s\n", time, text);
}

void service_start_log(void) { g_log_set_default_handler(write_log, NULL); }

void service_notify(const char *state) { sd_notify(0, state); }

static void on_watchdog(evutil_socket_t fd, short what, void *unused) {
    (void)fd, (void)what, (void)unused;
    service_notify("WATCHDOG=1");
}

struct event *service_start_watchdog(struct event_base *loop) {
    uint64_t timeout_us;
    if (sd_watchdog_enabled(0, &timeout_us) <= 0)
        return NULL;
    long period_us = (long)(timeout_us / 3);
    struct event *timer = event_new(loop, -1, EV_PERSIST, on_watchdog, NULL);
    event_add(timer, &(struct timeval){period_us / G_USEC_PER_SEC, period_us % G_USEC_PER_SEC});
    return timer;
}
