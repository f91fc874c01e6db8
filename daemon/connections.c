#include "daemon/connections.h"

#include "daemon/regions/receiver.h"
#include "daemon/sampling/timers/timer_buffer.h"
#include "schema/common/control.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    TURN = 64,            /* connections accepted, or messages read from one, before others get a turn */
    BACKLOG_TURNS = 128,  /* enough to empty the kernel's queue */
    HANDSHAKE_S = 5,      /* for a connection to say what it is */
    ORDER_PATIENCE_S = 5, /* with a database that cannot be written */
    PAUSE_US = 50000,     /* before trying again */
    /* One in so many descriptors, for connections that have yet to say anything, and for the others. */
    SHARE_FOR_STRANGERS = 16,
    SHARE_FOR_KNOWN = 8,
    COMPLAINT_US = 10 * G_USEC_PER_SEC,
};

typedef struct {
    Connections *connections;
    struct event *readable;
    Receiver receiver;
    GList link; /* in `strangers` or in `known` */
    bool is_stranger, has_region;
    bool is_keyed; /* it may be another user's, so it begins with the key and gives no orders */
    WireUuid region;
    RecorderOrder *recorded_run;
    Stopper *stopper;              /* of its samples, if it is attached to processes; else NULL */
    WireMessageKind waiting_order; /* or 0 */
    WirePause pause;
    WatchOrder *watch_order; /* may be NULL */
    uint64_t ticket;
    gint64 deadline_us;
} Connection;

struct Connections {
    Daemon daemon;
    const Listener *listener;
    struct event *acceptable, *keyed_acceptable, *resume_accepting, *catch_up, *synced;
    GQueue strangers, known;
    guint most_strangers, most_known;
    uint64_t stop_ticket;
    gint64 stop_deadline_us, complained_at_us;
    bool stored_all;
};

static GQueue *queue_of(Connection *connection) {
    return connection->is_stranger ? &connection->connections->strangers : &connection->connections->known;
}

static void free_connection(Connection *connection) {
    int fd = event_get_fd(connection->readable);
    g_queue_unlink(queue_of(connection), &connection->link);
    event_free(connection->readable);
    receiver_clear(&connection->receiver);
    close(fd);
    g_free(connection->recorded_run);
    g_clear_pointer(&connection->stopper, stopper_unref);
    watch_order_unref(connection->watch_order);
    g_free(connection);
}

static void hang_up(Connection *connection) {
    const Daemon *daemon = &connection->connections->daemon;
    if (connection->has_region)
        clients_note_hangup(daemon->clients, &connection->region);
    if (connection->recorded_run) {
        connection->recorded_run->news = RECORDER_LEAVES;
        storer_note_recorder(daemon->storer, connection->recorded_run, NULL);
    }
    free_connection(connection);
}

static void complain(Connections *connections, int pid, const char *reason) {
    gint64 now_us = g_get_monotonic_time();
    if (connections->complained_at_us && now_us - connections->complained_at_us < COMPLAINT_US)
        return;
    connections->complained_at_us = now_us;
    g_warning("refused process %d: %s", pid, reason);
}

