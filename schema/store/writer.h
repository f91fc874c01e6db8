/* Writer: the one way in which runs get into the database. A Writer is one transaction.
 * If it fails, the runs are as they were before it, and can be written again. */
#pragma once

#include "schema/model/run.h"
#include "schema/store/database.h"

typedef struct {
    Database *database;
    GPtrArray *runs;
    GPtrArray *new_ids; /* of int64_t *: to forget if the transaction fails */
} Writer;

Writer writer_begin(Database *database);
/* Adds what is unstored in the run to its rows, which it creates or, after a restart, finds. */
void writer_add_run(Writer *writer, Run *run);
void writer_set_id(Writer *writer, int64_t *id, int64_t value);
void writer_add_calibration(Writer *writer, const char *source, double ticks_per_second, double error_ppm,
                            int64_t measured_at_ns);
bool writer_commit(Writer *writer, GError **error);

static inline SqlValue writer_time(const Run *run, int64_t ns) { return run->is_untimed ? SQL_NULL : SQL_INT(ns); }

/* For a run that may be stored already: takes over its start, from which its times count, its rules and its threads. */
void writer_recall_run(Database *database, Run *run);
