#include "client/profctl/explain/traits.h"

#include "client/profctl/explain/words.h"

#include <math.h>

enum { MOST_TAGS = 3, LEAST_BULK = 3 };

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

static double time_in(const Call *call, State state) { return call_root(call)->all_ns[state]; }

static int longest_in_state_first(const void *one, const void *other, void *state) {
    double a = time_in(*(Call *const *)one, *(State *)state), b = time_in(*(Call *const *)other, *(State *)state);
    return (a < b) - (a > b);
}

/* The machine can slow any call down a little, so a trait may show only in the slowest, which hold most of the time. */
static GPtrArray *bulk_of(const Cause *cause) {
    State state = cause->example.state;
    GPtrArray *bulk = g_ptr_array_copy(cause->calls, NULL, NULL);
    g_ptr_array_sort_with_data(bulk, longest_in_state_first, &state);
    double all_ns = 0, ns = 0;
    for (guint i = 0; i < bulk->len; i++)
        all_ns += time_in(call_at(bulk, i), state);
    int count = 0;
    while (count < (int)bulk->len && (count < LEAST_BULK || ns < 0.8 * all_ns))
        ns += time_in(call_at(bulk, count++), state);
    g_ptr_array_set_size(bulk, count);
    return bulk;
}

static const char *words_share(const Cause *cause, guint some, const GPtrArray *slow) {
    if (slow != cause->calls && some == slow->len)
        return words(cause->study->program, "the slowest %u", some);
    return words(cause->study->program, "%u of %s %u", some, slow == cause->calls ? "these" : "the slowest", slow->len);
}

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

static bool describe_caller(const Cause *cause, const GPtrArray *slow, GString *lines) {
    if (cause->study->function->is_estimated) /* its calls by stack need not be known */
        return false;
    const Stack *stack = cause->example.call->stack;
    for (int steps = 0; stack && (stack = stack->parent) && steps < 8; steps++) {
        guint through = 0;
        for (guint i = 0; i < slow->len; i++)
            through += stack_has(call_at(slow, i)->stack, stack->function);
        if (stack->function->is_library || !is_nearly_all(through, slow->len))
            continue;
        double share = share_through(cause->study, stack->function);
        if (!is_beyond_chance(share, through))
            continue;
        gsize start = lines->len;
        g_string_append_printf(lines, "%s came from %s, which makes %.2g%% of the calls.\n",
                               cause->calls->len == 1         ? "It"
                               : through == cause->calls->len ? "They all"
                                                              : words_share(cause, through, slow),
                               words_name(cause->study->program, stack->function), 100 * share);
        lines->str[start] = g_ascii_toupper(lines->str[start]);
        return true;
    }
    return false;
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

static Range range_between(const GPtrArray *calls, const char *name, double above, double below) {
    Range range = {0, INFINITY, -INFINITY};
    for (guint i = 0; i < calls->len; i++) {
        const json_t *value = json_object_get(call_at(calls, i)->tags, name);
        double number = json_number_value(value);
        if (json_is_number(value) && number > above && number < below)
            range = (Range){range.count + 1, MIN(range.least, number), MAX(range.most, number)};
    }
    return range;
}

static const char *words_range(const Program *program, Range range) {
    return range.least < range.most ? words(program, "%.10g to %.10g", range.least, range.most)
                                    : words(program, "%.10g", range.least);
}

static bool describe_range(const Cause *cause, const GPtrArray *slow, const char *name, GString *lines) {
    const Program *program = cause->study->program;
    Range usual = range_between(cause->study->typical_calls, name, -INFINITY, INFINITY);
    Range higher = range_between(slow, name, usual.most, INFINITY);
    Range lower = range_between(slow, name, -INFINITY, usual.least);
    Range apart = higher.count >= lower.count ? higher : lower;
    if (usual.count < 3 || !is_nearly_all(apart.count, slow->len) ||
        (apart.count < 4 && apart.least <= 2 * fabs(usual.most)))
        return false;
    const char *where =
        apart.count == cause->calls->len ? "here" : words(program, "in %s", words_share(cause, apart.count, slow));
    g_string_append_printf(lines, "Set apart by %s: %s %s, %s in typical calls.\n", words_escaped(program, name),
                           words_range(program, apart), where, words_range(program, usual));
    return true;
}

static bool describe_value(const Cause *cause, const GPtrArray *slow, const char *name, GString *lines) {
    const Program *program = cause->study->program;
    const GPtrArray *typical = cause->study->typical_calls;
    const json_t *value = json_object_get(cause->example.call->tags, name);
    guint in_slow = count_with(slow, name, value), in_typical = count_with(typical, name, value);
    if (!is_nearly_all(in_slow, slow->len) || !is_beyond_chance((in_typical + 1.0) / (typical->len + 2.0), in_slow))
        return false;
    g_string_append_printf(lines, "Set apart by %s=%s: on %s, and on %u of %u typical calls.\n",
                           words_escaped(program, name), words_tag(program, value), words_share(cause, in_slow, slow),
                           in_typical, typical->len);
    return true;
}

static bool describe_tag(const Cause *cause, const GPtrArray *slow, const char *name, GString *lines) {
    return describe_range(cause, slow, name, lines) || describe_value(cause, slow, name, lines);
}

void traits_describe(const Cause *cause, GString *lines) {
    g_autoptr(GPtrArray) bulk = bulk_of(cause);
    if (!describe_caller(cause, cause->calls, lines))
        describe_caller(cause, bulk, lines);
    json_t *tags = cause->example.call->tags;
    int told = 0;
    for (void *at = json_object_iter(tags); at && told < MOST_TAGS; at = json_object_iter_next(tags, at)) {
        const char *name = json_object_iter_key(at);
        told += describe_tag(cause, cause->calls, name, lines) || describe_tag(cause, bulk, name, lines);
    }
}
