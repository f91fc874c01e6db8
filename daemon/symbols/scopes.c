#include "daemon/symbols/scopes.h"

#include "daemon/symbols/by_address.h"
#include "daemon/symbols/cxx_names.h"
#include "daemon/symbols/split_units.h"

#include <dwarf.h>

enum { NONE = -1, DEEPEST = 512 };

typedef struct {
    Dwarf_Addr start, end;
    Dwarf_Die die;
    int depth, enclosing; /* the index of the range around this one */
} Range;

struct Scopes {
    GArray *units;           /* of Range */
    GHashTable *unit_ranges; /* a unit's DIE to the GArray of its functions' ranges */
    SplitUnits *split_units;
    GHashTable *skeletons; /* a split unit's Dwarf to its skeleton's Dwarf_CU */
};

/* `unit_base` is what the ranges count from where libdw knows of no base, as in a split unit. */
static void add_ranges(GArray *ranges, Dwarf_Die *die, int depth, Dwarf_Addr unit_base) {
    Dwarf_Addr base = 0, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        Dwarf_Addr shift = !base && end <= unit_base ? unit_base : 0;
        Range range = {.start = start + shift, .end = end + shift, .die = *die, .depth = depth};
        if (range.start && range.start < range.end) /* the linker leaves discarded code at 0 */
            g_array_append_val(ranges, range);
    }
}

static int outer_first(const void *one, const void *other) {
    const Range *a = one, *b = other;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->depth - b->depth;
}

static int enclosing_range(const GArray *ranges, int index, Dwarf_Addr address) {
    while (index != NONE && g_array_index(ranges, Range, index).end <= address)
        index = g_array_index(ranges, Range, index).enclosing;
    return index;
}

static GArray *index_ranges(GArray *ranges) {
    g_array_sort(ranges, outer_first);
    for (int i = 0; i < (int)ranges->len; i++)
        g_array_index(ranges, Range, i).enclosing =
            enclosing_range(ranges, i - 1, g_array_index(ranges, Range, i).start);
    return ranges;
}

static Range *innermost_range(GArray *ranges, Dwarf_Addr address) {
    int index = enclosing_range(ranges, (int)count_at_or_below(ranges, address) - 1, address);
    return index == NONE ? NULL : &g_array_index(ranges, Range, index);
}

static void add_functions(GArray *ranges, Dwarf_Die *parent, int depth, Dwarf_Addr unit_base) {
    Dwarf_Die die;
    for (int end = depth < DEEPEST ? dwarf_child(parent, &die) : 1; !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            add_ranges(ranges, &die, depth, unit_base);
        add_functions(ranges, &die, depth + 1, unit_base);
    }
}

Scopes *scopes_new(Dwarf *dwarf, const char *module_path) {
    Scopes *scopes = g_new(Scopes, 1);
    scopes->units = g_array_new(FALSE, FALSE, sizeof(Range));
    scopes->unit_ranges = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    scopes->split_units = split_units_new(module_path);
    scopes->skeletons = g_hash_table_new(NULL, NULL);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_ranges(scopes->units, &die, 0, 0);
    index_ranges(scopes->units);
    return scopes;
}

void scopes_free(Scopes *scopes) {
    if (!scopes)
        return;
    g_array_unref(scopes->units);
    g_hash_table_unref(scopes->unit_ranges);
    g_hash_table_unref(scopes->skeletons);
    split_units_free(scopes->split_units);
    g_free(scopes);
}

bool scopes_find_unit(Scopes *scopes, Dwarf_Addr address, Dwarf_Die *unit) {
    const Range *range = innermost_range(scopes->units, address);
    if (range)
        *unit = range->die;
    return range;
}

bool scopes_find_files_unit(Scopes *scopes, const Dwarf_Attribute *attribute, Dwarf_Die *unit) {
    Dwarf_CU *skeleton = g_hash_table_lookup(scopes->skeletons, dwarf_cu_getdwarf(attribute->cu));
    return dwarf_cu_die(skeleton ? skeleton : attribute->cu, unit, NULL, NULL, NULL, NULL, NULL, NULL);
}

static Range *range_around(const GArray *ranges, Range *inner, Dwarf_Addr address) {
    int index = enclosing_range(ranges, inner->enclosing, address);
    return index == NONE ? NULL : &g_array_index(ranges, Range, index);
}

static GArray *functions_around(Scopes *scopes, Dwarf_Addr address) {
    Dwarf_Die unit, split_unit;
    if (!scopes_find_unit(scopes, address, &unit))
        return NULL;
    GArray *ranges = g_hash_table_lookup(scopes->unit_ranges, unit.addr);
    if (!ranges) {
        ranges = g_array_new(FALSE, FALSE, sizeof(Range));
        if (split_units_find(scopes->split_units, &unit, &split_unit)) {
            Dwarf_Addr base;
            add_functions(ranges, &split_unit, 0, dwarf_lowpc(&unit, &base) == 0 ? base : 0);
            g_hash_table_insert(scopes->skeletons, dwarf_cu_getdwarf(split_unit.cu), unit.cu);
        } else {
            add_functions(ranges, &unit, 0, 0);
        }
        g_hash_table_insert(scopes->unit_ranges, unit.addr, index_ranges(ranges));
    }
    return ranges;
}

GArray *scopes_find_all(Scopes *scopes, Dwarf_Addr address) {
    GArray *ranges = functions_around(scopes, address), *dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    for (Range *range = ranges ? innermost_range(ranges, address) : NULL; range;
         range = range_around(ranges, range, address)) {
        g_array_prepend_val(dies, range->die);
        if (dwarf_tag(&range->die) == DW_TAG_subprogram)
            return dies;
    }
    return g_array_set_size(dies, 0);
}

Dwarf_Addr scopes_find_own_code(Scopes *scopes, Dwarf_Addr address, Dwarf_Die *inlined) {
    GArray *ranges = functions_around(scopes, address);
    const void *wanted = cxx_declaration_of(inlined).addr;
    for (guint i = 0; ranges && i < ranges->len; i++) {
        Range *range = &g_array_index(ranges, Range, i);
        if (dwarf_tag(&range->die) == DW_TAG_subprogram && cxx_declaration_of(&range->die).addr == wanted)
            return range->start;
    }
    return 0;
}

bool scopes_find_nesting(Scopes *scopes, Dwarf_Addr address, Nesting *nesting) {
    g_autoptr(GArray) all = scopes_find_all(scopes, address);
    const Dwarf_Die *dies = (const Dwarf_Die *)all->data;
    if (all->len)
        *nesting = (Nesting){
            .innermost = dies[all->len - 1], .next_out = dies[all->len > 1 ? all->len - 2 : 0], .host = dies[0]};
    return all->len;
}
