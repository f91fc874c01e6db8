#include "schema/common/name_fit.h"

#include "schema/common/near_names.h"
#include "schema/common/pattern.h"

#include <string.h>

enum { LEAST_WIDTH = 18 };

struct NameSet {
    GHashTable *by_own_name;    /* push_back -> the set of the names that end in it */
    GHashTable *stacks_by_leaf; /* likewise */
};

static GHashTable *new_groups(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
}

NameSet *name_set_new(void) { return g_memdup2(&(NameSet){new_groups(), new_groups()}, sizeof(NameSet)); }

void name_set_free(NameSet *names) {
    g_hash_table_unref(names->by_own_name);
    g_hash_table_unref(names->stacks_by_leaf);
    g_free(names);
}

static void add_to_group(GHashTable *groups, const char *key, const char *text) {
    GHashTable *group = g_hash_table_lookup(groups, key);
    if (!group)
        g_hash_table_insert(groups, g_strdup(key),
                            group = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
    g_hash_table_add(group, g_strdup(text));
}

static GPtrArray *others_in_group(GHashTable *groups, const char *key, const char *text) {
    GPtrArray *others = g_ptr_array_new();
    GHashTable *group = groups ? g_hash_table_lookup(groups, key) : NULL;
    g_autofree const char **all = group ? (const char **)g_hash_table_get_keys_as_array(group, NULL) : NULL;
    for (const char **other = all; other && *other; other++)
        if (!g_str_equal(*other, text))
            g_ptr_array_add(others, (void *)*other);
    return others;
}

static char *with_parts(const char *name, unsigned parts) {
    GString *shortened = g_string_new(NULL);
    name_shorten(name, parts, shortened);
    return g_string_free(shortened, FALSE);
}

void name_set_add(NameSet *names, const char *name) {
    g_autofree char *bare = with_parts(name, 0);
    add_to_group(names->by_own_name, name_without_scope(bare), name);
}

static size_t width_of(const char *text) { return (size_t)g_utf8_strlen(text, -1); }

static bool tells_apart(const char *text, const char *name, const GPtrArray *rivals) {
    PatternFit own = *text ? pattern_fit(text, name, NULL) : FIT_NONE;
    for (guint i = 0; own && i < rivals->len; i++)
        if (pattern_fit(text, rivals->pdata[i], NULL) >= own)
            return false;
    return own;
}

/* Only a template's name begins with a type. Other names may have spaces too, as a region's does. */
static const char *without_return_type(const char *text, const char *name) {
    g_autoptr(GString) scratch = g_string_new(NULL);
    unsigned parts = name_shorten(name, 0, scratch);
    g_autofree bool *is_outer = name_outline(text);
    const char *start = text;
    for (const char *at = text; parts & NAME_TEMPLATES && parts & NAME_PARAMETERS && *at; at++) {
        if (is_outer[at - text] && (*at == '(' || g_str_has_prefix(at, "operator")))
            break;
        if (is_outer[at - text] && strchr(" *&", *at))
            start = at + 1;
    }
    return start;
}

static bool is_in_word(char c) { return g_ascii_isalnum(c) || c == '_' || (c & 0x80); }

/* Of std::string, that is `string`. */
static const char *last_word_of(const char *word) {
    for (const char *at = word; is_in_word(*at) || g_str_has_prefix(at, "::"); at++)
        if (*at == ':')
            word = ++at + 1;
    return word;
}

static size_t word_length(const char *word) {
    size_t length = 0;
    while (is_in_word(word[length]))
        length++;
    return length;
}

static void keep_difference(const char *name, const char *rival, bool keeps_scope, bool *is_kept) {
    size_t at = 0;
    while (name[at] && name[at] == rival[at])
        at++;
    while (at > 0 && is_in_word(name[at - 1]))
        at--;
    const char *own = last_word_of(name + at), *other = last_word_of(rival + at);
    size_t length = word_length(own);
    if (length != word_length(other) || strncmp(own, other, length) != 0) {
        const char *start = keeps_scope ? name + at : own, *end = own + (length ? length : *own != '\0');
        memset(is_kept + (start - name), true, (size_t)(end - start));
        return;
    }
    /* They differ in that word's scope, or in what follows it, as int and int* do. */
    const char *end = own + length + strspn(own + length, ", ");
    end += word_length(end) ? word_length(end) : *end != '\0';
    memset(is_kept + at, true, (size_t)(end - name) - at);
}

/* std::vector<...Edge...>::push_back(...): of what is in brackets, only the words in which the rivals first differ. */
static char *with_differences(const char *name, const GPtrArray *rivals, bool keeps_scopes) {
    g_autofree bool *is_kept = name_outline(name);
    for (guint i = 0; i < rivals->len; i++)
        keep_difference(name, rivals->pdata[i], keeps_scopes, is_kept);
    GString *text = g_string_new(NULL);
    for (size_t at = 0, end = 0; name[at]; at = end) {
        while (name[end] && is_kept[end] == is_kept[at])
            end++;
        if (is_kept[at] || end - at <= strlen(PATTERN_GAP))
            g_string_append_len(text, name + at, (gssize)(end - at));
        else
            g_string_append(text, PATTERN_GAP);
    }
    return g_string_free(text, FALSE);
}

static const char *without_outer_scopes(const char *text, const char *name, const GPtrArray *rivals, size_t width) {
    g_autofree bool *is_outer = name_outline(text);
    const char *start = text;
    for (const char *at = text; width_of(start) > width && (at = strstr(at, "::")); at += strlen("::"))
        if (is_outer[at - text] && tells_apart(at + strlen("::"), name, rivals))
            start = at + strlen("::");
    return start;
}

static char *without_middle(const char *text, size_t width) {
    glong kept = (glong)(width - strlen(PATTERN_GAP));
    return g_strdup_printf("%.*s" PATTERN_GAP "%s", (int)(g_utf8_offset_to_pointer(text, kept / 2) - text), text,
                           g_utf8_offset_to_pointer(text + strlen(text), kept / 2 - kept));
}

/* In the order in which they are tried. The last looks unlike the rivals, but as a pattern it may find one too. */
typedef enum {
    WITHOUT_TEMPLATES,
    BARE,
    WITHOUT_PARAMETERS,
    DIFFERENCES,
    SCOPED_DIFFERENCES,
    ONLY_TO_THE_EYE,
    WAYS
} Way;

static char *shortened_by(Way way, const char *name, const GPtrArray *rivals) {
    static const unsigned parts[] = {
        [WITHOUT_TEMPLATES] = NAME_PARAMETERS | NAME_QUALIFIERS, [WITHOUT_PARAMETERS] = NAME_TEMPLATES};
    return way < DIFFERENCES ? with_parts(name, parts[way]) : with_differences(name, rivals, way == SCOPED_DIFFERENCES);
}

char *name_fit(const NameSet *others, const char *name, size_t width) {
    if (!width || width_of(name) <= (width = MAX(width, LEAST_WIDTH)) || !g_utf8_validate(name, -1, NULL))
        return g_strdup(name);
    g_autofree char *bare = with_parts(name, 0);
    g_autoptr(GPtrArray) rivals = others_in_group(others ? others->by_own_name : NULL, name_without_scope(bare), name);
    g_autofree char *shortest = NULL;
    for (Way way = 0; way < WAYS; way++) {
        if (way == ONLY_TO_THE_EYE && shortest && width_of(shortest) < 2 * width)
            break;
        g_autofree char *shortened = shortened_by(way, name, rivals);
        const char *text = without_return_type(shortened, name);
        if (way == ONLY_TO_THE_EYE ? !pattern_matches(text, name, NULL) : !tells_apart(text, name, rivals))
            continue;
        if (width_of(text) <= width)
            return g_strdup(text);
        if (!shortest || width_of(text) < width_of(shortest)) {
            g_free(shortest);
            shortest = g_strdup(text);
        }
    }
    if (!shortest)
        return g_strdup(name);
    const char *tail = without_outer_scopes(shortest, name, rivals, width);
    g_autofree char *cut = width_of(tail) > width ? without_middle(tail, width) : NULL;
    return g_strdup(cut && tells_apart(cut, name, rivals) ? cut : tail);
}

/* A Rust array type has a semicolon too. */
static GPtrArray *frames_of(const char *stack) {
    GPtrArray *frames = g_ptr_array_new_with_free_func(g_free);
    const char *start = stack, *at = stack;
    for (; *at; at++)
        if (*at == ';' && at[1] != ' ') {
            g_ptr_array_add(frames, g_strndup(start, (size_t)(at - start)));
            start = at + 1;
        }
    g_ptr_array_add(frames, g_strdup(start));
    return frames;
}

static const char *from_leaf(const GPtrArray *frames, guint steps) {
    return steps < frames->len ? frames->pdata[frames->len - 1 - steps] : NULL;
}

void name_set_add_stack(NameSet *names, const char *stack) {
    g_autoptr(GPtrArray) frames = frames_of(stack);
    for (guint i = 0; i < frames->len; i++)
        name_set_add(names, frames->pdata[i]);
    add_to_group(names->stacks_by_leaf, from_leaf(frames, 0), stack);
}

/* The leaf, and each frame at which a stack with the same leaf parts from it. */
static bool *frames_that_tell(const NameSet *others, const char *stack, const GPtrArray *frames) {
    bool *is_kept = g_new0(bool, frames->len);
    is_kept[frames->len - 1] = true;
    g_autoptr(GPtrArray) rivals = others_in_group(others ? others->stacks_by_leaf : NULL, from_leaf(frames, 0), stack);
    for (guint i = 0; i < rivals->len; i++) {
        const char *rival = rivals->pdata[i], *at = stack + strlen(stack), *other = rival + strlen(rival);
        guint frame = frames->len - 1;
        while (at > stack && other > rival && *--at == *--other)
            frame -= *at == ';' && at[1] != ' ';
        is_kept[frame] = true;
    }
    return is_kept;
}

static char *join_kept(const GPtrArray *frames, const bool *is_kept) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < frames->len; i++)
        if (is_kept[i] || i == 0 || is_kept[i - 1])
            g_string_append_printf(text, "%s%s", i ? ";" : "",
                                   is_kept[i] ? (const char *)frames->pdata[i] : PATTERN_GAP);
    return g_string_free(text, FALSE);
}

char *name_fit_stack(const NameSet *others, const char *stack, size_t width) {
    if (!width || width_of(stack) <= (width = MAX(width, LEAST_WIDTH)))
        return g_strdup(stack);
    g_autoptr(GPtrArray) frames = frames_of(stack);
    g_autofree bool *is_kept = frames_that_tell(others, stack, frames);
    for (guint i = 0; i < frames->len; i++) {
        g_autofree char *whole = frames->pdata[i];
        frames->pdata[i] = name_fit(others, whole, width / 2);
    }
    char *text = join_kept(frames, is_kept);
    for (guint i = frames->len; i-- > 0;) {
        is_kept[i] = true;
        g_autofree char *longer = join_kept(frames, is_kept);
        if (width_of(longer) > width)
            break;
        g_free(text);
        text = g_steal_pointer(&longer);
    }
    return text;
}
