#include "client/profctl/analysis/explain/contrast.h"

#include "client/profctl/analysis/explain/thresholds.h"
#include "client/profctl/analysis/explain/words.h"
#include "schema/wire/capture.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED = 3 };

/* Even if each value so far has come several times, a new one is possible: as if this many had come once. */
static const double UNSEEN_VALUES = 0.25;

bool is_beyond_chance(double share, guint some, guint all) {
    double term = 1, chance = 0;
    for (guint i = 0; i < all; i++)
        term *= share;
    for (guint without = 0; share > 0 && without <= all - some; without++) {
        chance += term;
        term *= (1 - share) / share * (all - without) / (without + 1);
    }
    return !is_most(share, 1) && chance < ACCIDENT_CHANCE;
}

typedef struct {
    const Program *program;
    GPtrArray *slow, *typical; /* of json_t: the values of the calls that have the tag, the earliest call's first */
    guint slow_calls, typical_calls;
} Values;

static const json_t *value_at(const GPtrArray *values, guint index) { return values->pdata[index]; }

static int earliest_first(const void *one, const void *other) {
    const Call *a = *(Call *const *)one, *b = *(Call *const *)other;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static GPtrArray *values_of(const GPtrArray *calls, const char *tag) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (GPtrArray *)calls, NULL, NULL);
    g_ptr_array_sort(sorted, earliest_first);
    GPtrArray *values = g_ptr_array_new();
    for (guint i = 0; i < sorted->len; i++) {
        json_t *value = json_object_get(((const Call *)sorted->pdata[i])->tags, tag);
        if (value)
            g_ptr_array_add(values, value);
    }
    return values;
}

static guint count_equal(const GPtrArray *values, const json_t *value) {
    guint count = 0;
    for (guint i = 0; i < values->len; i++)
        count += json_equal(value_at(values, i), value) != 0;
    return count;
}

/* Where an object lies says nothing of it, unless the pointer is null. */
static bool is_telling(const json_t *value) {
    const char *text = json_string_value(value);
    size_t digits = text && g_str_has_prefix(text, "0x") ? strspn(text + 2, "0123456789abcdef") : 0;
    return !text || (!g_str_equal(text, WIRE_UNKNOWN_TAG) &&
                     (digits <= strlen("fff") /* within the null page */ || text[2 + digits]));
}

static const char *words_value(const Program *program, const json_t *value) {
    return words(program, json_is_string(value) ? "\"%s\"" : "%s", words_tag(program, value));
}

/* The different values; NULL if they are many. */
static const char *words_list(const Program *program, const GPtrArray *values) {
    g_autoptr(GPtrArray) different = g_ptr_array_new();
    for (guint i = 0; i < values->len; i++)
        if (!count_equal(different, value_at(values, i)))
            g_ptr_array_add(different, values->pdata[i]);
    const char *list = "";
    for (guint i = 0; i < different->len; i++) {
        if (i == MOST_LISTED || !is_telling(value_at(different, i)))
            return NULL;
        list = words(program, "%s%s%s", list,
                     !i                       ? ""
                     : i + 1 < different->len ? ", "
                                              : " or ",
                     words_value(program, value_at(different, i)));
    }
    return list;
}

typedef struct {
    guint count;
    const json_t *least, *most;
} Range;

static double number(const json_t *value) { return json_number_value(value); }

static Range range_between(const GPtrArray *values, double above, double below) {
    Range range = {0};
    for (guint i = 0; i < values->len; i++) {
        const json_t *value = value_at(values, i);
        if (!json_is_number(value) || number(value) <= above || number(value) >= below)
            continue;
        range.least = range.count && number(range.least) <= number(value) ? range.least : value;
        range.most = range.count && number(range.most) >= number(value) ? range.most : value;
        range.count++;
    }
    return range;
}

static const char *words_range(const Program *program, Range range) {
    const char *least = words_tag(program, range.least);
    return number(range.least) < number(range.most) ? words(program, "%s to %s", least, words_tag(program, range.most))
                                                    : least;
}

/* An id or a time rises from call to call, and so sets apart any calls that come early or late. */
static bool only_rises(const GPtrArray *values) {
    guint rises = 0;
    for (guint i = 1; i < values->len; i++)
        rises += number(value_at(values, i)) > number(value_at(values, i - 1));
    return is_most(rises, values->len - 1);
}

