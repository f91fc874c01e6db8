/* Types as DWARF describes them, without their typedefs and qualifiers. All of it is borrowed from the Dwarf. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

typedef enum {
    TYPE_VOID,
    TYPE_WORD, /* without debug information: a number, or a pointer to more of them */
    TYPE_INTEGER,
    TYPE_BOOL,
    TYPE_ENUM,
    TYPE_FLOAT,
    TYPE_COMPLEX,
    TYPE_POINTER,
    TYPE_REFERENCE,
    TYPE_ARRAY,
    TYPE_STRUCT, /* or a class or a union */
    TYPE_OTHER,
} TypeKind;

typedef struct {
    TypeKind kind;
    Dwarf_Die die;
    Dwarf *home;        /* where to seek the definition of what is only declared */
    uint64_t size;      /* in bytes; 0 if unknown */
    unsigned dimension; /* of an array: how many indexes have been applied */
    bool is_signed, is_character, is_only_declared;
} Type;

#define WORD_TYPE ((Type){.kind = TYPE_WORD, .size = sizeof(uint64_t)})

#define FOR_EACH_CHILD(child, parent)                                                    \
    for (Dwarf_Die child, *more = dwarf_child(parent, &(child)) ? NULL : &(child); more; \
         more = dwarf_siblingof(&(child), &(child)) ? NULL : more)

bool die_has_flag(Dwarf_Die *die, unsigned attribute);
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
bool die_constant(Dwarf_Die *die, int64_t *number); /* its DW_AT_const_value, of which the type's bits count */
bool die_is_fortran(Dwarf_Die *die);

Type type_of(Dwarf_Die *owner, Dwarf *home);
Type type_target(Type type); /* what it points to, or its element */
const char *type_name(Type type);
bool type_is_scalar(Type type); /* and fits a word */

typedef struct {
    int64_t first;
    uint64_t count; /* 0 if unknown */
} Bounds;

bool type_bounds(Type array, Bounds *bounds); /* false if its elements cannot be found without running code */

typedef struct {
    const char *name; /* NULL for a base class, and for an anonymous struct or union */
    Type type;
    int64_t first_bit;
    unsigned bits;   /* 0 unless it is a bit-field */
    bool is_virtual; /* a base class that has no fixed place */
} Member;

GArray *type_members(Type type); /* of Member */

typedef enum { COPIED_AS_BYTES, COPIED_BY_CODE, COPYING_UNKNOWN } Copying;

Copying type_copying(Type type); /* C++ passes what is copied by code through a hidden pointer */
