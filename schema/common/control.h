/* Control: gives orders to a running profd over its socket, and waits for the replies. */
#pragma once

#include "schema/common/error.h"
#include "schema/wire/message.h"

#include <sys/un.h>

#define STATUS_GROUP "status"

typedef struct Control Control;

/* The error is PROFD_ERROR_NO_DAEMON if nothing listens there. */
Control *control_connect(const char *socket_path, GError **error);
void control_free(Control *control);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Control, control_free)

int control_fd(const Control *control); /* readable, between orders, once the daemon has gone */
bool control_is_connected(const Control *control);
bool control_order(Control *control, WireMessageKind kind, const WireRun *run, GError **error);
bool control_pause(Control *control, WirePause pause, int *processes, GError **error); /* adds how many it reached */
/* `kind` is WIRE_ORDER_WATCH or WIRE_ORDER_UNWATCH. Returns what the daemon has to say. */
char *control_watch(Control *control, WireMessageKind kind, const WireWatch *watch, GError **error);
/* Keys: pid, database (a URI, since a path need not be UTF-8), database_bytes, log_bytes, size_cap, clients, clock,
 * dropped_events, is_remote, rate_hz, stands_in, and `removals` and `problem` or `warning` if
 * there are any. */
GKeyFile *control_status(Control *control, GError **error);
char *control_status_database(GKeyFile *status);
/* Whether it is a daemon that `profctl record` started in place of the user's own, which had gone. */
bool control_status_stands_in(GKeyFile *status);
/* Orders a stop, and returns once the daemon has let go of its socket and database. */
bool control_stop(Control *control, GError **error);

bool control_address(const char *socket_path, struct sockaddr_un *address, GError **error);
/* Fills in a process's start time; false if there is no such process or it has exited. */
bool control_identify_process(WireProcessId *process);
bool control_is_same_process(WireProcessId process); /* whether its pid still stands for it */
