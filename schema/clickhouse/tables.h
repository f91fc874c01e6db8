/* The text of tables.sql. */
#pragma once

extern const char *const clickhouse_tables[1];
