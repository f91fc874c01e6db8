/* The findings about a whole run: studies the functions whose slow calls cost most, and tells each stall once. */
#include "client/profctl/analysis/explain/describe.h"
#include "client/profctl/analysis/explain/totals.h"
#include "client/profctl/analysis/explain/words.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/run_window.h"

#include <string.h>

enum { MOST_SPREADS = 2000, MOST_STUDIES = 64, NOTICEABLE_NS = 500000, STALL_NS = 10000000 };

typedef struct {
    const Function *function;
    double ns;
} Candidate;

static int costliest_first(const void *one, const void *other) {
    const Candidate *a = one, *b = other;
    if (a->ns < b->ns || a->ns > b->ns)
        return a->ns < b->ns ? 1 : -1;
    return (a->function->id > b->function->id) - (a->function->id < b->function->id);
}

static void keep_costliest(GArray *candidates, guint most) {
    g_array_sort(candidates, costliest_first);
    g_array_set_size(candidates, MIN(candidates->len, most));
}

static GPtrArray *study_candidates(const Program *program) {
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    GHashTableIter functions;
    g_hash_table_iter_init(&functions, program->functions);
    for (void *value; g_hash_table_iter_next(&functions, NULL, &value);) {
        const Function *function = value;
        Candidate candidate = {function, (double)function->total_ns};
        if (function->calls >= STUDY_LEAST_CALLS && function->max_ns >= NOTICEABLE_NS && !function->is_library)
            g_array_append_val(candidates, candidate);
    }
    keep_costliest(candidates, MOST_SPREADS);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        g_auto(Spread) spread = spread_read(program, candidate->function);
        candidate->ns = MAX(spread.extra_ns, (double)(candidate->function->max_ns - spread.typical_ns));
    }
    keep_costliest(candidates, MOST_STUDIES);
    GPtrArray *studies = g_ptr_array_new_with_free_func((GDestroyNotify)study_free);
    for (guint i = 0; i < candidates->len; i++)
        g_ptr_array_add(studies, study_new(program, g_array_index(candidates, Candidate, i).function));
    return studies;
}

static bool waits_for_work(const Function *callee) {
    static const char *const marks[] = {"poll", "select", "accept", "join", "wait", "pause", "futex", "sigsuspend"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(callee->name, marks[i]))
            return true;
    return false;
}

/* A thread with nothing to do waits in a function that does little else. */
static bool is_idle(const Cause *cause) {
    const Diagnosis *found = &cause->example;
    const Study *study = cause->study;
    if (!found->wait || cause->blocked.count)
        return false;
    const Part *typical = call_root(study->typical);
    bool usually_waits = typical->all_ns[found->state] > typical->total_ns / 2;
    if (found->state == STATE_LOCK)
        return found->wait->is_condition &&
               (usually_waits || !cause->waits || found->part->function == study->function ||
                typical->all_ns[STATE_RUNNING] < 10000 || cause->waits * 10 > study->function->calls);
    const Function *callee = diagnosis_sleeps_in(found);
    if (callee && waits_for_work(callee))
        return true;
    /* Short of that, a sleep that is merely longer than usual is a late wake-up. */
    return found->usual && found->usual->all_ns[STATE_SLEEPING] > 0 && !cause->waits &&
           found->extra_ns < MAX(2 * STALL_NS, 5 * typical->total_ns);
}

static bool is_worth_telling(const Cause *cause) {
    const Diagnosis *found = &cause->example;
    if (cause->is_noise || cause->study->is_against_fastest || found->extra_ns < NOTICEABLE_NS || is_idle(cause))
        return false;
    double run_ns = (double)MAX(cause->study->program->duration_ns, 1), share = cause->weight_ns / run_ns;
    if (found->state != STATE_RUNNING)
        return share >= 0.01 || found->extra_ns >= STALL_NS;
    /* An outer call is longer than those it contains, and the outermost may be the whole run's work. */
    bool has_recursed = found->part->function == call_root(found->call)->function && found->manner == MANNER_MORE_CALLS;
    if (has_recursed || (call_recurses(found->call) && found->extra_ns > run_ns / 2))
        return false;
    if (found->extra_ns >= STALL_NS)
        return true;
    /* A virtual machine that loses its core seems to be running, so a short stall must recur. */
    if (found->manner == MANNER_MORE_CALLS || !found->usual)
        return share >= 0.01 && cause->calls->len > 1;
    bool recurs =
        cause->calls->len >= 8 || (cause->calls->len > 1 && cause->calls->len * found->extra_ns >= 0.03 * run_ns);
    return recurs && share >= 0.03 && found->extra_ns >= 2.0 * (double)cause->study->spread.typical_ns;
}

