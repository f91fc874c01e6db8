#include "client/profctl/analysis/explain/study.h"

#include "client/profctl/analysis/explain/study.sql.h"
#include "client/profctl/analysis/explain/thresholds.h"

enum { EVEN_SAMPLE = 16, MOST_READ_PER_STATE = 200 }; /* calls; these bound the work */

static int slowest_first(const void *one, const void *other) {
    const Call *a = *(Call *const *)one, *b = *(Call *const *)other;
    return (a->duration_ns < b->duration_ns) - (a->duration_ns > b->duration_ns);
}

static void read_kept(Study *study) {
    const Program *program = study->program;
    sqlite3_stmt *row = database_query(program->database, sql_kept_calls, sql_named(":run", SQL_INT(program->run)),
                                       sql_named(":function", SQL_INT(study->function->id)),
                                       sql_named(":even_sample", SQL_INT(EVEN_SAMPLE)),
                                       sql_named(":slowest", SQL_INT(MOST_READ_PER_STATE)));
    for (size_t i = 0; i < G_N_ELEMENTS(study->whole_octave); i++)
        study->whole_octave[i] = SPREAD_OCTAVES;
    while (database_next_row(program->database, row)) {
        Call *call = call_read(program, sqlite3_column_int64(row, 0));
        if (!call)
            continue;
        g_ptr_array_add(study->kept, call);
        if (!sqlite3_column_int(row, 1)) /* kept as one of its state's slowest */
            study->whole_octave[call->state] = MIN(study->whole_octave[call->state], spread_octave(call->duration_ns));
        if (call->duration_ns >= study->spread.slow_ns)
            g_ptr_array_add(study->slow_calls, call);
        else if (sqlite3_column_int(row, 1) || !study->typical_calls->len)
            g_ptr_array_add(study->typical_calls, call);
    }
    g_ptr_array_sort(study->slow_calls, slowest_first);
    study->typical = call_mean(study->function, study->typical_calls);
    if (!study->typical_calls->len) {
        Part *root = call_root(study->typical);
        root->calls = 1;
        root->total_ns = root->all_ns[STATE_RUNNING] = (double)study->spread.typical_ns;
    }
}

static bool stands_for_others(const Study *study, const Call *call) {
    return spread_octave(call->duration_ns) <= study->whole_octave[call->state];
}

/* How many calls a kept one stands for. The histogram has the excess time of all the calls of about its length. */
static double calls_like(const Study *study, const Call *call) {
    if (!stands_for_others(study, call))
        return 1;
    unsigned octave = spread_octave(call->duration_ns);
    double all_ns = study->spread.excess_ns[octave], kept_ns = 0;
    for (guint i = 0; i < study->slow_calls->len; i++) {
        const Call *other = study->slow_calls->pdata[i];
        double ns =
            spread_octave(other->duration_ns) == octave ? (double)(other->duration_ns - study->spread.typical_ns) : 0;
        if (stands_for_others(study, other))
            kept_ns += ns;
        else
            all_ns -= ns;
    }
    return MAX(1, all_ns / kept_ns);
}

static void cause_free(void *data) {
    Cause *cause = data;
    g_ptr_array_unref(cause->calls);
    g_free(cause);
}

static int most_extra_first(const void *one, const void *other) {
    const Diagnosis *a = one, *b = other;
    return (a->extra_ns < b->extra_ns) - (a->extra_ns > b->extra_ns);
}

static void add_to_its_cause(Study *study, const Diagnosis *diagnosis) {
    Cause *cause = NULL;
    for (guint i = 0; i < study->causes->len && !cause; i++)
        if (diagnoses_agree(&((Cause *)study->causes->pdata[i])->example, diagnosis))
            cause = study->causes->pdata[i];
    if (!cause) {
        cause = g_new(Cause, 1);
        *cause = (Cause){.study = study, .example = *diagnosis, .calls = g_ptr_array_new()};
        g_ptr_array_add(study->causes, cause);
    } else if (diagnosis->extra_ns < INTERRUPTION_NS && is_minor(diagnosis->extra_ns, cause->example.extra_ns)) {
        return; /* an interruption in the same place is not a case of the same cause */
    }
    if (!call_overlaps(diagnosis->call, cause->calls)) { /* a recursion's time counts once */
        cause->kept_ns += diagnosis->extra_ns;
        cause->excess_ns += diagnosis->extra_ns * calls_like(study, diagnosis->call);
    }
    g_ptr_array_add(cause->calls, (void *)diagnosis->call);
}

static double typical_wait_ns(const Study *study, const Wait *like) {
    double ns = 0;
    for (guint i = 0; i < study->typical_calls->len; i++) {
        const GArray *waits = ((const Call *)study->typical_calls->pdata[i])->waits;
        for (guint j = 0; j < waits->len; j++)
            if (waits_agree(g_array_index(waits, PartWait, j).wait, like))
                ns += (double)g_array_index(waits, PartWait, j).ns / study->typical_calls->len;
    }
    return ns;
}

