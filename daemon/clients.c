#include "daemon/clients.h"

#include "daemon/regions/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    TIMELINE_DRAIN_US = 1000, /* for a program that keeps all its calls */
    BUSY_DRAIN_US = 20000,
    IDLE_DRAIN_US = 333000,
    BUSY_US = 300000, /* for which draining stays quick after an event or a new client */
    /* Between a process's hangup and the release of its memory. It also lets its last messages be read. */
    RECHECK_US = 2000,
    MOST_CLIENTS = 16384, /* each takes one of the 65,530 mappings that a process may have */
};

typedef struct {
    Clients *clients;
    Region *region;
    int file; /* a description of our own, which does not hold the shim's lock */
    struct event *exit_watch, *recheck;
    uint64_t hangup_ticks;
} Client;

struct Clients {
    struct event_base *loop;
    Storer *storer;
    GHashTable *by_region;
    struct event *drain_timer;
    gint64 busy_until_us, hurry_until_us, next_heartbeat_us;
    /* Descriptors are given out lowest first. Clients keep none from here up, so that orders and storing still work. */
    int first_reserved_fd;
};

static void free_client(void *data) {
    Client *client = data;
    if (client->exit_watch) {
        int pidfd = event_get_fd(client->exit_watch);
        event_free(client->exit_watch);
        close(pidfd);
    }
    event_free(client->recheck);
    close(client->file);
    region_unref(client->region);
    g_free(client);
}

static uint64_t now_ticks(const Client *client) { return wire_ticks(client->region->identity.clock); }

/* The shim's lock lasts as long as any process maps the region or has it open. */
static bool is_deserted(const Client *client) { return flock(client->file, LOCK_EX | LOCK_NB) == 0; }

static void note_gone(Client *client) {
    if (!client->region->gone_ticks)
        client->region->gone_ticks = client->hangup_ticks ? client->hangup_ticks : now_ticks(client);
}

static void end_region(Client *client) {
    note_gone(client);
    client->region->has_ended = true;
    storer_note_ended_region(client->clients->storer);
}

static void on_recheck(evutil_socket_t fd, short what, void *data) {
    (void)fd, (void)what;
    Client *client = data;
    if (!is_deserted(client)) {
        client->hangup_ticks = 0; /* the program merely closed its descriptors */
        return;
    }
    end_region(client);
    g_hash_table_remove(client->clients->by_region, &client->region->identity.id);
}

static void recheck_soon(Client *client) { evtimer_add(client->recheck, &(struct timeval){.tv_usec = RECHECK_US}); }

static void on_exit_seen(evutil_socket_t fd, short what, void *data) {
    (void)fd, (void)what;
    Client *client = data;
    note_gone(client);
    recheck_soon(client);
}

static void schedule_drain(Clients *clients) {
    gint64 now_us = g_get_monotonic_time();
    int delay_us = now_us < clients->busy_until_us ? BUSY_DRAIN_US : IDLE_DRAIN_US;
    if (now_us < clients->hurry_until_us)
        delay_us = TIMELINE_DRAIN_US;
    if (g_hash_table_size(clients->by_region))
        evtimer_add(clients->drain_timer, &(struct timeval){.tv_usec = delay_us});
}

static void note_activity(Clients *clients, const Region *region) {
    clients->busy_until_us = g_get_monotonic_time() + BUSY_US;
    if (region_keeps_all(region))
        clients->hurry_until_us = clients->busy_until_us;
}

static void on_drain(evutil_socket_t fd, short what, void *data) {
    (void)fd, (void)what;
    Clients *clients = data;
    gint64 now_us = g_get_monotonic_time();
    bool is_heartbeat = now_us >= clients->next_heartbeat_us;
    if (is_heartbeat)
        clients->next_heartbeat_us = now_us + G_USEC_PER_SEC - IDLE_DRAIN_US / 2;
    GHashTableIter all;
    g_hash_table_iter_init(&all, clients->by_region);
    for (Client *client; g_hash_table_iter_next(&all, NULL, (void **)&client);) {
        if (region_drain(client->region, false))
            note_activity(clients, client->region);
        if (is_heartbeat) {
            client->region->header->heartbeat++;
            if (is_deserted(client))
                recheck_soon(client);
        }
    }
    schedule_drain(clients);
}

Clients *clients_new(struct event_base *loop, Storer *storer) {
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    Clients *clients = g_new(Clients, 1);
    *clients = (Clients){.loop = loop,
                         .storer = storer,
                         .first_reserved_fd = (int)(MIN(descriptors.rlim_cur, G_MAXINT) / 3 * 2),
                         .by_region = g_hash_table_new_full(uuid_hash, uuid_equal, NULL, free_client),
                         .drain_timer = evtimer_new(loop, on_drain, clients)};
    return clients;
}

void clients_free(Clients *clients) {
    g_hash_table_unref(clients->by_region);
    event_free(clients->drain_timer);
    g_free(clients);
}

