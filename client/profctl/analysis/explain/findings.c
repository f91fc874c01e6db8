/* The findings about one function. */
#include "client/profctl/analysis/explain/findings.h"

#include "client/profctl/analysis/explain/describe.h"
#include "client/profctl/analysis/explain/totals.h"
#include "client/profctl/analysis/explain/words.h"

const char *finding_kind_name(FindingKind kind) {
    static const char *const names[] = {[FINDING_SUMMARY] = "summary", [FINDING_CAUSE] = "cause",
                                        [FINDING_NOISE] = "noise",     [FINDING_CONTENTION] = "contention",
                                        [FINDING_TIME] = "time",       [FINDING_NOTE] = "note",
                                        [FINDING_RISE] = "rise",       [FINDING_LEAK] = "leak",
                                        [FINDING_RSS] = "rss"};
    return names[kind];
}

static const char *verdict(const Study *study, int64_t slow_calls) {
    const Program *program = study->program;
    const Spread *spread = &study->spread;
    if (program->is_imported)
        return "An imported run has only totals, so there are no single calls to compare.";
    if (!study->function->calls)
        return "It was only sampled, so its single calls were not seen; to get them, name it in 'profctl record "
               "--trace='.";
    if (!program->is_timed)
        return "Its calls were counted but not timed; record without --count-only.";
    if (!spread->calls)
        return "None of its calls was timed to its end, so there are none to compare.";
    if (spread->calls < STUDY_LEAST_CALLS)
        return "Those are too few calls to compare.";
    const char *limit = words_time(program, (double)spread->slow_ns);
    if (!slow_calls)
        return words(program, "%s calls are much alike: none took over %s.", spread->is_partial ? "Those" : "Its",
                     limit);
    const char *doubt = spread->is_partial ? "At least " : study->function->is_estimated ? "About " : "";
    const char *count = words(program, "%s%s took over %s", doubt, words_count(program, slow_calls, "call"), limit);
    if (!study->kept_slow)
        return words(program, "%s, but none of them is kept: they were dropped, or removed by the size cap.", count);
    const Cause *first = study->causes->pdata[0];
    return words(program, "%s%s.", count, first->is_noise ? ", but nothing points to the program itself" : "");
}

static Finding summarize(const Study *study) {
    const Program *program = study->program;
    const Function *function = study->function;
    const char *name = words_name(program, function), *mark = function->is_estimated ? "~" : "";
    const char *calls = words_count(program, function->calls, "call");
    Finding finding = {.kind = FINDING_SUMMARY,
                       .function = function,
                       .typical_ns = study->spread.typical_ns,
                       .slow_calls = MAX(study->spread.slow_calls, study->kept_slow),
                       .kept_calls = study->kept_slow};
    if (!program->is_timed)
        finding.headline = words(program, "%s: %s.", name, function->calls ? calls : "its calls were not counted");
    else if (study->spread.calls < STUDY_LEAST_CALLS)
        finding.headline = words(program, "%s: %s%s%s%s in all.", name, function->calls ? calls : "",
                                 function->calls ? ", " : "", mark, words_time(program, (double)function->total_ns));
    else
        finding.headline = words(program, "%s: %s, %s %s, the slowest %s%s.", name, calls,
                                 study->is_against_fastest ? "the fast ones" : "typically",
                                 words_typical(program, function, finding.typical_ns), mark,
                                 words_time(program, (double)function->max_ns));
    finding.details = verdict(study, finding.slow_calls);
    if (study->spread.is_partial && study->spread.calls)
        finding.details = words(program, "%s of them (%.3g%%) were timed, and the rest only counted. %s",
                                words_count(program, study->spread.calls, NULL),
                                100 * (double)study->spread.calls / (double)MAX(function->calls, 1), finding.details);
    return finding;
}

