/* Expression: what follows the @ of --capture, as a name and the steps that lead on from it. */
#pragma once

#include "schema/common/error.h"

#include <stdint.h>

typedef struct {
    char *field; /* NULL for an index, which is 0 for a `*` */
    int64_t index;
    char *subject; /* the text of what it applies to */
} Step;

typedef struct {
    char *name;
    GArray *steps;
    bool is_cast; /* to char* */
} Expression;

Expression *expression_parse(const char *text, GError **error);
void expression_free(Expression *expression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expression, expression_free)
