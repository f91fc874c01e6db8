#include "daemon/tracer/capture/types.h"

#include "daemon/tracer/capture/definitions.h"

#include <dwarf.h>
#include <string.h>

enum { MOST_LINKS = 64 }; /* against a file whose types go round in a circle */

bool die_has_flag(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    bool flag;
    return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise) {
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) == 0 ? number : otherwise;
}

bool die_constant(Dwarf_Die *die, int64_t *number) {
    Dwarf_Attribute found;
    Dwarf_Block block;
    *number = 0;
    if (!dwarf_attr(die, DW_AT_const_value, &found))
        return false;
    if (dwarf_formblock(&found, &block) != 0)
        return dwarf_formudata(&found, (Dwarf_Word *)number) == 0;
    memcpy(number, block.data, MIN(block.length, sizeof *number));
    return block.length <= sizeof *number;
}

bool die_is_fortran(Dwarf_Die *die) {
    Dwarf_Die unit;
    int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

static bool follow(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), die);
}

static bool is_alias(int tag) {
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static Type base_type(Type type) {
    uint64_t encoding = die_number(&type.die, DW_AT_encoding, 0);
    type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    type.is_character = type.size == 1 &&
                        (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF);
    if (type.is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF)
        type.kind = TYPE_INTEGER;
    else if (encoding == DW_ATE_boolean)
        type.kind = TYPE_BOOL;
    else if (encoding == DW_ATE_float)
        type.kind = TYPE_FLOAT;
    else if (encoding == DW_ATE_complex_float)
        type.kind = TYPE_COMPLEX;
    return type;
}

static Type enum_type(Type type) {
    Dwarf_Die base = type.die;
    bool has_base = follow(&base, DW_AT_type) && dwarf_peel_type(&base, &base) == 0;
    type.kind = TYPE_ENUM;
    type.is_signed = !has_base || base_type((Type){.die = base}).is_signed;
    return type;
}

static Type struct_type(Type type) {
    type.kind = TYPE_STRUCT;
    type.is_only_declared = dwarf_hasattr(&type.die, DW_AT_declaration) && !definitions_find(type.home, &type.die);
    type.size = type.is_only_declared ? 0 : die_number(&type.die, DW_AT_byte_size, 0);
    return type;
}

static Type array_type(Type type) {
    Bounds bounds;
    type.kind = TYPE_ARRAY;
    type.size = type_bounds(type, &bounds) ? bounds.count * type_target(type).size : 0;
    return type;
}

Type type_of(Dwarf_Die *owner, Dwarf *home) {
    Type type = {.kind = TYPE_OTHER, .die = *owner, .home = home};
    int links = 0;
    do {
        if (!follow(&type.die, DW_AT_type))
            return (Type){.kind = TYPE_VOID};
        follow(&type.die, DW_AT_signature);
    } while (is_alias(dwarf_tag(&type.die)) && ++links < MOST_LINKS);
    type.size = die_number(&type.die, DW_AT_byte_size, 0);
    switch (dwarf_tag(&type.die)) {
    case DW_TAG_base_type:
        return base_type(type);
    case DW_TAG_enumeration_type:
        return enum_type(type);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return struct_type(type);
    case DW_TAG_array_type:
        return array_type(type);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        type.kind = dwarf_tag(&type.die) == DW_TAG_pointer_type ? TYPE_POINTER : TYPE_REFERENCE;
        type.size = sizeof(uint64_t);
        return type;
    default:
        return type;
    }
}

static bool find_dimension(Type array, unsigned number, Dwarf_Die *range) {
    FOR_EACH_CHILD (child, &array.die)
        if (dwarf_tag(&child) == DW_TAG_subrange_type && number-- == 0) {
            *range = child;
            return true;
        }
    return false;
}

Type type_target(Type type) {
    Dwarf_Die range;
    if (type.kind == TYPE_WORD)
        return type;
    if (type.kind == TYPE_ARRAY && find_dimension(type, ++type.dimension, &range))
        return array_type(type);
    return type_of(&type.die, type.home);
}

bool type_bounds(Type array, Bounds *bounds) {
    Dwarf_Die range;
    bool is_fortran = die_is_fortran(&array.die); /* whose last index has the longest stride */
    if (dwarf_hasattr(&array.die, DW_AT_data_location) || (is_fortran && find_dimension(array, 1, &range)) ||
        !find_dimension(array, array.dimension, &range))
        return false;
    uint64_t first =
        dwarf_hasattr(&range, DW_AT_lower_bound) ? die_number(&range, DW_AT_lower_bound, INT64_MAX) : is_fortran;
    *bounds = (Bounds){(int64_t)first,
                       die_number(&range, DW_AT_count, die_number(&range, DW_AT_upper_bound, first - 1) + 1 - first)};
    return bounds->first >= INT32_MIN && bounds->first <= INT32_MAX;
}

const char *type_name(Type type) {
    const char *name = type.die.addr ? dwarf_diename(&type.die) : NULL;
    return name ? name : "its type";
}

bool type_is_scalar(Type type) {
    if (type.kind == TYPE_FLOAT)
        return type.size == sizeof(float) || type.size == sizeof(double);
    return type.size && type.size <= sizeof(uint64_t) && type.kind != TYPE_COMPLEX && type.kind != TYPE_ARRAY &&
           type.kind != TYPE_STRUCT && type.kind != TYPE_OTHER;
}

static Member read_member(Dwarf_Die *die, Dwarf *home) {
    Member member = {
        .name = dwarf_diename(die), .type = type_of(die, home), .bits = (unsigned)die_number(die, DW_AT_bit_size, 0)};
    Dwarf_Attribute place;
    Dwarf_Word offset = 0;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_attr(die, DW_AT_data_member_location, &place) && dwarf_formudata(&place, &offset) != 0) {
        member.is_virtual =
            dwarf_getlocation(&place, &steps, &count) != 0 || count != 1 || steps->atom != DW_OP_plus_uconst;
        offset = member.is_virtual ? 0 : steps->number;
    }
    uint64_t first_bit = 8 * offset + die_number(die, DW_AT_data_bit_offset, 0);
    if (dwarf_hasattr(die, DW_AT_bit_offset)) /* the older way, from the highest bit */
        first_bit +=
            8 * die_number(die, DW_AT_byte_size, member.type.size) - die_number(die, DW_AT_bit_offset, 0) - member.bits;
    member.first_bit = (int64_t)first_bit;
    return member;
}