/* That so many calls, drawn like the typical ones, would all lie to one side of them. */
static double chance_of_lying_apart(guint calls, guint typical) {
    double chance = 2;
    for (guint i = 1; i <= calls; i++)
        chance *= (double)i / (typical + i);
    return chance;
}

static Contrast by_range(const Values *values) {
    Range usual = range_between(values->typical, -INFINITY, INFINITY);
    if (usual.count <= 1 || !is_most(usual.count, values->typical->len))
        return (Contrast){0};
    double least = number(usual.least), most = number(usual.most);
    Range higher = range_between(values->slow, most, INFINITY), lower = range_between(values->slow, -INFINITY, least);
    Range apart = higher.count >= lower.count ? higher : lower;
    if (!is_most(apart.count, values->slow_calls))
        return (Contrast){0};
    double gap = MAX(number(apart.least) - most, least - number(apart.most));
    bool is_far = gap > most - least && !is_minor(gap, MIN(fabs(least), fabs(most)));
    bool stands_out = only_rises(values->typical)
                          ? is_far && gap > fabs(most)
                          : is_far || (apart.count > MOST_LISTED &&
                                       chance_of_lying_apart(apart.count, usual.count) < ACCIDENT_CHANCE);
    if (!stands_out)
        return (Contrast){0};
    return (Contrast){apart.count, words_range(values->program, apart),
                      words(values->program, "typical calls have %s", words_range(values->program, usual))};
}

static const char *words_otherwise(const Values *values) {
    const char *list = words_list(values->program, values->typical);
    if (!values->typical->len || !list || !is_most(values->typical->len, values->typical_calls))
        return words(values->program, "none of %u typical calls has that", values->typical_calls);
    return words(values->program, "typical calls have %s", list);
}

static Contrast by_shared_value(const Values *values) {
    for (guint i = 0; i < values->slow->len; i++) {
        const json_t *value = value_at(values->slow, i);
        guint in_slow = count_equal(values->slow, value), in_typical = count_equal(values->typical, value);
        if (!is_telling(value) || !is_most(in_slow, values->slow_calls) ||
            !is_beyond_chance((in_typical + 1.0) / (values->typical_calls + 2.0), in_slow, values->slow_calls))
            continue;
        return (Contrast){in_slow, words_value(values->program, value),
                          in_typical ? words(values->program, "only %u of %u typical calls %s that", in_typical,
                                             values->typical_calls, in_typical == 1 ? "has" : "have")
                                     : words_otherwise(values)};
    }
    return (Contrast){0};
}

/* As Good and Turing found, the next value is a new one about as often as one so far has come only once. So where
 * typical calls keep to a few values, one call with another stands out, and where each has its own, none does. */
static Contrast by_new_values(const Values *values) {
    double singles = UNSEEN_VALUES;
    for (guint i = 0; i < values->typical->len; i++)
        singles += count_equal(values->typical, value_at(values->typical, i)) == 1;
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    for (guint i = 0; i < values->slow->len; i++)
        if (is_telling(value_at(values->slow, i)) && !count_equal(values->typical, value_at(values->slow, i)))
            g_ptr_array_add(fresh, values->slow->pdata[i]);
    double share = singles / values->typical->len;
    if (!values->typical->len || !is_most(fresh->len, values->slow_calls) ||
        !is_beyond_chance(share, fresh->len, values->slow_calls))
        return (Contrast){0};
    const char *list = words_list(values->program, fresh);
    return (Contrast){
        fresh->len,
        list ? list : words(values->program, "%s and the like", words_value(values->program, value_at(fresh, 0))),
        words_otherwise(values)};
}

Contrast contrast_find(const Program *program, const char *tag, const GPtrArray *slow, const GPtrArray *typical) {
    g_autoptr(GPtrArray) in_slow = values_of(slow, tag);
    g_autoptr(GPtrArray) in_typical = values_of(typical, tag);
    Values values = {program, in_slow, in_typical, slow->len, typical->len};
    Contrast contrast = by_range(&values);
    contrast = contrast.count ? contrast : by_shared_value(&values);
    return contrast.count ? contrast : by_new_values(&values);
}
