/* Folded stacks, as flame graph tools take them: on each line, frames joined by semicolons, a blank and a count. */
#include "client/profctl/verbs/import/formats.h"
#include "client/profctl/verbs/import/samples.h"

#include <string.h>

/* NULL unless the line has several words, and the last looks like a number. */
static char *final_number(const char *line) {
    const char *word = line + strlen(line);
    while (word > line && strchr("0123456789.,+-e", word[-1]))
        word--;
    return word > line && g_ascii_isspace(word[-1]) && strpbrk(word, "0123456789") ? (char *)word : NULL;
}

bool folded_recognises(const Import *import) { return final_number(import->line); }

static bool read_stack(Import *import, char *frames, GPtrArray *stack, GError **error) {
    g_ptr_array_set_size(stack, 0);
    for (char *semicolon = frames + strlen(frames); semicolon && stack->len <= IMPORT_MOST_DEPTH;) {
        *semicolon = '\0';
        semicolon = memrchr(frames, ';', (size_t)(semicolon - frames));
        g_ptr_array_add(stack, import_module_function(import, "", semicolon ? semicolon + 1 : frames, (SourceLine){0}));
    }
    return import_check_rows(import, error);
}

bool folded_read(Import *import, GError **error) {
    g_autoptr(Samples) samples = samples_new(import);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    if (!samples_add_measure(samples, NULL, (Unit){.kind = UNIT_TICKS, .name = "counts"}, error))
        return false;
    bool has_only_pairs = true;
    for (; import->line; import_next_line(import)) {
        if (*import->line == '#')
            continue;
        char *number = final_number(import->line);
        int64_t count;
        if (!number)
            return import_fail(import, error, "no count after the stack; is the file cut off, or not folded stacks?");
        if (!import_count(import, number, &count, error))
            return false;
        *number = '\0';
        has_only_pairs &= final_number(g_strchomp(import->line)) != NULL;
        if (count && !(read_stack(import, import->line, stack, error) && samples_add(samples, stack, count, 0, error)))
            return false;
    }
    if (has_only_pairs)
        return import_fail(import, error, "every line ends in two counts; import each side alone, and use 'diff'");
    samples_finish(samples, import->run);
    return true;
}
