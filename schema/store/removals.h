/* Removals: what the size cap has removed. It is kept in the database, so that every program can tell of it. */
#pragma once

#include "schema/store/database.h"

/* In the transaction that removes it. Times are Unix times. */
void removals_add(Database *database, int64_t run_id, bool is_deleted, int64_t now_ns);
void removals_forget_oldest(Database *database);
int64_t removals_latest_ns(Database *database); /* 0 if there is none */
/* A sentence such as "the size cap deleted runs 1-3,5", or NULL if it has removed nothing from that time on. */
char *removals_describe(Database *database, int64_t since_ns);
