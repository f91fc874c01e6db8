#include "client/profctl/analysis/explain/traits.h"

#include "client/profctl/analysis/explain/contrast.h"
#include "client/profctl/analysis/explain/thresholds.h"
#include "client/profctl/analysis/explain/words.h"

enum { MOST_TAGS = 3 };

static const Call *call_at(const GPtrArray *calls, guint index) { return calls->pdata[index]; }

static double time_in(const Call *call, State state) { return call_root(call)->all_ns[state]; }

static int longest_in_state_first(const void *one, const void *other, void *state) {
    double a = time_in(*(Call *const *)one, *(State *)state), b = time_in(*(Call *const *)other, *(State *)state);
    return (a < b) - (a > b);
}

/* The machine can slow any call down a little, so a trait may show only in those near the slowest. */
static GPtrArray *bulk_of(const Cause *cause) {
    State state = cause->example.state;
    GPtrArray *bulk = g_ptr_array_copy(cause->calls, NULL, NULL);
    g_ptr_array_sort_with_data(bulk, longest_in_state_first, &state);
    int count = 1;
    while (count < (int)bulk->len && !is_most(time_in(call_at(bulk, 0), state) - time_in(call_at(bulk, count), state),
                                              time_in(call_at(bulk, 0), state)))
        count++;
    g_ptr_array_set_size(bulk, count);
    return bulk;
}

static const char *words_share(const Cause *cause, guint some, const GPtrArray *slow) {
    if (some == cause->calls->len)
        return some == 1 ? "It" : "They all";
    if (some == slow->len)
        return some == 1 ? "The slowest" : words(cause->study->program, "The slowest %u", some);
    return words(cause->study->program, "%u of %s %u", some, slow == cause->calls ? "these" : "the slowest", slow->len);
}

static double share_through(const Study *study, const TreeFunction *caller) {
    int64_t all = 0, through = 0;
    for (guint i = 1; i < study->program->tree->stacks->len; i++) {
        const TreeStack *stack = study->program->tree->stacks->pdata[i];
        if (stack->function == study->function && stack->calls > 0) {
            all += stack->calls;
            through += stack_has(stack->parent, caller) ? stack->calls : 0;
        }
    }
    return all ? (double)through / (double)all : 1;
}

static bool describe_caller(const Cause *cause, const GPtrArray *slow, GString *lines) {
    if (cause->study->function->is_estimated) /* its calls by stack need not be known */
        return false;
    for (const TreeStack *stack = cause->example.call->stack; stack && (stack = stack->parent) && stack->function;) {
        guint through = 0;
        for (guint i = 0; i < slow->len; i++)
            through += stack_has(call_at(slow, i)->stack, stack->function);
        if (function_is_library(stack->function) || !is_most(through, slow->len))
            continue;
        double share = share_through(cause->study, stack->function);
        if (!is_beyond_chance(share, through, slow->len))
            continue;
        g_string_append_printf(lines, "%s came from %s, which makes %.2g%% of the calls.\n",
                               words_share(cause, through, slow), words_name(cause->study->program, stack->function),
                               100 * share);
        return true;
    }
    return false;
}

static bool describe_tag(const Cause *cause, const GPtrArray *slow, const char *name, GString *lines) {
    const Program *program = cause->study->program;
    Contrast contrast = contrast_find(program, name, slow, cause->study->typical_calls);
    if (contrast.count)
        g_string_append_printf(lines, "%s had %s %s; %s.\n", words_share(cause, contrast.count, slow),
                               words_escaped(program, name), contrast.slow, contrast.typical);
    return contrast.count;
}

/* Without debug information registers are captured whether or not the function takes or returns anything in them. */
static bool is_untyped(json_t *tags, const char *name) {
    bool is_argument = g_str_has_prefix(name, "arg") && g_ascii_isdigit(name[3]) && !name[4];
    return (is_argument || g_str_equal(name, "result")) && json_object_get(tags, "arg1") &&
           json_object_get(tags, "arg6");
}

static void describe_doubt(const char *untyped, GString *lines) {
    if (g_str_equal(untyped, "result"))
        g_string_append(lines, "If the function returns nothing, that result is only a leftover in a register.\n");
    else if (!g_str_equal(untyped, "arg1"))
        g_string_append_printf(lines,
                               "If the function has fewer than %c arguments, %s is only a leftover in a register.\n",
                               untyped[3], untyped);
}

void traits_describe(const Cause *cause, GString *lines) {
    g_autoptr(GPtrArray) bulk = bulk_of(cause);
    if (!describe_caller(cause, cause->calls, lines))
        describe_caller(cause, bulk, lines);
    json_t *tags = cause->example.call->tags;
    const char *untyped = NULL; /* the first is the likeliest to be an argument, so no other is told */
    int told = 0;
    for (void *at = json_object_iter(tags); at && told < MOST_TAGS; at = json_object_iter_next(tags, at)) {
        const char *name = json_object_iter_key(at);
        if ((untyped && is_untyped(tags, name)) ||
            (!describe_tag(cause, cause->calls, name, lines) && !describe_tag(cause, bulk, name, lines)))
            continue;
        told++;
        untyped = is_untyped(tags, name) ? name : untyped;
    }
    if (untyped)
        describe_doubt(untyped, lines);
}
