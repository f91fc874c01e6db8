/* The findings about a whole run: studies the functions whose slow calls cost most, and tells each stall once. */
#include "client/profctl/analysis/explain/describe.h"
#include "client/profctl/analysis/explain/slow_calls.h"
#include "client/profctl/analysis/explain/thresholds.h"
#include "client/profctl/analysis/explain/totals.h"
#include "client/profctl/analysis/explain/words.h"
#include "client/profctl/analysis/idle/wait_kind.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/run_window.h"

enum { MOST_STUDIES = 64 }; /* bounds the work */

static GPtrArray *study_candidates(const Program *program) {
    g_autoptr(GPtrArray) functions = slow_calls_costliest_functions(program, MOST_STUDIES);
    GPtrArray *studies = g_ptr_array_new_with_free_func((GDestroyNotify)study_free);
    for (guint i = 0; i < functions->len; i++)
        g_ptr_array_add(studies, study_new(program, functions->pdata[i]));
    return studies;
}

static bool is_worth_telling(const Cause *cause, double work_ns) {
    const Diagnosis *found = &cause->example;
    if (cause->blame != BLAME_PROGRAM || found->extra_ns < INTERRUPTION_NS)
        return false;
    /* The outer call of a recursion is longer than those in it, and may be the whole run's work. */
    if (found->state == STATE_RUNNING && call_recurses(found->call))
        return false;
    if (found->extra_ns >= STALL_NS)
        return true;
    if (is_minor(cause_excess_ns(cause), work_ns))
        return false;
    /* Work that comes in batches of all sizes has no stalls. And a virtual machine that loses its core seems to be
     * running, so one short case proves nothing. */
    const Spread *spread = &cause->study->spread;
    return found->state != STATE_RUNNING ||
           (is_most((double)(spread->calls - spread->slow_calls), (double)spread->calls) && cause->calls->len > 1);
}

static bool is_same_stall(const Cause *one, const Cause *other) {
    const Diagnosis *a = &one->example, *b = &other->example;
    if (a->state != b->state)
        return false;
    if (a->state == STATE_LOCK && a->wait && b->wait)
        return waits_agree(a->wait, b->wait);
    /* Extra time that is spread over many callees, as in an interpreter, is followed to another depth in each call. */
    if (one->study == other->study && a->manner == MANNER_SPREAD && b->manner == MANNER_SPREAD &&
        (stack_has(a->part->stack, b->part->function) || stack_has(b->part->stack, a->part->function)))
        return true;
    return a->part->function == b->part->function || call_overlaps(a->call, other->calls) ||
           call_overlaps(b->call, one->calls);
}

/* A stall is best told of the outermost unit of work whose time it at least doubles, such as a request,
 * unless another function has more tags to know it by. */
static bool tells_it_better(const Cause *cause, const Cause *told) {
    const TreeFunction *function = cause->study->function, *told_function = told->study->function;
    if (function == told_function || !is_most(cause->example.extra_ns, told->example.extra_ns))
        return false;
    size_t tags = json_object_size(cause->example.call->tags), told_tags = json_object_size(told->example.call->tags);
    if (tags != told_tags)
        return tags > told_tags;
    if (function_is_unit_of_work(function) != function_is_unit_of_work(told_function))
        return function_is_unit_of_work(function);
    return cause->example.extra_ns >= (double)cause->study->spread.typical_ns &&
           stack_has(told->example.call->stack, function);
}

static GPtrArray *distinct_causes(const GPtrArray *studies, double work_ns) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < studies->len; i++) {
        const GPtrArray *causes = ((const Study *)studies->pdata[i])->causes;
        for (guint j = 0; j < causes->len; j++)
            if (is_worth_telling(causes->pdata[j], work_ns))
                g_ptr_array_add(all, causes->pdata[j]);
    }
    g_ptr_array_sort(all, causes_by_rank);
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

static GArray *find_problems(const Program *program, const GPtrArray *studies, double work_ns) {
    g_autoptr(GPtrArray) causes = distinct_causes(studies, work_ns);
    GArray *problems = g_array_new(FALSE, FALSE, sizeof(Finding));
    for (guint i = 0; i < causes->len; i++) {
        Finding finding = describe_cause(causes->pdata[i], true);
        g_array_append_val(problems, finding);
    }
    g_autoptr(GArray) waits = totals_of_waits(program, NULL);
    for (guint i = 0; i < waits->len; i++) {
        const Wait *wait = &g_array_index(waits, Wait, i);
        if (wait_is_for_mutex(wait) && wait->holder_state != STATE_PREEMPTED && (double)wait->ns >= INTERRUPTION_NS &&
            !is_minor((double)wait->ns, work_ns) && !is_lock_told(problems, wait)) {
            Finding finding = describe_waits(program, wait);
            g_array_append_val(problems, finding);
        }
    }
    findings_rank(problems);
    return problems;
}

/* A sleep or a read may be a timer's or a slow reply, so its verdict is the least sure. NULL if none took long. */
static const char *words_for_longest_sleep(const Program *program, const GPtrArray *studies) {
    const Cause *longest = NULL;
    for (guint i = 0; i < studies->len; i++) {
        const GPtrArray *causes = ((const Study *)studies->pdata[i])->causes;
        for (guint j = 0; j < causes->len; j++) {
            const Cause *cause = causes->pdata[j];
            if (cause->blame != BLAME_IDLENESS || cause->example.state != STATE_SLEEPING ||
                cause->example.extra_ns < (longest ? longest->example.extra_ns : STALL_NS))
                continue;
            const TreeFunction *call = diagnosis_sleeps_in(&cause->example);
            longest = !call || wait_kind_of_call(call->name) < WAIT_SIGNAL ? cause : longest;
        }
    }
    return longest ? words(program,
                           "Calls of %s slept up to %s longer than usual, but their thread seemed idle; 'profctl show "
                           "%ld' prints one.",
                           words_name(program, longest->study->function),
                           words_time(program, longest->example.extra_ns), longest->example.call->id)
                   : NULL;
}

/* Why there are no findings. */
static const char *words_for_none(const Program *program, const GPtrArray *studies) {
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
        return words(program, "%s, so single calls and locks were not seen%s.",
                     program->is_sampled ? "The program was only sampled" : "No calls were counted",
                     program_is_worth_tracing(program) ? "; to get them, use 'profctl record --trace'" : "");
    const char *sleep = words_for_longest_sleep(program, studies);
    return words(program, "No slow calls or contended locks stand out.%s%s", sleep ? " " : "", sleep ? sleep : "");
}

void findings_of_run(const Program *program, unsigned limit, GArray *findings) {
    findings_of_window(program, NULL, limit, findings);
    findings_of_memory(program, limit, findings);
    double work_ns = (double)program_work_ns(program);
    g_autoptr(GPtrArray) studies = study_candidates(program);
    g_autoptr(GArray) problems = find_problems(program, studies, work_ns);
    bool stalls_lead = problems->len && !is_minor((double)g_array_index(problems, Finding, 0).excess_ns, work_ns);
    if (!stalls_lead)
        totals_describe(program, NULL, findings);
    findings_add_first(program, problems, limit, "finding", findings);
    if (stalls_lead)
        totals_describe(program, NULL, findings);
    Finding note = {.kind = FINDING_NOTE, .headline = words_for_none(program, studies)};
    if (!problems->len)
        g_array_append_val(findings, note);
}
