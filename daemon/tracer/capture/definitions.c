#include "daemon/tracer/capture/definitions.h"

#include "daemon/tracer/capture/types.h"

#include <dwarf.h>
#include <stdlib.h>

typedef struct {
    Dwarf_Die *scopes; /* the declaration, then what it is nested in, and last its unit */
    Dwarf_Die found;
    bool is_ambiguous;
} Search;

static bool is_struct(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* In C, two files may each have a struct of their own under one name. */
static guint layout_hash(Dwarf_Die *type) {
    guint hash = (guint)dwarf_bytesize(type);
    FOR_EACH_CHILD (child, type)
        if (dwarf_tag(&child) == DW_TAG_member && dwarf_diename(&child) && !dwarf_hasattr(&child, DW_AT_declaration))
            hash = 31 * hash + g_str_hash(dwarf_diename(&child)) +
                   (guint)die_number(&child, DW_AT_data_member_location, 0);
    return hash;
}

static void search_in(Search *search, Dwarf_Die *parent, int level) {
    const char *name = dwarf_diename(&search->scopes[level]);
    FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if ((!is_struct(tag) && tag != DW_TAG_namespace) || g_strcmp0(dwarf_diename(&child), name) != 0)
            continue;
        if (level) {
            search_in(search, &child, level - 1);
        } else if (is_struct(tag) && !dwarf_hasattr(&child, DW_AT_declaration)) {
            search->is_ambiguous |= search->found.addr && layout_hash(&search->found) != layout_hash(&child);
            search->found = child;
        }
    }
}

bool definitions_find(Dwarf *dwarf, Dwarf_Die *type) {
    Search search = {0};
    int count = dwarf_diename(type) ? dwarf_getscopes_die(type, &search.scopes) : 0;
    Dwarf *files[] = {dwarf, dwarf_getalt(dwarf)}; /* dwz moves what modules share into the second */
    for (size_t i = 0; count >= 2 && i < G_N_ELEMENTS(files) && files[i]; i++) {
        Dwarf_Die unit;
        for (Dwarf_CU *at = NULL; dwarf_get_units(files[i], at, &at, NULL, NULL, &unit, NULL) == 0;)
            search_in(&search, &unit, count - 2);
    }
    free(search.scopes);
    if (!search.found.addr || search.is_ambiguous)
        return false;
    *type = search.found;
    return true;
}
