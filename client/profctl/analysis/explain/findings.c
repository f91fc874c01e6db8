/* The findings about one function. */
#include "client/profctl/analysis/explain/findings.h"

#include "client/profctl/analysis/explain/describe.h"
#include "client/profctl/analysis/explain/thresholds.h"
#include "client/profctl/analysis/explain/totals.h"
#include "client/profctl/analysis/explain/words.h"

const char *finding_kind_name(FindingKind kind) {
    static const char *const names[] = {[FINDING_SUMMARY] = "summary", [FINDING_CAUSE] = "cause",
                                        [FINDING_NOISE] = "noise",     [FINDING_CONTENTION] = "contention",
                                        [FINDING_TIME] = "time",       [FINDING_NOTE] = "note",
                                        [FINDING_RISE] = "rise",       [FINDING_LEAK] = "leak",
                                        [FINDING_RSS] = "rss",         [FINDING_IDLE] = "idle"};
    return names[kind];
}

static int class_of(const Finding *finding) {
    return finding->kind == FINDING_NOISE ? 2 : finding->kind == FINDING_IDLE;
}

static int by_rank(const void *one, const void *other) {
    const Finding *a = one, *b = other;
    return class_of(a) != class_of(b) ? class_of(a) - class_of(b)
                                      : (a->excess_ns < b->excess_ns) - (a->excess_ns > b->excess_ns);
}

void findings_rank(GArray *findings) { g_array_sort(findings, by_rank); }

void findings_add_first(const Program *program, const GArray *all, unsigned limit, const char *noun, GArray *findings) {
    g_array_append_vals(findings, all->data, MIN(all->len, limit));
    if (all->len <= limit)
        return;
    const char *count = words_count(program, all->len - limit, words(program, "more %s", noun));
    Finding note = {.kind = FINDING_NOTE, .headline = words(program, "%s not shown.", count), .is_about_limit = true};
    g_array_append_val(findings, note);
}

static const char *verdict(const Study *study, int64_t slow_calls) {
    const Program *program = study->program;
    const Spread *spread = &study->spread;
    if (program->is_imported)
        return "An imported run has only totals, so there are no single calls to compare.";
    if (!function_has_hooks(study->function))
        return words(program, "It was only sampled, so its single calls were not seen%s.",
                     !function_is_kernel(study->function) && program_is_worth_tracing(program)
                         ? "; to get them, name it in 'profctl record --trace='"
                         : "");
    if (!program->is_timed)
        return "Its calls were counted but not timed; record without --count-only.";
    if (!spread->calls)
        return "None of its calls was timed to its end, so there are none to compare.";
    if (!spread_has_calls_to_compare(spread))
        return "Those are too few calls to compare.";
    const char *limit = words_time(program, (double)spread->slow_ns);
    if (!slow_calls)
        return words(program, "None of %s calls was slow: none took %s or more.", spread->is_partial ? "those" : "its",
                     limit);
    const char *doubt = spread->is_partial ? "At least " : study->function->is_estimated ? "About " : "";
    const char *count = words(program, "%s%s %s slow (%s or more)", doubt, words_count(program, slow_calls, "call"),
                              slow_calls == 1 ? "was" : "were", limit);
    if (!study->slow_calls->len)
        return words(program, "%s, but none of them is kept: they were dropped, or removed by the size cap.", count);
    const Cause *first = study->causes->pdata[0];
    return words(program, "%s%s.", count,
                 first->blame == BLAME_MACHINE ? ", but nothing points to the program itself" : "");
}

static Finding summarize(const Study *study) {
    const Program *program = study->program;
    const TreeFunction *function = study->function;
    const char *name = words_name(program, function), *mark = function->is_estimated ? "~" : "";
    const char *calls = words_count(program, function->calls, "call");
    Finding finding = {.kind = FINDING_SUMMARY,
                       .function = function,
                       .typical_ns = study->spread.typical_ns,
                       .slow_calls = MAX(study->spread.slow_calls, study->slow_calls->len),
                       .kept_calls = study->slow_calls->len};
    if (!program->is_timed)
        finding.headline =
            words(program, "%s: %s.", name, function_has_hooks(function) ? calls : "its calls were not counted");
    else if (!spread_has_calls_to_compare(&study->spread))
        finding.headline =
            words(program, "%s: %s%s%s%s in all.", name, function_has_hooks(function) ? calls : "",
                  function_has_hooks(function) ? ", " : "", mark, words_time(program, (double)function->total.wall));
    else
        finding.headline = words(program, "%s: %s, typically %s, the slowest %s%s.", name, calls,
                                 words_typical(program, function, finding.typical_ns), mark,
                                 words_time(program, (double)study->spread.max_ns));
    finding.details = verdict(study, finding.slow_calls);
    if (study->spread.is_partial && study->spread.calls)
        finding.details = words(program, "%s of them (%.3g%%) were timed, and the rest only counted. %s",
                                words_count(program, study->spread.calls, NULL),
                                100 * (double)study->spread.calls / (double)MAX(function->calls, 1), finding.details);
    return finding;
}

