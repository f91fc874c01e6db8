/* Folded stacks, as flame graph tools take them: on each line, frames joined by semicolons, a blank and a count. */
#include "client/profctl/import/formats.h"
#include "client/profctl/import/nesting.h"

#include <string.h>

/* NULL unless the line has several words, and the last looks like a number. */
static char *final_number(const char *line) {
    const char *word = line + strlen(line);
    while (word > line && strchr("0123456789.,+-e", word[-1]))
        word--;
    return word > line && g_ascii_isspace(word[-1]) && strpbrk(word, "0123456789") ? (char *)word : NULL;
}

bool folded_recognises(const char *line) { return final_number(line); }

static bool add_stack(Import *import, Nesting *nesting, char *frames, int64_t count, GError **error) {
    int64_t amount;
    if (!import_amount(import, (uint64_t)import->counted, &amount, error) || /* the sum must fit too */
        !import_amount(import, (uint64_t)count, &amount, error))
        return false;
    for (const char *name; (name = strsep(&frames, ";"));)
        if (!nesting_enter(nesting, import_function(import, NULL, *name ? name : "[unknown]", (SourceLine){0}), 0,
                           error))
            return false;
    while (nesting_depth(nesting))
        nesting_leave(nesting, amount);
    return true;
}

bool folded_read(Import *import, GError **error) {
    import_set_unit(import, "counts");
    g_autoptr(Nesting) nesting = nesting_new(import, false);
    bool has_only_pairs = true;
    for (; import->line; import_next_line(import)) {
        char *number = final_number(import->line);
        int64_t count;
        if (!number)
            return import_fail(import, error, "no count after the stack; is the file cut off, or not folded stacks?");
        if (!import_count(import, number, &count, error))
            return false;
        *number = '\0';
        has_only_pairs &= final_number(g_strchomp(import->line)) != NULL;
        if (count && !add_stack(import, nesting, import->line, count, error))
            return false;
    }
    if (has_only_pairs)
        return import_fail(import, error, "every line ends in two counts; import each side alone, and use 'diff'");
    nesting_finish(nesting);
    return true;
}
