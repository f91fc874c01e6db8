#include "client/profctl/analysis/explain/study.h"

enum { EVEN_SAMPLE = 16, INTERRUPTION_NS = 200000 };

/* The even sample comes first. With --keep-all the lots are equal, and scrambled ids choose it. */
static void read_kept(Study *study) {
    const Program *program = study->program;
    sqlite3_stmt *row = database_query(
        program->database,
        "SELECT id FROM (SELECT id, row_number() OVER (ORDER BY lot, id * 40503 % 65521) AS draw,"
        " row_number() OVER (PARTITION BY state ORDER BY duration_ns DESC) AS place"
        " FROM kept_calls WHERE run_id = ?1 AND function_id = ?2) WHERE draw <= ?3 OR place <= 200 ORDER BY draw",
        SQL_INT(program->run), SQL_INT(study->function->id), SQL_INT(EVEN_SAMPLE));
    while (database_next_row(program->database, row)) {
        Call *call = call_read(program, sqlite3_column_int64(row, 0));
        if (call)
            g_ptr_array_add(study->kept, call);
    }
}

static void choose_typical(Study *study) {
    g_ptr_array_set_size(study->typical_calls, 0);
    for (guint i = 0; i < study->kept->len && (i < EVEN_SAMPLE || !study->typical_calls->len); i++) {
        Call *call = study->kept->pdata[i];
        if (call->duration_ns < study->spread.slow_ns)
            g_ptr_array_add(study->typical_calls, call);
    }
    call_free(study->typical);
    study->typical = call_mean(study->function, study->typical_calls);
    if (!study->typical_calls->len) {
        Part *root = call_root(study->typical);
        root->calls = 1;
        root->total_ns = root->all_ns[STATE_RUNNING] = (double)study->spread.typical_ns;
    }
}

/* The histogram knows how many calls took about this long; the kept ones among them share that time. */
static double weight_of(const Study *study, const Diagnosis *diagnosis) {
    int64_t ns = diagnosis->call->duration_ns, low_ns = MAX(ns * 2 / 3, study->spread.slow_ns), high_ns = ns * 3 / 2;
    double calls = 0, kept = 0;
    for (guint i = 0; i < study->spread.buckets->len; i++) {
        const Bucket *bucket = &g_array_index(study->spread.buckets, Bucket, i);
        calls += bucket->high_ns > low_ns && bucket->low_ns <= high_ns ? (double)bucket->calls : 0;
    }
    for (guint i = 0; i < study->kept->len; i++) {
        const Call *call = study->kept->pdata[i];
        kept += call->duration_ns >= low_ns && call->duration_ns <= high_ns;
    }
    return MAX(diagnosis->extra_ns, 0) * MAX(1, calls / MAX(kept, 1));
}

static void cause_free(void *data) {
    Cause *cause = data;
    g_ptr_array_unref(cause->calls);
    g_free(cause);
}

static void add_slow_call(Study *study, Call *call) {
    Diagnosis diagnosis = diagnose(call, study->typical, (double)(study->spread.slow_ns - study->spread.typical_ns));
    Cause *cause = NULL;
    for (guint i = 0; i < study->causes->len && !cause; i++)
        if (diagnoses_agree(&((Cause *)study->causes->pdata[i])->example, &diagnosis))
            cause = study->causes->pdata[i];
    if (!cause) {
        cause = g_new(Cause, 1);
        *cause = (Cause){.study = study, .example = diagnosis, .calls = g_ptr_array_new()};
        g_ptr_array_add(study->causes, cause);
    }
    if (diagnosis.extra_ns > cause->example.extra_ns)
        cause->example = diagnosis;
    cause->weight_ns += diagnosis.manner == MANNER_WARMING_UP ? 0 : weight_of(study, &diagnosis);
    /* Jitter in the same place is not a case of the same cause. */
    if (diagnosis.extra_ns >= cause->example.extra_ns / 16 || !cause->calls->len ||
        diagnosis.manner == MANNER_MORE_CALLS)
        g_ptr_array_add(cause->calls, call);
    study->kept_slow++;
}

static void count_waits(Cause *cause) {
    const Diagnosis *example = &cause->example;
    const Study *study = cause->study;
    if (!example->wait || example->manner == MANNER_SPREAD || example->state == STATE_PREEMPTED)
        return;
    int64_t waits = 0, wait_ns = 0;
    for (guint i = 0; i < study->program->all_waits->len; i++) {
        const Wait *wait = study->program->all_waits->pdata[i];
        if (waits_agree(wait, example->wait) && stack_has(wait->stack, study->function)) {
            waits += wait->count;
            wait_ns += wait->ns;
        }
    }
    const Part *usual = example->state == STATE_LOCK ? call_root(study->typical) : example->usual;
    if (!waits || (usual && usual->all_ns[example->state] > usual->total_ns / 4))
        return;
    cause->waits = waits;
    cause->wait_ns = wait_ns;
    cause->weight_ns = (double)wait_ns;
}

