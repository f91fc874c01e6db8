#include "schema/names/shorten.h"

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

unsigned name_shorten(const char *name, unsigned parts, GString *shortened) {
    static const char anonymous[] = "(anonymous namespace)::";
    const unsigned never = NAME_ALL_PARTS + 1;
    unsigned found = 0;
    g_string_truncate(shortened, 0);
    for (const char *at = name; *at;) {
        size_t length = operator_length(name, at);
        unsigned part = 0;
        if (length) {
            part = 0;
        } else if (*at == '(' && g_str_has_prefix(at, anonymous)) {
            length = strlen(anonymous);
            part = never;
        } else if (strchr("<([{", *at)) { /* [abi:cxx11] and [clone .cold] are never kept, and {lambda()#1} always */
            length = group_length(at);
            part = *at == '<' ? NAME_TEMPLATES : *at == '(' ? NAME_PARAMETERS : *at == '[' ? never : 0;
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
