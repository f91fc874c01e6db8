/* The System V ABI's "Parameter Passing". Registers have DWARF's numbers. */
#include "daemon/tracer/capture/convention.h"

#include <dwarf.h>
#include <string.h>

enum { RAX = 0, RDX = 1, RCX = 2, RSI = 4, RDI = 5, RSP = 7, R8 = 8, R9 = 9, XMM0 = 17, VECTOR_REGISTERS = 8 };
enum { WORD = 8, MOST_IN_REGISTERS = 2 * WORD, WORD_BITS = 64 };

static const uint8_t argument_registers[CONVENTION_INTEGER_REGISTERS] = {RDI, RSI, RDX, RCX, R8, R9};
static const uint8_t result_registers[] = {RAX, RDX};

/* Where two meet in a word, the later one prevails. */
typedef enum { CLASS_NONE, CLASS_SSE, CLASS_X87, CLASS_INTEGER, CLASS_MEMORY, CLASS_UNKNOWN } Class;

typedef struct {
    Class words[2];
} Classes;

bool convention_passes_in(uint64_t number) {
    return number < XMM0 ? memchr(argument_registers, (int)number, sizeof argument_registers) != NULL
                         : number < XMM0 + VECTOR_REGISTERS;
}

WirePath convention_stack_argument(int64_t offset) {
    return (WirePath){.register_number = RSP, .offsets = {(int64_t)(WORD + (uint64_t)offset)}};
}

static bool is_vector(Type type) { return type.kind == TYPE_ARRAY && dwarf_hasattr(&type.die, DW_AT_GNU_vector); }

/* Of a struct that may be packed, this is what it would have otherwise. */
static uint64_t alignment_of(Type type) {
    uint64_t alignment = type.die.addr ? die_number(&type.die, DW_AT_alignment, 1) : 1;
    if (type.kind == TYPE_ARRAY && !is_vector(type))
        return alignment_of(type_target(type));
    if (type.kind != TYPE_STRUCT)
        return MAX(alignment, type.kind == TYPE_COMPLEX ? type.size / 2 : type.size);
    g_autoptr(GArray) members = type_members(type);
    for (guint i = 0; i < members->len; i++) {
        uint64_t of_member = alignment_of(g_array_index(members, Member, i).type);
        alignment = MAX(alignment, of_member);
    }
    return alignment;
}

static Class scalar_class(Type type) {
    if (type.kind == TYPE_OTHER || !type.size || is_vector(type))
        return CLASS_UNKNOWN;
    if (type.kind != TYPE_FLOAT && type.kind != TYPE_COMPLEX)
        return CLASS_INTEGER;
    return alignment_of(type) <= WORD ? CLASS_SSE : strstr(type_name(type), "long double") ? CLASS_X87 : CLASS_UNKNOWN;
}

static void mark(Classes *classes, int64_t first_bit, uint64_t bits, Class class) {
    for (int word = 0; word < 2; word++) {
        Class *old = &classes->words[word];
        if (first_bit >= (word + 1) * WORD_BITS || first_bit + (int64_t)bits <= word * WORD_BITS)
            continue;
        bool mixes_with_x87 = *old && *old != class && (*old == CLASS_X87 || class == CLASS_X87);
        *old = mixes_with_x87 ? CLASS_UNKNOWN : MAX(*old, class);
    }
}

static void classify_at(Classes *classes, Type type, int64_t first_bit) {
    if (type.kind == TYPE_STRUCT) {
        g_autoptr(GArray) members = type_members(type);
        for (guint i = 0; i < members->len; i++) {
            const Member *member = &g_array_index(members, Member, i);
            if (member->bits)
                mark(classes, first_bit + member->first_bit, member->bits, CLASS_INTEGER);
            else
                classify_at(classes, member->type, first_bit + member->first_bit);
        }
    } else if (type.kind == TYPE_ARRAY && !is_vector(type)) {
        Type element = type_target(type);
        for (uint64_t at = 0; element.size && at < MIN(type.size, MOST_IN_REGISTERS); at += element.size)
            classify_at(classes, element, first_bit + 8 * (int64_t)at);
    } else {
        bool is_misaligned = (uint64_t)first_bit / 8 % alignment_of(type);
        mark(classes, first_bit, 8 * MAX(type.size, 1), is_misaligned ? CLASS_MEMORY : scalar_class(type));
    }
}

