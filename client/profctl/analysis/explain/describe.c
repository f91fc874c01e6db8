#include "client/profctl/analysis/explain/describe.h"

#include "client/profctl/analysis/explain/thresholds.h"
#include "client/profctl/analysis/explain/traits.h"
#include "client/profctl/analysis/explain/words.h"

enum { MOST_CALLEES = 4, MOST_FOLDED = 5 };

static const char *words_calls(const Program *program, const Part *part) {
    int64_t calls = part_calls(part);
    return calls ? words(program, "%s%s", part->is_estimated ? "~" : "", words_count(program, calls, NULL)) : "none";
}

static const char *words_cause(const Program *program, const Diagnosis *found) {
    const char *place = words_name(program, found->part->function);
    if (found->state == STATE_PREEMPTED)
        return "preempted: ready to run, but other threads had the cores";
    if (call_is_unexplained(found->call))
        return words(program, "held up in %s, running or waiting", place);
    if (found->manner == MANNER_WARMING_UP)
        return words(program, "profd's own doing, as it still timed every call of %s and later only counted them",
                     place);
    if (found->manner == MANNER_MORE_CALLS)
        return words(
            program, "%s of %s, %s where a typical call makes %s",
            found->part->parent ? "more calls" : "more recursive calls", place, words_calls(program, found->part),
            !found->usual && found->part->function->is_estimated ? "far fewer" : words_calls(program, found->usual));
    const char *activity = found->wait ? words_activity(program, found->wait) : "running";
    if (diagnosis_is_on_new_path(found))
        return words(program, "running in %s, on a path that typical calls skip", place);
    if (found->manner == MANNER_SPREAD)
        return words(program, "%s longer in several parts of %s", activity, place);
    if (!found->wait)
        return words(program, "running longer in %s", place);
    const TreeFunction *callee = found->state == STATE_SLEEPING ? diagnosis_sleeps_in(found) : NULL;
    if (callee)
        return words(program, "asleep in %s (%s)", place, words_name(program, callee));
    return wait_is_for_mutex(found->wait)
               ? words(program, "queued in %s, %s", place, activity)
               : words(program, found->state == STATE_LOCK ? "%s, in %s" : "%s in %s", activity, place);
}

static int most_extra_first(const void *one, const void *other, void *data) {
    const Diagnosis *found = data;
    const Part *a = *(Part *const *)one, *b = *(Part *const *)other;
    double a_ns = part_extra_ns(a, part_child(found->usual, a->function), found->state);
    double b_ns = part_extra_ns(b, part_child(found->usual, b->function), found->state);
    return (a_ns < b_ns) - (a_ns > b_ns);
}

static void describe_spread(const Program *program, Diagnosis found, GString *lines) {
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    for (Part *child = found.part->first_child; child; child = child->next_sibling)
        g_ptr_array_add(children, child);
    g_ptr_array_sort_with_data(children, most_extra_first, &found);
    double rest_ns = part_extra_ns(found.part, found.usual, found.state);
    g_string_append(lines, "Extra time:");
    for (guint i = 0; i < MIN(children->len, MOST_CALLEES); i++) {
        const Part *child = children->pdata[i], *usual = part_child(found.usual, child->function);
        double ns = part_extra_ns(child, usual, found.state);
        if (i && is_minor(ns, found.extra_ns))
            break;
        rest_ns -= ns;
        g_string_append_printf(lines, "%s %s%s in %s", i ? "," : "", child->is_estimated ? "~" : "",
                               words_time(program, ns), words_name(program, child->function));
        if (part_has_more_calls(child, usual))
            g_string_append_printf(lines, " (%s calls against %s)", words_calls(program, child),
                                   words_calls(program, usual));
    }
    if (!is_minor(rest_ns, found.extra_ns))
        g_string_append_printf(lines, ", %s in its own code and other callees", words_time(program, rest_ns));
    g_string_append(lines, ".\n");
}

static void describe_slower_calls(const Program *program, const Diagnosis *found, GString *lines) {
    const Part *part = found->part, *usual = found->usual;
    if (!part->parent || !part_calls(usual) || !part_calls(part) ||
        (found->wait && part->calls > 1 && usual->all_ns[found->state] <= 0))
        return;
    if (part_has_more_calls(part, usual))
        g_string_append_printf(lines, "It was called more often: %s times, against %s.\n", words_calls(program, part),
                               words_calls(program, usual));
    else
        g_string_append_printf(lines, "Slower calls, not more of them: %s each, against %s.\n",
                               words_time(program, (part->total_ns - part->all_ns[STATE_PREEMPTED]) / part->calls),
                               words_time(program, usual->total_ns / usual->calls));
}

