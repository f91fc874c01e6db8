/* Services: what the daemon watches, by name. A watch of all processes gives a service for each name that it finds. */
#pragma once

#include "schema/store/database.h"

/* Texts last as long as the program. */
typedef struct {
    const char *name;
    const char *remark;                 /* what it watches, or why it lacks processes */
    int64_t run_id;                     /* its running run, or else its latest, or 0 */
    double processes;                   /* this and the rest are NAN if unknown */
    double cpu_cores, daemon_cpu_cores; /* lately */
} Service;

/* Replaces the array's contents, unless the database fails. */
void services_read(GArray *services, Database *database);