/* Hooks count every wait, so the excess time of one that typical calls do not have needs no estimate. */
static void count_waits(Cause *cause) {
    const Diagnosis *example = &cause->example;
    const Study *study = cause->study;
    if (!example->wait || example->manner == MANNER_SPREAD || example->state == STATE_PREEMPTED ||
        !is_minor(typical_wait_ns(study, example->wait), call_root(study->typical)->total_ns + 1))
        return;
    for (guint i = 0; i < study->program->waits->len; i++) {
        const Wait *wait = study->program->waits->pdata[i];
        if (waits_agree(wait, example->wait) && stack_has(wait->stack, study->function)) {
            cause->waits += wait->count;
            cause->wait_ns += wait->ns;
        }
    }
    if (cause->waits < cause->calls->len) /* those of a counted call are booked to its caller */
        cause->waits = cause->wait_ns = 0;
    else
        cause->excess_ns = (double)cause->wait_ns;
}

static void find_blocked(Cause *cause) {
    const Diagnosis *example = &cause->example;
    const GPtrArray *waits = cause->study->program->waits;
    const TreeFunction *place = example->part->function;
    /* A long stretch of running is often preempted. But so is any brief holder on a busy machine, which says nothing
     * of a call that was slow for a wait, or in no one place. */
    bool may_be_preempted = example->state == STATE_RUNNING && example->manner != MANNER_SPREAD;
    for (guint i = 0; i < waits->len && example->state != STATE_PREEMPTED; i++) {
        const Wait *wait = waits->pdata[i];
        if (!wait_is_for_mutex(wait) ||
            (wait->holder_state != example->state && !(may_be_preempted && wait->holder_state == STATE_PREEMPTED)) ||
            is_minor((double)wait->max_ns, example->extra_ns) || !stack_has(wait->holder, cause->study->function) ||
            !(example->manner == MANNER_ITSELF ? wait->holder_function == place : stack_has(wait->holder, place)))
            continue;
        if (!cause->blocked.count) {
            cause->blocked = *wait;
        } else if (wait->lock_id == cause->blocked.lock_id) {
            cause->blocked.count += wait->count;
            cause->blocked.ns += wait->ns;
        }
    }
}

static int64_t longest_preemption_ns(const Program *program) {
    int64_t ns = 0;
    for (guint i = 0; i < program->waits->len; i++) {
        const Wait *wait = program->waits->pdata[i];
        ns = wait->state == STATE_PREEMPTED ? MAX(ns, wait->max_ns) : ns;
    }
    return ns;
}

static bool is_noise(const Cause *cause) {
    const Diagnosis *example = &cause->example;
    if (call_is_unexplained(example->call))
        return example->call->duration_ns <= longest_preemption_ns(cause->study->program);
    if (example->manner == MANNER_WARMING_UP)
        return true;
    if (example->state == STATE_RUNNING)
        return example->manner != MANNER_MORE_CALLS && example->extra_ns < INTERRUPTION_NS &&
               is_minor(cause->excess_ns, (double)cause->study->function->total.wall);
    return example->state == STATE_PREEMPTED ||
           (example->wait && wait_is_for_mutex(example->wait) && example->wait->holder_state == STATE_PREEMPTED);
}

static Blame blame_of(const Cause *cause) {
    if (is_noise(cause))
        return BLAME_MACHINE;
    return cause->example.is_idle && !cause->blocked.count ? BLAME_IDLENESS : BLAME_PROGRAM;
}

int causes_by_rank(const void *one, const void *other) {
    const Cause *a = *(Cause *const *)one, *b = *(Cause *const *)other;
    double a_ns = cause_excess_ns(a), b_ns = cause_excess_ns(b);
    return a->blame != b->blame ? (int)a->blame - (int)b->blame : (a_ns < b_ns) - (a_ns > b_ns);
}

static void find_causes(Study *study) {
    double margin_ns = (double)(study->spread.slow_ns - study->spread.typical_ns);
    g_autoptr(GArray) diagnoses = g_array_new(FALSE, FALSE, sizeof(Diagnosis));
    for (guint i = 0; i < study->slow_calls->len; i++) {
        Diagnosis diagnosis = diagnose(study->slow_calls->pdata[i], study->typical, margin_ns);
        g_array_append_val(diagnoses, diagnosis);
    }
    g_array_sort(diagnoses, most_extra_first);
    for (guint i = 0; i < diagnoses->len; i++)
        add_to_its_cause(study, &g_array_index(diagnoses, Diagnosis, i));
    for (guint i = 0; i < study->causes->len; i++) {
        Cause *cause = study->causes->pdata[i];
        count_waits(cause);
        find_blocked(cause);
        cause->blame = blame_of(cause);
    }
    g_ptr_array_sort(study->causes, causes_by_rank);
}

Study *study_new(const Program *program, const TreeFunction *function) {
    Study *study = g_new(Study, 1);
    *study = (Study){.program = program,
                     .function = function,
                     .spread = spread_read(program, function),
                     .kept = g_ptr_array_new_with_free_func((GDestroyNotify)call_free),
                     .slow_calls = g_ptr_array_new(),
                     .typical_calls = g_ptr_array_new(),
                     .causes = g_ptr_array_new_with_free_func(cause_free)};
    if (study->spread.slow_ns) {
        read_kept(study);
        find_causes(study);
    }
    return study;
}

void study_free(Study *study) {
    if (!study)
        return;
    g_ptr_array_unref(study->causes);
    g_ptr_array_unref(study->typical_calls);
    g_ptr_array_unref(study->slow_calls);
    g_ptr_array_unref(study->kept);
    call_free(study->typical);
    g_free(study);
}
