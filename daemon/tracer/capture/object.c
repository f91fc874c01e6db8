#include "daemon/tracer/capture/object.h"

#include "schema/wire/event.h"

enum { WORD_BITS = 64 };

Object object_of(const Variable *variable) { return (Object){.type = variable->type, .location = variable->location}; }

static const Piece *find_piece(const Object *object, unsigned bits) {
    const Location *location = &object->location;
    for (const Piece *piece = location->pieces; piece < location->pieces + location->count; piece++)
        if (!piece->size ||
            (object->first_bit >= 8 * piece->first && object->first_bit + bits <= 8 * (piece->first + piece->size)))
            return piece;
    return NULL;
}

static WirePath address_in(const Piece *piece, const Object *object) {
    WirePath path = piece->path;
    path.offsets[path.loads] += (object->first_bit >> 3) - piece->first;
    return path;
}

static WireTagFormat format_of(Type type) {
    if (type.kind == TYPE_FLOAT)
        return type.size == sizeof(float) ? WIRE_TAG_FLOAT : WIRE_TAG_DOUBLE;
    if (type.kind == TYPE_POINTER || type.kind == TYPE_REFERENCE)
        return WIRE_TAG_ADDRESS;
    return type.kind == TYPE_WORD ? WIRE_TAG_WORD : type.is_signed ? WIRE_TAG_SIGNED : WIRE_TAG_UNSIGNED;
}

WireCaptured object_as_number(const Object *object) {
    unsigned bits = object->bits ? object->bits : 8 * (unsigned)object->type.size;
    const Piece *piece = find_piece(object, bits);
    if (!piece)
        return (WireCaptured){0};
    WirePath path = piece->is_in_memory ? address_in(piece, object) : piece->path;
    int64_t first_bit = piece->is_in_memory ? object->first_bit & 7 : object->first_bit - 8 * piece->first;
    path.loads += piece->is_in_memory;
    if (path.loads > WIRE_CAPTURE_LOADS || first_bit + bits > WORD_BITS)
        return (WireCaptured){0};
    return (WireCaptured){path, .kind = WIRE_CAPTURED_NUMBER, .format = format_of(object->type),
                          .first_bit = (uint8_t)first_bit, .bits = (uint8_t)bits};
}

static Object pointee(const Object *pointer) {
    WireCaptured address = object_as_number(pointer);
    return (Object){.type = type_target(pointer->type),
                    .location = address.kind ? location_at(address.path) : (Location){0}};
}

Object object_referred_to(Object object) { return object.type.kind == TYPE_REFERENCE ? pointee(&object) : object; }

/* An array of one may stand for a longer one at the end of a struct. */
static bool has_fixed_length(Bounds bounds) { return bounds.count > 1; }

WireCaptured object_as_string(const Object *object) {
    Bounds bounds = {0};
    bool is_array = object->type.kind == TYPE_ARRAY;
    Object first = is_array ? *object : pointee(object);
    const Piece *piece = find_piece(&first, 8);
    if (!piece || !piece->is_in_memory || (is_array && !type_bounds(object->type, &bounds)))
        return (WireCaptured){0};
    uint64_t most_bytes = has_fixed_length(bounds) && object->type.size ? object->type.size : UINT32_MAX;
    return (WireCaptured){address_in(piece, &first), .kind = WIRE_CAPTURED_STRING,
                          .most_bytes = (uint32_t)MIN(most_bytes, UINT32_MAX)};
}

static bool fail_as_only_declared(Type type, const Step *step, GError **error) {
    return fail_usage(error,
                      "the debug information has no one definition of %s, which '%s' needs; build the file that "
                      "defines it with -g, and with -fstandalone-debug for clang",
                      type_name(type), step->subject);
}

static bool take_index(Object *object, const Step *step, GError **error) {
    Bounds bounds = {0};
    TypeKind kind = object->type.kind;
    if (kind != TYPE_POINTER && kind != TYPE_WORD && kind != TYPE_ARRAY)
        return fail_usage(error, "'%s' is neither a pointer nor an array", step->subject);
    if (kind == TYPE_ARRAY && !type_bounds(object->type, &bounds))
        return fail_usage(error, "the layout of the array '%s' is not one that can be followed", step->subject);
    int64_t index = step->index - bounds.first;
    if (has_fixed_length(bounds) && (uint64_t)index >= bounds.count)
        return fail_usage(error, "'%s' has the indexes %ld to %ld", step->subject, bounds.first,
                          bounds.first + (int64_t)bounds.count - 1);
    if (kind == TYPE_ARRAY)
        object->type = type_target(object->type);
    else
        *object = pointee(object);
    if (object->type.is_only_declared)
        return fail_as_only_declared(object->type, step, error);
    if (object->type.kind == TYPE_VOID || (index && (!object->type.size || object->type.size > INT32_MAX / 8)))
        return fail_usage(error, "what '%s' points to has no known size", step->subject);
    object->first_bit += 8 * index * (int64_t)object->type.size;
    return true;
}

/* A class's own fields hide those of its bases. Adds the names that it passes to `names`. */
static bool enter_field(Object *object, const char *name, GString *names) {
    g_autoptr(GArray) members = type_members(object->type);
    for (int is_nested = 0; is_nested <= 1; is_nested++)
        for (guint i = 0; i < members->len; i++) {
            const Member *member = &g_array_index(members, Member, i);
            if (is_nested != !member->name || (is_nested && member->type.kind != TYPE_STRUCT))
                continue;
            Object inner = {member->type, member->is_virtual ? (Location){0} : object->location,
                            object->first_bit + member->first_bit, member->bits};
            if (is_nested ? enter_field(&inner, name, names) : g_str_equal(member->name, name)) {
                *object = inner;
                return true;
            }
            if (!is_nested && !g_str_has_prefix(member->name, "_vptr"))
                g_string_append_printf(names, "%s%s", names->len ? ", " : "", member->name);
        }
    return false;
}

static bool take_field(Object *object, const Step *step, GError **error) {
    if (object->type.kind == TYPE_WORD)
        return fail_usage(error,
                          "without debug information '%s' has no fields; %s[N] is the Nth 8-byte word that it "
                          "points to",
                          step->subject, step->subject);
    if (object->type.kind == TYPE_POINTER)
        *object = pointee(object);
    if (object->type.kind != TYPE_STRUCT)
        return fail_usage(error, "'%s' is neither a struct nor a pointer to one, so it has no field '%s'",
                          step->subject, step->field);
    if (object->type.is_only_declared)
        return fail_as_only_declared(object->type, step, error);
    g_autoptr(GString) names = g_string_new(NULL);
    return enter_field(object, step->field, names) ||
           fail_usage(error, "'%s' has no field '%s'; it has %s", step->subject, step->field,
                      names->len ? names->str : "none");
}

bool object_take_step(Object *object, const Step *step, GError **error) {
    *object = object_referred_to(*object);
    if (object->location.count && object->location.pieces->path.loads >= WIRE_CAPTURE_LOADS - 1)
        return fail_usage(error, "'%s' follows too many pointers; start from an argument that is nearer",
                          step->subject);
    return step->field ? take_field(object, step, error) : take_index(object, step, error);
}
