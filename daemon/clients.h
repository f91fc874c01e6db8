/* Clients: the profiled processes, as the loop sees them. Takes in their regions, drains their rings, and notices when
 * they have gone. The loop's thread only. */
#pragma once

#include "daemon/storer.h"

#include <event2/event.h>

typedef struct Clients Clients;

/* Borrows all three. */
Clients *clients_new(struct event_base *loop, Storer *storer);
void clients_free(Clients *clients);

/* Takes `fd` over. A region that is known already is no error. `id` gets the region's. */
bool clients_add(Clients *clients, int fd, int pid, WireUuid *id, GError **error);
/* A process that could make no region gets one with this header alone, which ends at once. */
void clients_add_refused(Clients *clients, const WireHeader *header, int pid);
/* Takes in the programs of this user that were started for `socket_path` while no daemon listened there. */
void clients_add_running(Clients *clients, const char *socket_path);
void clients_add_module_file(Clients *clients, const WireModuleFile *module, int fd); /* takes `fd` over */

/* A closed connection may mean exec, which nothing else announces. */
void clients_note_hangup(Clients *clients, const WireUuid *id);
void clients_check_all(Clients *clients);
guint clients_pause(Clients *clients, WirePause pause); /* returns how many that was for */
guint clients_count(const Clients *clients);