static bool reply(const Connection *connection, WireMessageKind kind, const char *text) {
    WireMessageHeader header = wire_message_header(kind, (uint32_t)strnlen(text, WIRE_MAX_MESSAGE_SIZE));
    struct iovec parts[] = {{&header, sizeof header}, {(void *)text, header.size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
    return sendmsg(event_get_fd(connection->readable), &message, MSG_DONTWAIT | MSG_NOSIGNAL) ==
           (ssize_t)(sizeof header + header.size);
}

static bool reply_status(const Connection *connection) {
    const Daemon *daemon = &connection->connections->daemon;
    g_autoptr(GKeyFile) status = g_key_file_new();
    g_key_file_set_integer(status, STATUS_GROUP, "pid", getpid());
    g_key_file_set_integer(status, STATUS_GROUP, "clients", (int)clients_count(daemon->clients));
    storer_describe(daemon->storer, status);
    g_autofree char *text = g_key_file_to_data(status, NULL, NULL);
    return reply(connection, WIRE_REPLY_DONE, text);
}

static bool take_region(Connection *connection, const Message *message) {
    g_autoptr(GError) error = NULL;
    WireUuid id;
    bool is_taken = clients_add(connection->connections->daemon.clients, message->fd, message->pid, &id, &error);
    if (!is_taken) {
        g_prefix_error(&error, "its region is unusable: ");
        complain(connection->connections, message->pid, error->message);
    } else if (!connection->has_region) {
        connection->has_region = true;
        connection->region = id;
    }
    return is_taken;
}

static bool wait_for_storing(Connection *connection, WireMessageKind order) {
    connection->waiting_order = order;
    connection->ticket = 0;
    connection->deadline_us = g_get_monotonic_time() + (gint64)ORDER_PATIENCE_S * G_USEC_PER_SEC;
    event_active(connection->connections->catch_up, 0, 0);
    return true;
}

static bool begin_run(Connection *connection, const Message *message) {
    const Daemon *daemon = &connection->connections->daemon;
    g_autoptr(GError) error = NULL;
    Recording *recording = recording_start(&message->body.run, &error);
    if (!recording)
        return reply(connection, WIRE_REPLY_FAILED, error->message);
    connection->recorded_run = g_new(RecorderOrder, 1);
    *connection->recorded_run = (RecorderOrder){RECORDER_BEGINS, message->pid, message->body.run};
    connection->stopper = message->body.run.sampling.is_attached ? recording_ref_stopper(recording) : NULL;
    storer_note_recorder(daemon->storer, connection->recorded_run, recording);
    return reply(connection, WIRE_REPLY_DONE, "");
}

/* Returns whether the connection may stay. */
static bool act(Connection *connection, const Message *message) {
    const Daemon *daemon = &connection->connections->daemon;
    if (connection->is_keyed && connection->is_stranger && message->fd >= 0)
        close(message->fd);
    if (connection->is_keyed && connection->is_stranger)
        return message->header.kind == WIRE_MESSAGE_KEY &&
               memcmp(&message->body.key, &connection->connections->listener->key, sizeof(WireKey)) == 0;
    if (message->header.kind == WIRE_MESSAGE_KEY || (connection->is_keyed && message->header.kind >= WIRE_ORDER_STATUS))
        return false;
    switch (message->header.kind) {
    case WIRE_MESSAGE_REFUSAL:
        clients_add_refused(daemon->clients, &message->body.refusal, message->pid);
        return true;
    case WIRE_MESSAGE_REGION:
        return take_region(connection, message);
    case WIRE_MESSAGE_MODULE_FILE:
        clients_add_module_file(daemon->clients, &message->body.module_file, message->fd);
        return true;
    case WIRE_MESSAGE_TIMERS:
        return timer_buffers_add(message->fd, message->pid, &message->body.identity);
    case WIRE_ORDER_STATUS:
        return reply_status(connection);
    case WIRE_ORDER_BEGIN_RUN:
        return !connection->recorded_run && begin_run(connection, message);
    default:
        if (connection->waiting_order)
            return false;
        if (message->header.kind == WIRE_ORDER_PAUSE)
            connection->pause = message->body.pause;
        if (message->header.kind == WIRE_ORDER_WATCH || message->header.kind == WIRE_ORDER_UNWATCH) {
            connection->watch_order = watch_order_new(&message->body.watch, message->header.kind == WIRE_ORDER_UNWATCH);
            storer_add_watch_order(daemon->storer, connection->watch_order);
        }
        if (message->header.kind == WIRE_ORDER_END_RUN) {
            if (connection->stopper) /* the storer may be busy, and the processes run on */
                stopper_stop(connection->stopper);
            g_clear_pointer(&connection->stopper, stopper_unref);
            g_clear_pointer(&connection->recorded_run, g_free);
            storer_note_recorder(daemon->storer, &(RecorderOrder){RECORDER_ENDS, message->pid, message->body.run},
                                 NULL);
        }
        return wait_for_storing(connection, message->header.kind);
    }
}

static void read_messages(Connection *connection) {
    for (int turn = 0; turn < TURN; turn++) {
        Message message;
        Received received = receiver_read(&connection->receiver, event_get_fd(connection->readable), &message);
        if (received == RECEIVED_TOO_LITTLE)
            return;
        if (received != RECEIVED_MESSAGE || !act(connection, &message)) {
            hang_up(connection);
            return;
        }
        if (connection->is_stranger) {
            g_queue_unlink(queue_of(connection), &connection->link);
            connection->is_stranger = false;
            g_queue_push_tail_link(queue_of(connection), &connection->link);
            event_remove_timer(connection->readable);
        }
    }
}

/* What it has sent is still read, and what it sends from now on fails, so that no region is lost in between. */
static void turn_away(Connection *connection) {
    shutdown(event_get_fd(connection->readable), SHUT_RD);
    read_messages(connection);
}

static void on_readable(evutil_socket_t fd, short what, void *connection) {
    (void)fd;
    if (what & EV_READ)
        read_messages(connection);
    else
        turn_away(connection);
}

/* A program goes on being read without its connection, and connects again when it has something to send. */
static int worth(const Connection *connection) {
    return connection->recorded_run || connection->waiting_order ? 2 : connection->has_region;
}

static void make_room(GQueue *queue, guint most) {
    while (queue->length >= most) {
        Connection *least = queue->head->data;
        for (GList *link = queue->head; link && worth(least); link = link->next)
            if (worth(link->data) < worth(least))
                least = link->data;
        turn_away(least);
    }
}

static void welcome(Connections *connections, int fd, bool is_keyed) {
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (!is_keyed &&
        (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || (peer.uid != geteuid() && peer.uid != 0))) {
        complain(connections, peer.pid, "it is another user's");
        close(fd);
        return;
    }
    make_room(&connections->strangers, connections->most_strangers);
    make_room(&connections->known, connections->most_known);
    setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    Connection *connection = g_new(Connection, 1);
    *connection =
        (Connection){.connections = connections,
                     .readable = event_new(connections->daemon.loop, fd, EV_READ | EV_PERSIST, on_readable, connection),
                     .link = {.data = connection},
                     .is_stranger = true,
                     .is_keyed = is_keyed};
    g_queue_push_tail_link(queue_of(connection), &connection->link);
    event_add(connection->readable, &(struct timeval){.tv_sec = HANDSHAKE_S});
    read_messages(connection);
}

/* Returns whether more may be waiting. */
static bool accept_some(Connections *connections, struct event *acceptable) {
    for (int turn = 0; turn < TURN && event_get_fd(acceptable) >= 0; turn++) {
        int fd = accept4(event_get_fd(acceptable), NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0 && errno != EAGAIN) {
            complain(connections, 0, g_strerror(errno));
            event_del(acceptable);
            evtimer_add(connections->resume_accepting, &(struct timeval){.tv_usec = PAUSE_US});
        }
        if (fd < 0)
            return false;
        welcome(connections, fd, acceptable == connections->keyed_acceptable);
    }
    return event_get_fd(acceptable) >= 0;
}

static void on_acceptable(evutil_socket_t fd, short what, void *data) {
    (void)what;
    Connections *connections = data;
    accept_some(connections, fd == connections->listener->fd ? connections->acceptable : connections->keyed_acceptable);
}

static void on_resume_accepting(evutil_socket_t fd, short what, void *connections) {
    (void)fd, (void)what;
    event_add(((Connections *)connections)->acceptable, NULL);
    event_add(((Connections *)connections)->keyed_acceptable, NULL);
}

static void read_all(GQueue *queue) {
    for (GList *link = queue->head, *next; link; link = next) {
        next = link->next;
        read_messages(link->data);
    }
}

static void obey_pause(Connection *connection) {
    g_autofree char *count =
        g_strdup_printf("%u", clients_pause(connection->connections->daemon.clients, connection->pause));
    reply(connection, WIRE_REPLY_DONE, count);
    connection->waiting_order = 0;
}

/* "Everything so far" includes what still waits in the socket, and the end of processes that have just gone. */
static void on_catch_up(evutil_socket_t fd, short what, void *data) {
    (void)fd, (void)what;
    Connections *connections = data;
    for (int turn = 0; turn < BACKLOG_TURNS && accept_some(connections, connections->acceptable); turn++) {
    }
    for (int turn = 0; turn < BACKLOG_TURNS && accept_some(connections, connections->keyed_acceptable); turn++) {
    }
    read_all(&connections->strangers);
    read_all(&connections->known);
    clients_check_all(connections->daemon.clients);
    uint64_t ticket = storer_sync(connections->daemon.storer);
    for (GList *link = connections->known.head; link; link = link->next) {
        Connection *connection = link->data;
        if (connection->waiting_order == WIRE_ORDER_PAUSE)
            obey_pause(connection);
        else if (connection->waiting_order && !connection->ticket)
            connection->ticket = ticket;
    }
    if (connections->stop_deadline_us && !connections->stop_ticket)
        connections->stop_ticket = ticket;
}

static void end_loop(Connections *connections, bool stored_all) {
    connections->stored_all = stored_all;
    event_base_loopbreak(connections->daemon.loop);
}

/* Returns whether the wait is over. If not, and the ticket was served, there will be another try. */
static bool is_settled(Connections *connections, uint64_t *ticket, gint64 deadline_us, uint64_t synced,
                       bool has_failed) {
    if (!*ticket || *ticket > synced)
        return false;
    if (!has_failed || g_get_monotonic_time() >= deadline_us)
        return true;
    *ticket = 0;
    evtimer_add(connections->catch_up, &(struct timeval){.tv_usec = PAUSE_US});
    return false;
}

static void answer_order(Connection *connection, const char *problem) {
    g_autoptr(WatchOrder) order = g_steal_pointer(&connection->watch_order);
    g_autofree char *reason =
        problem ? g_strconcat(problem, "; profd keeps the totals and will store them then", NULL) : NULL;
    if (order && order->refusal)
        reply(connection, WIRE_REPLY_FAILED, order->refusal->message);
    else if (problem)
        reply(connection, WIRE_REPLY_FAILED, reason);
    else
        reply(connection, WIRE_REPLY_DONE, order ? order->answer : "");
}

static void on_synced(evutil_socket_t fd, short what, void *data) {
    (void)fd, (void)what;
    Connections *connections = data;
    g_autofree char *problem = NULL;
    uint64_t synced = storer_synced(connections->daemon.storer, &problem);
    for (GList *link = connections->known.head; link; link = link->next) {
        Connection *connection = link->data;
        if (!connection->waiting_order ||
            !is_settled(connections, &connection->ticket, connection->deadline_us, synced, problem))
            continue;
        answer_order(connection, problem);
        if (connection->waiting_order == WIRE_ORDER_STOP && !problem)
            end_loop(connections, true);
        connection->waiting_order = 0;
    }
    if (is_settled(connections, &connections->stop_ticket, connections->stop_deadline_us, synced, problem))
        end_loop(connections, !problem);
}

Connections *connections_new(const Daemon *daemon, const Listener *listener) {
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    Connections *connections = g_new(Connections, 1);
    *connections = (Connections){
        .daemon = *daemon,
        .listener = listener,
        .acceptable = event_new(daemon->loop, listener->fd, EV_READ | EV_PERSIST, on_acceptable, connections),
        .keyed_acceptable =
            event_new(daemon->loop, listener->keyed_fd, EV_READ | EV_PERSIST, on_acceptable, connections),
        .resume_accepting = evtimer_new(daemon->loop, on_resume_accepting, connections),
        .catch_up = evtimer_new(daemon->loop, on_catch_up, connections),
        .synced =
            event_new(daemon->loop, storer_synced_fd(daemon->storer), EV_READ | EV_PERSIST, on_synced, connections),
        .most_strangers = (guint)CLAMP(descriptors.rlim_cur / SHARE_FOR_STRANGERS, 4, 1024),
        .most_known = (guint)CLAMP(descriptors.rlim_cur / SHARE_FOR_KNOWN, 8, 16384)};
    event_add(connections->acceptable, NULL);
    event_add(connections->keyed_acceptable, NULL);
    event_add(connections->synced, NULL);
    return connections;
}

void connections_stop_listening(Connections *connections) {
    event_del(connections->acceptable);
    event_del(connections->keyed_acceptable);
    event_del(connections->synced);
}

void connections_free(Connections *connections) {
    while (connections->strangers.head)
        free_connection(connections->strangers.head->data);
    while (connections->known.head)
        free_connection(connections->known.head->data);
    event_free(connections->acceptable);
    event_free(connections->keyed_acceptable);
    event_free(connections->resume_accepting);
    event_free(connections->catch_up);
    event_free(connections->synced);
    g_free(connections);
}

void connections_stop(Connections *connections, int patience_s) {
    connections->stop_deadline_us = g_get_monotonic_time() + (gint64)patience_s * G_USEC_PER_SEC;
    event_active(connections->catch_up, 0, 0);
}

bool connections_stored_all(const Connections *connections) { return connections->stored_all; }
