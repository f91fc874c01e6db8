#include "daemon/symbols/cxx_names.h"

#include "daemon/symbols/demangle.h"

#include <dwarf.h>
#include <glib.h>
#include <stdbool.h>

enum { DEEPEST = 64, MOST_STEPS = 512 };

typedef struct {
    GString *text;
    int steps_left; /* entries may refer to each other in circles */
} Spelling;

static void spell_scoped(Spelling *spelling, Dwarf_Die *die);
static void spell_type(Spelling *spelling, Dwarf_Die *type);

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(die, name, &attribute), target);
}

/* NULL for void. */
static Dwarf_Die *type_of(Dwarf_Die *die, Dwarf_Die *room) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), room);
}

Dwarf_Die cxx_declaration_of(Dwarf_Die *function) {
    Dwarf_Die die = *function, next;
    for (int i = 0;
         i < DEEPEST && (follow(&die, DW_AT_abstract_origin, &next) || follow(&die, DW_AT_specification, &next)); i++)
        die = next;
    return die;
}

/* The namespace, class or function around an entry. Entries do not know their parents, but come after them. */
static bool find_scope(Dwarf_Die *die, Dwarf_Die *scope) {
    Dwarf_Die parent, child, next;
    bool is_found = false;
    for (bool goes_on = dwarf_diecu(die, &parent, NULL, NULL); goes_on && dwarf_child(&parent, &child) == 0;) {
        while (dwarf_siblingof(&child, &next) == 0 && next.addr <= die->addr)
            child = next;
        goes_on = child.addr < die->addr;
        if (goes_on && dwarf_tag(&child) != DW_TAG_lexical_block) {
            *scope = child;
            is_found = true;
        }
        parent = child;
    }
    return is_found;
}

static bool is_call_operator(Dwarf_Die *die) {
    const char *name = dwarf_tag(die) == DW_TAG_subprogram ? dwarf_diename(die) : NULL;
    return name && g_str_has_prefix(name, "operator()") && dwarf_hasattr_integrate(die, DW_AT_artificial);
}

/* Whether `type` is a lambda's class, and if so gives its body. */
static bool is_closure(Dwarf_Die *type, Dwarf_Die *body) {
    if (dwarf_tag(type) != DW_TAG_structure_type || dwarf_hasattr(type, DW_AT_name))
        return false;
    for (int end = dwarf_child(type, body); !end; end = dwarf_siblingof(body, body))
        if (is_call_operator(body))
            return true;
    return false;
}

Dwarf_Die cxx_source_of(Dwarf_Die *function) {
    Dwarf_Die declaration = cxx_declaration_of(function), closure;
    bool is_lambda = !dwarf_hasattr_integrate(function, DW_AT_decl_line) && is_call_operator(&declaration);
    return is_lambda && find_scope(&declaration, &closure) ? closure : *function;
}

/* Lambdas that one macro makes have one place. */
static bool is_written_before(Dwarf_Die *one, Dwarf_Die *other) {
    int lines[2] = {0}, columns[2] = {0};
    dwarf_decl_line(one, &lines[0]), dwarf_decl_line(other, &lines[1]);
    dwarf_decl_column(one, &columns[0]), dwarf_decl_column(other, &columns[1]);
    if (lines[0] != lines[1])
        return lines[0] < lines[1];
    return columns[0] != columns[1] ? columns[0] < columns[1] : one->addr < other->addr;
}

static int count_closures_before(Dwarf_Die *scope, Dwarf_Die *closure, int depth) {
    int count = 0;
    Dwarf_Die die, body;
    for (int end = depth < DEEPEST ? dwarf_child(scope, &die) : 1; !end; end = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_lexical_block)
            count += count_closures_before(&die, closure, depth + 1);
        else
            count += is_closure(&die, &body) && is_written_before(&die, closure);
    return count;
}

/* Past typedefs, and past const and volatile if they are not wanted. NULL for void. */
static Dwarf_Die *underlying(Dwarf_Die *type, bool drops_qualifiers, Dwarf_Die *room) {
    for (int i = 0; type && i < DEEPEST; i++) {
        int tag = dwarf_tag(type);
        Dwarf_Die next;
        bool is_qualifier = tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type;
        if (tag != DW_TAG_typedef && !(is_qualifier && drops_qualifiers))
            break;
        if (!type_of(type, &next))
            return NULL;
        if (tag == DW_TAG_typedef && !dwarf_diename(&next) && dwarf_hasattr(&next, DW_AT_decl_line))
            break; /* it gives a nameless struct its name */
        *room = next;
        type = room;
    }
    return type;
}

/* Returns whether the function is a const method. */
static bool spell_parameter_list(Spelling *spelling, Dwarf_Die *parent, const char **comma) {
    bool is_const = false;
    Dwarf_Die die, room, object;
    for (int end = dwarf_child(parent, &die); !end && spelling->steps_left-- > 0; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_GNU_formal_parameter_pack)
            spell_parameter_list(spelling, &die, comma);
        if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters)
            continue;
        Dwarf_Die *type = underlying(type_of(&die, &room), true, &room);
        if (dwarf_hasattr_integrate(&die, DW_AT_artificial)) {
            is_const |= type && type_of(type, &object) && dwarf_tag(&object) == DW_TAG_const_type;
            continue;
        }
        g_string_append(spelling->text, *comma);
        *comma = ", ";
        if (tag == DW_TAG_unspecified_parameters)
            g_string_append(spelling->text, "...");
        else
            spell_type(spelling, type);
    }
    return is_const;
}