GArray *type_members(Type type) {
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    FOR_EACH_CHILD (child, &type.die) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inheritance || (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration))) {
            Member member = read_member(&child, type.home);
            g_array_append_val(members, member);
        }
    }
    return members;
}

/* A constructor has its class's name, without the arguments of a template. */
static bool copies_or_destroys(Type type, Dwarf_Die *method) {
    const char *name = dwarf_diename(method), *own = type_name(type);
    if (!name || *name == '~')
        return name;
    if (strlen(name) != strcspn(own, "<") || !g_str_has_prefix(own, name))
        return false;
    FOR_EACH_CHILD (child, method)
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && !die_has_flag(&child, DW_AT_artificial)) {
            Type first = type_of(&child, type.home);
            return first.kind == TYPE_REFERENCE && g_str_equal(type_name(type_target(first)), own);
        }
    return false;
}

static Copying copying_by_child(Type type, Dwarf_Die *child) {
    int tag = dwarf_tag(child);
    if (die_number(child, DW_AT_virtuality, DW_VIRTUALITY_none) != DW_VIRTUALITY_none)
        return COPIED_BY_CODE;
    if (tag == DW_TAG_inheritance || (tag == DW_TAG_member && !dwarf_hasattr(child, DW_AT_declaration)))
        return type_copying(type_of(child, type.home));
    if (tag != DW_TAG_subprogram || die_has_flag(child, DW_AT_artificial) || !copies_or_destroys(type, child) ||
        die_number(child, DW_AT_defaulted, DW_DEFAULTED_no) == DW_DEFAULTED_in_class)
        return COPIED_AS_BYTES;
    return die_has_flag(child, DW_AT_deleted) ? COPYING_UNKNOWN : COPIED_BY_CODE;
}

/* clang says so. For g++ it follows from the class's members. */
Copying type_copying(Type type) {
    if (type.kind == TYPE_ARRAY)
        return type_copying(type_target(type));
    if (type.kind != TYPE_STRUCT || type.is_only_declared)
        return type.is_only_declared ? COPYING_UNKNOWN : COPIED_AS_BYTES;
    if (dwarf_hasattr(&type.die, DW_AT_calling_convention))
        return die_number(&type.die, DW_AT_calling_convention, 0) == DW_CC_pass_by_reference ? COPIED_BY_CODE
                                                                                             : COPIED_AS_BYTES;
    Copying copying = COPIED_AS_BYTES;
    FOR_EACH_CHILD (child, &type.die) {
        Copying of_child = copying_by_child(type, &child);
        if (of_child == COPIED_BY_CODE)
            return of_child;
        copying = of_child == COPYING_UNKNOWN ? of_child : copying;
    }
    return copying;
}