/* A cause matters by its time in all, or by making some of the very slowest calls. */
static bool matters(const Cause *cause, const Cause *first) {
    return cause == first || !is_minor(cause_excess_ns(cause), cause_excess_ns(first)) ||
           is_most(cause->example.extra_ns, first->example.extra_ns);
}

static bool is_explained(const Study *study, const Wait *wait) {
    for (guint i = 0; i < study->causes->len; i++) {
        const Diagnosis *found = &((const Cause *)study->causes->pdata[i])->example;
        if (found->wait &&
            (waits_agree(found->wait, wait) || (found->manner == MANNER_SPREAD && found->state == wait->state &&
                                                stack_has(wait->stack, found->part->function))))
            return true;
    }
    return false;
}

/* Only a state's slowest calls are kept, so one cause can crowd out another that the run's waits still show. */
static void add_unkept_causes(const Study *study, GArray *causes) {
    g_autoptr(GArray) waits = totals_of_waits(study->program, study->function);
    for (guint i = 0; i < waits->len && study->slow_calls->len < study->spread.slow_calls; i++) {
        const Wait *wait = &g_array_index(waits, Wait, i);
        if (wait->state == STATE_PREEMPTED || wait->holder_state == STATE_PREEMPTED || is_explained(study, wait) ||
            wait->is_idle || is_minor((double)wait->ns, cause_excess_ns(study->causes->pdata[0])) ||
            wait->ns / MAX(wait->count, 1) < study->spread.slow_ns)
            continue;
        Finding finding = describe_waits(study->program, wait);
        finding.kind = FINDING_CAUSE;
        finding.function = study->function;
        finding.details = words(study->program, "%s\nNo example: slower calls were kept instead.", finding.details);
        g_array_append_val(causes, finding);
    }
}

static void add_causes(const Study *study, GArray *causes, GPtrArray *told) {
    for (guint i = 0; i < study->causes->len; i++) {
        const Cause *cause = study->causes->pdata[i];
        if (matters(cause, study->causes->pdata[0])) {
            Finding finding = describe_cause(cause, false);
            g_array_append_val(causes, finding);
            g_ptr_array_extend(told, cause->calls, NULL, NULL);
        }
    }
}

/* A function whose own calls are alike may still make those of others slow. */
static void add_waits_behind(const Study *study, GArray *causes) {
    g_autoptr(GArray) waits = totals_of_waits(study->program, NULL);
    for (guint i = 0; i < waits->len; i++) {
        const Wait *wait = &g_array_index(waits, Wait, i);
        if (wait_is_for_mutex(wait) && wait->holder_state < STATE_PREEMPTED &&
            stack_has(wait->holder, study->function) &&
            !is_minor((double)wait->ns, (double)study->function->total.wall) && !is_lock_told(causes, wait)) {
            Finding finding = describe_waits(study->program, wait);
            finding.function = study->function;
            finding.headline = words(study->program, "It held a lock that others wanted: %s", finding.headline);
            g_array_append_val(causes, finding);
        }
    }
}

static void add_note_on_the_rest(const Study *study, GPtrArray *told, GArray *findings) {
    for (guint i = 0; i < study->slow_calls->len; i++) {
        const Call *call = study->slow_calls->pdata[i];
        if (g_ptr_array_find(told, call, NULL))
            continue;
        Finding note = {.kind = FINDING_NOTE,
                        .function = study->function,
                        .headline =
                            words(study->program,
                                  "The other slow calls that were kept have lesser causes, and took %s at most.",
                                  words_time(study->program, (double)call->duration_ns))};
        g_array_append_val(findings, note);
        return;
    }
}

/* If so, where the time of all calls went would only repeat them. */
static bool causes_have_most_time(const Study *study) {
    double ns = 0;
    for (guint i = 0; i < study->causes->len; i++) {
        const Cause *cause = study->causes->pdata[i];
        ns += cause->blame == BLAME_PROGRAM ? cause->excess_ns : 0;
    }
    return ns > 0 && is_most(ns, (double)(study->function->total.wall - study->function->total.preempted));
}

void findings_of_function(const Program *program, const TreeFunction *function, unsigned limit, GArray *findings) {
    g_autoptr(Study) study = study_new(program, function);
    Finding summary = summarize(study);
    g_array_append_val(findings, summary);
    g_autoptr(GArray) causes = g_array_new(FALSE, FALSE, sizeof(Finding));
    g_autoptr(GPtrArray) told = g_ptr_array_new();
    add_causes(study, causes, told);
    if (study->causes->len)
        add_unkept_causes(study, causes);
    add_waits_behind(study, causes);
    findings_rank(causes);
    findings_add_first(program, causes, limit, "cause", findings);
    if (causes->len <= limit)
        add_note_on_the_rest(study, told, findings);
    if (!causes_have_most_time(study))
        totals_describe(program, function, findings);
}
