#include "tests/support/clickhouse.h"

#include <netinet/in.h>
#include <unistd.h>

#define FILES TEST_SOURCE "/tests/support/clickhouse"
/* SYSTEM STOP MERGES would miss the tables that are made later. */
#define NO_MERGES                                                                                      \
    "<merge_tree><max_bytes_to_merge_at_max_space_in_pool>1</max_bytes_to_merge_at_max_space_in_pool>" \
    "<max_bytes_to_merge_at_min_space_in_pool>1</max_bytes_to_merge_at_min_space_in_pool></merge_tree>"

int free_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(fd >= 0 && bind(fd, (void *)&address, sizeof address) == 0 &&
              getsockname(fd, (void *)&address, &(socklen_t){sizeof address}) == 0);
    close(fd);
    return ntohs(address.sin_port);
}

static const char *url_of(int port) {
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d", port);
    return g_intern_string(url);
}

ClickHouse clickhouse_plan(void) {
    g_setenv("no_proxy", "*", TRUE);
    g_unsetenv("PROFD_CLICKHOUSE_CREDENTIALS");
    ClickHouse server = {.http_port = free_port(), .tcp_port = free_port()};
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
    int port = free_port();
    must("rm -f struck");
    start("python3 " FILES "/faulty_proxy.py %d %d %s %s", port, server->http_port, fault, table);
    wait_until(shell("test -e listening-%d", port).status == 0);
    return url_of(port);
}

void add_minutes(const char *file, int minutes) {
    must("sqlite3 -bail %s 'BEGIN; CREATE TEMP TABLE plan AS SELECT 10 AS functions, %d AS minutes'"
         " '.read " FILES "/minutes.sql' COMMIT",
         file, minutes);
}

void simulate_host(const char *file, const char *host, const char *record_options, int minutes) {
    must("profctl record --no-sample --db %1$s %2$s true && sqlite3 %1$s \"UPDATE run_records SET host = '%3$s'\"",
         file, record_options, host);
    add_minutes(file, minutes);
}

static const char *figures(const char *subject, const char *source) {
    return must(
        "profctl query %s %s --format json >rows && jq -c '.[] | del(.run_id, .function_id, .stack_id, .parent_id)'"
        " rows | sort",
        subject, source);
}

void assert_totals_match(const char *url) {
    g_autofree char *from = g_strconcat("--from ", url, NULL);
    assert_contains(figures("top functions", from), "\"calls\"");
    assert_text(figures("top functions", from), figures("top functions", "--sum"));
    assert_text(figures("stacks", from), figures("stacks", "--sum"));
}