/* Noise is ranked last however large it is, so it may well outweigh the first cause. */
static bool noise_matters(const Cause *noise, const Cause *first) {
    const Diagnosis *example = &noise->example;
    bool lacked_a_core = example->state == STATE_PREEMPTED || example->call->is_unexplained;
    bool is_interruption = example->state == STATE_RUNNING && !lacked_a_core;
    return noise->weight_ns >= (lacked_a_core ? 0.1 : 1) * first->weight_ns ||
           (!is_interruption && example->extra_ns >= first->example.extra_ns);
}

/* A cause matters by its time in all, or by making some of the very slowest calls. */
static bool matters(const Cause *cause, const Cause *first) {
    if (cause->is_noise)
        return noise_matters(cause, first);
    return cause->weight_ns >= 0.05 * first->weight_ns || cause->example.extra_ns >= 0.5 * first->example.extra_ns;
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
    for (guint i = 0; i < waits->len && study->kept_slow < study->spread.slow_calls; i++) {
        const Wait *wait = &g_array_index(waits, Wait, i);
        if (wait->state == STATE_PREEMPTED || wait->holder_state == STATE_PREEMPTED || is_explained(study, wait) ||
            (double)wait->ns < 0.1 * study->spread.extra_ns || wait->ns / MAX(wait->count, 1) < study->spread.slow_ns)
            continue;
        Finding finding = describe_waits(study->program, wait);
        finding.kind = FINDING_CAUSE;
        finding.function = study->function;
        finding.details = words(study->program, "%s\nNo example: slower calls were kept instead.", finding.details);
        g_array_append_val(causes, finding);
    }
}

static void add_causes(const Study *study, bool noise, GArray *causes, GPtrArray *told) {
    for (guint i = 0; i < study->causes->len; i++) {
        const Cause *cause = study->causes->pdata[i];
        if (cause->is_noise == noise && matters(cause, study->causes->pdata[0])) {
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
        if (!wait->is_condition && wait->holder_state < STATE_PREEMPTED && stack_has(wait->holder, study->function) &&
            wait->ns * 10 >= study->function->total_ns && !is_lock_told(causes, wait)) {
            Finding finding = describe_waits(study->program, wait);
            finding.function = study->function;
            finding.headline = words(study->program, "It held a lock that others wanted: %s", finding.headline);
            g_array_append_val(causes, finding);
        }
    }
}

static const char *words_for_the_rest(const Study *study, GPtrArray *told) {
    int64_t most_ns = 0;
    for (guint i = 0; i < study->kept->len; i++)
        if (!g_ptr_array_find(told, study->kept->pdata[i], NULL))
            most_ns = MAX(most_ns, ((const Call *)study->kept->pdata[i])->duration_ns);
    return words(study->program, "The other slow calls that were kept have lesser causes, and took %s at most.",
                 words_time(study->program, (double)most_ns));
}

static void add_note(GArray *findings, const Function *function, const char *text) {
    Finding note = {.kind = FINDING_NOTE, .function = function, .headline = text};
    g_array_append_val(findings, note);
}

void findings_of_function(const Program *program, const Function *function, unsigned limit, GArray *findings) {
    g_autoptr(Study) study = study_new(program, function);
    Finding summary = summarize(study);
    g_array_append_val(findings, summary);
    g_autoptr(GArray) causes = g_array_new(FALSE, FALSE, sizeof(Finding));
    g_autoptr(GPtrArray) told = g_ptr_array_new();
    add_causes(study, false, causes, told);
    if (study->causes->len)
        add_unkept_causes(study, causes);

    add_waits_behind(study, causes);
    add_causes(study, true, causes, told);
    g_array_append_vals(findings, causes->data, MIN(causes->len, limit));
    if (causes->len > limit)
        add_note(
            findings, function,
            words(program, "%s not shown; raise --limit.", words_count(program, causes->len - limit, "more cause")));
    else if (told->len < study->kept_slow)
        add_note(findings, function, words_for_the_rest(study, told));
    if (study->own_ns < 0.2 * (double)function->total_ns)
        totals_describe(program, function, findings);
}