static bool is_inside(const Call *inner, const Call *outer) {
    return inner->tid == outer->tid && inner->start_ns < outer->start_ns + outer->duration_ns &&
           inner->start_ns + inner->duration_ns > outer->start_ns;
}

static bool shares_a_call(const Cause *one, const Cause *other) {
    for (guint i = 0; i < other->calls->len; i++)
        if (is_inside(one->example.call, other->calls->pdata[i]))
            return true;
    return false;
}

static bool is_same_stall(const Cause *one, const Cause *other) {
    const Diagnosis *a = &one->example, *b = &other->example;
    if (a->state != b->state)
        return false;
    if (a->state == STATE_LOCK && a->wait && b->wait)
        return waits_agree(a->wait, b->wait);
    return a->part->function == b->part->function || shares_a_call(one, other) || shares_a_call(other, one);
}

/* A stall is best told of the outermost function that it makes stand out, such as a request's,
 * unless another has more tags to know it by. */
static bool tells_it_better(const Cause *cause, const Cause *told) {
    size_t tags = json_object_size(cause->example.call->tags), told_tags = json_object_size(told->example.call->tags);
    if (tags != told_tags)
        return tags > told_tags && cause->weight_ns >= told->weight_ns / 2;
    return cause->weight_ns >= told->weight_ns / 2 &&
           cause->example.extra_ns >= 2.0 * (double)cause->study->spread.typical_ns &&
           cause->study->function != told->study->function &&
           stack_has(told->example.call->stack, cause->study->function);
}

static GPtrArray *distinct_causes(const GPtrArray *studies) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < studies->len; i++) {
        const GPtrArray *causes = ((const Study *)studies->pdata[i])->causes;
        for (guint j = 0; j < causes->len; j++)
            if (is_worth_telling(causes->pdata[j]))
                g_ptr_array_add(all, causes->pdata[j]);
    }
    g_ptr_array_sort(all, causes_by_weight);
    GPtrArray *distinct = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        guint at = 0;
        while (at < distinct->len && !is_same_stall(all->pdata[i], distinct->pdata[at]))
            at++;
        if (at == distinct->len)
            g_ptr_array_add(distinct, all->pdata[i]);
        else if (tells_it_better(all->pdata[i], distinct->pdata[at]))
            distinct->pdata[at] = all->pdata[i];
    }
    return distinct;
}

static void add_contention(const Program *program, GArray *problems) {
    g_autoptr(GArray) waits = totals_of_waits(program, NULL);
    for (guint i = 0; i < waits->len; i++) {
        const Wait *wait = &g_array_index(waits, Wait, i);
        if (wait->state == STATE_LOCK && !wait->is_condition && wait->holder_state != STATE_PREEMPTED &&
            wait->ns >= MAX(program->duration_ns / 20, NOTICEABLE_NS) && !is_lock_told(problems, wait)) {
            Finding finding = describe_waits(program, wait);
            g_array_append_val(problems, finding);
        }
    }
}

static const char *remark_on(const Program *program, guint problems, guint limit) {
    if (program->is_imported)
        return "An imported run has only totals, so there are no single calls or locks to explain.";
    RunWindow window = run_window_of(program->database);
    if (window.is_open && !window.recorded_ns)
        return "Nothing is stored for that time.";
    if (program->run == RUN_SUM && !window.is_open && program->has_hooks)
        return "A sum has only totals; for slow calls and their causes, name one run.";
    if (!program->is_timed)
        return "Calls were counted but not timed; record without --count-only.";
    if (!program->has_hooks)
        return "The program was only sampled, so single calls and locks were not seen;"
               " to get them, use 'profctl record --trace'.";
    if (!problems)
        return "No slow calls or contended locks stand out.";
    return problems > limit
               ? words(program, "%s not shown; raise --limit.", words_count(program, problems - limit, "more finding"))
               : NULL;
}

void findings_of_run(const Program *program, unsigned limit, GArray *findings) {
    findings_of_window(program, NULL, limit, findings);
    findings_of_memory(program, limit, findings);
    g_autoptr(GPtrArray) studies = study_candidates(program);
    g_autoptr(GPtrArray) causes = distinct_causes(studies);
    g_autoptr(GArray) problems = g_array_new(FALSE, FALSE, sizeof(Finding));
    for (guint i = 0; i < causes->len; i++) {
        Finding finding = describe_cause(causes->pdata[i], true);
        g_array_append_val(problems, finding);
    }
    add_contention(program, problems);
    g_array_append_vals(findings, problems->data, MIN(problems->len, limit));
    Finding note = {.kind = FINDING_NOTE, .headline = remark_on(program, problems->len, limit)};
    if (note.headline)
        g_array_append_val(findings, note);
    totals_describe(program, NULL, findings);
}
