#include "daemon/symbols/scopes.h"

#include "daemon/symbols/by_address.h"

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
};

static void add_ranges(GArray *ranges, Dwarf_Die *die, int depth) {
    Range range = {.die = *die, .depth = depth};
    Dwarf_Addr base;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;)
        if (range.start && range.start < range.end) /* the linker leaves discarded code at 0 */
            g_array_append_val(ranges, range);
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

static void add_functions(GArray *ranges, Dwarf_Die *parent, int depth) {
    Dwarf_Die die;
    for (int end = depth < DEEPEST ? dwarf_child(parent, &die) : 1; !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            add_ranges(ranges, &die, depth);
        add_functions(ranges, &die, depth + 1);
    }
}

Scopes *scopes_new(Dwarf *dwarf) {
    Scopes *scopes = g_new(Scopes, 1);
    scopes->units = g_array_new(FALSE, FALSE, sizeof(Range));
    scopes->unit_ranges = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_ranges(scopes->units, &die, 0);
    index_ranges(scopes->units);
    return scopes;
}

void scopes_free(Scopes *scopes) {
    if (!scopes)
        return;
    g_array_unref(scopes->units);
    g_hash_table_unref(scopes->unit_ranges);
    g_free(scopes);
}

bool scopes_find_unit(Scopes *scopes, Dwarf_Addr address, Dwarf_Die *unit) {
    const Range *range = innermost_range(scopes->units, address);
    if (range)
        *unit = range->die;
    return range;
}

static Range *range_around(const GArray *ranges, Range *inner, Dwarf_Addr address) {
    int index = enclosing_range(ranges, inner->enclosing, address);
    return index == NONE ? NULL : &g_array_index(ranges, Range, index);
}

static GArray *functions_around(Scopes *scopes, Dwarf_Addr address) {
    Dwarf_Die unit, split_unit = {0};
    if (!scopes_find_unit(scopes, address, &unit))
        return NULL;
    GArray *ranges = g_hash_table_lookup(scopes->unit_ranges, unit.addr);
    if (!ranges) {
        ranges = g_array_new(FALSE, FALSE, sizeof(Range));
        dwarf_cu_info(unit.cu, NULL, NULL, NULL, &split_unit, NULL, NULL, NULL);
        add_functions(ranges, split_unit.addr ? &split_unit : &unit, 0);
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

bool scopes_find_nesting(Scopes *scopes, Dwarf_Addr address, Nesting *nesting) {
    g_autoptr(GArray) all = scopes_find_all(scopes, address);
    const Dwarf_Die *dies = (const Dwarf_Die *)all->data;
    if (all->len)
        *nesting = (Nesting){
            .innermost = dies[all->len - 1], .next_out = dies[all->len > 1 ? all->len - 2 : 0], .host = dies[0]};
    return all->len;
}
