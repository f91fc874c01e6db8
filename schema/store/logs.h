/* Logs: which kept calls and waits stay. They compete only with those that began in the same period of their run,
 * which is a minute at first and grows with age, so that no hour's slowest are displaced by another's. */
#pragma once

#include "schema/store/database.h"

typedef struct {
    int64_t run_id, start_ns, length_ns;
    int64_t part_ns; /* besides the period's own choice, each part of this length keeps its slowest few */
    int per_part;
} LogPeriod;

LogPeriod logs_first_period(int64_t run_id, int64_t ns);            /* of a call or wait that began then */
void logs_note_period(Database *database, const LogPeriod *period); /* for roll_up_logs() to find */

/* An id of 0 stands for all the run's. */
void logs_thin_calls(Database *database, const LogPeriod *period, int64_t function_id); /* as calls_thin() does */
void logs_thin_waits(Database *database, const LogPeriod *period, int64_t lock_id);
