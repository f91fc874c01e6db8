/* DWARF says where a variable is as the function runs, which is not always where it was passed. So the calling
 * convention comes first, wherever the compiler has kept to it, and DWARF's locations serve for the rest. */
#include "daemon/tracer/capture/signature.h"

#include "daemon/tracer/capture/convention.h"
#include "daemon/tracer/capture/result_use.h"

#include <dwarf.h>
#include <string.h>

typedef struct {
    Dwarf_Die declared;
    Type type;
    Described described;
    Location by_convention;
} Parameter;

typedef struct {
    Dwarf_Die die, origin;
    Dwarf *home;
    Elf *elf;
    const Symbol *symbol; /* may be NULL */
    GArray *parameters;
    int language;
    bool is_by_gcc, is_optimised;
    bool is_clone;
    bool is_private; /* LLVM changes the arguments and the result of such a function without renaming it */
} Function;

static Parameter *parameter_at(const Function *function, guint index) {
    return &g_array_index(function->parameters, Parameter, index);
}

static Dwarf_Die origin_of(Dwarf_Die die) {
    enum { MOST_LINKS = 8 };
    Dwarf_Attribute link;
    for (int i = 0; i < MOST_LINKS && dwarf_attr(&die, DW_AT_abstract_origin, &link); i++)
        dwarf_formref_die(&link, &die);
    return die;
}

static GArray *list_parameters(Dwarf_Die *parent, GArray *dies) {
    FOR_EACH_CHILD (child, parent) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            g_array_append_val(dies, child);
        else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
            list_parameters(&child, dies);
    }
    return dies;
}

/* A copy's own entry may lack parameters or have them in another order. */
static void read_parameters(Function *function, Dwarf_Addr start) {
    g_autoptr(GArray) declared = list_parameters(&function->origin, g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)));
    g_autoptr(GArray) own = list_parameters(&function->die, g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)));
    for (guint i = 0; i < declared->len; i++) {
        Parameter parameter = {.declared = g_array_index(declared, Dwarf_Die, i)};
        parameter.type = type_of(&parameter.declared, function->home);
        guint same = 0;
        while (same < own->len && origin_of(g_array_index(own, Dwarf_Die, same)).addr != parameter.declared.addr)
            same++;
        if (same < own->len)
            parameter.described = location_describe(&g_array_index(own, Dwarf_Die, same), &function->die, start);
        else if (i && die_has_flag(&parameter.declared, DW_AT_artificial))
            continue; /* only some of a constructor's variants have it */
        g_array_append_val(function->parameters, parameter);
    }
}

/* With -g1 or -gline-tables-only, and in assembly, every function seems to take and return nothing. */
static bool has_types(Function *function) {
    Dwarf_Die unit;
    if (function->language == DW_LANG_Mips_Assembler)
        return false;
    if (function->parameters->len || dwarf_hasattr_integrate(&function->die, DW_AT_type) ||
        die_has_flag(&function->die, DW_AT_prototyped))
        return true;
    FOR_EACH_CHILD (child, dwarf_diecu(&function->origin, &unit, NULL, NULL))
        if (dwarf_tag(&child) == DW_TAG_base_type)
            return true;
    return false;
}

static bool is_optimised(Function *function, const char *producer) {
    const char *level = g_strrstr(producer, " -O");
    bool is_so = function->is_by_gcc ? function->is_clone || (level && level[3] != '0')
                                     : dwarf_hasattr(&function->die, DW_AT_call_all_calls) ||
                                           dwarf_hasattr(&function->die, DW_AT_GNU_all_call_sites) ||
                                           (function->language == DW_LANG_Rust && !function->parameters->len);
    for (guint i = 0; i < function->parameters->len; i++) {
        const Described *described = &parameter_at(function, i)->described;
        is_so |= function->is_by_gcc ? described->is_list : !described->is_in_frame && !described->is_indirect;
    }
    return is_so;
}

static bool read_function(Symbols *symbols, uint64_t address, Function *function) {
    Dwarf_Addr start;
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    if (!symbols_function_entry(symbols, address, &function->die, &start))
        return false;
    function->origin = origin_of(function->die);
    function->home = dwarf_cu_getdwarf(function->die.cu);
    dwarf_diecu(&function->die, &unit, NULL, NULL);
    function->language = dwarf_srclang(&unit);
    const char *producer = dwarf_formstring(dwarf_attr_integrate(&unit, DW_AT_producer, &attribute));
    const Symbol *symbol = function->symbol = symbol_table_at(symbols_table(symbols), address);
    function->elf = symbols_elf(symbols);
    function->is_by_gcc = producer && g_str_has_prefix(producer, "GNU ");
    function->is_clone = !symbol || symbol->is_clone;
    read_parameters(function, start);
    function->is_optimised = is_optimised(function, producer ? producer : "");
    function->is_private = !function->is_by_gcc && function->is_optimised && (!symbol || symbol->is_local);
    return has_types(function);
}

static bool is_c(int language) {
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11;
}

static bool is_rust_slice(Type type) { return type.kind == TYPE_STRUCT && *type_name(type) == '&'; }

/* Rust promises no convention, but passes scalars and slices in registers as C would. */
static bool is_beyond_convention(Function *function, Type type, const Convention *convention) {
    if (function->language == DW_LANG_Rust)
        return !type_is_scalar(type) && type.kind != TYPE_VOID &&
               !(is_rust_slice(type) && convention->integers + 2 <= CONVENTION_INTEGER_REGISTERS);
    return die_is_fortran(&function->origin) && (type.kind == TYPE_ARRAY || type.kind == TYPE_OTHER);
}

