#include "client/profctl/analysis/explain/call_story.h"

#include "client/profctl/analysis/explain/call_story.sql.h"
#include "client/profctl/analysis/explain/spread.h"
#include "client/profctl/analysis/explain/words.h"

#include <math.h>

static void add_field(CallStory *story, const char *label, const char *text) {
    StoryField field = {label, text};
    if (*text)
        g_array_append_val(story->fields, field);
}

static const char *words_duration(const Program *program, const Call *call) {
    const TreeFunction *function = call_root(call)->function;
    Spread spread = spread_read(program, function);
    const char *duration =
        words(program, "%s%s", call->is_estimated ? "~" : "", words_time(program, (double)call->duration_ns));
    if (!spread_has_calls_to_compare(&spread))
        return words(program, "%s; too few calls to compare it with", duration);
    if (spread.typical_ns <= 0)
        return words(program, "%s; a typical call is too short to time", duration);
    double times = (double)call->duration_ns / (double)spread.typical_ns;
    const char *comparison = call->duration_ns < spread.slow_ns ? "not slow beside"
                             : times < 10                       ? words(program, "%.1f times", times)
                                          : words(program, "%s times", words_count(program, llround(times), NULL));
    const char *calls = words_count(program, function->calls, "call");
    return words(program, "%s, %s the typical %s of %s", duration, comparison,
                 words_typical(program, function, spread.typical_ns),
                 spread.is_partial
                     ? words(program, "the %s timed among %s", words_count(program, spread.calls, NULL), calls)
                     : calls);
}

static const char *words_states(const Program *program, const Call *call) {
    static const char *const names[] = {[STATE_RUNNING] = "running",
                                        [STATE_SLEEPING] = "asleep",
                                        [STATE_LOCK] = "waiting for locks",
                                        [STATE_PREEMPTED] = "preempted"};
    if (call_is_unexplained(call))
        return "running or waiting; which is not known";
    if (call->is_abridged && call->state < STATES && call->state != STATE_RUNNING && !call->waits->len)
        return words(program, "mostly %s; its single waits were not kept", names[call->state]);
    const Part *root = call_root(call);
    const char *list = "";
    for (State state = 0; state < STATES; state++)
        if (root->all_ns[state] > 0)
            list = words(program, "%s%s%s %s", list, *list ? ", " : "", words_time(program, root->all_ns[state]),
                         names[state]);
    int64_t idle_ns = 0;
    for (guint i = 0; i < call->waits->len; i++)
        idle_ns += g_array_index(call->waits, PartWait, i).is_idle ? g_array_index(call->waits, PartWait, i).ns : 0;
    return idle_ns ? words(program, "%s; %s of that counts as idle", list, words_time(program, (double)idle_ns)) : list;
}

static const char *words_stack(const Program *program, const TreeStack *stack) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (; stack && stack->function; stack = stack->parent) {
        g_string_prepend(text, text->len ? " > " : "");
        g_string_prepend(text, words_name(program, stack->function));
    }
    return words(program, "%s", text->str);
}

static const char *words_thread(const Program *program, const Call *call) {
    const char *name = "";
    sqlite3_stmt *row = database_query(program->database, sql_thread_name, sql_named(":run", SQL_INT(program->run)),
                                       sql_named(":pid", SQL_INT(call->pid)), sql_named(":tid", SQL_INT(call->tid)));
    while (database_next_row(program->database, row))
        name = words(program, " (%s)", (const char *)sqlite3_column_text(row, 0));
    return words(program, "%ld%s of process %ld", call->tid, name, call->pid);
}

static void add_holds(const Program *program, const Call *call, CallStory *story) {
    sqlite3_stmt *row = database_query(program->database, sql_holds, sql_named(":call", SQL_INT(call->id)));
    while (database_next_row(program->database, row))
        add_field(story, "Held",
                  words(program, "%s, while %s waited %s for it",
                        words_lock(program, &(Wait){.lock = (const char *)sqlite3_column_text(row, 0)}),
                        words_count(program, sqlite3_column_int64(row, 1), "other thread"),
                        words_time(program, sqlite3_column_double(row, 2))));
}

static void add_waits(const Program *program, const Call *call, const Part *part, int depth, CallStory *story) {
    for (guint i = 0; i < call->waits->len; i++) {
        const PartWait *wait = &g_array_index(call->waits, PartWait, i);
        if (wait->part != part)
            continue;
        const char *holder = words_holder(program, wait->wait);
        const char *count = wait->count > 1 ? words(program, ", in %s", words_count(program, wait->count, "wait")) : "";
        const char *text = words(program, "[%s %s%s%s%s]", words_time(program, (double)wait->ns),
                                 words_activity(program, wait->wait), count, holder ? "; " : "", holder ? holder : "");
        g_array_append_vals(story->rows, &(StoryRow){"", "", "", text, depth}, 1);
    }
}

static void add_tree(const Program *program, const Call *call, CallStory *story) {
    for (guint i = 0; i < call->parts->len; i++) {
        const Part *part = call->parts->pdata[i];
        const char *mark = part->is_estimated ? "~" : "";
        StoryRow row = {.total = words(program, "%s%s", mark, words_time(program, part->total_ns)),
                        .self = words(program, "%s%s", mark, words_time(program, part->self_ns)),
                        .calls = part->calls > 0 ? words(program, "%s%.0f", i ? mark : "", part->calls) : "-",
                        .text = words_name(program, part->function)};
        for (const Part *above = part->parent; above; above = above->parent)
            row.depth++;
        g_array_append_val(story->rows, row);
        add_waits(program, call, part, row.depth + 1, story);
        if (part->is_estimated)
            story->remarks[0] = "~ is an estimate from samples, for code that has no hooks or was only counted";
    }
}

CallStory call_story(const Program *program, const Call *call) {
    CallStory story = {.fields = g_array_new(FALSE, FALSE, sizeof(StoryField)),
                       .rows = g_array_new(FALSE, FALSE, sizeof(StoryRow))};
    add_field(&story, "Call",
              words(program, "%ld of %s, in run %ld", call->id, words_name(program, call_root(call)->function),
                    program->run));
    add_field(&story, "Duration", words_duration(program, call));
    add_field(&story, "Spent", words_states(program, call));
    add_holds(program, call, &story);
    add_field(&story, "Start", words(program, "%s into the run", words_time(program, (double)call->start_ns)));
    add_field(&story, "Thread", words_thread(program, call));
    add_field(&story, "Stack", words_stack(program, call->stack));
    add_field(&story, "Tags", words_tags(program, call->tags));
    add_tree(program, call, &story);
    if (call->is_estimated)
        story.remarks[0] = "~ is an estimate: this call was only counted, so its times come from samples";
    if (call->is_abridged)
        story.remarks[1] = "the tree is abridged: some callees are left in the self time of their callers";
    return story;
}

void call_story_clear(CallStory *story) {
    g_clear_pointer(&story->fields, g_array_unref);
    g_clear_pointer(&story->rows, g_array_unref);
}