static void describe_samples(const Program *program, const Diagnosis *found, GString *lines) {
    const Part *part = call_main_folded(found->call, found->part, STATE_RUNNING), *innermost = part;
    if (found->state != STATE_RUNNING || !part)
        return;
    g_autoptr(GString) path = g_string_new(words_name(program, part->function));
    for (int depth = 1;
         !function_is_library(part->function) && (part = call_main_folded(found->call, part, STATE_RUNNING)); depth++) {
        innermost = part;
        if (depth < MOST_FOLDED - 1 || !call_main_folded(found->call, part, STATE_RUNNING))
            g_string_append_printf(path, " > %s", words_name(program, part->function));
        else if (depth == MOST_FOLDED - 1)
            g_string_append(path, " > ...");
    }
    g_string_append_printf(lines, "%s%s of that call in %s%s.\n",
                           innermost->is_estimated ? "Samples put ~" : "Probes put ",
                           words_time(program, innermost->all_ns[STATE_RUNNING]), path->str,
                           function_is_kernel(innermost->function) ? ", in the kernel" : "");
}

static void describe_holder(const Program *program, const Wait *wait, Finding *finding, GString *lines) {
    finding->lock = wait->lock;
    finding->holder = wait->holder_function;
    finding->holder_state = state_name(wait->holder_state);
    const char *holder = words_holder(program, wait);
    if (!holder)
        return;
    const TreeStack *stack = wait->holder;
    while (stack && stack->function != finding->holder)
        stack = stack->parent;
    const TreeFunction *caller = stack && wait->holder_state != STATE_BRIEF ? stack_own_function(stack->parent) : NULL;
    g_string_append_printf(lines, "Meanwhile %s", holder);
    if (caller && function_has_hooks(caller) && !function_is_library(caller))
        g_string_append_printf(lines, ", called by %s", words_name(program, caller));
    g_string_append(lines, ".\n");
}

static void describe_other_states(const Cause *cause, GString *lines) {
    const Program *program = cause->study->program;
    for (State state = 0; state < STATES; state++) {
        Diagnosis other = diagnose_state(cause->example.call, cause->study->typical, state);
        if (state != cause->example.state &&
            !is_most(cause->example.extra_ns, cause->example.extra_ns + other.extra_ns))
            g_string_append_printf(lines, "That call lost another %s: %s.\n", words_time(program, other.extra_ns),
                                   state == STATE_PREEMPTED ? "it was preempted"
                                   : other.is_idle          ? "its thread was idle"
                                                            : words_cause(program, &other));
    }
}

static void describe_frequency(const Cause *cause, GString *lines) {
    const Study *study = cause->study;
    const Program *program = study->program;
    bool kept_all = study->slow_calls->len >= study->spread.slow_calls && !study->function->is_estimated;
    if (cause->waits)
        g_string_append_printf(lines, "In the whole %s: %s, %s in all.\n", program->is_window ? "window" : "run",
                               words_count(program, cause->waits, "such wait"),
                               words_time(program, (double)cause->wait_ns));
    else
        g_string_append_printf(lines, "Seen in %u of %s%s: %s more in all%s.\n", cause->calls->len,
                               words_count(program, study->slow_calls->len, "slow call"),
                               kept_all ? "" : " that were kept", words_time(program, cause->kept_ns),
                               kept_all ? "" : "; there may be others");
}

static void describe_example(const Cause *cause, GString *lines) {
    const Program *program = cause->study->program;
    const Call *call = cause->example.call;
    const char *tags = words_tags(program, call->tags);
    g_string_append_printf(lines, "Example: 'profctl show %ld' (%s%s%s%s).\n", call->id, call->is_estimated ? "~" : "",
                           words_time(program, (double)call->duration_ns), *tags ? ", " : "", tags);
}

/* A line, or nothing. */
static const char *words_blame(const Cause *cause) {
    if (cause->blame == BLAME_IDLENESS)
        return "The thread seems to have had nothing else to do, so this counts as idle time and not as a stall.\n";
    if (cause->blame == BLAME_PROGRAM || cause->example.manner == MANNER_WARMING_UP)
        return "";
    if (call_is_unexplained(cause->example.call))
        return "The run's waits for a core were as long, which points to a busy machine.\n";
    return cause->example.state == STATE_RUNNING ? "An interrupt or a cold cache can cost that much.\n"
                                                 : "That points to a busy machine, not to this code.\n";
}

