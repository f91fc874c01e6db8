#include "schema/store/intervals.h"

#include "schema/model/latency.h"
#include "schema/model/measures.h"
#include "schema/store/figures.h"
#include "schema/store/metric_changes.h"
#include "schema/store/rss.h"

#define SECOND_NS INT64_C(1000000000)

static void spell_out(const Totals *totals, uint64_t values[FIGURES_PER_ROW]) {
    values[CALLS] = (uint64_t)totals->calls;
    values[TOTAL_CPU] = (uint64_t)totals->total_ns - (uint64_t)totals->wait_total_ns;
    values[TOTAL_BLOCKED] = (uint64_t)totals->wait_total_ns - (uint64_t)totals->preempted_total_ns;
    values[TOTAL_PREEMPTED] = (uint64_t)totals->preempted_total_ns;
    values[SELF_CPU] = (uint64_t)totals->self_ns - (uint64_t)totals->wait_self_ns;
    values[SELF_BLOCKED] = (uint64_t)totals->wait_self_ns - (uint64_t)totals->preempted_self_ns;
    values[SELF_PREEMPTED] = (uint64_t)totals->preempted_self_ns;
    values[INLINE_SHIFT] = (uint64_t)totals->inline_shift_ns;
}

/* `whole` gets the outermost stacks' totals: on a core, preempted and blocked. */
static void add_stack(Figures *figures, const RunStack *stack, uint64_t *whole) {
    uint64_t full[FIGURES_PER_ROW], *own = figures_of(figures, OF_STACK, stack->row.id);
    uint64_t *parent = stack->parent ? figures_of(figures, OF_STACK, stack->parent->row.id) : NULL;
    spell_out(&stack->row.unstored, full);
    own[CALLS] = full[CALLS];
    for (int state = 0; state < FIGURE_STATES; state++) {
        own[SELF_CPU + state] = full[SELF_CPU + state];
        own[TOTAL_CPU + state] += full[TOTAL_CPU + state] - full[SELF_CPU + state];
        if (parent)
            parent[TOTAL_CPU + state] -= full[TOTAL_CPU + state];
        else
            whole[state] += full[TOTAL_CPU + state];
    }
    StackLinks links = {stack->function ? stack->function->row.id : 0, stack->edge_id, stack->host_id};
    figures_pass_on(figures, links, full, -1);
}

static void set_rows(Figures *figures, Subject subject, const GPtrArray *changed) {
    for (guint i = 0; i < changed->len; i++) {
        const RunRow *row = changed->pdata[i];
        Totals plain = {.calls = row->unstored.calls, .total_ns = row->unstored.total_ns};
        spell_out(subject == OF_EDGE ? &plain : &row->unstored, figures_of(figures, subject, row->id));
    }
}

static void add_measures(Figures *figures, const Run *run) {
    for (guint i = 0; i < run->functions_with_buckets->len; i++) {
        const RunFunction *function = run->functions_with_buckets->pdata[i];
        for (guint j = 0; j < function->unstored_buckets->len; j++) {
            const Bucket *bucket = &g_array_index(function->unstored_buckets, Bucket, j);
            int64_t subject = bucket->number < 0 ? OF_LONG_BUCKET - bucket->number : OF_BUCKET + bucket->number;
            figures_of(figures, subject, function->row.id)[CALLS] += (uint64_t)bucket->calls;
        }
    }
    for (guint i = 0; i < run->measures->changed_waits->len; i++) {
        const RunWait *wait = run->measures->changed_waits->pdata[i];
        spell_out(&(Totals){.calls = wait->waits, .total_ns = wait->wait_ns}, figures_of(figures, OF_WAIT, wait->id));
    }
    uint64_t sums[sizeof run->unstored / sizeof(uint64_t)];
    memcpy(sums, &run->unstored, sizeof sums);
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        figures_of(figures, OF_RUN, (int64_t)i)[CALLS] = sums[i];
}

/* Syncs and ending processes cause commits at any time, so a short interval is lengthened instead of followed. After
 * the run's first, none is lengthened across a round ten seconds of the clock, since merged intervals end there. */