static Location place_parameter(Function *function, Parameter *parameter, Convention *convention) {
    const Described *described = &parameter->described;
    bool is_fortran = die_is_fortran(&function->origin);
    if (described->is_indirect && (is_fortran || parameter->type.kind == TYPE_STRUCT))
        return convention_place_by_reference(convention);
    /* Only its location tells whether Fortran passes it by value. */
    convention->is_lost |=
        is_beyond_convention(function, parameter->type, convention) ||
        (is_fortran && !described->at_entry.count && (!described->is_in_frame || function->is_optimised));
    Location location = convention_place_argument(convention, parameter->type);
    bool is_promoted = is_c(function->language) && !die_has_flag(&function->die, DW_AT_prototyped) &&
                       parameter->type.kind == TYPE_FLOAT && parameter->type.size < sizeof(double);
    if (is_promoted)
        parameter->described = (Described){.is_described = true};
    return is_promoted ? (Location){0} : location;
}

static bool contradicts(const Function *function, const Parameter *parameter) {
    const Location *said = &parameter->described.at_entry, *expected = &parameter->by_convention;
    if (!said->count || said->pieces->path.register_number == WIRE_NO_REGISTER ||
        (!function->is_optimised && !parameter->described.is_in_frame))
        return false;
    for (const Piece *piece = expected->pieces; piece < expected->pieces + expected->count; piece++)
        if (piece->first == said->pieces->first)
            return piece->path.register_number != said->pieces->path.register_number ||
                   piece->is_in_memory != said->pieces->is_in_memory ||
                   piece->path.offsets[0] != said->pieces->path.offsets[0];
    return false;
}

static bool keeps_result(const Function *function, Location result) {
    unsigned number = result.pieces->path.register_number;
    return result.count == 1 && !result.pieces->is_in_memory && function->symbol &&
           result_is_used(function->elf, function->symbol, number) &&
           (!function->is_by_gcc || result_is_written(function->elf, function->symbol, number));
}

/* Returns the result's location, and leaves each parameter's unknown unless the function keeps to the convention. */
static Location apply_convention(Function *function, Type result_type) {
    Convention convention = {0};
    convention.is_lost = is_beyond_convention(function, result_type, &convention);
    Location result = convention.is_lost ? (Location){0} : convention_place_result(&convention, result_type);
    uint64_t stated = die_number(&function->die, DW_AT_calling_convention, DW_CC_normal);
    bool is_kept = !function->is_clone && !function->is_private && (stated == DW_CC_normal || stated == DW_CC_program);
    for (guint i = 0; i < function->parameters->len; i++) {
        Parameter *parameter = parameter_at(function, i);
        parameter->by_convention = place_parameter(function, parameter, &convention);
        is_kept &= !contradicts(function, parameter);
    }
    for (guint i = 0; i < function->parameters->len && !is_kept; i++)
        parameter_at(function, i)->by_convention.count = 0;
    return is_kept || (type_is_scalar(result_type) && keeps_result(function, result)) ? result : (Location){0};
}

/* Then one of the two has been assigned the other. */
static bool shares_register(const Function *function, const Parameter *parameter) {
    const Piece *own = parameter->described.at_entry.pieces;
    for (guint i = 0; i < function->parameters->len && convention_passes_in(own->path.register_number); i++) {
        const Location *other = &parameter_at(function, i)->described.at_entry;
        if (other->count && other->pieces != own && other->pieces->path.register_number == own->path.register_number)
            return true;
    }
    return false;
}

static Location locate(const Function *function, const Parameter *parameter) {
    const Described *described = &parameter->described;
    /* LLVM's callers may pass rubbish for an argument that is not used. */
    if (parameter->by_convention.count && (function->is_by_gcc || described->is_described))
        return parameter->by_convention;
    return function->is_optimised && described->at_entry.count && !shares_register(function, parameter)
               ? described->at_entry
               : (Location){0};
}

static bool has_name(const GArray *variables, const char *name) {
    for (guint i = 0; i < variables->len; i++)
        if (g_str_equal(g_array_index(variables, Variable, i).name, name))
            return true;
    return false;
}

static void add_argument(GArray *variables, const char *name, Type type, Location location) {
    Variable variable = {.type = type, .location = location};
    if (name && !has_name(variables, name))
        g_strlcpy(variable.name, name, sizeof variable.name);
    else
        g_snprintf(variable.name, sizeof variable.name, "arg%u", variables->len + 1);
    g_array_append_val(variables, variable);
}

static GArray *add_result(GArray *variables, Type type, Location location) {
    Variable variable = {.type = type, .location = location, .is_result = true};
    g_strlcpy(variable.name, has_name(variables, "result") ? "return" : "result", sizeof variable.name);
    return type.kind == TYPE_VOID ? variables : g_array_append_val(variables, variable);
}

GArray *signature_read(Symbols *symbols, uint64_t address) {
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(Parameter));
    Function function = {.parameters = parameters};
    if (!read_function(symbols, address, &function)) {
        Convention convention = {0};
        while (variables->len < CONVENTION_INTEGER_REGISTERS)
            add_argument(variables, NULL, WORD_TYPE, convention_place_argument(&convention, WORD_TYPE));
        return add_result(variables, WORD_TYPE, convention_place_result(&convention, WORD_TYPE));
    }
    Type result_type = type_of(&function.die, function.home);
    Location result = apply_convention(&function, result_type);
    for (guint i = 0; i < parameters->len; i++) {
        Parameter *parameter = parameter_at(&function, i);
        add_argument(variables, dwarf_diename(&parameter->declared), parameter->type, locate(&function, parameter));
    }
    return add_result(variables, result_type, result);
}
