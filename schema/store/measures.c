#include "schema/model/lock_rows.h"
#include "schema/store/logs.h"
#include "schema/store/parts.h"

static int64_t write_lock(Writer *writer, const Run *run, RunLock *lock) {
    if (lock && !lock->id)
        writer_set_id(
            writer, &lock->id,
            database_integer(writer->database,
                             "INSERT INTO locks (id, run_id, name, kind, place, wrappers) VALUES (NULL, ?, ?, ?, ?, ?)"
                             " ON CONFLICT DO UPDATE SET wrappers = excluded.wrappers RETURNING id",
                             SQL_INT(run->id), SQL_TEXT(lock->name), SQL_TEXT(measures_kind_name(lock->kind)),
                             SQL_TEXT(lock->place), SQL_TEXT(lock->wrappers)));
    return lock ? lock->id : 0;
}

/* In two steps, since a lock may take a name that another gives up. One that an earlier daemon has stored under the
 * new name stays a row apart. */
static void rename_locks(Database *database, const Run *run) {
    static const char *const steps[] = {
        "UPDATE locks SET name = :name, place = id, wrappers = :wrappers WHERE id = :id",
        "UPDATE OR IGNORE locks SET place = :place WHERE id = :id"};
    const GPtrArray *locks = lock_rows_list(run->measures->lock_rows);
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++)
        for (guint i = 0; i < locks->len; i++) {
            const RunLock *lock = locks->pdata[i];
            if (lock->id && lock->is_changed)
                database_run(database, steps[step], sql_named(":id", SQL_INT(lock->id)),
                             sql_named(":name", SQL_TEXT(lock->name)), sql_named(":place", SQL_TEXT(lock->place)),
                             sql_named(":wrappers", SQL_TEXT(lock->wrappers)));
        }
}

static void write_wait(Writer *writer, const Run *run, RunWait *wait) {
    const char *holder_state = measures_state_name(wait->holder_state);
    int64_t id = database_integer(
        writer->database,
        "INSERT INTO waits (id, run_id, stack_id, state, lock_id, holder_stack_id, holder_state,"
        " waits, wait_ns, max_ns)"
        " VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
        " waits = waits + excluded.waits, wait_ns = wait_ns + excluded.wait_ns, max_ns = max(max_ns, excluded.max_ns)"
        " RETURNING id",
        SQL_INT(run->id), SQL_INT(wait->stack ? wait->stack->row.id : 0), SQL_TEXT(measures_state_name(wait->state)),
        SQL_INT(write_lock(writer, run, wait->lock)), SQL_INT(wait->holder ? wait->holder->row.id : 0),
        SQL_TEXT(holder_state ? holder_state : ""), SQL_INT(wait->waits), SQL_INT(wait->wait_ns),
        SQL_INT(wait->max_ns));
    if (!wait->id)
        writer_set_id(writer, &wait->id, id);
}

static void write_kept_waits(Database *database, const Run *run, const RunLock *lock) {
    for (guint i = 0; i < lock->unstored_waits->len; i++) {
        const KeptWait *kept = &g_array_index(lock->unstored_waits, KeptWait, i);
        database_run(database,
                     "INSERT INTO kept_waits (id, run_id, lock_id, wait_id, pid, tid, holder_tid, start_ns,"
                     " duration_ns)"
                     " VALUES (NULL, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?)",
                     SQL_INT(run->id), SQL_INT(lock->id), SQL_INT(kept->wait->id), SQL_INT(kept->pid),
                     SQL_INT(kept->tid), SQL_INT(kept->holder_tid), SQL_INT(kept->start_ns),
                     SQL_INT(kept->duration_ns));
    }
    for (guint i = 0; i < lock->unstored_waits->len; i++) {
        const KeptWait *kept = &g_array_index(lock->unstored_waits, KeptWait, i);
        if (i && kept_minute(kept->start_ns) == kept_minute(kept[-1].start_ns))
            continue;
        LogPeriod period = logs_first_period(run->id, kept->start_ns);
        logs_note_period(database, &period);
        logs_thin_waits(database, &period, lock->id);
    }
}

static void write_value(Database *database, const Run *run, const RunValue *value) {
    database_run(database,
                 "INSERT INTO named_values (run_id, name, count, sum, min, max, last, last_ns)"
                 " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                 " count = count + excluded.count, sum = sum + excluded.sum, min = min(min, excluded.min),"
                 " max = max(max, excluded.max), last = iif(excluded.last_ns >= last_ns, excluded.last, last),"
                 " last_ns = max(last_ns, excluded.last_ns)",
                 SQL_INT(run->id), SQL_TEXT(value->name), SQL_INT(value->count), SQL_REAL(value->sum),
                 SQL_REAL(value->min), SQL_REAL(value->max), SQL_REAL(value->last), SQL_INT(value->last_ns));
}

void measures_write(Writer *writer, Run *run) {
    const Measures *measures = run->measures;
    lock_rows_name(run);
    rename_locks(writer->database, run);
    for (guint i = 0; i < measures->changed_waits->len; i++)
        write_wait(writer, run, measures->changed_waits->pdata[i]);
    for (guint i = 0; i < measures->locks_with_waits->len; i++)
        write_kept_waits(writer->database, run, measures->locks_with_waits->pdata[i]);
    GHashTableIter all;
    g_hash_table_iter_init(&all, measures->unstored_values);
    for (const RunValue *value; g_hash_table_iter_next(&all, NULL, (void **)&value);)
        write_value(writer->database, run, value);
}
