/* The daemon's list of watches, and its copy in the database. One thread. */
#pragma once

#include "daemon/sampling/polled/polled_source.h"
#include "schema/common/watch.h"
#include "schema/store/processes.h"

typedef struct {
    WireWatch wanted;
    unsigned id;
    bool is_in_settings;
    Headcount count;
    unsigned refused_processes;
    char *problem;    /* may be NULL */
    double cpu_share; /* negative while it is unknown */
} Watch;

GPtrArray *watch_list_new(void); /* of Watch, which it owns */
Watch *watch_list_add(GPtrArray *list, const WireWatch *wanted);
Watch *watch_list_find(const GPtrArray *list, const WireWatch *wanted); /* by its target; or NULL */
Watch *watch_list_by_id(const GPtrArray *list, unsigned id);            /* or NULL */

/* What a daemon that has gone was watching. */
typedef struct {
    int64_t until_ns;  /* Unix time; 0 if nothing */
    GPtrArray *labels; /* the caller's array, which gets copies */
} Interrupted;

/* Adds the watches that were ordered from that daemon to a list that has those of the settings. */
bool watch_list_recall(GPtrArray *list, Database *database, Interrupted *interrupted, GError **error);
/* Replaces the rows of this daemon and of those that have gone. Within a transaction. */
void watch_list_write(const GPtrArray *list, Database *database, int64_t collected_at_ns);
WireProcessId watch_list_daemon(void);
