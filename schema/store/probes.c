#include "schema/store/probes.h"

void probes_store(Database *database, int64_t run, StoredProbe probe) {
    g_autofree char *module = g_utf8_make_valid(probe.module, -1);
    g_autofree char *function = probe.function ? g_utf8_make_valid(probe.function, -1) : NULL;
    database_run(database,
                 "INSERT OR REPLACE INTO run_probes (run_id, module, address, function, outcome, reason)"
                 " VALUES (?, ?, ?, ?, ?, nullif(?, ''))",
                 SQL_INT(run), SQL_TEXT(module), SQL_INT(probe.address), SQL_TEXT(function), SQL_TEXT(probe.outcome),
                 SQL_TEXT(probe.reason));
}

void probes_store_gap(Database *database, int64_t run, const char *cause) {
    database_run(database,
                 "INSERT OR IGNORE INTO run_gaps (run_id, missing, cause, start_ns) VALUES (?, 'calls', ?, 0)",
                 SQL_INT(run), SQL_TEXT(cause));
}
