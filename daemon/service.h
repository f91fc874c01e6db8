/* What a service owes systemd: readiness, a watchdog and the journal. Each does nothing outside it. */
#pragma once

#include <event2/event.h>

/* Sends g_message() and g_warning() to the journal if standard error is the journal, and else there. */
void service_start_log(void);
void service_notify(const char *state);
struct event *service_start_watchdog(struct event_base *loop); /* NULL if none is wanted */
