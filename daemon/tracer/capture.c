#include "daemon/tracer/capture.h"

#include "daemon/tracer/capture/object.h"
#include "schema/wire/event.h"

#include <dwarf.h>
#include <string.h>

/* The text always has room for the values' names. */
enum { TEXT_FOR_CONSTANTS = WIRE_CAPTURE_TEXT - WIRE_CAPTURE_VALUES * WIRE_NAME_SIZE };
_Static_assert(TEXT_FOR_CONSTANTS > 0, "no room for constants");

static uint16_t add_text(WireCapture *capture, const char *text) {
    uint16_t start = capture->text_size;
    capture->text_size += g_strlcpy(capture->text + start, text, WIRE_CAPTURE_TEXT - start) + 1;
    return start;
}

static void add_constant(WireCapture *capture, WireCaptured *value, const char *name, int64_t number) {
    if (!name || capture->constant_count == WIRE_CAPTURE_CONSTANTS ||
        capture->text_size + strlen(name) >= TEXT_FOR_CONSTANTS)
        return;
    capture->constants[capture->constant_count++] = (WireConstant){number, add_text(capture, name)};
    value->constants++;
}

static void name_constants(WireCapture *capture, WireCaptured *value, Type type) {
    int64_t number;
    value->first_constant = capture->constant_count;
    if (type.kind == TYPE_BOOL) {
        add_constant(capture, value, "false", 0);
        add_constant(capture, value, "true", 1);
    } else if (type.kind == TYPE_ENUM) {
        FOR_EACH_CHILD (child, &type.die)
            if (dwarf_tag(&child) == DW_TAG_enumerator && die_constant(&child, &number))
                add_constant(capture, value, dwarf_diename(&child), number);
    }
}

static WireCaptured *find_value(WireCapture *capture, const char *name) {
    for (WireCaptured *value = capture->values; value < capture->values + capture->value_count; value++)
        if (g_str_equal(capture->text + value->name, name))
            return value;
    return NULL;
}

/* It replaces one of the same name, as a string does its address. */
static bool add_value(WireCapture *capture, const char *name, WireCaptured value, Type type, bool is_result) {
    WireCaptured *place = find_value(capture, name);
    if (!place && capture->value_count == WIRE_CAPTURE_VALUES)
        return false;
    value.name = place ? place->name : add_text(capture, name);
    value.is_result = is_result;
    if (value.kind == WIRE_CAPTURED_NUMBER)
        name_constants(capture, &value, type);
    *(place ? place : &capture->values[capture->value_count++]) = value;
    return true;
}

static bool fail_as_full(GError **error) {
    return fail_usage(error,
                      "at most %d values of a function can be captured; name those that matter, as in FUNCTION@NAME",
                      WIRE_CAPTURE_VALUES);
}

static bool add_scalars(WireCapture *capture, const GArray *variables, GError **error) {
    for (guint i = 0; i < variables->len; i++) {
        const Variable *variable = &g_array_index(variables, Variable, i);
        Object whole = object_of(variable), referred = object_referred_to(whole);
        const Object *object = type_is_scalar(referred.type) ? &referred : &whole;
        if (!type_is_scalar(object->type) || find_value(capture, variable->name))
            continue;
        if (!add_value(capture, variable->name, object_as_number(object), object->type, variable->is_result))
            return fail_as_full(error);
    }
    return true;
}

static const Variable *find_variable(const GArray *variables, const char *name, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < variables->len; i++) {
        const Variable *variable = &g_array_index(variables, Variable, i);
        if (g_str_equal(variable->name, name))
            return variable;
        g_string_append_printf(names, "%s%s", i ? ", " : "", variable->name);
    }
    bool is_untyped = variables->len && g_array_index(variables, Variable, 0).type.kind == TYPE_WORD;
    g_set_error(error, PROFD_ERROR, PROFD_ERROR_USAGE, "the function has no argument '%s'; %sit has %s", name,
                is_untyped ? "without debug information " : "", names->len ? names->str : "none");
    return NULL;
}

static bool is_string(Type type) {
    if (type.kind != TYPE_POINTER && type.kind != TYPE_ARRAY)
        return false;
    Type target = type_target(type);
    return target.is_character || target.kind == TYPE_VOID;
}

static bool choose_reading(const Object *object, bool is_cast, const char *text, WireCaptured *value, GError **error) {
    TypeKind kind = object->type.kind;
    if (is_cast && kind != TYPE_POINTER && kind != TYPE_WORD && kind != TYPE_ARRAY)
        return fail_usage(error, "in '%s', what follows (char*) is neither a pointer nor an array", text);
    if (is_cast || is_string(object->type))
        *value = object_as_string(object);
    else if (type_is_scalar(object->type))
        *value = object_as_number(object);
    else if (kind == TYPE_STRUCT || kind == TYPE_ARRAY)
        return fail_usage(error, "'%s' is %s", text,
                          kind == TYPE_ARRAY ? "an array; add an index, as in [0]" : "a struct; add one of its fields");
    else
        return fail_usage(
            error, "'%s' cannot be captured: %s is no integer of up to 64 bits, float, double, pointer or string", text,
            type_name(object->type));
    return true;
}

static bool add_expression(WireCapture *capture, const GArray *variables, const char *text, GError **error) {
    if (strlen(text) >= WIRE_NAME_SIZE)
        return fail_usage(error, "'%s' is too long for a tag's name, which has at most %d bytes", text,
                          WIRE_NAME_SIZE - 1);
    g_autoptr(Expression) expression = expression_parse(text, error);
    const Variable *variable = expression ? find_variable(variables, expression->name, error) : NULL;
    if (!variable)
        return false;
    Object object = object_of(variable);
    for (guint i = 0; i < expression->steps->len; i++)
        if (!object_take_step(&object, &g_array_index(expression->steps, Step, i), error))
            return false;
    object = object_referred_to(object);
    WireCaptured value;
    return choose_reading(&object, expression->is_cast, text, &value, error) &&
           (add_value(capture, text, value, object.type, variable->is_result) || fail_as_full(error));
}

bool capture_add(WireCapture *capture, Symbols *symbols, uint64_t address, const char *expression, GError **error) {
    g_autoptr(GArray) variables = signature_read(symbols, address);
    return expression ? add_expression(capture, variables, expression, error) : add_scalars(capture, variables, error);
}
