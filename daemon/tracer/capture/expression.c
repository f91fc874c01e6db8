#include "daemon/tracer/capture/expression.h"

#include <string.h>

typedef struct {
    const char *text, *at;
    Expression *expression;
    GError **error;
} Parser;

static void skip_spaces(Parser *parser) { parser->at += strspn(parser->at, " \t"); }

static bool take(Parser *parser, const char *token) {
    skip_spaces(parser);
    bool is_there = g_str_has_prefix(parser->at, token);
    parser->at += is_there ? strlen(token) : 0;
    return is_there;
}

static bool expected(const Parser *parser, const char *what) {
    g_autofree char *where = *parser->at ? g_strdup_printf("at '%s'", parser->at) : g_strdup("at its end");
    return fail_usage(parser->error,
                      "'%s' needs %s %s; an expression may have names, ->, ., [N], * and a leading (char*)",
                      parser->text, what, where);
}

static char *take_name(Parser *parser) {
    skip_spaces(parser);
    const char *start = parser->at;
    while (g_ascii_isalnum(*parser->at) || *parser->at == '_' || *parser->at == '$' || *parser->at & 0x80)
        parser->at++;
    return parser->at > start ? g_strndup(start, (gsize)(parser->at - start)) : NULL;
}

static bool take_index(Parser *parser, int64_t *index) {
    char *end;
    *index = g_ascii_strtoll(parser->at, &end, 0);
    if (end == parser->at || *index < INT32_MIN || *index > INT32_MAX)
        return expected(parser, "a whole number of up to 32 bits");
    parser->at = end;
    return take(parser, "]") || expected(parser, "a ]");
}

static bool add_step(Parser *parser, Step step, const char *start, const char *end) {
    step.subject = g_strstrip(g_strndup(start, (gsize)(end - start)));
    g_array_append_val(parser->expression->steps, step);
    return true;
}

static bool parse_suffixes(Parser *parser, const char *start) {
    for (;;) {
        const char *end = parser->at;
        Step step = {0};
        if (take(parser, "->") || take(parser, ".")) {
            if (!(step.field = take_name(parser)))
                return expected(parser, "a field's name");
        } else if (!take(parser, "[")) {
            return true;
        } else if (!take_index(parser, &step.index)) {
            return false;
        }
        add_step(parser, step, start, end);
    }
}

static bool parse_value(Parser *parser) {
    const char *start = parser->at;
    if (take(parser, "*")) {
        start = parser->at;
        return parse_value(parser) && add_step(parser, (Step){0}, start, parser->at);
    }
    if (take(parser, "("))
        return parse_value(parser) && (take(parser, ")") || expected(parser, "a )")) && parse_suffixes(parser, start);
    parser->expression->name = take_name(parser);
    return parser->expression->name ? parse_suffixes(parser, start) : expected(parser, "an argument's name");
}

static bool take_cast(Parser *parser) {
    if (take(parser, "(") && take(parser, "char") && take(parser, "*") && take(parser, ")"))
        return true;
    parser->at = parser->text;
    return false;
}

static void step_clear(void *data) {
    Step *step = data;
    g_free(step->field);
    g_free(step->subject);
}

Expression *expression_parse(const char *text, GError **error) {
    g_autoptr(Expression) expression = g_new0(Expression, 1);
    expression->steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_set_clear_func(expression->steps, step_clear);
    Parser parser = {text, text, expression, error};
    expression->is_cast = take_cast(&parser);
    bool is_good = parse_value(&parser) && (!*parser.at || expected(&parser, "->, . or ["));
    return is_good ? g_steal_pointer(&expression) : NULL;
}

void expression_free(Expression *expression) {
    if (!expression)
        return;
    g_free(expression->name);
    g_array_unref(expression->steps);
    g_free(expression);
}
