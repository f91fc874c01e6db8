#include "tests/support/clickhouse.h"

#include <netinet/in.h>

#define FILES TEST_SOURCE "/tests/support/clickhouse"
/* SYSTEM STOP MERGES would miss the tables that are made later. */
#define NO_MERGES                                                                                      \
    "<merge_tree><max_bytes_to_merge_at_max_space_in_pool>1</max_bytes_to_merge_at_max_space_in_pool>" \
    "<max_bytes_to_merge_at_min_space_in_pool>1</max_bytes_to_merge_at_min_space_in_pool></merge_tree>"

/* The socket stays bound until the test ends, so that the kernel gives the port to nobody else. */
int reserve_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
              bind(fd, (void *)&address, sizeof address) == 0 &&
              getsockname(fd, (void *)&address, &(socklen_t){sizeof address}) == 0);
    return ntohs(address.sin_port);
}

static const char *url_of(int port) {
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d", port);
    return g_intern_string(url);
}

ClickHouse clickhouse_plan(void) {
    g_setenv("no_proxy", "*", TRUE);
    g_unsetenv("PROFD_CLICKHOUSE_CREDENTIALS");
    ClickHouse server = {.http_port = reserve_port(), .tcp_port = reserve_port()};
    server.url = url_of(server.http_port);
    return server;
}

void clickhouse_start(ClickHouse *server, const char *more_settings) {
    int port = server->http_port;
    must("mkdir -p %1$d && sed 's/@HTTP@/%1$d/; s/@TCP@/%2$d/; s|<!-- MORE -->|" NO_MERGES "%3$s|' " FILES
         "/server.xml >%1$d/server.xml",
         port, server->tcp_port, more_settings);
    server->pid = start("env -C %1$d /usr/sbin/clickhouse-server --config-file=server.xml >%1$d/log 2>&1", port);
    wait_until(shell("curl -sf %s", server->url).status == 0);
}

ClickHouse clickhouse_new(void) {
    ClickHouse server = clickhouse_plan();
    clickhouse_start(&server, "");
    g_setenv("URL", server.url, TRUE);
    return server;
}

const char *clickhouse_sql(const ClickHouse *server, const char *statement) {
    g_autofree char *quoted = g_shell_quote(statement);
    return must("curl -sS --fail-with-body %s --data-binary %s", server->url, quoted);
}

const char *clickhouse_behind_fault(const ClickHouse *server, const char *fault, const char *table) {
    int port = reserve_port();
    must("rm -f struck");
    start("python3 " FILES "/faulty_proxy.py %d %d %s %s", port, server->http_port, fault, table);
    wait_until(shell("test -e listening-%d", port).status == 0);
    return url_of(port);
}

void add_minutes(const char *file, int minutes) {
    sandbox_skip_audit();
    must("sqlite3 -bail %s 'BEGIN; CREATE TEMP TABLE plan AS SELECT 10 AS functions, %d AS minutes'"
         " '.read " FILES "/minutes.sql' COMMIT",
         file, minutes);
}

void simulate_host(const char *file, const char *host, const char *record_options, int minutes) {
    /* Even so short a run has an interval if its RSS happened to be read. */
    must("profctl record --no-sample --db %1$s %2$s true && sqlite3 %1$s \"UPDATE run_records SET host = '%3$s';"
         " DELETE FROM intervals; DELETE FROM rss_readings; DELETE FROM rss_processes\"",
         file, record_options, host);
    add_minutes(file, minutes);
}

static void assert_view_matches(const char *url, const char *subject, const char *view, const char *name) {
    static const char *const columns[] = {"calls",         "total_ns",           "self_ns",           "wait_total_ns",
                                          "wait_self_ns",  "preempted_total_ns", "preempted_self_ns", "estimated",
                                          "self_estimated"};
    g_autoptr(GString) sums = g_string_new(name);
    g_autoptr(GString) fields = g_string_new(NULL);
    g_string_printf(fields, "value ->> '%1$s' AS %1$s", name);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_string_append_printf(fields, ", value ->> '%1$s' AS %1$s", columns[i]);
        g_string_append_printf(sums, ", iif(count(%1$s) = count(*), %2$s(%1$s), NULL)", columns[i],
                               strstr(columns[i], "estimated") ? "max" : "sum");
    }
    must("profctl query %s --from %s --format json >rows.json", subject, url);
    const char *local = sql("SELECT %s FROM %s GROUP BY 1", sums->str, view);
    cr_assert_str_not_empty(local);
    assert_text(must("sqlite3 '' \"SELECT %s FROM (SELECT %s FROM json_each(readfile('rows.json'))) GROUP BY 1\"",
                     sums->str, fields->str),
                local);
}

void assert_totals_match(const char *url) {
    assert_view_matches(url, "top functions", "function_stats", "function");
    assert_view_matches(url, "stacks", "stack_stats", "stack");
}