static bool spell_parameters(Spelling *spelling, Dwarf_Die *function) {
    g_string_append_c(spelling->text, '(');
    bool is_const = spell_parameter_list(spelling, function, &(const char *){""});
    g_string_append_c(spelling->text, ')');
    return is_const;
}

static const char *usual_spelling(const char *name) {
    static const char *const names[][2] = {{"long int", "long"},
                                           {"long unsigned int", "unsigned long"},
                                           {"short int", "short"},
                                           {"short unsigned int", "unsigned short"},
                                           {"long long int", "long long"},
                                           {"long long unsigned int", "unsigned long long"},
                                           {"__int128 unsigned", "unsigned __int128"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(name, names[i][0]))
            return names[i][1];
    return name;
}

static const char *sign_of(int tag) {
    switch (tag) {
    case DW_TAG_pointer_type:
        return "*";
    case DW_TAG_reference_type:
        return "&";
    case DW_TAG_rvalue_reference_type:
        return "&&";
    case DW_TAG_const_type:
        return " const";
    case DW_TAG_volatile_type:
        return " volatile";
    case DW_TAG_restrict_type:
        return " restrict";
    case DW_TAG_array_type:
        return " []";
    case DW_TAG_ptr_to_member_type:
        return " ::*";
    default:
        return NULL;
    }
}

static void spell_type(Spelling *spelling, Dwarf_Die *type) {
    Dwarf_Die room, inner_room, result;
    if (!(type = underlying(type, false, &room)) || spelling->steps_left-- <= 0) {
        g_string_append(spelling->text, "void");
        return;
    }
    const char *sign = sign_of(dwarf_tag(type));
    Dwarf_Die *inner = sign ? underlying(type_of(type, &inner_room), false, &inner_room) : NULL;
    if (inner && dwarf_tag(inner) == DW_TAG_subroutine_type) {
        spell_type(spelling, type_of(inner, &result));
        g_string_append_printf(spelling->text, " (%s)", sign);
        spell_parameters(spelling, inner);
    } else if (sign) {
        spell_type(spelling, inner);
        g_string_append(spelling->text, sign);
    } else if (dwarf_tag(type) == DW_TAG_base_type && dwarf_diename(type)) {
        g_string_append(spelling->text, usual_spelling(dwarf_diename(type)));
    } else {
        spell_scoped(spelling, follow(type, DW_AT_signature, &result) ? &result : type);
    }
}

static bool describes_types(Dwarf_Die *function) {
    Dwarf_Die unit, die;
    for (int end = dwarf_diecu(function, &unit, NULL, NULL) ? dwarf_child(&unit, &die) : 1; !end;
         end = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_base_type)
            return true;
    return false;
}

/* g++ leaves the mangled name out of other functions that can be called from outside only if they are templates. */
static bool is_extern_c(Dwarf_Die *declaration) {
    Dwarf_Die scope;
    const char *name = dwarf_diename(declaration);
    return name && dwarf_hasattr(declaration, DW_AT_external) && !strchr(name, '<') && !find_scope(declaration, &scope);
}

static void spell_scoped(Spelling *spelling, Dwarf_Die *die) {
    GString *text = spelling->text;
    Dwarf_Die declaration = cxx_declaration_of(die), scope, body;
    bool is_function = dwarf_tag(&declaration) == DW_TAG_subprogram;
    g_autofree char *demangled = is_function ? demangle(linkage_name_of(die)) : NULL;
    if (demangled) {
        g_string_append(text, demangled);
        return;
    }
    if (spelling->steps_left-- > 0 && find_scope(&declaration, &scope)) {
        spell_scoped(spelling, &scope);
        g_string_append(text, "::");
    } else if (!dwarf_diecu(&declaration, &scope, NULL, NULL)) {
        return;
    }
    const char *name = dwarf_diename(&declaration);
    if (name) {
        g_string_append(text, name);
    } else if (is_closure(&declaration, &body)) {
        g_string_append(text, "{lambda");
        spell_parameters(spelling, &body);
        g_string_append_printf(text, "#%d}", 1 + count_closures_before(&scope, &declaration, 0));
    } else {
        g_string_append(text, dwarf_tag(&declaration) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}");
    }
    /* With -g1, a function seems to have no parameters. */
    if (is_function && !is_extern_c(&declaration) && describes_types(&declaration) &&
        spell_parameters(spelling, &declaration))
        g_string_append(text, " const");
}

char *cxx_name_of(Dwarf_Die *function) {
    enum { CXX_17 = 0x2a, CXX_20 = 0x2b, CXX_23 = 0x3a }; /* which older headers lack */
    Dwarf_Die declaration = cxx_declaration_of(function), unit;
    int language = dwarf_diecu(&declaration, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    bool is_cxx = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
                  language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 || language == CXX_17 ||
                  language == CXX_20 || language == CXX_23;
    if (!is_cxx || !dwarf_diename(&declaration) || is_extern_c(&declaration))
        return NULL;
    Spelling spelling = {g_string_new(NULL), MOST_STEPS};
    spell_scoped(&spelling, function);
    return g_string_free(spelling.text, FALSE);
}
