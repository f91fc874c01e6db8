/* Watches: what the daemon samples until it is told otherwise. It looks for new processes each second, collects on the
 * clock's round tens, and ends all runs together when they are old or large. The storer's thread only. */
#pragma once

#include "daemon/watches/order.h"
#include "schema/store/database.h"

typedef struct Watches Watches;

Watches *watches_new(const WatchSettings *settings, const char *tags); /* borrows both; `tags` may be NULL */
void watches_free(Watches *watches);                                   /* accepts NULL */

gint64 watches_next_us(const Watches *watches); /* when to tend them, on the monotonic clock */
/* The first call takes up the watches that the database and the settings have. */
void watches_tend(Watches *watches, Database *database, bool is_sync);
void watches_obey(Watches *watches, WatchOrder *order);
bool watches_store(Watches *watches, Database *database, GError **error);
void watches_leave_database(Watches *watches);          /* the next one gets new runs */
void watches_end(Watches *watches, Database *database); /* ends and stores the runs, but keeps the list */
