#include "daemon/serve.h"

#include "daemon/capabilities.h"
#include "daemon/connections.h"
#include "daemon/listener.h"
#include "daemon/sampling/timers/offer.h"
#include "daemon/service.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SIGNAL_PATIENCE_S = 30, PRIVATE_PATIENCE_S = 600, SOCKET_CHECK_S = 2 };

static void prepare_process(void) {
    capabilities_drop_unneeded();
    struct rlimit descriptors; /* each client takes four or so */
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for each allocation */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);      /* a limit on file size is then a full disk like any other */
    g_unsetenv("DEBUGINFOD_URLS"); /* or libdw would wait for the network, and tell it what is being run */
}

static void on_signal(evutil_socket_t number, short what, void *connections) {
    (void)number, (void)what;
    service_notify("STOPPING=1");
    connections_stop(connections, SIGNAL_PATIENCE_S);
}

static void on_input_closed(evutil_socket_t fd, short what, void *connections) {
    (void)fd, (void)what;
    connections_stop(connections, PRIVATE_PATIENCE_S);
}

typedef struct {
    const Listener *listener;
    Connections *connections;
    struct event *timer;
} SocketCheck;

/* Logging out removes the runtime folder. A daemon that stayed would keep its programs from the next one. */
static void on_socket_check(evutil_socket_t fd, short what, void *data) {
    (void)fd, (void)what;
    SocketCheck *check = data;
    if (!listener_is_cut_off(check->listener))
        return;
    g_warning("stopping, because %s was deleted", check->listener->path);
    event_del(check->timer);
    connections_stop(check->connections, SIGNAL_PATIENCE_S);
}

static void run_loop(struct event_base *loop, const Listener *listener, Connections *connections,
                     const ServeOptions *options) {
    struct event *watches[] = {
        evsignal_new(loop, SIGTERM, on_signal, connections),
        evsignal_new(loop, SIGINT, on_signal, connections),
        evsignal_new(loop, SIGHUP, on_signal, connections),
        event_new(loop, options->is_private ? STDIN_FILENO : -1, options->is_private ? EV_READ : 0, on_input_closed,
                  connections),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(watches); i++)
        event_add(watches[i], NULL);
    SocketCheck check = {listener, connections, event_new(loop, -1, EV_PERSIST, on_socket_check, &check)};
    if (!options->is_private)
        event_add(check.timer, &(struct timeval){.tv_sec = SOCKET_CHECK_S});
    struct event *watchdog = service_start_watchdog(loop);
    service_notify("READY=1");
    if (options->on_ready)
        options->on_ready(options->data);
    event_base_dispatch(loop);
    event_free(check.timer);
    g_clear_pointer(&watchdog, event_free);
    for (size_t i = 0; i < G_N_ELEMENTS(watches); i++)
        event_free(watches[i]);
}

static struct event_base *new_loop(void) {
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER);
    struct event_base *loop = event_base_new_with_config(config);
    event_config_free(config);
    return loop;
}

static void close_listener(Listener *listener, const ServeOptions *options) {
    timer_offer_withdraw(listener->path);
    if (options->is_private && !options->stands_in)
        listener_remove_folder(listener);
    listener_close(listener);
}

bool serve(const Settings *settings, const ServeOptions *options, GError **error) {
    prepare_process();
    Listener listener;
    if (!listener_open(&listener, settings->socket_path, error))
        return false;
    timer_offer_publish(listener.path, settings->rate_hz);
    Database *database = database_open_for_writing(settings->database_path, error);
    if (!database) {
        close_listener(&listener, options);
        return false;
    }
    Daemon daemon = {.loop = new_loop(), .storer = storer_new(database, settings->size_cap)};
    storer_configure(daemon.storer, (LinkedRuns){settings->tags, settings->rate_hz, options->stands_in});
    if (!options->is_private)
        storer_allow_watches(daemon.storer, &settings->watching, settings->tags);
    daemon.clients = clients_new(daemon.loop, daemon.storer);
    if (!options->is_private || options->resumes)
        clients_add_running(daemon.clients, listener.path);
    if (!options->is_private)
        g_message("listening at %s and storing in %s", listener.path, settings->database_path);
    storer_start(daemon.storer);
    Connections *connections = connections_new(&daemon, &listener);
    run_loop(daemon.loop, &listener, connections, options);

    bool stored_all = connections_stored_all(connections);
    clients_free(daemon.clients);
    connections_stop_listening(connections);
    storer_stop(daemon.storer);
    close_listener(&listener, options);
    connections_free(connections); /* last, because `profd stop` waits for this */
    event_base_free(daemon.loop);
    return stored_all || fail(error, "stopped without storing the latest totals in %s", settings->database_path);
}