static const char *without_last_line_end(const Program *program, const GString *lines) {
    return words(program, "%.*s", (int)lines->len - 1, lines->str);
}

Finding describe_cause(const Cause *cause, bool stands_alone) {
    static const char *const manners[] = {
        [MANNER_ITSELF] = "slower", [MANNER_MORE_CALLS] = "more calls", [MANNER_SPREAD] = "spread"};
    static const FindingKind kinds[] = {
        [BLAME_PROGRAM] = FINDING_CAUSE, [BLAME_IDLENESS] = FINDING_IDLE, [BLAME_MACHINE] = FINDING_NOISE};
    const Study *study = cause->study;
    const Program *program = study->program;
    const Diagnosis *found = &cause->example;
    Finding finding = {.kind = kinds[cause->blame],
                       .function = study->function,
                       .place = found->part->function,
                       .path = words_path(program, found->part),
                       .state = call_is_unexplained(found->call) ? NULL : state_name(found->state),
                       .manner = manners[found->manner],
                       .typical_ns = study->spread.typical_ns,
                       .slow_calls = MAX(study->spread.slow_calls, study->slow_calls->len),
                       .kept_calls = cause->calls->len,
                       .waits = cause->waits,
                       .wait_ns = cause->wait_ns,
                       .example_id = found->call->id,
                       .extra_ns = (int64_t)found->extra_ns,
                       .excess_ns = (int64_t)cause_excess_ns(cause)};
    const char *extra = words(program, "%s%s%s more", cause->calls->len > 1 ? "up to " : "",
                              found->call->is_estimated ? "~" : "", words_time(program, found->extra_ns));
    finding.headline =
        stands_alone
            ? words(program, "%s (typically %s) took %s: %s.", words_name(program, study->function),
                    words_typical(program, study->function, finding.typical_ns), extra, words_cause(program, found))
            : words(program, "%c%s: %s.", g_ascii_toupper(*extra), extra + 1, words_cause(program, found));
    g_autoptr(GString) lines = g_string_new(NULL);
    if (found->part->parent)
        g_string_append_printf(lines, "Path: %s\n", finding.path);
    if (found->manner == MANNER_SPREAD)
        describe_spread(program, *found, lines);
    else if (found->state == STATE_LOCK && found->wait)
        describe_holder(program, found->wait, &finding, lines);
    else if (found->manner == MANNER_ITSELF)
        describe_slower_calls(program, found, lines);
    if (found->manner == MANNER_ITSELF)
        describe_samples(program, found, lines);
    if (cause->blocked.count) {
        finding.lock = finding.lock ? finding.lock : cause->blocked.lock;
        g_string_append_printf(lines, "It held %s meanwhile, and kept other threads waiting: %s, %s in all.\n",
                               words_lock(program, &cause->blocked), words_count(program, cause->blocked.count, "wait"),
                               words_time(program, (double)cause->blocked.ns));
    }
    g_string_append(lines, words_blame(cause));
    describe_frequency(cause, lines);
    if (cause->blame == BLAME_PROGRAM)
        traits_describe(cause, lines);
    describe_example(cause, lines);
    if (cause->blame == BLAME_PROGRAM)
        describe_other_states(cause, lines);
    finding.details = without_last_line_end(program, lines);
    return finding;
}

Finding describe_waits(const Program *program, const Wait *total) {
    Finding finding = {.kind = total->state == STATE_LOCK ? FINDING_CONTENTION : FINDING_CAUSE,
                       .place = total->place,
                       .state = state_name(total->state),
                       .waits = total->count,
                       .wait_ns = total->ns,
                       .excess_ns = total->ns};
    finding.headline =
        words(program, "%s spent %s %s.", finding.place ? words_name(program, finding.place) : "Code without hooks",
              words_time(program, (double)total->ns), words_activity(program, total));
    g_autoptr(GString) lines = g_string_new(NULL);
    if (total->state == STATE_LOCK)
        describe_holder(program, total, &finding, lines);
    const char *count = words_count(program, total->count, "such wait");
    if (program->is_window)
        g_string_append_printf(lines, "In the whole window: %s.\n", count);
    else
        g_string_append_printf(lines, "In the whole run: %s, the longest %s.\n", count,
                               words_time(program, (double)total->max_ns));
    finding.details = without_last_line_end(program, lines);
    return finding;
}

bool is_lock_told(const GArray *findings, const Wait *wait) {
    for (guint i = 0; i < findings->len; i++)
        if (g_strcmp0(g_array_index(findings, Finding, i).lock, wait->lock) == 0)
            return true;
    return false;
}
