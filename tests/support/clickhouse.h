/* Private ClickHouse servers inside the sandbox, and runs to push to them. */
#pragma once

#include "tests/support/sandbox.h"

typedef struct {
    int http_port, tcp_port, pid;
    const char *url;
} ClickHouse;

int reserve_port(void);           /* for a server that binds with SO_REUSEADDR */
ClickHouse clickhouse_plan(void); /* chooses its ports */
/* Returns once it answers, with merges stopped so that no test leans on them. `more_settings` is XML. */
void clickhouse_start(ClickHouse *server, const char *more_settings);
ClickHouse clickhouse_new(void); /* both, and sets $URL */
const char *clickhouse_sql(const ClickHouse *server, const char *statement);

/* Starts clickhouse/faulty_proxy.py, and returns its URL. */
const char *clickhouse_behind_fault(const ClickHouse *server, const char *fault, const char *table);

/* A database with one run of clickhouse/minutes.sql; `record_options` are for `profctl record`. */
void simulate_host(const char *file, const char *host, const char *record_options, int minutes);
void add_minutes(const char *file, int minutes);

/* Asserts that the server gives the sums of $PROFD_DB's functions and stacks. */
void assert_totals_match(const char *url);
