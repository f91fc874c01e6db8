#include "client/profctl/verbs/show/print.h"

#include "client/profctl/analysis/explain/study.h"
#include "client/profctl/analysis/explain/words.h"

#include <stdio.h>

static void print_field(const char *label, const char *text) {
    g_autofree char *safe = text_for_terminal(text);
    if (*safe)
        printf("%-9s %s\n", label, safe);
}

static const char *words_duration(const Program *program, const Call *call) {
    const Function *function = call_root(call)->function;
    g_auto(Spread) spread = spread_read(program, function);
    const char *duration =
        words(program, "%s%s", call->is_estimated ? "~" : "", words_time(program, (double)call->duration_ns));
    if (spread.calls < STUDY_LEAST_CALLS)
        return words(program, "%s; too few calls to compare it with", duration);
    if (spread.typical_ns <= 0)
        return words(program, "%s; a typical call is too short to time", duration);
    double times = (double)call->duration_ns / (double)spread.typical_ns;
    const char *comparison = times >= 9.5
                                 ? words(program, "%s times", words_count(program, (int64_t)(times + 0.5), NULL))
                             : times >= 1.25 ? words(program, "%.1f times", times)
                             : times > 0.8   ? "close to"
                                             : "less than";
    const char *calls = words_count(program, function->calls, "call");
    return words(program, "%s, %s the typical %s of %s", duration, comparison,
                 words_typical(program, function, spread.typical_ns),
                 spread.is_partial
                     ? words(program, "the %s timed among %s", words_count(program, spread.calls, NULL), calls)
                     : calls);
}

static const char *words_states(const Program *program, const Part *root) {
    static const char *const names[] = {[STATE_RUNNING] = "running",
                                        [STATE_SLEEPING] = "asleep",
                                        [STATE_LOCK] = "waiting for locks",
                                        [STATE_PREEMPTED] = "preempted"};
    const char *list = "";
    for (State state = 0; state < STATES; state++)
        if (root->all_ns[state] > 0)
            list = words(program, "%s%s%s %s", list, *list ? ", " : "", words_time(program, root->all_ns[state]),
                         names[state]);
    return list;
}

static const char *words_stack(const Program *program, const Stack *stack) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (; stack; stack = stack->parent) {
        g_string_prepend(text, text->len ? " > " : "");
        g_string_prepend(text, words_name(program, stack->function));
    }
    return words(program, "%s", text->str);
}

static const char *words_thread(const Program *program, const Call *call) {
    const char *name = "";
    sqlite3_stmt *row = database_query(
        program->database, "SELECT name FROM thread_stats WHERE run_id = ? AND pid = ? AND tid = ? AND name NOTNULL",
        SQL_INT(program->run), SQL_INT(call->pid), SQL_INT(call->tid));
    while (database_next_row(program->database, row))
        name = words(program, " (%s)", (const char *)sqlite3_column_text(row, 0));
    return words(program, "%ld%s of process %ld", call->tid, name, call->pid);
}

static void print_row(const char *total, const char *self, const char *calls, int depth, const char *text) {
    g_autofree char *safe = text_for_terminal(text);
    printf("%8s  %8s  %9s  %*s%s\n", total, self, calls, 2 * depth, "", safe);
}

static void print_waits(const Program *program, const Call *call, const Part *part, int depth) {
    for (guint i = 0; i < call->waits->len; i++) {
        const PartWait *wait = &g_array_index(call->waits, PartWait, i);
        if (wait->part != part)
            continue;
        const char *holder = words_holder(program, wait->wait);
        print_row("", "", "", depth,
                  words(program, "[%s %s%s%s%s]", words_time(program, (double)wait->ns),
                        words_activity(program, wait->wait),
                        wait->count > 1 ? words(program, ", in %s", words_count(program, wait->count, "wait")) : "",
                        holder ? "; " : "", holder ? holder : ""));
    }
}

static bool print_tree(const Program *program, const Call *call) {
    bool has_estimates = false;
    print_row("Total", "Self", "Calls", 0, "Function");
    for (guint i = 0; i < call->parts->len; i++) {
        const Part *part = call->parts->pdata[i];
        int depth = 0;
        for (const Part *above = part->parent; above; above = above->parent)
            depth++;
        const char *mark = part->is_estimated ? "~" : "";
        has_estimates |= part->is_estimated;
        print_row(words(program, "%s%s", mark, words_time(program, part->total_ns)),
                  words(program, "%s%s", mark, words_time(program, part->self_ns)),
                  part->calls > 0 ? words(program, "%s%.0f", i ? mark : "", part->calls) : "-", depth,
                  words_name(program, part->function));
        print_waits(program, call, part, depth + 1);
    }
    return has_estimates;
}

void call_print(const Program *program, const Call *call) {
    const Part *root = call_root(call);
    print_field("Call", words(program, "%ld of %s, in run %ld", call->id, root->function->name, program->run));
    print_field("Duration", words_duration(program, call));
    print_field("Spent", call->is_unexplained ? "running or waiting; which is not known" : words_states(program, root));
    print_field("Start", words(program, "%s into the run", words_time(program, (double)call->start_ns)));
    print_field("Thread", words_thread(program, call));
    print_field("Stack", words_stack(program, call->stack));
    print_field("Tags", words_tags(program, call->tags));
    putchar('\n');
    bool has_estimates = print_tree(program, call);
    fflush(stdout);
    if (call->is_estimated)
        remark("~ is an estimate: this call was only counted, so its times come from samples");
    else if (has_estimates)
        remark("~ is an estimate from samples, for code that has no hooks or was only counted");
    if (call->is_abridged)
        remark("the tree is abridged: some callees are left in the self time of their callers");
}
