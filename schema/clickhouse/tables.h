/* The text of tables.sql. */
#pragma once

extern const char *const clickhouse_tables[1];

/* The columns that functions and stacks both have, and that add up. */
#define FIRST_FIGURES "calls, total_ns, self_ns, wait_total_ns, wait_self_ns"
#define LATER_FIGURES "preempted_total_ns, preempted_self_ns" /* which older tables lack */
#define FIGURES FIRST_FIGURES ", " LATER_FIGURES