static void find_blocked(Cause *cause) {
    const Diagnosis *example = &cause->example;
    const GPtrArray *waits = cause->study->program->all_waits;
    const Function *place = example->part->function;
    for (guint i = 0; i < waits->len && example->state != STATE_PREEMPTED; i++) {
        const Wait *wait = waits->pdata[i];
        if (wait->is_condition || wait->holder_state != example->state ||
            (double)wait->max_ns < example->extra_ns / 8 || !stack_has(wait->holder, cause->study->function) ||
            !(example->manner == MANNER_ITSELF && !place->is_library ? stack_own_function(wait->holder) == place
                                                                     : stack_has(wait->holder, place)))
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
    for (guint i = 0; i < program->all_waits->len; i++) {
        const Wait *wait = program->all_waits->pdata[i];
        ns = wait->state == STATE_PREEMPTED ? MAX(ns, wait->max_ns) : ns;
    }
    return ns;
}

static bool is_noise(const Cause *cause) {
    const Diagnosis *example = &cause->example;
    if (example->call->is_unexplained)
        return example->call->duration_ns <= longest_preemption_ns(cause->study->program);
    if (example->state == STATE_RUNNING)
        return example->manner != MANNER_MORE_CALLS && example->extra_ns < INTERRUPTION_NS &&
               cause->weight_ns < 0.1 * (double)cause->study->function->total_ns;
    return example->state == STATE_PREEMPTED ||
           (example->wait && !example->wait->is_condition && example->wait->holder_state == STATE_PREEMPTED);
}

int causes_by_weight(const void *one, const void *other) {
    const Cause *a = *(Cause *const *)one, *b = *(Cause *const *)other;
    /* What holds a lock answers for the waits behind it too, and so comes before them. */
    double a_ns = a->weight_ns + (double)a->blocked.ns, b_ns = b->weight_ns + (double)b->blocked.ns;
    return a->is_noise != b->is_noise ? a->is_noise - b->is_noise : (a_ns < b_ns) - (a_ns > b_ns);
}

static int slowest_first(const void *one, const void *other) {
    const Call *a = *(Call *const *)one, *b = *(Call *const *)other;
    return (a->duration_ns < b->duration_ns) - (a->duration_ns > b->duration_ns);
}

static void compare(Study *study) {
    g_ptr_array_set_size(study->causes, 0);
    study->kept_slow = 0;
    choose_typical(study);
    g_autoptr(GPtrArray) slow = g_ptr_array_new();
    for (guint i = 0; i < study->kept->len; i++)
        if (((Call *)study->kept->pdata[i])->duration_ns >= study->spread.slow_ns)
            g_ptr_array_add(slow, study->kept->pdata[i]);
    g_ptr_array_sort(slow, slowest_first);
    for (guint i = 0; i < slow->len; i++)
        add_slow_call(study, slow->pdata[i]);
    study->own_ns = 0;
    for (guint i = 0; i < study->causes->len; i++) {
        Cause *cause = study->causes->pdata[i];
        count_waits(cause);
        find_blocked(cause);
        cause->is_noise = is_noise(cause);
        study->own_ns += cause->is_noise ? 0 : cause->weight_ns;
    }
    g_ptr_array_sort(study->causes, causes_by_weight);
}

Study *study_new(const Program *program, const Function *function) {
    Study *study = g_new(Study, 1);
    *study = (Study){.program = program,
                     .function = function,
                     .spread = spread_read(program, function),
                     .kept = g_ptr_array_new_with_free_func((GDestroyNotify)call_free),
                     .typical_calls = g_ptr_array_new(),
                     .causes = g_ptr_array_new_with_free_func(cause_free)};
    read_kept(study);
    if (study->spread.calls < STUDY_LEAST_CALLS)
        return study;
    int64_t median_ns = study->spread.typical_ns, fast_ns = spread_percentile(&study->spread, 10);
    compare(study);
    if (study->own_ns < 0.05 * (double)function->total_ns && median_ns > MAX(4 * fast_ns, INTERRUPTION_NS)) {
        study->is_against_fastest = true;
        spread_set_typical(&study->spread, fast_ns);
        compare(study);
    }
    return study;
}

void study_free(Study *study) {
    if (!study)
        return;
    spread_clear(&study->spread);
    g_ptr_array_unref(study->causes);
    g_ptr_array_unref(study->typical_calls);
    g_ptr_array_unref(study->kept);
    call_free(study->typical);
    g_free(study);
}