static void watch(Clients *clients, Region *region, int file) {
    Client *client = g_new(Client, 1);
    *client = (Client){.clients = clients,
                       .region = region_ref(region),
                       .file = file,
                       .recheck = evtimer_new(clients->loop, on_recheck, client)};
    g_hash_table_insert(clients->by_region, &region->identity.id, client);
    int pidfd = region->pid ? (int)syscall(SYS_pidfd_open, region->pid, 0) : -1;
    if (pidfd >= clients->first_reserved_fd) {
        close(pidfd);
    } else if (pidfd >= 0) {
        client->exit_watch = event_new(clients->loop, pidfd, EV_READ, on_exit_seen, client);
        event_add(client->exit_watch, NULL);
    }
    if (is_deserted(client)) {
        region->gone_ticks = region->identity.start_ticks; /* at some unknown time, so its last hook will count */
        recheck_soon(client);
    }
    storer_add_region(clients->storer, region);
    bool was_busy = g_get_monotonic_time() < clients->busy_until_us && evtimer_pending(clients->drain_timer, NULL);
    note_activity(clients, region);
    if (!was_busy || region_keeps_all(region))
        schedule_drain(clients);
}

static int open_again(int fd, int access_mode, GError **error) {
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    int file = -1;
    if (fcntl(fd, F_GET_SEALS) < 0) /* first, since a device might not forgive being opened */
        (void)fail(error, "it is not a memfd");
    else if ((file = open(path, access_mode | O_CLOEXEC | O_NONBLOCK)) < 0)
        (void)fail(error, "it cannot be opened: %s", g_strerror(errno));
    return file;
}

/* A daemon whose socket was deleted may still be reading the region. This lock has nothing to do with the shim's. */
static bool claim(const Clients *clients, int file, GError **error) {
    if (file >= clients->first_reserved_fd || clients_count(clients) >= MOST_CLIENTS)
        return fail(error, "there is no room beside %u other clients; see 'ulimit -Hn'", clients_count(clients));
    return fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 || fail(error, "another daemon reads it");
}

/* Regions of all versions begin alike, so the run of an older one can say why its calls are missing. */
static void add_gap_if_older(Clients *clients, int file, int pid) {
    WireHeader old;
    if (pread(file, &old, sizeof old, 0) == sizeof old && old.magic == WIRE_REGION_MAGIC &&
        old.version < WIRE_REGION_VERSION)
        clients_add_refused(clients,
                            &(WireHeader){.magic = WIRE_REGION_MAGIC,
                                          .version = WIRE_REGION_VERSION,
                                          .identity = old.identity,
                                          .gaps = 1U << WIRE_GAP_OLD_SHIM},
                            pid);
}

bool clients_add(Clients *clients, int fd, int pid, WireUuid *id, GError **error) {
    int file = open_again(fd, O_RDWR, error);
    close(fd); /* it holds the shim's lock, and would hide that the process has gone */
    if (file < 0)
        return false;
    g_autoptr(Region) region = region_open(file, pid, error);
    if (region)
        *id = region->identity.id;
    else
        add_gap_if_older(clients, file, pid);
    bool is_known = region && g_hash_table_contains(clients->by_region, id);
    if (region && !is_known && claim(clients, file, error)) {
        watch(clients, region, file);
        return true;
    }
    close(file);
    return is_known;
}

void clients_add_refused(Clients *clients, const WireHeader *header, int pid) {
    WireUuid id;
    int fd = memfd_create(WIRE_REGION_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && ftruncate(fd, WIRE_BLOCK_SIZE) == 0 && write(fd, header, sizeof *header) == sizeof *header &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        clients_add(clients, fd, pid, &id, NULL);
    else if (fd >= 0)
        close(fd);
}

void clients_add_running(Clients *clients, const char *socket_path) {
    g_autoptr(GArray) found = scan_for_regions(socket_path);
    for (guint i = 0; i < found->len; i++) {
        const FoundRegion *one = &g_array_index(found, FoundRegion, i);
        WireUuid id;
        int fd = open(one->link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0)
            clients_add(clients, fd, one->pid, &id, NULL);
    }
}

void clients_add_module_file(Clients *clients, const WireModuleFile *module, int fd) {
    Client *client = g_hash_table_lookup(clients->by_region, &module->region);
    int own = open_again(fd, O_RDONLY, NULL);
    if (own >= 0) { /* what was sent could hold a region's lock, and that region would never end */
        dup3(own, fd, O_CLOEXEC);
        close(own);
    }
    /* Regions come first, since a module can mostly be found by its path. */
    if (client && fd < clients->first_reserved_fd / 2)
        region_keep_module_file(client->region, module->module, fd);
    else
        close(fd);
}

void clients_note_hangup(Clients *clients, const WireUuid *id) {
    Client *client = g_hash_table_lookup(clients->by_region, id);
    if (!client)
        return;
    client->hangup_ticks = now_ticks(client);
    recheck_soon(client);
}

static gboolean end_if_deserted(void *id, void *client, void *unused) {
    (void)id, (void)unused;
    bool has_ended = is_deserted(client);
    if (has_ended)
        end_region(client);
    return has_ended;
}

void clients_check_all(Clients *clients) { g_hash_table_foreach_remove(clients->by_region, end_if_deserted, NULL); }

guint clients_pause(Clients *clients, WirePause pause) {
    guint count = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, clients->by_region);
    for (const Client *client; g_hash_table_iter_next(&all, NULL, (void **)&client);)
        if (!pause.pid || pause.pid == (uint32_t)client->region->pid) {
            wire_set_paused(client->region->header, pause.is_paused != 0);
            count++;
        }
    return count;
}

guint clients_count(const Clients *clients) { return g_hash_table_size(clients->by_region); }
