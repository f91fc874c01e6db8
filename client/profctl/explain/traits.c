#include "client/profctl/explain/traits.h"

#include "client/profctl/explain/words.h"

#include <math.h>

enum { MOST_TAGS = 3 };

/* A trait is told only if chance would give it this rarely. */
static const double CHANCE = 0.02;

static bool is_beyond_chance(double share, guint calls) {
    double chance = 1;
    for (guint i = 0; i < calls; i++)
        chance *= share;
    return share < 0.8 && chance < CHANCE;
}

static const Call *call_at(const GPtrArray *calls, guint index) { return calls->pdata[index]; }

/* A few calls may be in a group by accident. */
static bool is_nearly_all(guint some, guint all) { return some * 10 >= all * 8; }

static double share_through(const Study *study, const Function *caller) {
    int64_t all = 0, through = 0;
    for (guint i = 0; i < study->program->all_stacks->len; i++) {
        const Stack *stack = study->program->all_stacks->pdata[i];
        if (stack->function == study->function) {
            all += stack->calls;
            through += stack_has(stack->parent, caller) ? stack->calls : 0;
        }
    }
    return all ? (double)through / (double)all : 1;
}

static void describe_caller(const Cause *cause, GString *lines) {
    const Stack *stack = cause->example.call->stack;
    for (int steps = 0; stack && (stack = stack->parent) && steps < 8; steps++) {
        guint through = 0;
        for (guint i = 0; i < cause->calls->len; i++)
            through += stack_has(call_at(cause->calls, i)->stack, stack->function);
        if (stack->function->is_library || !is_nearly_all(through, cause->calls->len))
            continue;
        double share = share_through(cause->study, stack->function);
        if (!is_beyond_chance(share, through))
            continue;
        g_string_append_printf(lines, "%s came from %s, which makes %.2g%% of the calls.\n",
                               cause->calls->len == 1         ? "It"
                               : through == cause->calls->len ? "They all"
                                                              : "Most",
                               words_name(cause->study->program, stack->function), 100 * share);
        return;
    }
}

static guint count_with(const GPtrArray *calls, const char *name, const json_t *value) {
    guint count = 0;
    for (guint i = 0; i < calls->len; i++)
        count += json_equal(json_object_get(call_at(calls, i)->tags, name), value) != 0;
    return count;
}

typedef struct {
    guint count;
    double least, most;
} Range;

static Range range_of(const GPtrArray *calls, const char *name) {
    Range range = {0, INFINITY, -INFINITY};
    for (guint i = 0; i < calls->len; i++) {
        const json_t *value = json_object_get(call_at(calls, i)->tags, name);
        if (json_is_number(value))
            range = (Range){range.count + 1, MIN(range.least, json_number_value(value)),
                            MAX(range.most, json_number_value(value))};
    }
    return range;
}

static const char *words_range(const Program *program, Range range) {
    return range.least < range.most ? words(program, "%.10g to %.10g", range.least, range.most)
                                    : words(program, "%.10g", range.least);
}

static bool describe_tag(const Cause *cause, const char *name, const json_t *value, GString *lines) {
    const Program *program = cause->study->program;
    const GPtrArray *slow = cause->calls, *typical = cause->study->typical_calls;
    Range high = range_of(slow, name), low = range_of(typical, name);
    if (high.count == slow->len && low.count >= 3 &&
        (high.least > 2 * fabs(low.most) || (high.count >= 4 && (high.least > low.most || high.most < low.least)))) {
        g_string_append_printf(lines, "Set apart by %s: %s here, %s in typical calls.\n", words_escaped(program, name),
                               words_range(program, high), words_range(program, low));
        return true;
    }
    guint in_slow = count_with(slow, name, value), in_typical = count_with(typical, name, value);
    if (!is_nearly_all(in_slow, slow->len) || !is_beyond_chance((in_typical + 1.0) / (typical->len + 2.0), in_slow))
        return false;
    g_string_append_printf(lines, "Set apart by %s=%s: on %u of these %u, and on %u of %u typical calls.\n",
                           words_escaped(program, name), words_tag(program, value), in_slow, slow->len, in_typical,
                           typical->len);
    return true;
}

void traits_describe(const Cause *cause, GString *lines) {
    describe_caller(cause, lines);
    json_t *tags = cause->example.call->tags;
    int told = 0;
    for (void *at = json_object_iter(tags); at && told < MOST_TAGS; at = json_object_iter_next(tags, at))
        told += describe_tag(cause, json_object_iter_key(at), json_object_iter_value(at), lines);
}
