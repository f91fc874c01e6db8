#include "schema/common/shorten.h"

#include <string.h>

static bool is_in_word(char c) { return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80); }

/* Brackets in an operator's name open and close nothing. */
static size_t operator_length(const char *name, const char *at) {
    static const char *const signs[] = {"()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"};
    if (*at != 'o' || !g_str_has_prefix(at, "operator") || (at > name && is_in_word(at[-1])))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(at + strlen("operator"), signs[i]))
            return strlen("operator") + strlen(signs[i]);
    return 0;
}

static size_t group_length(const char *start) {
    const char *at = start;
    int depth = 0;
    do {
        size_t skipped = operator_length(start, at);
        if (!skipped && g_str_has_prefix(at, "->"))
            skipped = strlen("->");
        if (!skipped)
            depth += (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
        at += MAX(skipped, 1);
    } while (*at && depth > 0);
    return (size_t)(at - start);
}

static void append_tightly(GString *text, const char *name, const char *at, size_t length) {
    for (const char *end = at + length; at < end; at++)
        if (*at != ' ' || (at > name && is_in_word(at[-1]) && is_in_word(at[1])))
            g_string_append_c(text, *at);
}

/* Rust writes a method as <Type as Trait>::method, or <Type>::method. Returns the type, or NULL for other names. */
static char *rust_self_type(const char *name) {
    size_t length = *name == '<' ? group_length(name) : 0;
    if (!length || !g_str_has_prefix(name + length, "::"))
        return NULL;
    const char *end = name + 1;
    while (end < name + length - 1 && !g_str_has_prefix(end, " as "))
        end += strchr("<([{", *end) ? group_length(end) : 1;
    return g_strndup(name + 1, (size_t)(end - name - 1));
}

/* The optional part that the brackets at `at` enclose, or 0 if they always stay, or `never`. */
static unsigned part_in_brackets(const char *name, const char *at, unsigned never) {
    if (*at == '{' || (*at == '(' && at > name && at[-1] == '.')) /* {lambda()#1}, and Go's main.(*Server).run */
        return 0;
    if (*at == '[') /* Go's type arguments, unlike [abi:cxx11] and [clone .cold] */
        return at > name && is_in_word(at[-1]) && !g_str_has_prefix(at, "[abi:") ? NAME_TEMPLATES : never;
    return *at == '<' ? NAME_TEMPLATES : NAME_PARAMETERS;
}

static unsigned append_shortened(const char *name, unsigned parts, GString *shortened) {
    static const char anonymous[] = "(anonymous namespace)::";
    const unsigned never = NAME_ALL_PARTS + 1;
    unsigned found = 0;
    for (const char *at = name; *at;) {
        size_t length = operator_length(name, at);
        unsigned part = 0;
        if (length) {
            part = 0;
        } else if (*at == '(' && g_str_has_prefix(at, anonymous)) {
            length = strlen(anonymous);
            part = never;
        } else if (g_str_has_prefix(at, "::<")) { /* Rust's sort::<u32> and slice::<impl [T]>::sort */
            length = strlen("::") + group_length(at + strlen("::"));
            part = NAME_TEMPLATES;
        } else if (strchr("<([{", *at)) {
            length = group_length(at);
            part = part_in_brackets(name, at, never);
        } else if (*at == ' ' && at > name && at[-1] == ')' && at[1] != '[' && !strchr(at, '(')) {
            length = strcspn(at, "[");
            part = NAME_QUALIFIERS;
        } else if (*at == ' ' && at > name && at[-1] == '>' && is_in_word(at[1])) { /* after a return type */
            g_string_append_c(shortened, *at++);
            continue;
        } else {
            length = 1;
        }
        found |= part;
        if (!part || (part & parts))
            append_tightly(shortened, name, at, length);
        at += length;
    }
    return found & NAME_ALL_PARTS;
}

unsigned name_shorten(const char *name, unsigned parts, GString *shortened) {
    g_string_truncate(shortened, 0);
    g_autofree char *type = parts & NAME_TEMPLATES ? NULL : rust_self_type(name);
    if (!type)
        return append_shortened(name, parts, shortened);
    if (is_in_word(*type))
        append_shortened(type, parts, shortened);
    else /* a slice, a tuple or a reference, of which little would be left */
        g_string_append(shortened, type);
    return append_shortened(name + group_length(name), parts, shortened) | NAME_TEMPLATES;
}

bool *name_outline(const char *name) {
    bool *is_outer = g_new0(bool, strlen(name) + 1);
    for (const char *at = name; *at;) {
        size_t length = operator_length(name, at);
        bool is_group = !length && strchr("<([{", *at);
        length = is_group ? group_length(at) : MAX(length, 1);
        if (is_group)
            is_outer[at - name] = is_outer[at - name + length - 1] = true;
        else
            memset(is_outer + (at - name), true, length);
        at += length;
    }
    return is_outer;
}
