#include "daemon/tracer/wishes.h"

#include "schema/common/near_names.h"
#include "schema/common/pattern.h"

#include <fnmatch.h>

enum { MOST_SUGGESTED = 5 };

typedef struct {
    int remoteness;
    char *name;
} Near;

static Wish *parse(const char *option, const char *text, const char *expression) {
    Wish *wish = g_new(Wish, 1);
    g_autofree char *pattern = expression ? g_strndup(text, (size_t)(expression - text)) : g_strdup(text);
    const char *colon = pattern_file_end(pattern), *start = g_str_has_prefix(pattern, "./") ? pattern + 2 : pattern;
    const char *glob = colon ? colon + 1 : pattern;
    *wish = (Wish){.option = g_strdup_printf("%s '%s'", option, text),
                   .file = colon ? g_strndup(start, (size_t)(colon - start)) : NULL,
                   .glob = *pattern ? g_strdup(*glob ? glob : "*") : NULL,
                   .is_name = *glob && !strpbrk(glob, "*?["),
                   .expression = expression ? g_strdup(expression + 1) : NULL,
                   .near = g_array_new(FALSE, FALSE, sizeof(Near))};
    return wish;
}

GPtrArray *wishes_parse(char **patterns, char **captures) {
    GPtrArray *wishes = g_ptr_array_new();
    for (; patterns && *patterns; patterns++)
        g_ptr_array_add(wishes, parse("--trace", *patterns, NULL));
    for (; captures && *captures; captures++) {
        Wish *wish = parse("--capture", *captures, strchr(*captures, '@'));
        wish->captures = true;
        g_ptr_array_add(wishes, wish);
    }
    return wishes;
}

/* Reading every library's debug information for such a one would take seconds. */
static bool may_name_source(const char *glob) {
    return !strstr(glob, ".so") && (!g_str_has_prefix(glob, "lib") || strpbrk(glob, "./"));
}

static void note_near(Wish *wish, const char *sought, const char *name) {
    Near near = {wish->has_matched ? -1 : name_remoteness(sought, name), NULL};
    if (near.remoteness >= 0) {
        near.name = g_strdup(name);
        g_array_append_val(wish->near, near);
    }
}

bool wish_may_match_in(const Wish *wish, const char *path, bool is_executable) {
    return wish->glob ? !wish->file || pattern_matches_module(wish->file, path) || may_name_source(wish->file)
                      : is_executable;
}

/* Fortran's symbols are not its source's names. */
static char *name_of(Symbols *symbols, const Symbol *symbol) {
    bool may_be_fortran = g_str_has_suffix(symbol->name, "_") || strstr(symbol->name, "_MOD_");
    return may_be_fortran && !g_str_has_prefix(symbol->name, "_Z")
               ? symbols_function_at(symbols, symbol->address, &(SourceLine){0})
               : symbols_demangle(symbol->name);
}

char *wishes_name_function(Symbols *symbols, const char *path, uint64_t address) {
    const Symbol *symbol = symbol_table_at(symbols_table(symbols), address);
    return symbol ? name_of(symbols, symbol)
                  : g_strdup_printf("%s+0x%lx", strrchr(path, '/') ? strrchr(path, '/') + 1 : path, address);
}

static bool is_in_file(const Wish *wish, Symbols *symbols, uint64_t address) {
    SourceLine defined_at;
    g_free(symbols_function_at(symbols, address, &defined_at));
    return pattern_matches_file(wish->file, defined_at.file);
}

/* What is left of a glob to compare names with. */
static char *without_wildcards(const char *glob) {
    g_auto(GStrv) parts = g_strsplit_set(glob, "*?[]", -1);
    return g_strjoinv("", parts);
}

GHashTable *wish_match(Wish *wish, Symbols *symbols, const char *path) {
    GHashTable *found = g_hash_table_new(NULL, NULL);
    bool takes_all = !wish->glob || g_str_equal(wish->glob, "*"),
         is_in_module = !wish->file || pattern_matches_module(wish->file, path);
    g_autofree char *sought = without_wildcards(wish->glob ?: "");
    const SymbolTable *table = symbols_table(symbols);
    for (guint i = 0; i < table->symbols->len; i++) {
        const Symbol *symbol = &g_array_index(table->symbols, Symbol, i);
        if (symbol->is_import || symbol->is_cold)
            continue;
        g_autofree char *name = takes_all ? NULL : name_of(symbols, symbol);
        if ((takes_all || pattern_matches(wish->glob, name, NULL) || g_str_equal(wish->glob, symbol->name)) &&
            (is_in_module || is_in_file(wish, symbols, symbol->address)))
            g_hash_table_add(found, GSIZE_TO_POINTER(symbol->address));
        else if (name && !g_hash_table_size(found))
            note_near(wish, sought, name);
    }
    const GArray *described =
        is_in_module && (takes_all || strstr(wish->glob, "+0x")) ? extents_described(symbols_extents(symbols)) : NULL;
    for (guint i = 0; described && i < described->len; i++) {
        uint64_t start = g_array_index(described, Extent, i).start;
        g_autofree char *name = takes_all ? NULL : wishes_name_function(symbols, path, start);
        if (takes_all || fnmatch(wish->glob, name, 0) == 0)
            g_hash_table_add(found, GSIZE_TO_POINTER(start));
    }
    wish->has_matched |= g_hash_table_size(found) > 0;
    return found;
}

static int nearest_first(const void *one, const void *other) {
    const Near *a = one, *b = other;
    return a->remoteness != b->remoteness ? a->remoteness - b->remoteness : (int)strlen(a->name) - (int)strlen(b->name);
}

char *wish_advice(Wish *wish) {
    g_array_sort(wish->near, nearest_first);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < wish->near->len && names->len < MOST_SUGGESTED; i++)
        if (!g_ptr_array_find_with_equal_func(names, g_array_index(wish->near, Near, i).name, g_str_equal, NULL))
            g_ptr_array_add(names, g_array_index(wish->near, Near, i).name);
    if (!names->len)
        return NULL;
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv("', '", (char **)names->pdata);
    return g_strdup_printf("did you mean '%s'?", list);
}
