#include "schema/store/logs.h"

#include "schema/model/measures.h"

LogPeriod logs_first_period(int64_t run_id, int64_t ns) {
    return (LogPeriod){run_id, kept_minute(ns) * KEPT_MINUTE_NS, KEPT_MINUTE_NS, KEPT_MINUTE_NS, 0};
}

/* A run's first minute alone has nothing to compete with. */
void logs_note_period(Database *database, const LogPeriod *period) {
    if (period->start_ns || period->length_ns > KEPT_MINUTE_NS)
        database_run(database,
                     "INSERT OR IGNORE INTO log_periods (run_id, grain_s, start_ns) VALUES (?, ? / 1000000000, ?)",
                     SQL_INT(period->run_id), SQL_INT(period->length_ns), SQL_INT(period->start_ns));
}

/* The first period also has whatever began before the run. */
#define PERIOD(period)                                                                            \
    SQL_INT((period)->run_id), SQL_INT((period)->start_ns ? (period)->start_ns : INT64_MIN),      \
        SQL_INT(add_capped((period)->start_ns, (period)->length_ns)), SQL_INT((period)->part_ns), \
        SQL_INT((period)->per_part)
#define IN_PERIOD " run_id = ?1 AND start_ns >= ?2 AND start_ns < ?3"

#define THIN_CALLS(functions)                                                                                 \
    "DELETE FROM kept_calls WHERE id IN (SELECT id FROM (SELECT id, place_in_part,"                           \
    " row_number() OVER (PARTITION BY function_id ORDER BY lot) AS draw FROM (SELECT id, function_id, lot,"   \
    " row_number() OVER (PARTITION BY function_id, state ORDER BY duration_ns DESC) AS place,"                \
    " row_number() OVER (PARTITION BY function_id, start_ns / ?4 ORDER BY duration_ns DESC) AS place_in_part" \
    " FROM kept_calls WHERE" IN_PERIOD " AND lot >= 0 AND function_id " functions ") WHERE place > ?6)"       \
    " WHERE draw > ?6 AND place_in_part > ?5)"

void logs_thin_calls(Database *database, const LogPeriod *period, int64_t function_id) {
    database_run(database,
                 function_id ? THIN_CALLS("= ?7") : THIN_CALLS("IN (SELECT id FROM functions WHERE run_id = ?1)"),
                 PERIOD(period), SQL_INT(WIRE_KEPT_CALLS), SQL_INT(function_id));
}

#define THIN_WAITS(locks)                                                                                 \
    "DELETE FROM kept_waits WHERE id IN (SELECT id FROM (SELECT id,"                                      \
    " row_number() OVER (PARTITION BY lock_id ORDER BY duration_ns DESC) AS place,"                       \
    " row_number() OVER (PARTITION BY lock_id, start_ns / ?4 ORDER BY duration_ns DESC) AS place_in_part" \
    " FROM kept_waits WHERE" IN_PERIOD " AND lock_id " locks ") WHERE place > ?6 AND place_in_part > ?5)"

void logs_thin_waits(Database *database, const LogPeriod *period, int64_t lock_id) {
    database_run(database, lock_id ? THIN_WAITS("= ?7") : THIN_WAITS("IN (SELECT id FROM locks WHERE run_id = ?1)"),
                 PERIOD(period), SQL_INT(KEPT_WAITS), SQL_INT(lock_id));
}
