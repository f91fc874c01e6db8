/* The text of tables.sql. */
#pragma once

extern const char *const clickhouse_tables[1];

/* The columns that functions and stacks both have, and that add up. */
#define FIGURES "calls, total_ns, self_ns, wait_total_ns, wait_self_ns"