/* Returns the class that prevails. A large vector's depends on the compiler's options. */
static Class classify(Type type, Classes *classes) {
    *classes = (Classes){0};
    if (type.kind != TYPE_STRUCT && scalar_class(type) == CLASS_UNKNOWN)
        return CLASS_UNKNOWN;
    if (type.size > MOST_IN_REGISTERS)
        return type.kind == TYPE_COMPLEX ? CLASS_X87 : alignment_of(type) == type.size ? CLASS_UNKNOWN : CLASS_MEMORY;
    classify_at(classes, type, 0);
    /* DWARF has left its members out, as gcc does for a transparent union of pointers. */
    if (classes->words[0] == CLASS_NONE && type.size > 1)
        classes->words[0] =
            dwarf_tag(&type.die) == DW_TAG_union_type && type.size == WORD ? CLASS_INTEGER : CLASS_UNKNOWN;
    return MAX(classes->words[0], classes->words[1]);
}

static Location lose(Convention *convention) {
    convention->is_lost = true;
    return (Location){0};
}

static Location take_registers(Convention *used, Classes classes, const uint8_t *integer_registers) {
    Location location = {0};
    for (int word = 0; word < 2; word++)
        if (classes.words[word] != CLASS_NONE) {
            unsigned number =
                classes.words[word] == CLASS_SSE ? XMM0 + used->vectors++ : integer_registers[used->integers++];
            location.pieces[location.count++] =
                (Piece){{.register_number = (uint8_t)number}, .first = word * WORD, .size = WORD};
        }
    return location;
}

Location convention_place_result(Convention *convention, Type type) {
    if (type.kind == TYPE_VOID)
        return (Location){0};
    Classes classes;
    Copying copying = type_copying(type);
    Class class = copying == COPIED_BY_CODE ? CLASS_MEMORY : classify(type, &classes);
    if (class == CLASS_MEMORY) {
        convention->integers++;
        return location_at((WirePath){.register_number = RAX});
    }
    if (class == CLASS_UNKNOWN || copying == COPYING_UNKNOWN)
        return lose(convention);
    return class == CLASS_X87 ? (Location){0} : take_registers(&(Convention){0}, classes, result_registers);
}

static unsigned count_of(Classes classes, Class class) {
    return (classes.words[0] == class) + (classes.words[1] == class);
}

static Location take_stack(Convention *convention, Type type) {
    int64_t alignment = (int64_t)MAX(alignment_of(type), WORD);
    int64_t offset = (convention->stack_bytes + alignment - 1) / alignment * alignment;
    /* Compilers disagree on a 128-bit integer, and DWARF does not say whether a struct is packed. */
    if ((type.kind == TYPE_INTEGER && type.size > WORD) ||
        (type.kind == TYPE_STRUCT && offset != convention->stack_bytes))
        return lose(convention);
    convention->stack_bytes = offset + (int64_t)(type.size + WORD - 1) / WORD * WORD;
    return location_at(convention_stack_argument(offset));
}

Location convention_place_argument(Convention *convention, Type type) {
    Copying copying = type_copying(type);
    if (copying == COPIED_BY_CODE)
        return convention_place_by_reference(convention);
    Classes classes;
    Class class = classify(type, &classes);
    if (convention->is_lost || class == CLASS_UNKNOWN || copying == COPYING_UNKNOWN)
        return lose(convention);
    if (class == CLASS_MEMORY || class == CLASS_X87 ||
        convention->integers + count_of(classes, CLASS_INTEGER) > CONVENTION_INTEGER_REGISTERS ||
        convention->vectors + count_of(classes, CLASS_SSE) > VECTOR_REGISTERS)
        return take_stack(convention, type);
    return take_registers(convention, classes, argument_registers);
}

Location convention_place_by_reference(Convention *convention) {
    Location address = convention_place_argument(convention, WORD_TYPE);
    address.pieces->path.loads = address.pieces->is_in_memory;
    return address.count ? location_at(address.pieces->path) : address;
}
