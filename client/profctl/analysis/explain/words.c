#include "client/profctl/analysis/explain/words.h"

#include "schema/common/name_fit.h"
#include "schema/common/near_names.h"
#include "schema/common/units.h"

#include <string.h>

enum { LONGEST_PATH = 7, LONGEST_NAME = 60 };

const char *words(const Program *program, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(program->texts, text);
}

const char *words_escaped(const Program *program, const char *text) {
    g_autofree char *safe = text_for_terminal(text);
    return words(program, "%s", safe);
}

const char *words_time(const Program *program, double ns) {
    g_autofree char *text = format_duration((int64_t)ns);
    return words(program, "%s", text);
}

const char *words_typical(const Program *program, const TreeFunction *function, int64_t typical_ns) {
    return typical_ns > 0
               ? words(program, "%s%s", function->is_estimated ? "~" : "", words_time(program, (double)typical_ns))
               : "too short to time";
}

const char *words_count(const Program *program, int64_t count, const char *noun) {
    g_autoptr(GString) digits = g_string_new(words(program, "%ld", count));
    for (gssize at = (gssize)digits->len - 3; at > 0; at -= 3)
        g_string_insert_c(digits, at, ',');
    return noun ? words(program, "%s %s%s", digits->str, noun, plural(count)) : words(program, "%s", digits->str);
}

const char *words_name(const Program *program, const TreeFunction *function) {
    if (g_strcmp0(function->module, "[region]") == 0 || *function->name == '[' || !strpbrk(function->name, "(<["))
        return words_escaped(program, function->name);
    g_autoptr(GString) shortened = g_string_new(NULL);
    bool is_template = strchr(function->name, '<') && strchr(function->name, '(');
    name_shorten(is_template ? name_after_return_type(function->name) : function->name, 0, shortened);
    g_autofree char *fitted = name_fit(NULL, shortened->str, LONGEST_NAME);
    return words_escaped(program, fitted);
}

const char *words_path(const Program *program, const Part *part) {
    const char *path = words_name(program, part->function);
    for (int named = 1; (part = part->parent);) {
        if (part->parent && function_is_library(part->function))
            continue;
        if (++named < LONGEST_PATH || !part->parent)
            path = words(program, "%s > %s", words_name(program, part->function), path);
        else if (named == LONGEST_PATH)
            path = words(program, "... > %s", path);
    }
    return path;
}

const char *words_tag(const Program *program, const json_t *value) {
    if (json_is_string(value))
        return words_escaped(program, json_string_value(value));
    return json_is_integer(value) ? words(program, "%lld", json_integer_value(value))
                                  : words(program, "%.10g", json_number_value(value));
}

const char *words_tags(const Program *program, json_t *tags) {
    const char *list = "";
    for (void *at = json_object_iter(tags); at; at = json_object_iter_next(tags, at))
        list = words(program, "%s%s%s=%s", list, *list ? " " : "", words_escaped(program, json_object_iter_key(at)),
                     words_tag(program, json_object_iter_value(at)));
    return list;
}

const char *words_lock(const Program *program, const Wait *wait) {
    bool is_described = strchr(wait->lock, ' '); /* by its origin, for lack of a symbol */
    return words(program, "%s%s",
                 is_described         ? "the "
                 : wait->is_condition ? "the condition "
                                      : "",
                 is_described ? words_escaped(program, wait->lock)
                              : words_name(program, &(TreeFunction){.name = wait->lock}));
}

const char *words_activity(const Program *program, const Wait *wait) {
    if (wait->state == STATE_LOCK)
        return words(program, "waiting for %s", words_lock(program, wait));
    return wait->state == STATE_SLEEPING ? "asleep" : "preempted";
}

const char *words_holder(const Program *program, const Wait *wait) {
    static const char *const states[] = {[STATE_RUNNING] = " running",
                                         [STATE_SLEEPING] = " asleep",
                                         [STATE_LOCK] = " waiting for another lock",
                                         [STATE_PREEMPTED] = " preempted",
                                         [STATE_UNKNOWN] = ""};
    if (wait->holder_state == STATE_BRIEF)
        return wait->is_condition ? NULL : "no thread held it for long, but many wanted it";
    const TreeFunction *holder = wait->holder_function;
    if (!holder && wait->holder_state == STATE_UNKNOWN)
        return NULL;
    return words(program, "%s was%s in %s", wait->is_condition ? "the thread that signalled it" : "its holder",
                 states[wait->holder_state], holder ? words_name(program, holder) : "code without hooks");
}