static bool may_lengthen(const Run *run, int64_t start_ns, int64_t end_ns) {
    int64_t ten_ns = 10 * SECOND_NS, old_ten = (run->started_at_ns + (start_ns + end_ns) / 2) / ten_ns;
    bool stays = start_ns == 0 || old_ten == (run->started_at_ns + (end_ns + run->duration_ns) / 2) / ten_ns;
    return run->duration_ns <= end_ns || (run->duration_ns - start_ns <= SECOND_NS && stays);
}

static int64_t current_interval(Database *database, const Run *run, int64_t earliest_ns) {
    int64_t id = 0, start_ns = 0;
    int64_t end_ns =
        database_integer(database, "SELECT pruned_until_ns FROM run_records WHERE id = ?", SQL_INT(run->id));
    sqlite3_stmt *last = database_query(
        database, "SELECT id, start_ns, end_ns FROM intervals WHERE run_id = ? ORDER BY start_ns DESC LIMIT 1",
        SQL_INT(run->id));
    while (database_next_row(database, last)) {
        id = sqlite3_column_int64(last, 0);
        start_ns = sqlite3_column_int64(last, 1);
        end_ns = sqlite3_column_int64(last, 2);
    }
    if (id && may_lengthen(run, start_ns, end_ns))
        return id;
    return database_insert(database,
                           "INSERT INTO intervals (run_id, start_ns, end_ns, middle_at_ns) VALUES (?1, ?2, ?2, 0)",
                           SQL_INT(run->id), SQL_INT(MAX(end_ns, earliest_ns)));
}

void intervals_add(Database *database, const Run *run, int64_t earliest_ns) {
    g_autoptr(Figures) figures = figures_new();
    uint64_t whole[FIGURE_STATES] = {0};
    set_rows(figures, OF_FUNCTION, run->changed.functions);
    set_rows(figures, OF_EDGE, run->changed.edges);
    set_rows(figures, OF_THREAD, run->changed.threads);
    set_rows(figures, OF_COMMAND, run->changed.commands);
    for (guint i = 0; i < run->changed.stacks->len; i++)
        add_stack(figures, run->changed.stacks->pdata[i], whole);
    add_measures(figures, run);
    g_autoptr(GByteArray) packed = figures_pack(figures);
    if (!packed->len && !metric_changes_exist(run) && !rss_needs_interval(run))
        return;
    SqlValue id = SQL_INT(current_interval(database, run, earliest_ns));
    database_run(database,
                 "UPDATE intervals SET end_ns = max(end_ns, ?2), middle_at_ns = ?3 + (start_ns + max(end_ns, ?2)) / 2,"
                 " total_ns = coalesce(total_ns, 0) + ?4, wait_ns = coalesce(wait_ns, 0) + ?5,"
                 " preempted_ns = coalesce(preempted_ns, 0) + ?6 WHERE id = ?1",
                 id, SQL_INT(run->duration_ns), SQL_INT(run->started_at_ns), SQL_INT(whole[0] + whole[1] + whole[2]),
                 SQL_INT(whole[1] + whole[2]), run->sampling.event ? SQL_INT(whole[1]) : SQL_NULL);
    metric_changes_write(database, run, id.integer);
    rss_write_interval(database, run, id.integer);
    if (!packed->len)
        return;
    database_run(database,
                 "INSERT INTO interval_figures (interval_id, packed) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET packed ="
                 " (SELECT sum_packed(part) FROM (SELECT packed AS part UNION ALL SELECT ?2))",
                 id, SQL_BLOB(packed->data, packed->len));
}

void intervals_delete(Database *database, int64_t run_id, int64_t until_ns) {
#define EARLY " WHERE interval_id IN (SELECT id FROM intervals WHERE run_id = ? AND start_ns < ?)"
    database_run(database, "DELETE FROM interval_figures" EARLY, SQL_INT(run_id), SQL_INT(until_ns));
    database_run(database, "DELETE FROM interval_metrics" EARLY, SQL_INT(run_id), SQL_INT(until_ns));
    database_run(database, "DELETE FROM intervals WHERE run_id = ? AND start_ns < ?", SQL_INT(run_id),
                 SQL_INT(until_ns));
    rss_delete_readings(database, run_id, until_ns);
}
